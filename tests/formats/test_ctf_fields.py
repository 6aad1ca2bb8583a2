"""Every field of every CTF event: by both ways of reading, as babeltrace2 prints it, and as it was put in.

With folders in $CTF_TRACES, separated by colons, it compares those as well.
"""
import json
import os
import random
import re
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from ctf_maker import MAGIC, Trace, Trace2, integer, structure
from pipeline import outcome, output

DATA = Path(os.environ["DATA"])
SCOPES = ("event.fields", "event.context", "stream.event.context", "stream.packet.context")
ENVELOPE = {"_cpu": ("cpu_id",), "_pid": ("tid", "vtid"), "_tgid": ("pid", "vpid"), "_comm": ("procname",)}
PERF_ENVELOPE = {"_cpu": "perf_cpu", "_pid": "perf_tid", "_tgid": "perf_pid"}
PRINT = ("babeltrace2", "--clock-seconds", "--no-delta", "--names=all")
UNPRINTED = ("_trace", "_context", "_irqs_off", "_preempt_count")
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\[\d+\] =|[\w.]+ =|[][{}(),]|[^][{}(),\s]+')
ESCAPES = dict(zip("abefnrtv0", "\a\b\x1b\f\n\r\t\v\0"))


def library_reads_ctf_2():
    return subprocess.run(["pkg-config", "--atleast-version=2.1", "babeltrace2"]).returncode == 0


def without_library():
    """A tk-read that cannot find its worker, so whatever it reads, it has decoded itself."""
    os.makedirs("alone/bin", exist_ok=True)
    return shutil.copy(shutil.which("tk-read"), "alone/bin")


def unpack(name):
    output(["tar", "-xf", DATA / f"{name}.tar.xz"])
    return name


def read(folder, *options):
    stream = subprocess.check_output(["tk-read", "-q", *options, folder])
    text = subprocess.check_output(["tk-print", "-q", "--json"], input=stream)
    records = [json.loads(line) for line in text.splitlines()]
    return [{name: value for name, value in record.items() if value is not None and name not in UNPRINTED}
            for record in records if record["_event"] != "_lost"]


class Hex(int):
    """babeltrace2 prints a negative number in hexadecimal as its bits."""


def parse_value(tokens):
    """Takes one value off the end of the list. A variant becomes a dictionary with the key '*'."""
    token = tokens.pop()
    if token in "{[":
        members, elements = {}, []
        while tokens[-1] not in "}]":
            name = tokens.pop()[:-2] if tokens[-1].endswith(" =") else "*"
            members[name] = parse_value(tokens)
            elements.append(members[name])
            if tokens[-1] == ",":
                tokens.pop()
        return members if tokens.pop() == "}" else elements
    if token == "(":
        inside = list(iter(tokens.pop, ")"))
        labels = [each for each in inside if each[0] == '"']
        return parse_value(labels if len(labels) == 1 else inside)
    if token[0] == '"':
        return re.sub(r"\\(x..|.)", lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else ESCAPES.get(m[1], m[1]),
                      token[1:-1])
    if token.startswith("0x"):
        return Hex(token, 16)
    if re.fullmatch(r"0[0-7]+", token):
        return int(token, 8)
    return int(token) if re.fullmatch(r"-?\d+", token) and token != "-0" else float(token)


def leaves(name, value, in_array=False):
    """Yields the name and value of each leaf, and whether it lies in an array."""
    if isinstance(value, dict):
        for member, inner in value.items():
            yield from leaves(f"{name}_{member}" if name else member, inner, in_array)
    elif isinstance(value, list):
        for element in value:
            yield from leaves(name, element, True)
    else:
        yield name, value, in_array


def expect_from_line(line):
    head = re.match(r"(?:timestamp = (-?\d+)\.(\d{9}), )?.*?name = (.*?)(?:, (?=(?:stream|event)\.)|,? *$)",
                    re.sub(r"trace:\w+ = [^,]*, ", "", line, count=4))
    rest = head.string[head.end():]
    scopes = parse_value(TOKEN.findall("{" + rest + "}")[::-1])
    record, contexts = {"_event": head[3]}, {}
    if head[1]:
        record["_ts"] = int(head[1] + head[2])
    for scope in SCOPES:
        fields = {}
        for name, value, in_array in leaves("", scopes.get(scope, {})):
            fields[name] = fields.get(name, []) + [value] if in_array else value
        for name, value in fields.items():
            if scope != SCOPES[0]:
                contexts.setdefault(name, value)
            record["ctx_" + name if name in record else name] = value
    for name, origins in ENVELOPE.items():
        known = [contexts[origin] for origin in origins if origin in contexts]
        if PERF_ENVELOPE.get(name) in record:
            known = [record[PERF_ENVELOPE[name]]]
        if known and known[0] != -1:
            record[name] = known[0]
    return record


def is_same(ours, theirs):
    if isinstance(theirs, list):
        return isinstance(ours, list) and len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    if isinstance(theirs, Hex) and isinstance(ours, int) and ours < 0:
        return any(ours + 2 ** bits == theirs for bits in range(4, 65, 4))
    if isinstance(ours, float) or isinstance(theirs, float):
        return f"{float(ours):g}" == f"{theirs:g}"
    if ours == "" and isinstance(theirs, str):
        return True  # For an empty string, babeltrace2 2.0.4 prints what an earlier event had there.
    return ours == theirs or ours == str(theirs)  # a number without a label, among labels


class Schema:
    """A random field: its TSDL, and values for it as bytes and as the leaves that tk should give."""

    LEAVES = ("integer", "integer", "hex", "float", "string", "text", "enum")

    def __init__(self, rng, name, order, depth, kinds):
        self.rng, self.name, self.order = rng, name, order
        self.kind = rng.choice(self.LEAVES + (kinds if depth else ()))
        self.code = rng.choice("bBhHiIqQ") if self.kind in ("integer", "hex") else rng.choice("fd")
        self.length = rng.randrange(1, 4)
        count = 0 if self.kind in self.LEAVES else rng.randrange(1, 4)
        self.members = [Schema(rng, f"m{i}", order, depth - 1, kinds) for i in range(count)]

    def tsdl(self):
        name, bits = self.name, 8 * struct.calcsize(self.code)
        inner = " ".join(member.tsdl() for member in self.members)
        if self.kind == "variant":
            options = " ".join(f"struct {{ {m.tsdl()} }} o{i};" for i, m in enumerate(self.members))
            labels = ", ".join(f"o{i}" for i in range(len(self.members)))
            return f"enum : u8 {{ {labels} }} {name}tag; variant <{name}tag> {{ {options} }} {name};"
        return {
            "integer": f"{'s' if self.code.islower() else 'u'}{bits} {name};",
            "hex": f"integer {{ size = {bits}; align = 8; signed = {int(self.code.islower())}; base = 16; }} "
                   f"{name};",
            "float": f"floating_point {{ align = 8; exp_dig = {8 if bits == 32 else 11}; "
                     f"mant_dig = {24 if bits == 32 else 53}; }} {name};",
            "string": f"string {name};",
            "text": f"integer {{ size = 8; align = 8; encoding = UTF8; }} {name}[12];",
            "enum": f"enum : s8 {{ LOW = -2, MID = 0 ... 1, HIGH = 1 ... 2 }} {name};",
            "struct": f"struct {{ {inner} }} {name};",
            "array": f"struct {{ {inner} }} {name}[{self.length}];",
            "sequence": f"u8 {name}n; struct {{ {inner} }} {name}[{name}n];",
        }[self.kind]

    def classes(self):
        """The same as members of a structure in CTF 2."""
        name, bits = self.name, 8 * struct.calcsize(self.code)
        inner = structure({key: each for member in self.members for key, each in member.classes().items()})
        if self.kind == "variant":
            options = [{"name": f"o{i}", "selector-field-ranges": [[i, i]],
                        "field-class": structure(m.classes())}
                       for i, m in enumerate(self.members)]
            labels = {option["name"]: option["selector-field-ranges"] for option in options}
            return {name + "tag": integer(8, mappings=labels),
                    name: {"type": "variant", "options": options,
                           "selector-field-location": {"path": [name + "tag"]}}}
        if self.kind == "sequence":
            return {name + "n": integer(8),
                    name: {"type": "dynamic-length-array", "element-field-class": inner,
                           "length-field-location": {"path": [name + "n"]}}}
        number = integer(bits, self.order, self.code.islower())
        return {name: {
            "integer": number,
            "hex": {**number, "preferred-display-base": 16},
            "float": {**number, "type": "fixed-length-floating-point-number"},
            "string": {"type": "null-terminated-string"},
            "text": {"type": "static-length-string", "length": 12},
            "enum": integer(8, signed=True, mappings={"LOW": [[-2, -2]], "MID": [[0, 1]], "HIGH": [[1, 2]]}),
            "struct": inner,
            "array": {"type": "static-length-array", "length": self.length, "element-field-class": inner},
        }[self.kind]}

    def draw_leaf(self):
        rng = self.rng
        if self.kind in ("string", "text"):
            text = "".join(rng.choices('a é"\\,{\n=', k=rng.randrange(6)))
            return text, text.encode().ljust(12, b"\0") if self.kind == "text" else text.encode() + b"\0"
        if self.kind == "enum":
            number = rng.randrange(-3, 4)
            return {-2: "LOW", 0: "MID", 2: "HIGH"}.get(number, number), struct.pack("b", number)
        size = struct.calcsize(self.code)
        data = (struct.pack(self.order + self.code, rng.uniform(-1e4, 1e4)) if self.kind == "float"
                else rng.choice((rng.randbytes(size), b"\xff" * size, bytes(size))))
        return struct.unpack(self.order + self.code, data)[0], data

    def draw(self, record, prefix="", in_array=False):
        def put(name, value, is_enum=False):
            if in_array:
                record.setdefault(name, []).append(str(value) if is_enum else value)
            else:
                record[name] = value

        name = prefix + self.name
        if self.kind in self.LEAVES:
            value, data = self.draw_leaf()
            put(name, value, self.kind == "enum")
            return data
        if self.kind == "variant":
            choice = self.rng.randrange(len(self.members))
            put(name + "tag", f"o{choice}")
            return bytes([choice]) + self.members[choice].draw(record, f"{name}_o{choice}_", in_array)
        count, data = {"struct": 1, "array": self.length, "sequence": self.rng.randrange(4)}[self.kind], b""
        if self.kind == "sequence":
            put(name + "n", count)
            data = bytes([count])
        return data + b"".join(member.draw(record, name + "_", in_array or self.kind != "struct")
                               for _ in range(count) for member in self.members)


def write_random_trace(folder, seed, kinds, is_ctf_2=False):
    """Returns the records that went in, without their empty arrays."""
    rng = random.Random(seed)
    order = rng.choice("<>")
    classes = {f"e{i}": [Schema(rng, f"f{j}", order, 3, kinds) for j in range(rng.randrange(1, 5))]
               for i in range(12)}
    if is_ctf_2:
        trace = Trace2(folder, {name: {key: each for field in fields for key, each in field.classes().items()}
                                for name, fields in classes.items()}, order)
    else:
        trace = Trace(folder, {name: " ".join(field.tsdl() for field in fields)
                               for name, fields in classes.items()}, order)
    records, streams = [], [[], [], []]
    for time in range(1, 200):
        cpu, name = rng.randrange(3), rng.choice(list(classes))
        records.append({"_ts": time, "_event": name, "_cpu": cpu, "cpu_id": cpu})
        streams[cpu].append((time, name, b"".join(field.draw(records[-1]) for field in classes[name])))
    for cpu, events in enumerate(streams):
        trace.add_packet(cpu, events)
    return records


def without_empty_arrays(record):
    return {name: value for name, value in record.items() if value != []}


class Fields(unittest.TestCase):
    maxDiff = None

    def compare(self, folder):
        if not shutil.which("babeltrace2"):
            self.skipTest("babeltrace2 is not installed")
        text = subprocess.check_output([*PRINT, folder], stderr=subprocess.DEVNULL)
        theirs = [expect_from_line(line) for line in text.decode(errors="replace").split("\n")[:-1]]
        ours = [without_empty_arrays(record) for record in read(folder)]
        self.assertEqual(len(ours), len(theirs))
        self.assertEqual([record.get("_ts") for record in ours], [record.get("_ts") for record in theirs])
        for records in (ours, theirs):
            records.sort(key=lambda record: (record.get("_ts", 0), record.get("_cpu", 0)))
        letters = {}
        for got, wanted in zip(ours, theirs):
            if "prev_state" in wanted:
                self.assertEqual(letters.setdefault(wanted.pop("prev_state"), got["prev_state"]),
                                 got.pop("prev_state"))
            if wanted.get("vtid") == 0 and not wanted["procname"].startswith("swapper/"):
                self.assertNotEqual(got.pop("_pid", None), 0)
                del wanted["_pid"], wanted["_tgid"]
            # babeltrace2 does not print the name of a variant's option.
            for name in [name for name in wanted if "*" in name]:
                match, = (each for each in got if re.fullmatch(name.replace("*", r"\w+"), each))
                wanted[match] = wanted.pop(name)
            self.assertEqual(set(got), set(wanted))
            self.assertTrue(all(is_same(got[name], wanted[name]) for name in got), f"\n{got}\n{wanted}")
        return len(ours), letters

    def test_user_space_trace(self):
        self.assertEqual(self.compare(DATA / "ctf-ust"), (1750, {}))

    def test_kernel_trace(self):
        unpack("ctf-lost")
        letters = {0: "R", 1: "S", 2: "D", 16: "X", 32: "Z", 128: "I", 256: "R+"}
        self.assertEqual(self.compare("ctf-lost"), (5329, letters))

    def test_random_fields_are_as_babeltrace2_prints_them(self):
        for seed in range(4):
            write_random_trace(f"printed{seed}", seed, ("struct", "array", "sequence"))
            self.assertEqual(self.compare(f"printed{seed}"), (199, {}))

    def same_both_ways(self, folder, is_ctf_2=False):
        """Returns the records, losses and all."""
        ours = outcome([without_library(), "-e", "*,_lost", folder])
        self.assertEqual(ours[0], 0, ours[2])
        if not is_ctf_2 or library_reads_ctf_2():
            self.assertEqual(ours, outcome(["tk-read", "-e", "*,_lost", "--format", "babeltrace", folder]))
        return ours[1]

    def test_both_ways_give_the_same_records_of_the_recordings(self):
        counts = {DATA / "ctf-ust": 1750, unpack("ctf-kernel"): 18505, unpack("ctf-lost"): 5362}
        for folder, count in counts.items():
            self.assertEqual(len(self.same_both_ways(folder)), count)

    def test_a_recording_in_ctf_2(self):
        records = self.same_both_ways(unpack("ctf2-ust"), True)
        self.assertEqual((len(records), records[0]["_ts"], records[0]["_comm"]),
                         (1535, 1798522022759681693, "ls-ust"))
        self.assertEqual(sum(each["size"] for each in records if each["_event"].endswith(":malloc")), 893707)

    def test_random_fields_come_back(self):
        for seed in range(16):
            folder, is_ctf_2 = f"back{seed}", seed % 2
            wanted = write_random_trace(folder, seed, ("struct", "array", "sequence", "variant"), is_ctf_2)
            self.same_both_ways(folder, is_ctf_2)
            self.assertEqual([without_empty_arrays(record) for record in read(folder)], wanted, folder)

    def test_bits_alignment_and_short_timestamps(self):
        """Any bytes are valid here, so random ones test that both ways cut them alike."""
        for seed in range(12):
            rng, order = random.Random(seed), "<>"[seed % 2]
            members, size = [], 0
            for number in range(30):
                bits = rng.choice((8, 16, 32, 64, rng.randrange(1, 65)))
                align = rng.choice((1, 1, 8, 8, 32, 64))
                text = rng.choice([0] * 5 + [1, 7, 16, 17])
                bits, align = (8, 8) if text else (bits, align)
                members.append(f"integer {{ size = {bits}; align = {align}; signed = {rng.randrange(2)}; "
                               f"encoding = {'UTF8' if text else 'none'}; }} "
                               f"f{number}{f'[{text}]' * bool(text)};")
                size = -(-size // align) * align + bits * (text or 1)
            trace = Trace(f"bits{seed}", {"e": " ".join(members) + " struct { } align(64) end;"}, order)
            path = trace.folder / "metadata"
            path.write_text(path.read_text().replace("u16 id; time timestamp; }", """
                enum : integer { size = 5; align = 1; } { compact = 0 ... 30, extended = 31 } id;
                variant <id> { struct { integer { size = 27; align = 1; } timestamp; } compact;
                               struct { u32 id; time timestamp; } extended; } v; } align(8)"""))
            times, body = [5], b""
            for _ in range(40):
                times.append(times[-1] + rng.choice((rng.randrange(2 ** 27), 2 ** 40)))
                low = times[-1] % 2 ** 27
                body += (struct.pack(order + "I", low << 5 * (order == "<")) + bytes(4)
                         if times[-1] - times[-2] < 2 ** 27 else
                         struct.pack(order + "BIQ3x", 31 << 3 * (order == ">"), 0, times[-1]))
                body += bytes(rng.choices(b"\0a~\x80\xff", k=-(-size // 64) * 8))
            bits = 8 * (64 + len(body))
            head = struct.pack(order + "IQ6QI", MAGIC, 0, 5, times[-1], bits, bits, 0, 0, 0)
            (trace.folder / "events").write_bytes(head + body)
            self.assertEqual([record["_ts"] for record in self.same_both_ways(trace.folder)], times[1:])

    def test_what_only_ctf_2_has(self):
        def at(*path, **more):
            return {"path": path, **more}

        trace = Trace2("new", {"e": {
            "n": "byte", "on": {**integer(8), "type": "fixed-length-boolean"},
            "fixed": {"type": "static-length-blob", "length": 2},
            "inner": structure({
                "m": "byte",
                "blob": {"type": "dynamic-length-blob", "length-field-location": at(None, "n")},
                "text": {"type": "dynamic-length-string",
                         "length-field-location": at("inner", "m", origin="event-record-payload")}}),
            "maybe": {"type": "optional", "selector-field-location": at("on"), "field-class": "byte"},
        }}, aliases={"byte": integer(8)})
        trace.add_packet(0, [(1, "e", b"\1\5\xfe\xff\2\7hi\x09"), (2, "e", bytes(5))])
        names = "on", "fixed", "inner_blob", "inner_text", "maybe"
        wanted = [[1, [254, 255], [7], "hi", 9], [0, [0, 0], [], "", None]]
        records = self.same_both_ways("new", True)
        self.assertEqual([[each.get(name) for name in names] for each in records], wanted)
        text = (trace.folder / "metadata").read_bytes()
        for tail in b"\1\10", b"\2\0\0\0\0" + struct.pack("<I", 352):
            bits = [(8 * (35 + len(tail) + len(part)), part) for part in (text[:99], text[99:])]
            (trace.folder / "metadata").write_bytes(b"".join(
                struct.pack("<I20xII3x", 0x75D11D57, size, size + 24) + tail + part + bytes(3)
                for size, part in bits))
            self.assertEqual([[each.get(name) for name in names] for each in read("new")], wanted)

    def test_a_field_that_is_mapped_to_the_clock(self):
        Trace("mapped", {"e": "time began;"}).add_packet(0, [(9, "e", struct.pack("<Q", 7))])
        self.assertEqual(read("mapped")[0]["began"], 7)
        path = Path("mapped/metadata")
        path.write_text(path.read_text().replace("time timestamp_end", "u64 other"))
        status, _, errors = outcome(["tk-read", "mapped"])
        self.assertEqual(status, 1)
        self.assertIn("remove its 'map'", errors)

    def test_metadata_that_is_not_wholly_understood_goes_to_the_library(self):
        Trace("mixed/plain", {"a": "u8 n;"}).add_packet(0, [(1, "a", b"\1")])
        Trace("mixed/rare", {"b": "typedef u8 byte; byte n;"}).add_packet(0, [(2, "b", b"\2")])
        self.assertEqual([record["n"] for record in read("mixed")], [1, 2])
        self.assertIn("cannot start", outcome([without_library(), "mixed"])[2])

    if "CTF_TRACES" in os.environ:
        def test_other_traces(self):
            for folder in os.environ["CTF_TRACES"].split(":"):
                with self.subTest(folder):
                    print(folder, *self.compare(folder))
                    self.assertEqual(read(folder), read(folder, "--format", "babeltrace"))


if __name__ == "__main__":
    unittest.main()
