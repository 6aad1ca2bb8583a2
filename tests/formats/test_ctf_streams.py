"""The CTF reader's merge, losses, tasks, damaged traces and worker process."""
import os
import random
import resource
import shutil
import signal
import struct
import subprocess
import time
import unittest
from pathlib import Path

from ctf_maker import Trace
from pipeline import outcome

DATA = Path(os.environ["DATA"])
COUNTED = {"tick": "u32 n;"}
LIBRARY = "--format=babeltrace"
KERNEL = 'tracer_name = "lttng-modules"; tracer_major = 2; tracer_minor = 13;'


def tick(time, n=0):
    return time, "tick", struct.pack("<I", n)


def run_one(folder, *options, most_files=None):
    """Returns tk-read's status, its records, even if it failed, and its messages."""
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    return outcome(["tk-read", *options, folder], timeout=60, preexec_fn=limit if most_files else None)


def run(folder, *options):
    """The same, on which both ways of reading must agree."""
    ours, theirs = run_one(folder, *options), run_one(folder, LIBRARY, *options)
    assert ours == theirs, (ours, theirs)
    return ours


def cells(records, *names):
    return [tuple(record.get(name) for name in names) for record in records]


def merge(streams):
    """The earliest head goes first, and the first stream's among equals."""
    streams, merged = [list(stream) for stream in streams], []
    while any(streams):
        merged.append(min(filter(None, streams), key=lambda stream: stream[0][0]).pop(0))
    return merged


class Merging(unittest.TestCase):
    def test_ties_and_steps_back_give_one_order(self):
        rng = random.Random(1)
        trace, streams = Trace("ties", COUNTED), []
        for cpu in range(12):
            times = sorted(rng.randrange(5, 60) for _ in range(rng.randrange(1, 150)))
            streams.append([(t - (rng.random() < 0.05) * 3, cpu, n) for n, t in enumerate(times)])
            trace.add_packet(cpu, [tick(t, n) for t, _, n in streams[-1]], span=(0, 60))
        status, records, errors = run("ties")
        self.assertEqual((status, cells(records, "_ts", "_cpu", "n")), (0, merge(streams)))
        self.assertIn("time steps back", errors)

    def test_threads_change_nothing(self):
        rng, trace, streams = random.Random(3), Trace("threads", {"e": "u32 n; string s;"}), []
        for cpu in range(5):
            streams.append([(n * (cpu + 1), cpu, "x" * rng.choice([30] * 999 + [300_000]))
                            for n in range(3000)])
            for number in range(3):
                trace.add_packet(cpu, [(t, "e", bytes(4) + s.encode() + b"\0")
                                       for t, _, s in streams[-1][1000 * number:][:1000]], number=number)
        for jobs in "1", "2", "40":
            status, records, errors = run_one("threads", "-j", jobs)
            self.assertEqual((status, errors), (0, ""))
            self.assertTrue(cells(records, "_ts", "_cpu", "s") == sorted(sum(streams, [])))

    def test_snapshots_that_overlap(self):
        for name, numbers in ("1", (0, 1, 3)), ("2", (1, 2, 3, 4)):
            trace = Trace(f"snapshots/{name}", COUNTED, uuid=1)
            for n in numbers:
                trace.add_packet(0, [tick(10 * n + 1), tick(10 * n + 2)], number=n)
        status, records, errors = run("snapshots")
        self.assertEqual((status, errors), (0, ""))
        self.assertEqual(cells(records, "_ts"), [(10 * n + i,) for n in range(5) for i in (1, 2)])

    def test_more_streams_than_open_files(self):
        trace = Trace("many", COUNTED)
        for cpu in range(700):
            trace.add_packet(cpu, [tick(cpu + 1), tick(1400 - cpu)])
        for option, most_files in (("-j4", 32), (LIBRARY, 1024)):
            status, records, errors = run_one("many", option, most_files=most_files)
            self.assertEqual((status, errors), (0, ""))
            self.assertEqual(cells(records, "_ts"), [(t,) for t in range(1, 1401)])
        status, records, errors = run_one("many", LIBRARY, most_files=32)
        self.assertEqual((status, records), (1, []))
        self.assertIn("open files", errors)

    def test_a_session_with_chunks_split_files_and_processes(self):
        Trace("session/archives/2/kernel", COUNTED, uuid=1).add_packet(0, [tick(50)], number=2)
        chunk = Trace("session/archives/1/kernel", COUNTED, uuid=1)
        chunk.add_packet(0, [tick(30)], number=1, file="channel_0_0")
        chunk.add_packet(0, [tick(10)], number=0, file="channel_0_1")
        Trace("session/ust/pid/a", {"a": "u8 n;"}, uuid=2).add_packet(0, [(20, "a", b"1"), (60, "a", b"1")])
        Trace("session/ust/pid/b", {"b": "u8 n;"}).add_packet(0, [(40, "b", b"1")])
        Trace("session/ust/pid/idle", COUNTED)
        os.symlink("..", "session/ust/loop")
        for jobs in ("1", "3"):
            status, records, errors = run("session", "-j", jobs)
            self.assertEqual((status, errors), (0, ""))
            self.assertEqual(cells(records, "_ts", "_event"),
                             [(10, "tick"), (20, "a"), (30, "tick"), (40, "b"), (50, "tick"), (60, "a")])

    def test_times_are_exact_at_any_frequency(self):
        for frequency in (32768, 10 ** 6, 2_399_999_987, 10 ** 12):
            cycles = [frequency * 9_000_000 + frequency - n for n in (7, 2, 1)]
            trace = Trace(f"hz{frequency}", COUNTED, clock=f"freq = {frequency}; offset_s = 1700000000;")
            trace.add_packet(0, [tick(each) for each in cycles])
            self.assertEqual(cells(run(trace.folder)[1], "_ts"),
                             [(17 * 10 ** 17 + each * 10 ** 9 // frequency,) for each in cycles])


class PlainEvents(unittest.TestCase):
    """Integers and short texts at fixed places go into rows without being decoded."""

    def test_every_width_sign_and_alignment(self):
        rng = random.Random(5)
        kinds = [(size, signed, rng.choice([1, 1, size])) for size in (1, 2, 4, 8) for signed in (0, 1)]
        kinds += [(size, None, 1) for size in (3, 16)]
        classes = {f"e{i}": rng.choices(kinds, k=rng.randrange(1, 6)) for i in range(30)}
        trace = Trace("plain", {name: "".join(
            f"integer {{ size = 8; align = 8; encoding = UTF8; }} f{i}[{size}];" if signed is None else
            f"integer {{ size = {8 * size}; align = {8 * step}; signed = {signed}; }} f{i};"
            for i, (size, signed, step) in enumerate(fields)) for name, fields in classes.items()})
        events, expected, at = [], [], struct.calcsize("<IQ6QI")
        for time_ in range(1, 3000):
            name, values = rng.choice(list(classes)), []
            at += struct.calcsize("<HQ")
            data = bytes(-at % max(step for _, _, step in classes[name]))
            for size, signed, step in classes[name]:
                data += bytes(-(at + len(data)) % step)
                if signed is None:
                    values.append("x" * rng.randrange(size + 1))
                    data += (values[-1].encode() + b"\0" + b"junk" * 4)[:size]
                else:
                    # The values grow, so that each class outgrows its rows several times.
                    bits = rng.randint(1, min(8 * size, 1 + time_ // 30))
                    values.append(rng.choice([0, 2 ** bits - 1]) - signed * 2 ** (bits - 1))
                    data += values[-1].to_bytes(size, "little", signed=signed)
            at += len(data)
            events.append((time_, name, data))
            expected.append((time_, name, *values, *[None] * (5 - len(values))))
        trace.add_packet(0, events)
        status, records, errors = run("plain")
        self.assertEqual((status, errors), (0, ""))
        self.assertEqual(cells(records, "_ts", "_event", "f0", "f1", "f2", "f3", "f4"), expected)

    def test_a_task_that_comes_and_goes(self):
        rng, text = random.Random(6), "integer { size = 8; align = 8; encoding = UTF8; }"
        switch = f"{text} prev_comm[16]; s32 prev_tid; s64 prev_state; {text} next_comm[16]; s32 next_tid;"
        for context in "", "s32 tid;":
            trace = Trace(f"tasks{len(context)}", {"sched_switch": switch, **COUNTED}, context=context,
                          env=KERNEL + 'kernel_release = "6.1.0";')
            events, tid = [], 0
            for time_ in range(1, 1500):
                own = struct.pack("<i", rng.choice([tid, tid, -1])) if context else b""
                previous, next_ = tid + (rng.random() < 0.2), rng.randrange(time_ ** 2)
                if rng.random() < 0.7:
                    events.append((time_, "tick", own + bytes(4)))
                    continue
                data = struct.pack("<16siq16si", b"t%d" % previous, previous, rng.choice([0, 1, 2, 256, -1]),
                                   b"t%d" % (tid := next_), next_)
                events.append((time_, "sched_switch", own + data))
            trace.add_packet(0, events)
            status, records, _ = run(trace.folder)
            self.assertEqual((status, len(records)), (0, len(events)))
            self.assertEqual({"_comm" in record for record in records}, {False, True})


class Losses(unittest.TestCase):
    def losses(self, *arguments):
        status, records, errors = run(*arguments, "-e", "*,_lost")
        self.assertEqual(status, 0)
        self.assertNotIn("steps back", errors)
        rows = cells(records, "_event", "_ts", "_cpu", "count", "since", "until")
        return [row[1:] if row[0] == "_lost" else row[1] for row in rows]

    def test_events_and_packets(self):
        trace = Trace("gaps", COUNTED)
        trace.add_packet(0, [tick(5), tick(35), tick(95)])
        trace.add_packet(3, [tick(10)], span=(10, 20))
        trace.add_packet(3, [tick(30)], span=(20, 40), number=1, discarded=7)
        trace.add_packet(3, [tick(70)], span=(60, 80), number=4, discarded=7)
        trace.add_packet(3, [], span=(80, 90), number=5, discarded=9)
        for jobs in ("1", "2"):
            self.assertEqual(self.losses("gaps", "-j", jobs),
                             [5, 10, (20, 3, 7, 20, 40), 30, 35, (40, 3, None, 40, 60), 70,
                              (80, 3, 2, 80, 90), 95])

    def test_a_loss_before_the_first_event_does_not_move_the_origin(self):
        Trace("early", COUNTED).add_packet(1, [tick(100), tick(110)], span=(40, 120), discarded=3)
        self.assertEqual(self.losses("early", "--relative"), [(0, 1, None, -60, 20), 0, 10])

    def test_a_packet_that_ends_after_the_next_event(self):
        trace = Trace("overlap", COUNTED)
        trace.add_packet(0, [tick(10)], span=(10, 22))
        trace.add_packet(0, [tick(20)], span=(20, 30), number=1, discarded=1)
        self.assertEqual(self.losses("overlap"), [10, (20, 0, 1, 22, 30), 20])

    def test_an_overwritten_kernel_buffer_begins_with_a_gap(self):
        trace = Trace("snapshot", COUNTED, env=KERNEL)
        trace.add_packet(0, [tick(10), tick(60)], span=(1, 70))
        trace.add_packet(1, [tick(50)], span=(50, 70), number=9)
        trace.add_packet(2, [tick(65)], span=(2, 70))
        for jobs in ("1", "3"):
            self.assertEqual(self.losses("snapshot", "-j", jobs), [(10, 1, None, None, 50), 10, 50, 60, 65])


class TaskStates(unittest.TestCase):
    def check(self, env, letters, field="s64", event="sched_switch"):
        trace = Trace(f"state{len(os.listdir())}", {event: f"{field} prev_state;"}, env=env)
        trace.add_packet(0, [(1, event, struct.pack("<q", number)) for number in letters])
        self.assertEqual([record["prev_state"] for record in run(trace.folder)[1]], list(letters.values()))

    def lttng(self, minor, patch, release):
        return (f'tracer_name = "lttng-modules"; tracer_major = 2; tracer_minor = {minor}; '
                f'tracer_patchlevel = {patch}; kernel_release = "{release}";')

    def test_old_kernels(self):
        self.check(self.lttng(5, 0, "3.10.31"), {0: "R", 1: "S", 64: "x", 130: "D|K", 1024: "R+"})
        self.check(self.lttng(13, 0, "4.9.0"), {2: "D", 1026: "D|N", 4096: "R+"})

    def test_lttng_that_records_the_raw_state_of_a_newer_kernel(self):
        letters = {0: "R", 1: "S", 64: "P", 128: "X", 258: "D", 260: "T", 264: "t", 1026: "I", 4096: "R+"}
        for minor, patch in ((9, 14), (10, 11)):
            self.check(self.lttng(minor, patch, "4.15.0"), letters)

    def test_lttng_that_records_the_reported_state(self):
        for minor, patch in ((9, 15), (10, 12), (11, 0)):
            self.check(self.lttng(minor, patch, "4.15.0"), {2: "D", 16: "X", 32: "Z", 128: "I", 256: "R+"})

    def test_the_labels_of_lttng_2_12_are_not_believed(self):
        self.check(self.lttng(12, 0, "5.4.0"), {1: "S", 128: "I", 256: "R+"},
                   "enum : s64 { TASK_INTERRUPTIBLE = 1, TASK_DEAD = 128, TASK_WAKEKILL = 256 }")

    def test_perf(self):
        self.check('tracer_name = "perf"; release = "3.10.92";', {130: "D|K", 1024: "R+"},
                   event="sched:sched_switch")

    def test_an_unknown_kernel(self):
        self.check("", {0: "R", 1: "S", 2: "D", 128: 128, 256: "R+"})


class Kernel(unittest.TestCase):
    """Traces without contexts."""
    NAME = "integer { size = 8; encoding = UTF8; }"
    EVENTS = {**COUNTED, "sched_wakeup": "s32 target_cpu;", "sched_process_exec": "string filename; s32 tid;",
              "sched_switch": f"{NAME} prev_comm[16]; s32 prev_tid; {NAME} next_comm[16]; s32 next_tid;"}

    def switch(self, time, old, new):
        return time, "sched_switch", struct.pack("<16si16si", b"t%d" % old, old, b"t%d" % new, new)

    def tasks(self, folder, *options):
        status, records, _ = run(folder, *options)
        self.assertEqual(status, 0)
        return {each["_ts"]: (each.get("_pid"), each.get("_comm"))
                for each in records if each["_event"] != "_lost"}

    def test_the_task_comes_from_the_switches(self):
        trace, none = Trace("tasks", self.EVENTS, env=KERNEL), (None, None)
        trace.add_packet(0, [tick(1), self.switch(2, 7, 8), tick(3),
                             (5, "sched_process_exec", b"/bin/a-name-that-is-long\0\10\0\0\0"), tick(6)],
                         span=(0, 10))
        trace.add_packet(0, [tick(11), self.switch(12, 4, 5), tick(13)], span=(10, 20), number=1, discarded=1)
        trace.add_packet(0, [tick(21), self.switch(22, 6, 0), tick(23)], span=(20, 30), number=2, discarded=1)
        trace.add_packet(1, [tick(4), self.switch(7, 0, 9), tick(14)], span=(0, 30))
        wanted = {1: none, 2: (7, "t7"), 3: (8, "t8"), 4: none, 5: (8, "a-name-that-is-"),
                  6: (8, "a-name-that-is-"),
                  7: (0, "t0"), 11: none, 12: (4, "t4"), 13: none, 14: (9, "t9"),
                  21: none, 22: (6, "t6"), 23: (0, "t0")}
        self.assertEqual(self.tasks("tasks"), wanted)
        self.assertEqual(self.tasks("tasks", "-e", "tick", "--from", "14ns")[14], (9, "t9"))

    def test_switches_that_do_not_follow_on_are_not_believed(self):
        Trace("filtered", self.EVENTS, env=KERNEL).add_packet(0, [
            self.switch(1, 7, 0), self.switch(2, 7, 0), tick(3), self.switch(4, 0, 7), tick(5)])
        tasks = self.tasks("filtered")
        self.assertEqual((tasks[3], tasks[5]), ((None, None), (7, "t7")))

    def test_a_context_is_kept(self):
        trace = Trace("context", self.EVENTS, env=KERNEL, context="s8 tid;")
        trace.add_packet(0, [(t, name, b"\1" + data) for t, name, data in (self.switch(1, 7, 8), tick(2))])
        self.assertEqual(self.tasks("context"), {1: (1, "t7"), 2: (1, "t8")})

    def test_a_containers_id_gives_way_to_the_hosts(self):
        trace = Trace("vtid", self.EVENTS, env=KERNEL, context=f"s8 vtid; s8 vpid; {self.NAME} procname[16];")
        events = [(7, 7, tick(0)), (0, 7, tick(1)), (7, 7, self.switch(2, 7, 8)), (1, 8, tick(3)),
                  (0, 8, tick(4)), (0, 8, self.switch(5, 8, 9)), (9, 9, tick(6)), (5, 5, tick(7))]
        trace.add_packet(0, [(t, name, struct.pack("<bb16s", vtid, vtid, b"t%d" % task) + data)
                             for vtid, task, (t, name, data) in events])
        self.assertEqual([(each.get("_pid"), each.get("_tgid")) for each in run("vtid")[1]],
                         [(7, 7), (None, None), (7, 7), (8, None), (8, None), (8, None), (9, 9), (5, 5)])

    def is_missing(self, folder, count):
        status, records, errors = run(folder)
        self.assertEqual((status, len(records)), (1, count))
        self.assertRegex(errors, f"^tk-read: {folder}: a stream file of CPU 1 is missing from .*{folder};")
        Path(folder, "channel_1").touch()
        self.assertEqual(run(folder)[0], 0)

    def test_a_cpu_that_a_task_is_woken_on_has_a_file(self):
        Trace("woken", self.EVENTS, env=KERNEL).add_packet(0, [(1, "sched_wakeup", b"\1\0\0\0"), tick(2)])
        self.is_missing("woken", 2)

    def test_a_cpu_has_a_file_in_every_channel(self):
        trace = Trace("channels", COUNTED, env=KERNEL)
        for cpu, file in (0, "channel_0"), (0, "other_0"), (1, "other_1"):
            trace.add_packet(cpu, [tick(1)], file=file)
            data = (trace.folder / file).read_bytes()
            (trace.folder / file).write_bytes(data[:11] + bytes([file[0] == "o"]) + data[12:])
        path = trace.folder / "metadata"
        head, channel = path.read_text().split("stream {")
        head = head.replace("u64 stream_instance_id;", "u32 stream_instance_id; u8 pad[3]; u8 stream_id;")
        path.write_text(head + "".join(
            f"stream {{ id = {n}; " + channel.replace("event {", f"event {{ stream_id = {n};")
            for n in (0, 1)))
        self.is_missing("channels", 3)


class Damage(unittest.TestCase):
    def fails(self, folder, pattern, *options):
        """Returns the times of the events that were read all the same."""
        status, records, errors = run_one(folder, "-q", *options)
        self.assertEqual((status, errors.count("\n")), (1, 1), errors)
        self.assertRegex(errors, f"^tk-read: {folder}: .*{pattern}")
        return [record["_ts"] for record in records if record["_event"] != "_lost"]

    def two_streams(self, folder, fields, good, bad):
        trace = Trace(folder, {"e": fields})
        trace.add_packet(0, [(t, "e", good) for t in range(1, 200, 2)])
        trace.add_packet(1, [(t, "e", bad if t == 100 else good) for t in range(2, 200, 2)])
        return trace

    REST = list(range(1, 100)) + list(range(101, 200, 2))  # all but the end of the bad packet

    def test_an_event_that_cannot_be_decoded(self):
        trace = self.two_streams("tag", "enum : u8 { a } t; variant <t> { u8 a; } v;", b"\0\0", b"\7\0")
        trace.add_packet(1, [(300, "e", b"\0\0")], number=1)
        self.assertEqual(self.fails("tag", "channel_1 at offset 652 .*variant"), self.REST + [300])
        self.assertEqual(cells(run_one("tag", "-e", "_lost")[1], "_cpu", "since", "until"), [(1, 98, 198)])
        self.assertEqual(self.fails("tag", r"channel_1, at 0\.000000098s ", LIBRARY), list(range(1, 99)))

    def test_a_failure_is_told_before_a_later_stage_stops(self):
        trace = Trace("told", {"e": "enum : u8 { a } t; variant <t> { u8 a; } v;"})
        trace.add_packet(0, [(1, "e", b"\7\0")])
        trace.add_packet(1, [(t, "e", b"\0\0") for t in range(2, 100_000)])
        result = subprocess.run("tk-read told | tk-select --head 1 true", shell=True, capture_output=True)
        self.assertEqual(result.returncode, 1)

    def test_a_time_that_jumps_out_of_its_packet_hides_nothing_from_a_window(self):
        trace = Trace("jump", COUNTED)
        trace.add_packet(0, [tick(1), tick(10 ** 12), tick(3)])
        trace.add_packet(1, [tick(2)] + [tick(10 ** 10)] * 20000)
        self.assertEqual(self.fails("jump", "outside its packet", "--to", "9ns"), [1, 2])

    def test_a_string_past_the_limit(self):
        self.two_streams("long", "string s;", b"\0", b"x" * (2 << 20) + b"x\0")
        self.assertEqual(self.fails("long", "channel_1.*limit of 2 MiB"), self.REST)
        self.assertEqual(self.fails("long", "channel_1.*limit of 2 MiB", LIBRARY), list(range(1, 100)))

    def test_a_length_that_would_use_up_memory(self):
        self.two_streams("length", "u32 n; u8 a[n];", bytes(4), b"\xff\xff\xff\x7f")
        self.assertEqual(self.fails("length", "channel_1.*past the end of its packet"), self.REST)
        if "TK_SANITIZED" not in os.environ:  # the sanitizers end the process when memory runs out
            times = self.fails("length", "channel_1", LIBRARY)
            self.assertEqual(times, list(range(1, max(len(times), 70) + 1)))

    def test_elements_that_take_no_room(self):
        self.two_streams("empty", "u32 n; struct { } a[n];", bytes(4), b"\xff" * 4)
        self.assertEqual(self.fails("empty", "limit of 4096 empty elements"), self.REST)

    def test_a_file_cut_short(self):
        os.truncate(self.two_streams("cut", "u8 n;", b"\0", b"\0").folder / "channel_1", 64 + 49 * 11 + 5)
        self.assertEqual(self.fails("cut", "cut/channel_1 at offset 608 .*cut short"), self.REST)
        self.assertEqual(self.fails("cut", "cut/channel_1", LIBRARY), [])

    def test_a_file_that_is_no_part_of_the_trace(self):
        (self.two_streams("stray", "u8 n;", b"\0", b"\0").folder / "notes").write_text("some notes " * 9)
        self.assertEqual(self.fails("stray", "stray/notes.*move it away"), list(range(1, 200)))

    def test_a_trace_of_the_session_has_lost_its_metadata(self):
        Trace("lame/ust", COUNTED).add_packet(0, [tick(1)])
        Trace("lame/kernel", COUNTED).add_packet(0, [tick(2)])
        os.remove("lame/kernel/metadata")
        self.assertEqual(self.fails("lame", "lame/kernel has stream files, but its 'metadata' is missing"),
                         [1])

    def test_aliases_that_multiply(self):
        trace = Trace("bomb", COUNTED)
        with open(trace.folder / "metadata", "a") as out:
            out.write("typealias u8 := t0;" + "".join(
                f"typealias struct {{ t{n} a; t{n} b; }} := t{n + 1};" for n in range(12)) + "nonsense")
        self.assertEqual(self.fails("bomb", "too many fields"), [])

    def test_limits_on_a_class(self):
        cases = (("wide", " ".join(f"u8 f{i};" for i in range(1100)), 1100, "1016 fields"),
                 ("deep", "struct { " * 40 + "u8 n;" + " } s;" * 40, 1, "limit of 32"),
                 ("named", f"u8 {'n' * 5000};", 1, "4095 bytes"))
        for name, fields, size, limit in cases:
            self.two_streams(name, fields, bytes(size), bytes(size))
            self.assertEqual(self.fails(name, limit), [])

    def test_random_bytes_in_a_real_trace(self):
        rng, statuses = random.Random(2), set()
        for attempt in range(25):
            folder = shutil.copytree(DATA / "ctf-ust", f"hit{attempt}")
            victim = rng.choice(sorted(path for path in Path(folder).rglob("*") if path.is_file()))
            data = bytearray(victim.read_bytes())
            for _ in range(3):
                data[rng.randrange(min(len(data), rng.choice((100, 4000))))] = rng.randrange(256)
            victim.write_bytes(data)
            reader = subprocess.run(["tk-read", "-q", ("-j2", LIBRARY)[attempt % 2], folder],
                                    capture_output=True, timeout=60)
            self.assertIn((reader.returncode, reader.stderr.count(b"\n")), ((0, 0), (1, 1)), reader.stderr)
            statuses.add(reader.returncode)
        self.assertEqual(statuses, {0, 1})


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Worker(unittest.TestCase):
    """The trace is larger than all the pipes, so nothing ends until its output is read."""

    @classmethod
    def setUpClass(cls):
        cls.trace = Trace("large", {"e": "string s;"})
        for cpu in range(8):
            cls.trace.add_packet(cpu, [(t, "e", b"%8d%d" % (t, cpu) * 1000 + b"\0") for t in range(100)])

    def start(self):
        reader = subprocess.Popen(["tk-read", LIBRARY, "large"], stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, start_new_session=True)
        self.addCleanup(reader.__exit__, None, None, None)
        self.addCleanup(reader.kill)
        reader.stdout.read(100000)
        listed = Path(f"/proc/{reader.pid}/task/{reader.pid}/children")
        if not listed.exists():
            self.skipTest("this kernel does not list a process's children")
        workers = [int(pid) for pid in listed.read_text().split()]
        self.assertEqual(len(workers), 1)
        return reader, workers

    def finish(self, reader, workers):
        errors = reader.communicate(timeout=60)[1].decode()
        give_up = time.monotonic() + 60
        while any(map(is_running, workers)):
            self.assertLess(time.monotonic(), give_up, "a worker outlives tk-read")
            time.sleep(0.01)
        return reader.returncode, errors

    def test_it_ends_with_tk_read(self):
        for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
            reader, workers = self.start()
            reader.send_signal(number)
            self.assertEqual(self.finish(reader, workers), (-number, ""))

    def test_ctrl_c_on_the_group(self):
        reader, workers = self.start()
        os.killpg(reader.pid, signal.SIGINT)
        self.assertEqual(self.finish(reader, workers), (-signal.SIGINT, ""))

    def test_a_closed_pipe(self):
        reader, workers = self.start()
        reader.stdout.close()
        reader.stdout = None
        self.assertEqual(self.finish(reader, workers), (0, ""))

    def test_a_worker_that_is_killed(self):
        reader, workers = self.start()
        os.kill(workers[0], signal.SIGKILL)
        self.assertEqual(self.finish(reader, workers),
                         (1, "tk-read: large: tk-ctf-worker, which decodes it, died by signal 9 (Killed)\n"))


if __name__ == "__main__":
    unittest.main()
