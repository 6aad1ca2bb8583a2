"""Writes trace.dat files for tests, from trace-cmd.dat.v6(5), v7(5) and the kernel's ring_buffer.c."""
import re
import struct
import zlib

DATE, CPUSTAT, BUFFER, TRACECLOCK, UNAME, OFFSET, CPUCOUNT = 1, 2, 3, 4, 5, 7, 8
TIME_SHIFT, TSC2NSEC, BUFFER_TEXT, LAST_BOOT_INFO = 12, 14, 22, 24
PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
COMMON = ["unsigned short common_type", "unsigned char common_flags", "unsigned char common_preempt_count",
          "int common_pid"]
SIZES = {"char": 1, "u8": 1, "s8": 1, "short": 2, "u16": 2, "s16": 2, "int": 4, "u32": 4, "s32": 4,
         "pid_t": 4, "u64": 8, "s64": 8}


class Field:
    """A C declaration at the next aligned offset."""

    def __init__(self, declaration, offset, long_size):
        self.declaration = declaration
        kind, self.name, length = re.fullmatch(r"(.*) (\w+)(?:\[(.*)\])?", declaration).groups()
        self.dynamic = kind.startswith("__")
        self.signed = "*" not in kind and not re.search(r"\bu|cpumask", kind)
        self.element = long_size if "*" in kind else SIZES.get(kind.split()[-1].strip("[]"), long_size)
        count = 1 if length is None else sum(int(term or 0) for term in length.split("+"))
        self.size = 4 if self.dynamic else self.element * count
        self.offset = offset + -offset % (4 if self.dynamic else self.element)

    def line(self):
        return (f"\tfield:{self.declaration};\toffset:{self.offset};\tsize:{self.size};"
                f"\tsigned:{int(self.signed)};\n")


class Buffer:
    """The pages of one CPU."""

    def __init__(self, dat):
        self.dat, self.pages, self.body = dat, [], None
        self.time = self.stamp = 0
        self.flags, self.count = 0, b""

    def header(self, kind, delta):
        return self.dat.int(kind << 27 | delta if self.dat.order == "big" else delta << 5 | kind, 4)

    def turn(self):
        """Ends the page."""
        if self.body is not None:
            page = self.dat.int(self.stamp, 8) + self.dat.int(len(self.body) | self.flags, self.dat.long_size)
            self.pages.append((page + self.body + self.count).ljust(self.dat.page_size, b"\0"))
            self.body, self.flags, self.count = None, 0, b""

    def lose(self, count=None):
        self.turn()
        self.flags = 1 << 31 if count is None else 3 << 30
        self.count = b"" if count is None else self.dat.int(count, self.dat.long_size)

    def add(self, time, data, absolute=False, discarded=False):
        data += bytes(-len(data) % 4)
        if self.body is not None and len(self.body) + len(data) + 40 > self.dat.page_size:
            self.turn()
        if self.body is None:
            self.body, self.stamp, self.time = b"", time, time
        delta, self.time = time - self.time, time
        if absolute or not 0 <= delta < 1 << 27:
            kind, amount = (TIME_STAMP, time % 2**59) if absolute or delta < 0 else (TIME_EXTEND, delta)
            self.body += self.header(kind, amount % 2**27) + self.dat.int(amount >> 27, 4)
            delta = 0
        if discarded:
            self.body += self.header(PADDING, delta or 1) + self.dat.int(len(data), 4) + data[4:]
            self.time += not delta
        elif len(data) > 112:
            self.body += self.header(0, delta) + self.dat.int(len(data) + 4, 4) + data
        else:
            self.body += self.header(len(data) // 4, delta) + data


class Dat:
    def __init__(self, version=7, order="little", long_size=8, compression="none", page_size=4096):
        self.version, self.order, self.long_size, self.page_size = version, order, long_size, page_size
        self.compression = compression if version == 7 else "none"
        self.formats, self.instances, self.options = {}, {"": {}}, []
        self.cmdlines, self.kallsyms, self.printk = "", "", ""
        self.latency_text = None
        self.clocks = {}  # by instance, where it is not local

    def int(self, number, size):
        return (number % (1 << 8 * size)).to_bytes(size, self.order)

    def sized(self, data, size):
        data = data.encode() if isinstance(data, str) else data
        return self.int(len(data), size) + data

    def describe(self, name, declarations, print_format='""', system="test"):
        fields = []
        for declaration in COMMON + declarations:
            fields.append(Field(declaration, fields[-1].offset + fields[-1].size if fields else 0,
                                self.long_size))
        lines = [field.line() for field in fields]
        number = len(self.formats) + 1
        text = (f"name: {name}\nID: {number}\nformat:\n{''.join(lines[:4])}\n{''.join(lines[4:])}\n"
                f"print fmt: {print_format}\n")
        self.formats[name] = {"id": number, "fields": fields, "text": text, "system": system}

    def encode(self, name, values, pid=1, flags=0, preempt=0):
        """Values are numbers, lists of them, strings or bytes, in the order of the fields."""
        fields = self.formats[name]["fields"]
        data = bytearray(fields[-1].offset + fields[-1].size)
        for field, value in zip(fields, [self.formats[name]["id"], flags, preempt, pid, *values]):
            if isinstance(value, str):
                value = value.encode() + b"\0"
            elif not isinstance(value, bytes):
                numbers = value if isinstance(value, list) else [value]
                value = b"".join(self.int(number, field.element) for number in numbers)
            if field.dynamic:
                base = field.offset + 4 if "__rel_loc" in field.declaration else 0
                place = self.int(len(value) << 16 | len(data) - base, 4)
                data += value + bytes(-len(value) % 4)
                value = place
            data[field.offset:field.offset + len(value)] = value
        return bytes(data)

    def buffer(self, cpu, instance=""):
        return self.instances.setdefault(instance, {}).setdefault(cpu, Buffer(self))

    def add(self, cpu, time, name, *values, **envelope):
        self.buffer(cpu).add(time, self.encode(name, values, **envelope))

    def sections(self):
        start = 8 + self.long_size
        page = (f"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                f"\tfield: local_t commit;\toffset:8;\tsize:{self.long_size};\tsigned:1;\n"
                f"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                f"\tfield: char data;\toffset:{start};\tsize:{self.page_size - start};\tsigned:1;\n")

        def listed(system):
            texts = [self.sized(f["text"], 8) for f in self.formats.values() if f["system"] == system]
            return self.int(len(texts), 4) + b"".join(texts)

        return [b"header_page\0" + self.sized(page, 8) + b"header_event\0" + self.sized("", 8),
                listed("ftrace"), self.int(1, 4) + b"test\0" + listed("test"), self.sized(self.kallsyms, 4),
                self.sized(self.printk, 4), self.sized(self.cmdlines, 8)]

    def block(self, data):
        if self.compression == "zlib":
            packed = zlib.compress(data, 1)
        else:  # a zstd frame of raw blocks, since Python has no compressor
            starts = range(0, max(len(data), 1), 65536)
            packed = b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data))
            for start in starts:
                piece = data[start:start + 65536]
                packed += (len(piece) << 3 | (start == starts[-1])).to_bytes(3, "little") + piece
        return self.int(len(packed), 4) + self.int(len(data), 4) + packed

    def blocks(self, pieces):
        if self.compression == "none":
            return b"".join(pieces)
        blocks = [self.block(b"".join(pieces[i:i + 10])) for i in range(0, len(pieces), 10)]
        return self.int(len(blocks), 4) + b"".join(blocks)

    def add_pages(self, out, buffer):
        """Returns their offset and size."""
        buffer.turn()
        out += bytes(-len(out) % self.page_size)
        data = self.blocks(buffer.pages)
        out += data
        return self.int(len(out) - len(data), 8) + self.int(len(data) - 4 * (self.compression != "none"), 8)

    def option_bytes(self, options):
        return b"".join(self.int(number, 2) + self.sized(data, 4) for number, data in options)

    def write_v6(self, out, cpu_count):
        out += b"".join(self.sections()) + self.int(cpu_count, 4)
        out += b"options  \0" + self.option_bytes(self.options + [(TRACECLOCK, b"")] * bool(self.clocks))
        links = {}
        for name in list(self.instances)[1:]:
            links[name] = len(out) + 6
            out += self.option_bytes([(BUFFER, bytes(8) + name.encode() + b"\0")])
        out += bytes(2)
        if self.latency_text:
            out += b"latency  \0" + self.latency_text
            return
        for name, buffers in self.instances.items():
            if name:
                out[links[name]:links[name] + 8] = self.int(len(out), 8)
            table = len(out) + 10
            out += b"flyrecord\0" + bytes(16 * cpu_count)
            if self.clocks:
                out += self.sized(f"[{self.clocks.get(name, 'local')}]", 8)
            for cpu, buffer in sorted(buffers.items()):
                out[table + 16 * cpu:table + 16 * cpu + 16] = self.add_pages(out, buffer)

    def add_section(self, out, number, data, compressed):
        out += self.int(number, 2) + self.int(compressed, 2) + bytes(4) + self.sized(data, 8)
        return self.int(len(out) - len(data) - 16, 8)

    def write_v7(self, out, cpu_count):
        compressed = self.compression != "none"
        out += self.compression.encode() + b"\0" + b"1\0"
        link = len(out)
        out += bytes(8)

        def add_options(options):
            nonlocal link
            out[link:link + 8] = self.add_section(out, 0, self.option_bytes(options + [(0, bytes(8))]), False)
            link = len(out) - 8

        def add_metadata(number, data):
            return self.add_section(out, number, self.block(data) if compressed else data, compressed)

        add_options([(number, add_metadata(number, data)) for number, data in enumerate(self.sections(), 16)]
                    + [(CPUCOUNT, self.int(cpu_count, 4))] + self.options)
        if self.latency_text:
            text = self.blocks(self.latency_text.splitlines(True))
            place = self.add_section(out, BUFFER_TEXT, text, compressed)
            add_options([(BUFFER_TEXT, place + b"\0local\0")])
        for name, buffers in () if self.latency_text else self.instances.items():
            option = self.add_section(out, BUFFER, b"", compressed)
            option += f"{name}\0{self.clocks.get(name, 'local')}\0".encode()
            start = len(out)
            option += self.int(self.page_size, 4) + self.int(len(buffers), 4)
            for cpu, buffer in sorted(buffers.items()):
                option += self.int(cpu, 4) + self.add_pages(out, buffer)
            out[start - 8:start] = self.int(len(out) - start, 8)
            add_options([(BUFFER, option)])
        add_metadata(15, b"section\0")

    def bytes(self):
        out = bytearray(b"\x17\x08\x44tracing%d\0" % self.version)
        out += bytes([self.order == "big", self.long_size]) + self.int(self.page_size, 4)
        cpu_count = 1 + max((cpu for buffers in self.instances.values() for cpu in buffers), default=0)
        (self.write_v6 if self.version == 6 else self.write_v7)(out, cpu_count)
        return bytes(out)
