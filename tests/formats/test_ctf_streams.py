"""The CTF reader's merge, losses, task states, damaged traces and worker processes."""
import os
import random
import re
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
KERNEL = 'tracer_name = "lttng-modules"; tracer_major = 2; tracer_minor = 13;'


def tick(time, n=0):
    return time, "tick", struct.pack("<I", n)


def run(folder, *options, most_files=None):
    """Returns tk-read's status, its records, even if it failed, and its messages."""
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    return outcome(["tk-read", *options, folder], timeout=60, preexec_fn=limit if most_files else None)


def cells(records, *names):
    return [tuple(record.get(name) for name in names) for record in records]


def merge(streams):
    """The earliest head goes first, and the first stream's among equals."""
    streams, merged = [list(stream) for stream in streams], []
    while any(streams):
        merged.append(min(filter(None, streams), key=lambda stream: stream[0][0]).pop(0))
    return merged


class Merging(unittest.TestCase):
    def test_ties_and_steps_back_give_one_order_with_any_jobs(self):
        rng = random.Random(1)
        trace, streams = Trace("ties", COUNTED), []
        for cpu in range(12):
            times = sorted(rng.randrange(5, 60) for _ in range(rng.randrange(1, 150)))
            streams.append([(t - (rng.random() < 0.05) * 3, cpu, n) for n, t in enumerate(times)])
            trace.add_packet(cpu, [tick(t, n) for t, _, n in streams[-1]], span=(0, 60))
        for jobs in ("1", "2", "3", "5", "40"):
            status, records, errors = run("ties", "-j", jobs)
            self.assertEqual((status, cells(records, "_ts", "_cpu", "n")), (0, merge(streams)))
            self.assertIn("time steps back", errors)

    def test_more_streams_than_open_files(self):
        trace = Trace("many", COUNTED)
        for cpu in range(700):
            trace.add_packet(cpu, [tick(cpu + 1), tick(1400 - cpu)])
        for jobs, most_files in (("1", 1024), ("4", 1024), ("1", 200)):
            status, records, errors = run("many", "-j", jobs, most_files=most_files)
            self.assertEqual((status, errors), (0, ""))
            self.assertEqual(cells(records, "_ts"), [(t,) for t in range(1, 1401)])
        status, records, errors = run("many", most_files=32)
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


class Damage(unittest.TestCase):
    def fails(self, folder, pattern):
        """Returns the times that came first, which are the same with any number of workers."""
        status, records, errors = run(folder, "-j1")
        self.assertEqual((status, errors.count("\n")), (1, 1), errors)
        self.assertRegex(errors, f"^tk-read: {folder}: .*{pattern}")
        self.assertEqual(run(folder, "-j2"), (status, records, errors))
        return [record["_ts"] for record in records]

    def two_streams(self, folder, fields, good, bad):
        trace = Trace(folder, {"e": fields})
        trace.add_packet(0, [(t, "e", good) for t in range(1, 200, 2)])
        trace.add_packet(1, [(t, "e", bad if t == 100 else good) for t in range(2, 200, 2)])
        return trace

    def test_an_event_that_cannot_be_decoded(self):
        self.two_streams("tag", "enum : u8 { a } t; variant <t> { u8 a; } v;", b"\0\0", b"\7\0")
        self.assertEqual(self.fails("tag", r"channel_1, at 0\.000000098s .*variant"), list(range(1, 99)))

    def test_reading_stops_a_second_past_the_window(self):
        trace = Trace("late", {"e": "enum : u8 { a } t; variant <t> { u8 a; } v;"})
        times = [1, 500_000_000, 2] + [2_000_000_000] * 9000
        trace.add_packet(0, [(t, "e", b"\0\0") for t in times] + [(times[-1], "e", b"\7\0")])
        status, records, _ = run("late", "--to", "3")
        self.assertEqual((status, cells(records, "_ts")), (0, [(1,), (2,)]))
        self.assertEqual(run("late")[0], 1)

    def test_a_string_past_the_limit(self):
        self.two_streams("long", "string s;", b"\0", b"x" * (2 << 20) + b"x\0")
        self.assertEqual(self.fails("long", "channel_1.*limit of 2 MiB"), list(range(1, 100)))

    @unittest.skipIf("TK_SANITIZED" in os.environ, "the sanitizers end the process when memory runs out")
    def test_a_length_that_would_use_up_memory(self):
        self.two_streams("length", "u32 n; u8 a[n];", bytes(4), b"\xff\xff\xff\x7f")
        times = self.fails("length", "channel_1.*memory")
        self.assertEqual(times, list(range(1, max(len(times), 70) + 1)))

    def test_a_trace_that_aborts_the_library(self):
        trace = self.two_streams("abort", "u8 n;", b"\0", b"\0")
        trace.add_packet(1, [(300, "e", b"\0")], span=(300, 2 ** 64 - 1), number=1)
        times = self.fails("abort", "channel_1.*libbabeltrace2 crashed")
        self.assertEqual(times, list(range(1, max(len(times), 170) + 1)))

    def test_a_file_cut_short(self):
        os.truncate(self.two_streams("cut", "u8 n;", b"\0", b"\0").folder / "channel_1", 500)
        self.assertEqual(self.fails("cut", "cut/channel_1.*move it away"), [])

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
            reader = subprocess.run(["tk-read", "-q", folder], capture_output=True, timeout=60)
            self.assertIn((reader.returncode, reader.stderr.count(b"\n")), ((0, 0), (1, 1)), reader.stderr)
            statuses.add(reader.returncode)
        self.assertEqual(statuses, {0, 1})


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Workers(unittest.TestCase):
    """The trace is larger than all the pipes, so nothing ends until its output is read."""

    @classmethod
    def setUpClass(cls):
        cls.trace = Trace("large", {"e": "string s;"})
        for cpu in range(8):
            cls.trace.add_packet(cpu, [(t, "e", b"%8d%d" % (t, cpu) * 1000 + b"\0") for t in range(900)])

    def start(self, jobs=2):
        reader = subprocess.Popen(["tk-read", "-j", str(jobs), "large"], stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, start_new_session=True)
        self.addCleanup(reader.__exit__, None, None, None)
        self.addCleanup(reader.kill)
        reader.stdout.read(100000)
        listed = Path(f"/proc/{reader.pid}/task/{reader.pid}/children")
        if not listed.exists():
            self.skipTest("this kernel does not list a process's children")
        workers = [int(pid) for pid in listed.read_text().split()]
        self.assertEqual(len(workers), jobs)
        return reader, workers

    def finish(self, reader, workers):
        errors = reader.communicate(timeout=60)[1].decode()
        give_up = time.monotonic() + 60
        while any(map(is_running, workers)):
            self.assertLess(time.monotonic(), give_up, "a worker outlives tk-read")
            time.sleep(0.01)
        return reader.returncode, errors

    def test_they_end_with_tk_read(self):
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
        os.kill(workers[1], signal.SIGKILL)
        self.assertEqual(self.finish(reader, workers),
                         (1, "tk-read: large: tk-ctf-worker, which decodes it, died by signal 9 (Killed)\n"))

    @unittest.skipIf("TK_SANITIZED" in os.environ, "the sanitizers use memory of their own")
    def test_memory_does_not_grow_with_what_was_read(self):
        reader, workers = self.start(1)
        reader.stdout.read(58_000_000)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{workers[0]}/status").read_text())
        self.assertLess(int(peak[1]), 48_000)


if __name__ == "__main__":
    unittest.main()
