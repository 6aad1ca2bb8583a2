"""Input that is past a stated limit of its format gets a clear refusal, in little time and memory."""
import gzip
import struct
import unittest
import zlib

import ctf_maker
import datfile
import protowire
import stream_spec as s
from capped import Capped, save
from uses import HOME, SANITIZED, output_of


class Readers(Capped):
    def test_text(self):
        self.refused(100, '{ echo "$line a: b=1"; endless x; } | capped tk-read', "limit of 1 MiB")
        self.refused(100, "endless x | capped tk-read", "not a trace")
        self.refused(100, "yes 'no event here' | capped tk-read", "not a trace")
        self.refused(100, "echo 't-1 [8192] 1.000001: a: b=1' | capped tk-read --format ftrace --strict",
                     "--strict")
        page = save("page", b'<html>\n<script class="trace-data" type="application/text">\n# tracer: nop\n')
        self.refused(100, f"{{ cat {page}; endless x; }} | capped tk-read", "limit of 2 MiB")

    def test_csv(self):
        self.refused(100, """{ printf '_ts,b\\n1,"'; endless x; } | capped tk-read""", "limit of 4 MiB")
        self.refused(100, "{ echo _ts,b; endless ,; } | capped tk-read", "limit of 16384 columns")
        self.refused(100, "{ names f 1100; names '' 1100; } | capped tk-read", "limit of 1024 fields")
        self.refused(100, 'printf "_ts,$long$long\\n1,2\\n" | capped tk-read', "limit of 4096 bytes")
        self.refused(100, 'printf "_ts,_event\\n1,$long$long\\n" | capped tk-read', ":2: .*4096 bytes")
        self.refused(100, 'printf "_ts,_event,_trace\\n1,e,$long$long\\n" | capped tk-read', "4096 bytes")
        self.refused(100, "table _ts,_event 1,e%d | capped tk-read", "limit of 10000 different events")
        self.refused(200, 'table "_ts,_event,$(names f 500)" "1,e%d,$(names "" 500)" | capped tk-read',
                     "limit of 262144 fields")
        self.refused(100, "table _ts,_event,_trace 1,e,t%d | capped tk-read", "limit of 100000 traces")
        self.refused(100, "{ printf '_ts,b\\n1,'; endless x | head -c 3000000; echo; } | capped tk-read",
                     "limit of 2 MiB")

    def test_packing(self):
        data = b"t-1 [000] 1.000001: a: b=1\n"
        for _ in range(5):
            data = gzip.compress(data)
        self.refused(100, f"capped tk-read {save('deep.gz', data)}", "limit of 4 times")
        window = b"\x28\xb5\x2f\xfd\0" + bytes([30 - 10 << 3]) + b"\x09\0\0x"
        self.refused(100, f"capped tk-read {save('window.zst', window)}", "limit of 128 MiB")
        # Blocks that each repeat a byte 131,072 times, 64 GiB in all.
        bomb = b"\x28\xb5\x2f\xfd\0\x38" + b"\x38\0\0<html>\n" + b"\x02\0\x10x" * 500000
        self.refused(100, f"capped tk-read {save('bomb.zst', bomb)}", "limit of 2000 times")

    def test_a_list_of_paths(self):
        self.refused(100, "endless x | capped tk-read --file-list -", "limit of 4095 bytes")
        self.refused(100, "yes x | capped tk-read --file-list -", "limit of 1000000 paths")

    def test_streams(self):
        for name, body, cause in [
            ("frame", struct.pack("<IIHH", 0, 0xffff0000, s.ROWS, s.ROWS), "no frame begins there"),
            ("fields", s.declare(0, b"e", [(b"f%d" % i, 1, 0) for i in range(1025)]), "limit of 1024 fields"),
            ("strings", s.strings(1, *[b""] * 65536), "past the limit"),
            ("counters", s.frame(s.END, bytes(8) + b"\xff" * 4), "malformed"),
        ]:
            self.refused(100, f"capped tk-print {save(name, s.header() + body + s.end())}", cause)

    def dat(self, **variant):
        dat = datfile.Dat(**variant)
        dat.describe("tick", ["int n"])
        dat.add(0, 1, "tick", 1)
        return dat

    def test_trace_dat(self):
        def check(dat, cause, old=b"", new=b""):
            data = dat.bytes()
            self.assertIn(old, data)
            self.refused(100, f"capped tk-read {save('t.dat', data.replace(old, new, 1))}", cause)

        dat = self.dat(page_size=64)
        for cpu in range(16385):
            dat.add(cpu, 1, "tick", 1)
        check(dat, "limit of 16384 CPU buffers")
        dat = self.dat()
        dat.add(65536, 1, "tick", 1)
        check(dat, "limit of 65535")
        dat = self.dat(version=6, page_size=64)
        dat.instances.update((f"i{n}", {}) for n in range(4097))
        check(dat, "limit of 4096 instances")
        dat = self.dat(page_size=64)
        dat.instances.update((f"i{n}", {}) for n in range(4097))
        check(dat, "limit of 4096 sections")
        check(self.dat(version=6), "not from 64 to 16 MiB", dat.int(4096, 4), dat.int(1 << 30, 4))
        for declarations, print_format, cause in [
            ([f"u8 f{i}" for i in range(1001)], '""', "limit of 1000 fields"),
            (["int n"], f'"{"x" * 2**20}"', "limit of 1 MiB"),
            (["int " + "n" * 512], '""', "limit of 512 bytes"),
        ]:
            dat = datfile.Dat()
            dat.describe("wide", declarations, print_format)
            dat.add(0, 1, "wide")
            check(dat, cause)
        dat = datfile.Dat()
        dat.describe("e" * 257, [])
        dat.add(0, 1, "e" * 257)
        check(dat, "limit of 256 bytes")
        check(self.dat(version=6), "limit of 254 bytes", b"test\0", b"t" * 255 + b"\0")
        long_symbol = f"0000000000001000 T {'f' * 2**20}\n"
        dat = datfile.Dat()
        dat.kallsyms = long_symbol
        dat.describe("kernel_stack", ["int size", "unsigned long caller[8]"], system="ftrace")
        dat.add(0, 1, "kernel_stack", 400, [0x1000] * 400)
        check(dat, "limit of 2 MiB")
        dat, names = datfile.Dat(order="big"), [f"f{i}" for i in range(200)]
        dat.kallsyms = long_symbol
        dat.describe("calls", [f"long {name}" for name in names],
                     f'"{"%ps " * 200}", REC->' + ", REC->".join(names))
        dat.add(0, 1, "calls", *[0x1000] * 200)
        self.refused(200, f"capped tk-read {save('t.dat', dat.bytes())}", "limit of 32 MiB")
        dat = self.dat(version=6, page_size=64)
        for cpu in range(65):
            dat.add(cpu, 1, "tick", 1)
        check(dat, "65 CPU buffers is past the limit of 1 GiB", b"\x08" + dat.int(64, 4),
              b"\x08" + dat.int(16 << 20, 4))
        dat = self.dat(compression="zlib", page_size=64)
        for cpu in range(17):
            dat.add(cpu, 2, "tick", 1)
        dat.buffer(9).turn()
        block = dat.block(dat.buffer(9).pages[0])
        check(dat, "17 CPU buffers is past the limit of 1 GiB", block,
              block[:4] + dat.int(64 << 20, 4) + block[8:])
        dat = self.dat(compression="zlib")
        dat.buffer(0).turn()
        for block, cause in (dat.block(dat.buffer(0).pages[0]), "limit of 65536 KiB"), (
                dat.block(dat.sections()[2]), "limit of (128 MiB|131072 KiB)"):
            check(dat, cause, block, block[:4] + b"\xff\xff\xff\x7f" + block[8:])

    def test_perfetto(self):
        start = output_of("tk-writepf", data=output_of("tk-read", data=output_of("waits", "10")))
        packet = save("packet", start + b"\n" + protowire.varint(1 << 40))
        self.refused(100, f"cat {packet} /dev/zero | capped tk-read", "limit of 64 MB")
        bomb = save("bomb", start + protowire.trace({50: zlib.compress(bytes(65 << 20), 1)}))
        self.refused(300, f"capped tk-read {bomb}", "limit of 64 MB")
        packets = [{8: 1, 98: n, 1: {1: 0}} for n in range(1, 65538)]
        machines = save("machines", start + protowire.trace(*packets))
        self.refused(200, f"capped tk-read {machines}", "limit of 65536 machines")

    def test_ctf(self):
        strings = " ".join(f"string text{i};" for i in range(10))
        for name, fields, data, cause in [
            ("wide", " ".join(f"u8 f{i};" for i in range(1100)), bytes(1100), "limit of 1016 fields"),
            ("deep", "struct { " * 40 + "u8 n;" + " } s;" * 40, b"\0", "limit of 32"),
            ("named", f"struct {{ u8 {'n' * 2048}; }} {'s' * 2048};", b"\0", "limit of 4095 bytes"),
            ("long", "string text;", b"x" * (2**21 + 1) + b"\0", "limit of 2 MiB"),
            ("heavy", strings, (b"x" * 2000000 + b"\0") * 10, "limit of 16 MiB"),
            ("asking", "u32 n; u64 items[n];", b"\xff\xff\xff\x7f", "limit of 1024 MiB"),
        ]:
            ctf_maker.Trace(HOME / name, {"e": fields}).add_packet(0, [(1, "e", data)])
            self.refused(300, f"capped tk-read -q {HOME / name}",
                         "end of its packet" if name == "asking" else cause)
            if name != "asking" or not SANITIZED:
                self.refused(300, f"capped tk-read --format babeltrace {HOME / name}", cause)


if __name__ == "__main__":
    unittest.main()
