"""The inputs of scale.py. What is done for each event is left to grow.c and invent.c."""
import io
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from measure import run

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
from datfile import UNAME, Dat  # noqa: E402

COPIES, PID_STEP, PAGE = 10, 5000, 4096


def grow(kind, source, target, layouts=()):
    with open(target, "wb") as out:
        subprocess.run(["grow", kind, str(COPIES), source, *layouts], stdout=out, check=True)


def spell(name, size):
    """A field in the layouts of grow.c."""
    if size == 4 and name.endswith(("pid", "tid")):
        return "p"
    return "n" if size == 16 and name.endswith(("comm", "procname")) else "." * size


def assemble(head, tail, cpu_count, target):
    """Makes a trace.dat as trace-cmd records it, with zstd, from the files cpu0, cpu1, ... and the
    bytes of version 6 that go before and after the table of their places."""
    with open("v6.dat", "wb") as out:
        out.write(head + bytes(16 * cpu_count) + tail)
        table = b""
        for pages in (Path(f"cpu{cpu}") for cpu in range(cpu_count)):
            out.write(bytes(-out.tell() % PAGE))
            table += struct.pack("<QQ", out.tell(), pages.stat().st_size)
            with pages.open("rb") as source:
                shutil.copyfileobj(source, out)
            pages.unlink()
        out.seek(len(head))
        out.write(table)
    run(f"trace-cmd convert -i v6.dat -o {target} --file-version 7 --compression zstd")
    Path("v6.dat").unlink()


def dat_layout(description):
    layout, end = "", 0
    for name, offset, size in re.findall(r"(\w+)(?:\[.*\])?;\s*offset:(\d+);\s*size:(\d+)", description):
        layout += "." * (int(offset) - end) + spell(name, int(size))
        end = int(offset) + int(size)
    return re.search(r"ID: (\d+)", description)[1] + "=" + layout.rstrip(".")


def more_names(saved):
    tasks = re.findall(rb"^(\d+) (.)(.*)", saved, re.M)
    return saved + b"".join(
        b"%d %c%s\n" % (int(pid) + copy * PID_STEP, ord("A") + copy if initial.isalpha() else initial, rest)
        for copy in range(1, COPIES) for pid, initial, rest in tasks)


def grow_dat(source, target):
    run(f"trace-cmd convert -i {source} -o v6.dat --file-version 6 --compression none")
    data = Path("v6.dat").read_bytes()
    if data[12:18] != struct.pack("<BBI", 0, 8, PAGE):
        sys.exit(f"{source} cannot be grown: it must be little-endian and 64-bit, with pages of 4 kB")
    file = io.BytesIO(data)

    def number(size):
        return int.from_bytes(file.read(size), "little")

    def descriptions():
        return [file.read(number(8)).decode() for _ in range(number(4))]

    file.seek(data.index(b"header_event\0") + 13)
    file.read(number(8))
    formats = descriptions()
    for _ in range(number(4)):
        file.seek(data.index(b"\0", file.tell()) + 1)
        formats += descriptions()
    for _ in "kallsyms", "printk":
        file.read(number(4))
    head = data[:file.tell()]
    names = more_names(file.read(number(8)))
    table = data.index(b"flyrecord\0", file.tell()) + 10
    head += struct.pack("<Q", len(names)) + names + data[file.tell():table]
    cpu_count = number(4)
    file.seek(table)
    places = [(number(8), number(8)) for _ in range(cpu_count)]
    layouts = [dat_layout(description) for description in formats]
    for cpu, (offset, size) in enumerate(places):
        Path("pages").write_bytes(data[offset:offset + size])
        grow("pages", "pages", f"cpu{cpu}", layouts)
    Path("pages").unlink()
    assemble(head, data[file.tell():places[0][0]], cpu_count, target)


def grow_perf(source, target):
    data = source.read_bytes()
    start, size = struct.unpack_from("<QQ", data, 40)
    rest, added = bytearray(data[start + size:]), (COPIES - 1) * size
    formats = re.findall(r"name: \w+\nID: .*?\nprint fmt", rest.decode("latin-1"), re.S)
    for feature in range(int.from_bytes(data[72:104], "little").bit_count()):
        struct.pack_into("<Q", rest, 16 * feature, struct.unpack_from("<Q", rest, 16 * feature)[0] + added)
    Path("records").write_bytes(data[start:start + size])
    with open(target, "wb", buffering=0) as out:
        out.write(data[:48] + struct.pack("<Q", size + added) + data[56:start])
        subprocess.run(["grow", "perf", str(COPIES), "records", *map(dat_layout, formats)], stdout=out,
                       check=True)
        out.write(rest)
    Path("records").unlink()


def ctf_layout(fields):
    layout = ""
    for bits, name, length in re.findall(r"(?:size = (\d+);.*|string.*) (\w+)(?:\[(.*)\])?;", fields):
        if not bits:
            layout += "s"
        elif length and not length.isdigit():
            layout = layout[:-1] + "l"
        else:
            layout += spell(name, int(bits) // 8 * int(length or 1))
    return layout


def grow_ctf(source, target):
    for metadata in source.glob("**/metadata"):
        folder = target / metadata.parent.relative_to(source)
        folder.mkdir(parents=True)
        shutil.copyfile(metadata, folder / "metadata")
        packets, text = metadata.read_bytes(), ""
        while packets:
            content_bits, bits = struct.unpack_from("<II", packets, 24)
            text += packets[37:content_bits // 8].decode()
            packets = packets[bits // 8:]
        context = re.search(r"event_header_large;\n.*\n\tevent.context := struct {((?s:.*?))\n\t};", text)
        if not context:
            sys.exit(f"{source} cannot be grown: it must be LTTng's, with contexts and large event headers")
        layouts = [f"{number}={ctf_layout(context[1] + fields)}"
                   for number, fields in re.findall(r"\nevent {.*?\tid = (\d+);(.*?)\n};", text, re.S)]
        for stream in metadata.parent.glob("*_[0-9]*"):
            grow("ctf", stream, folder / stream.name, layouts)


def invented_formats():
    def task(prefix=""):
        return [f"char {prefix}comm[16]", f"pid_t {prefix}pid"]

    dat = Dat(version=6)
    dat.options.append((UNAME, "Linux host 6.1.0 x86_64\0"))
    dat.kallsyms = "0000c200 t tracing_mark_write\n0000c300 T end\n"
    dat.describe("sched_switch",
                 [*task("prev_"), "int prev_prio", "long prev_state", *task("next_"), "int next_prio"])
    for name in "sched_waking", "sched_wakeup", "sched_wakeup_new":
        dat.describe(name, [*task(), "int prio", "int target_cpu"])
    dat.describe("sched_process_fork", task("parent_") + task("child_"))
    dat.describe("sched_process_exit", [*task(), "int prio"])
    for name in "softirq_entry", "softirq_exit":
        dat.describe(name, ["unsigned int vec"],
                     '"vec=%u [action=%s]", REC->vec, __print_symbolic(REC->vec, { 1, "TIMER" })')
    dat.describe("print", ["unsigned long ip", "char buf[]"], system="ftrace")
    for number in range(500):
        dat.describe(f"driver_event_{number}", ["int unit", f"int level_{number % 50}", "char mode[4]"])
    return dat


def invent(shape):
    """Makes big.txt and big.dat, which hold the same events."""
    run(f"invent {shape} > big.txt")
    dat, cpu_count = invented_formats(), len(list(Path().glob("cpu*")))
    dat.buffer(cpu_count - 1)
    data = dat.bytes()
    assemble(data[:data.index(b"flyrecord\0") + 10], b"", cpu_count, "big.dat")
