"""The inputs that fuzzing starts from, made from the tests' own traces, generators and scripts.

Each function is named after a target, takes a random.Random, and yields pairs: the bytes of a file,
and the four that choose options, as harness.h describes them.
"""
import gzip
import io
import lzma
import re
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
import zlib
from pathlib import Path
from unittest import mock

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS / folder) for folder in ("support", "faults", "formats", "property")]
import ctf_maker  # noqa: E402
import datfile  # noqa: E402
import stream_spec  # noqa: E402
import test_damage  # noqa: E402
import test_dat  # noqa: E402
import test_expr  # noqa: E402
import test_perf_data  # noqa: E402
import test_text  # noqa: E402

PLAIN, BY_CONTENT, THREADED = bytes(4), b"\1\0\0\0", b"\0\1\0\x40"
TOOL_COUNT = 16
STEPS = ["1 switch 4 S 5", "2 switch 3 D 6 @1", "10 waking 7", "12 wakeup 7",
         "13 tracing_mark_write B|9|draw", "14 softirq_entry vec=1 [action=TIMER]",
         "15 irq_handler_entry irq=3 name=eth", "16 irq_handler_exit irq=3",
         "17 softirq_exit vec=1 [action=TIMER]", "20 switch 5 R 7", "21 tracing_mark_write E|9",
         "22 tracing_mark_write S|9|load|1", "23 tracing_mark_write C|9|depth|4", "25 waking 3 @1",
         "26 e x=5 load={1 2} name=a", "27 e x=-70000 load={3 4} name=b", "30 switch 7 S 5",
         "31 tracing_mark_write F|9|load|1", "32 cpu_frequency state=800 cpu_id=0", "lost",
         "2040 switch 6 S 3 @1", "2050 waking 7", "4060 switch 5 X 7"]
TABLE = (b"_ts,_event,_cpu,_pid,_comm,pid,comm,start,dur,x,ratio,name,big\n"
         b"1000,e,0,7,a,7,a,500,500,-3,0.25,draw,18446744073709551615\n"
         b"2000,f_entry,1,8,b,8,b,100,1900,5,-1e300,\"a,b\",4294967296\n"
         b"3000000,e,0,7,a,9,c,2000,2998000,,nan,=x,0\n"
         b"3000001,f_exit,1,8,b,8,b,,,9223372036854775807,1e-9,x,1\n")


def run(*command, given=b""):
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def story():
    return run(TESTS / "bin" / "story", *STEPS)


def quoted_in(*names):
    """For each case of those command tests, the strings that its script has in single quotes."""
    for name in names:
        for case in (TESTS / "cmd" / f"{name}.t").read_bytes().split(b"\n## "):
            script = b"\n".join(line for line in case.split(b"\n") if line.startswith(b"$ "))
            yield re.findall(rb"'([^'\n]+)'", script)


def unescape(data):
    data = re.sub(rb"\\([0-3][0-7]{2})", lambda found: bytes([int(found[1], 8)]), data)
    return data.replace(b"\\n", b"\n").replace(b"\\r", b"\r").replace(b"\\t", b"\t")


def text(rng):
    yield story(), PLAIN
    yield story(), THREADED
    for seed in range(24):
        yield test_text.make_trace(seed, 25), rng.randbytes(4)
    for strings in quoted_in("text"):
        for head in b"", b"a-5 [000] d..2. 1.000001: ", b"a-5 [000] 1.000001: tracing_mark_write: ":
            yield b"".join(head + unescape(line) + b"\n" for line in strings) * 2, PLAIN


def csv(rng):
    for tool in range(TOOL_COUNT):
        yield TABLE, bytes([0, tool]) + rng.randbytes(2)
    yield TABLE.replace(b",", b"\t"), BY_CONTENT
    yield run("tk-print", "--csv", given=run("tk-read", given=story())), b"\0\6\5\0"
    for strings in quoted_in("csv"):
        yield from ((unescape(table), BY_CONTENT) for table in strings if b"\\n" in table)


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr(zipfile.ZipInfo("trace"), data)
    return archive.getvalue()


def systrace(rng):
    lines = b"# tracer: nop\n" + b"".join(story().splitlines(True)[:3])
    section = b'  <script class="trace-data" type="application/text">\n%s  </script>\n'
    dump = b"PROCESS DUMP\nu 7 1 0 0 f 0 S app app\nUSER PID TID CMD\nu 7 7 app\n"
    page = b"<!DOCTYPE html>\n" + section % dump + section % lines + b"<!-- END TRACE -->\n"
    script = b'<!DOCTYPE HTML>\n  var linuxPerfData = "\\\n%s\\n";\n' % lines.replace(b"\n", b"\\n\\\n")
    atrace = b"* daemon started\ncapturing trace... done\nTRACE:\n"
    stored = zlib.compress(lines, 0)
    for data in [page, script, atrace + lines, atrace + stored, stored, gzip.compress(page, 0, mtime=0),
                 gzip.compress(lines, mtime=0) * 2, datfile.Dat(compression="zstd").block(page)[8:],
                 lzma.compress(lines, check=lzma.CHECK_NONE), zipped(lines),
                 run("zstd", "--no-check", given=gzip.compress(TABLE, mtime=0))]:
        for end in b"\n", b"\r\n", b"\r\r\n":
            yield data.replace(b"\n", end), bytes([rng.choice([0, 2]), 0, 0, 0])
    for strings in quoted_in("wrappers"):
        yield from ((unescape(start), PLAIN) for start in strings[:12])


def expr(rng):
    for _ in range(40):
        yield f"{test_expr.value(rng, 2)[0]}\n{test_expr.condition(rng, 2)[0]}".encode(), PLAIN
    for strings in quoted_in("expr"):
        yield from ((re.sub(rb"^\w+=(?!=)(.*)", rb"\1\ntrue", string), PLAIN) for string in strings)
    yield b"count,p99.9(dur),worst=max(dur)", b"\0\1\0\0"
    yield b"1.5ms", b"\0\1\0\0"


def sql(rng):
    for strings in quoted_in("sql", "sql-perfetto"):
        yield from ((string, PLAIN) for string in strings if b" " in string)
    yield b"select max(v), case n when '1' then 2 end from e where v between '1' and 0xff", PLAIN
    yield b"create virtual table j using span_left_join(l partitioned cpu, latency)", PLAIN


class SmallDat(datfile.Dat):
    def __init__(self, **variant):
        super().__init__(**{"page_size": 512, **variant})


def files_of_dat_tests():
    """What the tests of fields, times and losses give to tk-read. Each file of a test is made only if
    the one before it was read as expected."""
    files, save = [], test_dat.save

    def keep(dat):
        files.append(dat.bytes())
        save(files[-1])

    with mock.patch.multiple(test_dat, save=keep, Dat=SmallDat):
        for case in test_dat.Fields, test_dat.Times, test_dat.Losses:
            for test in unittest.defaultTestLoader.loadTestsFromTestCase(case):
                if not re.search("real_recording|many_others|trace_cmd|window", test.id()):
                    test.run()
    return list(dict.fromkeys(files))


def dat(rng):
    yield from ((file, PLAIN) for file in files_of_dat_tests())
    for variant in test_dat.VARIANTS:
        yield test_dat.random_trace(1, 12, cpus=(0, 2), page_size=512, **variant)[0].bytes(), rng.randbytes(4)
    for version in 6, 7:
        file = test_dat.random_trace(2, 80, cpus=(0, 1, 2), page_size=512, version=version)[0]
        yield file.bytes(), THREADED
        file = SmallDat(version=version)
        file.latency_text = story()[:400]
        yield file.bytes(), PLAIN
    formats = test_damage.real_formats()
    switches = [each for each in formats if each.startswith("name: sched_switch")]
    for description in switches + rng.sample(formats, 100):
        yield test_damage.dat_with_format(description), PLAIN


def perf(rng):
    files, save = [], test_perf_data.save

    def keep(file):
        save(file)
        files.append(Path("t.data").read_bytes())

    with mock.patch.object(test_perf_data, "save", keep):
        for case in "Tasks", "Samples", "Addresses", "Losses":
            unittest.defaultTestLoader.loadTestsFromName(case, test_perf_data).run(unittest.TestResult())
    yield from ((file, PLAIN) for file in files if len(file) < 8000)
    for variant in test_perf_data.VARIANTS:
        yield test_perf_data.random_recording(1, 20, **variant)[0].bytes(), rng.randbytes(4)


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def delimited(number, data):
    return varint(number << 3 | 2) + varint(len(data)) + data


def read_schema():
    """Each message's fields, as label, type, number and options. A comment tells what `bytes` hold."""
    source = "".join(path.read_text() for path in sorted((TESTS.parent / "lib" / "perfetto").glob("*.proto")))
    field = r"^ +(optional |repeated )?(\w+) \w+ = (\d+)(.*);(?: // (?:each )?an? (\w+))?"
    schema = {name: [(label, inner or kind, int(number), options)
                     for label, kind, number, options, inner in re.findall(field, body, re.M)]
              for name, body in re.findall(r"^message (\w+) \{(.*?)^\}", source, re.M | re.S)}
    # These are coded by hand, and so are in no .proto file.
    events = (TESTS.parent / "lib" / "perfetto" / "ftrace_events.def").read_text()
    schema["FtraceEvent"] = [("optional ", "uint64", 1, ""), ("optional ", "uint32", 2, "")]
    for number, fields in re.findall(r'^\[(\d+)\] = \{"\w+", "(.*)"', events, re.M):
        schema[number] = [("optional ", "bytes" if each[-2:] in (":s", ":b") else "uint64", tag, "")
                          for tag, each in enumerate(fields.split(), 1)]
        schema["FtraceEvent"] += [("", number, int(number), "")] * (40 if int(number) < 21 else 1)
    schema["CompactSched"] = [("repeated ", "bytes", tag, "packed" * (tag != 5)) for tag in range(1, 13)]
    schema["Bundle"] += [("repeated ", "FtraceEvent", 2, "")]
    return schema


def random_message(rng, schema, name, depth, only=None):
    """Numbers are mostly small, so that ids meet what they refer to."""
    def number():
        return varint(rng.choice([0, 1, 1, 1, 1, 1, 2, 2, 3, 4, 6, 64, 66, 1000]))

    out = b""
    choice = rng.choice([each for each in schema[name] if not each[0]] or [None])
    for each in schema[name]:
        label, kind, tag, options = each
        wanted = tag in only if only else each == choice or (label and rng.random() < 0.6)
        for _ in range(bool(wanted) * (2 if label == "repeated " and "packed" not in options else 1)):
            if "packed" in options:
                out += delimited(tag, number() + number())
            elif kind in schema:
                out += delimited(tag, random_message(rng, schema, kind, depth - 1) if depth else b"")
            elif kind in ("bytes", "string"):
                out += delimited(tag, rng.choice([b"a", b"5.10.0", b"B|7|draw\n", b"k: x=1"]))
            elif kind == "float":
                out += varint(tag << 3 | 5) + struct.pack("<f", 1.5)
            elif kind in ("double", "fixed64"):
                out += varint(tag << 3 | 1) + struct.pack("<d", 1.5)
            else:
                out += varint(tag << 3) + number()
    return out


def perfetto(rng):
    schema, spans = read_schema(), run("tk-spans", "--pass", given=run("tk-read", given=story()))
    for options in [], ["--compress"], ["--counter", "e.x"]:
        yield run("tk-writepf", *options, given=spans), BY_CONTENT
    messages = [tag for _, kind, tag, _ in schema["Packet"] if kind in schema]
    for _ in range(80):
        tags = rng.sample(messages, 2) + rng.choice([[1], [12, 60, 11, 11]])
        head = varint(8 << 3) + varint(1000) + varint(10 << 3) + varint(1)
        yield b"".join(delimited(1, head + random_message(rng, schema, "Packet", 3, [tag]))
                       for tag in tags), PLAIN
    packets = run("tk-writepf", given=spans)
    yield delimited(1, delimited(50, zlib.compress(packets, 0))), PLAIN
    yield delimited(1, delimited(133, datfile.Dat(compression="zstd").block(packets)[8:])), PLAIN


def every_storage():
    """A live trace with a tick, whose fields have every storage and every hint."""
    s = stream_spec
    names = b"_cpu _pid pid big y z start _ts ratio comm load x dur name".split()
    fields = [(name, storage, storage % 4) for storage, name in enumerate(names, 1)]
    row = struct.pack("<HBHIQbhiqd5H", 0, 1, 2, 3, 4, -5, 6, 7, 8, 0.5, 1, 2, 2, 2, 3)
    return (s.header() + s.begin(b"t", live=True) + s.declare(0, b"e", fields)
            + s.strings(1, b"a", struct.pack("<2d", 1, 2), s.text(b"b")) + s.frame(s.ROWS, row * 3)
            + s.frame(s.TICK, struct.pack("<q", 5000000)) + s.frame(s.RESET) + s.frame(s.TRACE_END)
            + s.end(counters=[(3, 1, b"name", b"text", b"place")]))


def stream(rng):
    events, table = run("tk-read", given=story()), run("tk-read", given=TABLE)
    graph = b"".join(b"a-5 [000] 1.00000%d: funcgraph_%s: func=f depth=0\n" % (i, word)
                     for i, word in enumerate([b"entry", b"exit"]))
    track_events = run("tk-read", given=run("tk-writepf", given=table))
    streams = [events, events, table, table + table, every_storage(), run("tk-spans", given=events),
               run("tk-latency", "--blame", given=events), run("tk-read", given=graph) + track_events]
    for data in streams:
        for tool in [*range(TOOL_COUNT), 0xff]:
            yield data, bytes([0, tool]) + rng.randbytes(2)


def ctf(rng):
    text, number = "integer { size = 8; encoding = UTF8; }", ctf_maker.integer
    kernel = {"sched_switch": f"{text} prev_comm[4]; s8 prev_tid; s16 prev_state; {text} next_comm[4]; "
                              "s8 next_tid;",
              "sched_wakeup": "u8 target_cpu; string s; floating_point { exp_dig = 8; mant_dig = 24; } f;",
              "e": "enum : u8 { a, b = 1 ... 9 } t; variant <t> { u8 a; struct { u8 x[t]; } align(8) b; } v;"}
    choice = {"type": "variant", "selector-field-location": {"origin": "event-record-payload", "path": ["t"]},
              "options": [{"name": "a", "selector-field-ranges": [[0, 9]], "field-class": {
                  "type": "dynamic-length-blob", "length-field-location": {"path": ["t"]}}}]}
    newer = {"sched_switch": {"a": {"type": "static-length-string", "length": 4}, "b": number(64)},
             "sched_wakeup": {"n": "byte", "s": {"type": "null-terminated-string"}, "f": number(32, ">")},
             "e": {"t": number(8, mappings={"b": [[1, 9]]}), "v": choice}}
    payloads = {"sched_switch": b"ab\0\0\1\1\0cdef\2", "sched_wakeup": b"\1hi\0\0\0\0\1", "e": b"\2\7\7"}
    for order in "<>":
        with tempfile.TemporaryDirectory() as root:
            for trace in (ctf_maker.Trace(f"{root}/1", kernel, order, env='tracer_name = "lttng-modules";'),
                          ctf_maker.Trace2(f"{root}/2", newer, order, {"byte": number(8)})):
                for n in range(6):
                    events = [(10 * n + i, *each) for i, each in enumerate(payloads.items())]
                    trace.add_packet(n % 2, events, number=n // 2 + n // 5, discarded=rng.randrange(2),
                                     file=f"part{n % 2 + 2 * (n == 2)}")
                data = b"=file=".join(path.read_bytes() for path in sorted(trace.folder.iterdir()))
                yield from ((re.sub(rb"\n {12,}", b"\n", data), choices) for choices in (PLAIN, THREADED))
    yield struct.pack("<I20xII5x", 0x75D11D57, 8 * 42, 8 * 44) + b"trace\0\0", PLAIN


def words(folders):
    """A libFuzzer dictionary of the short strings in the sources."""
    found = set()
    for path in (path for folder in folders for path in (TESTS.parent / "lib" / folder).rglob("*.[ch]")):
        code = re.sub(rb"#include.*|'\\?.'", b"", path.read_bytes())
        found.update(re.findall(rb'"((?:[^"\\\n]|\\.)*)"', code))
    return "".join('"%s"\n' % "".join(f"\\x{byte:02x}" for byte in unescape(word))
                   for word in sorted(found) if 1 < len(word) < 28)
