"""The perf.data reader, against generated files, recordings, and perf script."""
import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import tarfile
import threading
import unittest
from pathlib import Path
from subprocess import PIPE

import perffile as p
from perffile import Perf
from pipeline import from_json, outcome, output, records, rounds

VARIANTS = [dict(order=order, long_size=long_size, pipe=pipe, packing=packing, attr_size=attr_size)
            for (order, long_size, attr_size), pipe, packing in itertools.product(
                [("little", 8, 128), ("big", 8, 112), ("big", 4, 96), ("little", 4, 144)], [False, True],
                [0, 81, 83])]
MACHINES = [dict(order="little"), dict(order="big", pipe=True)]
KERNEL_TEXT = 0xffffffff81000000


def save(perf):
    Path("t.data").write_bytes(perf.bytes() if isinstance(perf, Perf) else perf)


def run(perf, *options):
    """Returns tk-read's status, its records and its messages."""
    save(perf)
    return outcome(["tk-read", *options, "t.data"])


def cells(found, names):
    return [tuple(record.get(name) for name in names.split()) for record in found]


def random_recording(seed, count, fields=p.USUAL, **variant):
    """Rings are copied out in turn, each up to a time of its own. Returns it with its rows in order."""
    rng, perf = random.Random(seed), Perf(**variant)
    tick = perf.tracepoint("tick", ["int n", "long wide", "__data_loc char[] word"], '"n=%d", REC->n', fields)
    clock = perf.counter("cpu-clock:ppp", fields=fields)
    perf.comm(0, 7, "seven")
    rings, late, rows, time = [[] for _ in range(p.CPU_COUNT)], [[]] * p.CPU_COUNT, [], 1000
    for n in range(count):
        time, cpu = time + rng.randrange(1, 50), rng.choice([0, 0, 1, 1, 1, 2, 3])
        word = "w" * rng.choice([0, 1, 9, 9, 300])
        if rng.random() < 0.8:
            perf.sample(tick, cpu, time, n, -n, word, tid=7)
            rows.append((time, "tick", cpu, 7, "seven", n, -n, word, None))
        else:
            perf.sample(clock, cpu, time, tid=7, period=n)
            rows.append((time, "cpu-clock", cpu, 7, "seven", None, None, None, n))
        rings[cpu].append(perf.records.pop())
        if rng.random() < 0.05 or n == count - 1:
            for cpu, ring in enumerate(rings):
                copied = len(ring) - min(rng.randrange(3), len(ring), count - 1 - n)
                perf.records += late[cpu] + ring[:copied]
                rings[cpu], late[cpu] = [], ring[copied:]
            perf.end_round()
    return perf, rows


ROW = "_ts _event _cpu _pid _comm n wide word period"


class Case(unittest.TestCase):
    def read(self, perf, names, *options, warning=""):
        status, found, messages = run(perf, *options)
        self.assertEqual(status, 0, messages)
        self.assertRegex(messages, warning or r"\A\Z")
        return cells(found, names)

    def ticking(self, **variant):
        perf = Perf(**variant)
        return perf, perf.tracepoint("tick", ["int n"])


class Forms(Case):
    def test_every_form_gives_its_samples_in_time_order(self):
        layouts = [p.USUAL, p.USUAL ^ p.IDENTIFIER | p.ID | p.STREAM_ID | p.ADDR]
        for seed, variant in enumerate(VARIANTS):
            with self.subTest(variant):
                perf, rows = random_recording(seed, 150, layouts[seed % 2], has_index=seed % 5, **variant)
                self.assertEqual(self.read(perf, ROW), rows)
                self.assertEqual(cells(records(["tk-read"], perf.bytes()), ROW), rows)

    def test_more_than_memory_holds(self):
        for variant in {}, {"packing": 83}:
            perf, rows = random_recording(1, 6000, **variant)
            self.assertEqual(self.read(perf, ROW), rows)
            self.assertEqual(self.read(perf, ROW, "--from", "50us", "--to", "60us", "-e", "tick"),
                             [row for row in rows if 50000 <= row[0] < 60000 and row[1] == "tick"])

    @unittest.skipUnless(shutil.which("perf"), "perf is not installed")
    def test_perf_reads_the_generated_files_alike(self):
        for variant in *MACHINES[:1], {"order": "big"}, {"pipe": True}, {"packing": 81}:
            perf, rows = random_recording(2, 60, **variant)
            save(perf)
            text = output("perf script --ns -F comm,tid,cpu,time,event -i t.data")
            self.assertEqual(cells(records(["tk-read"], text), "_ts _event _cpu _pid _comm"),
                             [row[:5] for row in rows], variant)

    def test_recordings_give_what_their_text_gives(self):
        with tarfile.open(Path(os.environ["DATA"], "perf.tar.xz")) as archive:
            archive.extractall()
        names = "_ts _event _cpu prev_pid next_comm next_prio target_cpu runtime period size"
        for name, count in ("sched-pipe", 1366), ("sched-zstd", 1156), ("cycles", 2 * 2597):
            found = self.read(Path(f"{name}.data").read_bytes(), names)
            self.assertEqual(len(found), count)
            self.assertEqual(found, cells(records(["tk-read", f"{name}-script.txt"]), names))
        dsos = [dso for chain, in self.read(Path("cycles.data").read_bytes(), "dso", "-e", "callchain")
                for dso in chain]
        self.assertEqual(dsos, re.findall(r"^\t.* \((.*)\)$", Path("cycles-script.txt").read_text(), re.M))

    def test_samples_that_perf_stored_twice_come_once(self):
        for variant in {}, {"order": "big"}, {"pipe": True, "packing": 81}:
            perf, rows = random_recording(9, 3000, **variant)
            for at in range(len(perf.records) - 5, 0, -7):
                perf.records[at + 4:at + 4] = [each for each in perf.records[at:at + 3] if len(each) > 8]
            self.assertEqual(self.read(perf, ROW), rows)

    def test_samples_that_a_coarse_clock_makes_alike_all_come(self):
        perf = Perf()
        tick = perf.tracepoint("tick", ["int n"])
        for time, n in (10, 1), (10, 1), (20, 2), (20, 3):
            perf.sample(tick, 0, time, n)
        perf.end_round()
        perf.sample(tick, 0, 20, 3)
        self.assertEqual(self.read(perf, "n"), [(1,), (1,), (2,), (3,), (3,)])

    def test_equal_times_keep_the_order_of_the_file(self):
        for seed in rounds(4):
            rng, (perf, tick) = random.Random(seed), self.ticking()
            times = [rng.randrange(5, 12) for _ in range(200)]
            for n, time in enumerate(times):
                perf.sample(tick, n % 3, time, n)
            self.assertEqual(self.read(perf, "_ts n"), sorted(zip(times, range(200))))

    def test_a_folder(self):
        perf, rows = random_recording(3, 80, packing=81)
        samples, perf.records = perf.records[1:], perf.records[:1]
        perf.more_features[24] = perf.ints(8, 1)
        os.mkdir("folder")
        Path("folder/data").write_bytes(perf.bytes())
        self.assertRegex(outcome(["tk-read", "folder"])[2], "in other files")
        for number in range(3):
            Path(f"folder/data.{number}").write_bytes(b"".join(perf.packed(samples[number::3])))
        for path in "folder", "folder/data":
            self.assertEqual(cells(records(["tk-read", path]), ROW), rows)

    def test_live_input_is_passed_on_round_by_round(self):
        perf, tick = self.ticking(pipe=True)
        for times in (10, 30), (20, 50), (40, 60):
            for cpu, time in enumerate(times):
                perf.sample(tick, cpu, time, time)
            perf.end_round()
        early, perf.records = perf.bytes(), []
        perf.sample(tick, 0, 55, 55)
        perf.end_round()
        for is_interrupted in False, True:
            with (subprocess.Popen(["tk-read"], stdin=PIPE, stdout=PIPE) as reader,
                  subprocess.Popen(["tk-print", "--json"], stdin=reader.stdout, stdout=PIPE) as printer):
                watchdog = threading.Timer(60, reader.kill)
                watchdog.start()
                os.write(reader.stdin.fileno(), early)
                first = b"".join(printer.stdout.readline() for _ in range(5))
                if is_interrupted:  # perf then writes what is left in its buffers
                    reader.send_signal(signal.SIGINT)
                os.write(reader.stdin.fileno(), b"".join(perf.records))
                reader.stdin.close()
                rest = printer.stdout.read()
                watchdog.cancel()
            self.assertEqual(cells(from_json(first), "n"), [(10,), (20,), (30,), (40,), (50,)])
            self.assertEqual((reader.returncode, cells(from_json(rest), "n")), (0, [(55,), (60,)]))


class Tasks(Case):
    def test_names_follow_forks_and_renames(self):
        for machine in MACHINES:
            perf, tick = self.ticking(**machine)
            clock = perf.counter("cpu-clock")
            perf.sample(tick, 1, 20, 0, tid=6, pid=5)
            perf.sample(clock, 1, 21, tid=8)
            perf.sample(tick, 1, 40, 0, tid=8)
            perf.sample(tick, 1, 41, 0, tid=10, pid=9)
            perf.sample(clock, 1, 42, tid=0)
            perf.sample(tick, 1, 43, 0, tid=-1, host_pid=8)
            perf.sample(clock, 1, 44, tid=-1)
            perf.fork(10, 6, 5, pid=5)
            perf.fork(11, 8, 5)
            perf.comm(30, 8, "ls")
            perf.comm(0, 5, "sh")
            self.assertEqual(self.read(perf, "_pid _tgid _comm"), [
                (6, 5, "sh"), (8, 8, "sh"), (8, 8, "ls"), (10, 9, None), (0, None, "<idle>"), (8, 8, "ls"),
                (None, None, None)])

    def test_the_ids_of_a_namespace_do_not_name_the_hosts_tasks(self):
        perf, tick = self.ticking()
        perf.comm(0, 2, "inside")
        perf.sample(tick, 0, 10, 0, tid=2, host_pid=900)
        perf.sample(tick, 0, 11, 0, tid=0, host_pid=2)
        self.assertEqual(self.read(perf, "_pid _tgid _comm"), [(900, None, "inside"), (2, None, None)])


class Samples(Case):
    def test_events_are_named_as_in_text(self):
        names = {"cycles:Pu": "cycles", "cpu-clock/freq=999,call-graph=no/k": "cpu-clock", "": "cpu-clock",
                 "cpu_core/cycles/P": "cpu_core/cycles/P", "_lost": "cpu-clock", "a:b_c:u": "b_c"}
        perf = Perf()
        for time, name in enumerate(names, 1):
            perf.sample(perf.counter(name), 0, time)
        self.assertEqual(self.read(perf, "_event"), [(name,) for name in names.values()])

    def test_one_event_with_few_fields(self):
        perf = Perf(has_index=False)
        faults = perf.counter("page-faults", 2, fields=p.IP | p.TID | p.ADDR, period=50)
        perf.comm(0, 1, "first")
        perf.sample(faults, 0, 0, ip=16, addr=2**64 - 1, mode=p.USER)
        perf.comm(0, 1, "second")
        perf.sample(faults, 0, 0, ip=17, addr=3)
        self.assertEqual(self.read(perf, "_ts _cpu _comm period ip addr dso"),
                         [(None, None, "first", 50, 16, 2**64 - 1, "[unknown]"),
                          (None, None, "second", 50, 17, 3, "[kernel.kallsyms]")])

    def test_events_may_differ_in_their_fields(self):
        perf = Perf()
        wide = perf.counter("wide", fields=p.USUAL | p.ADDR | p.STREAM_ID)
        narrow = perf.counter("narrow", fields=p.IDENTIFIER | p.TIME, period=9)
        perf.sample(wide, 1, 20, addr=4)
        perf.sample(narrow, 1, 10)
        perf.records.append(perf.record(p.LOST_SAMPLES, perf.ints(8, 3, 15, narrow.first_id + 1)))
        self.assertEqual(self.read(perf, "_ts _event _cpu period addr count", "-q", "-e", "*,_lost"), [
            (10, "narrow", None, 9, None, None), (15, "_lost", 1, None, None, 3),
            (20, "wide", 1, 1, 4, None)])

    def test_a_group_gives_a_sample_for_each_counter_that_advanced(self):
        for machine in MACHINES:
            perf = Perf(**machine)
            a, b = (perf.counter(name, fields=p.USUAL | p.READ, read_format=1 | 4 | 8 | 16) for name in "ab")
            for cpu, time, x, y in (0, 1, 100, 5), (1, 2, 70, 0), (0, 3, 250, 9):
                perf.sample(a, cpu, time, read=[2, 999, x, a.first_id + cpu, 0, y, b.first_id + cpu, 0])
            self.assertEqual(self.read(perf, "_ts _event period"),
                             [(1, "a", 100), (1, "b", 5), (2, "a", 70), (3, "a", 150), (3, "b", 4)])

    def test_the_stream_tells_of_tracepoints_that_were_recorded_in_part(self):
        for thread, wanted in (-1, ["thinned: some"]), (7, ["thinned by task: every", "thinned: some"]):
            perf = Perf()
            perf.records.append(perf.record(73, perf.ints(8, 1, thread, 0, 0)))
            perf.sample(perf.tracepoint("some", [], fields=p.USUAL ^ p.PERIOD, period=100), 0, 5)
            perf.sample(perf.tracepoint("every", [], period=100), 0, 6)
            save(perf)
            summary = output("tk-read t.data | tk-info").decode()
            self.assertEqual(re.findall("thinned.*", re.sub(" +", " ", summary)), wanted)

    def test_what_is_left_out_is_warned_about(self):
        perf = Perf()
        clock = perf.counter("cpu-clock", fields=p.USUAL | p.CALLCHAIN | p.STACK_USER)
        perf.records.append(perf.record(71, perf.ints(8, 24, 0, 0, 0, 0)) + b"\xff" * 24)
        perf.sample(clock, 0, 5, chain=[p.IN_KERNEL, 16])
        self.assertEqual(self.read(perf, "_event", warning="(?s)hardware traces.*can unwind"),
                         [("cpu-clock",), ("callchain",)])


class Addresses(Case):
    def test_chains_follow_their_samples(self):
        for machine in MACHINES:
            perf = Perf(**machine)
            tick = perf.tracepoint("tick", ["int n"], fields=p.USUAL | p.CALLCHAIN)
            clock = perf.counter("cpu-clock", fields=p.USUAL | p.CALLCHAIN)
            perf.mmap(0, -1, KERNEL_TEXT, 0x1000, KERNEL_TEXT, "[kernel.kallsyms]_text")
            perf.mmap(0, -1, KERNEL_TEXT + 0x1000, 0x1000, 0, "/lib/modules/e1000.ko")
            perf.mmap(0, 5, 0x7000, 0x1000, 0x200, "/lib/libc.so")
            perf.other(p.KSYMBOL, 0, 1, perf.ints(8, 0x9000) + perf.ints(4, 64) + perf.ints(2, 1, 0)
                       + perf.text("bpf_prog_1"))
            chain = [p.IN_KERNEL, 0x9004, KERNEL_TEXT + 0x1008, KERNEL_TEXT + 1, p.IN_USER, 0x7010, 0x9004]
            perf.sample(tick, 0, 10, 1, tid=6, pid=5, chain=chain)
            perf.sample(clock, 1, 10, tid=6, pid=5, ip=0x9004, chain=[])
            callers = ["bpf_prog_1+0x4", "e1000.ko+0x8", hex(KERNEL_TEXT + 1), "libc.so+0x210", "0x9004"]
            dsos = ["bpf_prog_1", "/lib/modules/e1000.ko", "[kernel.kallsyms]", "/lib/libc.so", "[unknown]"]
            self.assertEqual(self.read(perf, "_event _cpu _pid _tgid size caller sym dso"), [
                ("tick", 0, 6, 5, None, None, None, None), ("callchain", 0, 6, 5, 5, callers, None, dsos),
                ("cpu-clock", 1, 6, 5, None, None, "bpf_prog_1+0x4", "bpf_prog_1")])

    def test_mappings_against_a_model(self):
        for seed in rounds(3):
            rng, perf, spaces, wanted = random.Random(seed), Perf(), {1: {}}, []
            clock = perf.counter("cpu-clock", fields=p.USUAL | p.CALLCHAIN)
            for time in range(1, 600):
                pid, way, at = rng.choice(list(spaces)), rng.random(), rng.randrange(1, 60)
                if way < 0.05:
                    child = rng.choice([each for each in range(2, 7) if each != pid])
                    spaces[child] = dict(spaces[pid])
                    perf.fork(time, child, pid)
                elif way < 0.4:
                    size = rng.randrange(12)
                    spaces[pid].update({at + i: f"f{time}+{time + i:#x}" for i in range(size)})
                    perf.mmap(time, pid, at, size, time, f"/f{time}")
                else:
                    perf.sample(clock, 0, time, tid=pid, chain=[p.IN_USER, at])
                    wanted.append(([spaces[pid].get(at, hex(at))],))
            self.assertEqual(self.read(perf, "caller", "-e", "callchain"), wanted)

    def test_only_processes_that_are_long_gone_are_forgotten(self):
        perf = Perf()
        clock = perf.counter("cpu-clock")
        for pid in 2, 3:
            perf.mmap(0, pid, 16, 16, 0, "/a")
        perf.fork(1, 4, 3, pid=3)
        for pid in range(2, 4000):
            if pid != 4:
                perf.fork(pid, pid, 1, kind=p.EXIT)
        for pid in 2, 3:
            perf.sample(clock, 0, 5000, tid=pid, ip=17, mode=p.USER)
        self.assertEqual(self.read(perf, "dso"), [("[unknown]",), ("/a",)])

    def test_frames_that_come_later(self):
        for machine in MACHINES:
            perf = Perf(**machine)
            clock = perf.counter("cpu-clock", fields=p.USUAL | p.CALLCHAIN)
            perf.other(p.DEFERRED, 0, 900, perf.ints(8, 77, 2, 0x20, 0x30))
            for time, cookie in (10, 77), (20, 78), (30, 77):
                perf.sample(clock, 1, time, chain=[p.IN_KERNEL, time, p.USER_DEFERRED, cookie])
            self.assertEqual(self.read(perf, "caller", "-e", "callchain"),
                             [(["0xa", "0x20", "0x30"],), (["0x14"],), (["0x1e", "0x20", "0x30"],)])


class Losses(Case):
    def gaps(self, perf):
        return self.read(perf, "_ts _event _cpu count since until", "-q", "-e", "tick,_lost")

    def test_a_loss_stands_where_its_gap_begins(self):
        for variant in *MACHINES, {"has_index": False}, {"packing": 83}:
            perf, tick = self.ticking(**variant)
            perf.sample(tick, 1, 10, 0)
            for time in 20, 30, 40:
                perf.sample(tick, 0, time, 0)
                perf.end_round()
            perf.lose(1, 50, 9)
            perf.sample(tick, 1, 50, 0)
            perf.lose(2, 60, 4)
            self.assertEqual(self.gaps(perf)[:4], [
                (10, "_lost", 2, 4, None, 60), (10, "tick", 1, None, None, None), (10, "_lost", 1, 9, 10, 50),
                (20, "tick", 0, None, None, None)])

    def test_totals_at_the_end_count_only_what_was_not_told(self):
        perf, tick = self.ticking()
        for cpu in 0, 1:
            perf.sample(tick, cpu, 10 + cpu, 0)
            perf.lose(cpu, 20 + cpu, 5)
            perf.sample(tick, cpu, 20 + cpu, 0)
        for cpu, count, misc in (0, 5, 0), (1, 8, 0), (0, 99, 1 << 15):
            perf.other(p.LOST_SAMPLES, cpu, 0, perf.ints(8, count), misc)
        self.assertEqual([row for row in self.gaps(perf) if row[1] == "_lost"], [
            (10, "_lost", 0, 5, 10, 20), (11, "_lost", 1, 5, 11, 21), (21, "_lost", 1, 3, 21, None)])

    def test_overwritten_rings(self):
        perf = Perf()
        tick = perf.tracepoint("tick", ["int n"], flags=[p.SAMPLE_ID_ALL, p.WRITE_BACKWARD])
        for cpu, time in (0, 30), (0, 20), (0, 10), (1, 35), (1, 25):
            perf.sample(tick, cpu, time, 0)
        self.assertEqual([(row[0], row[5]) for row in self.gaps(perf)],
                         [(10, 10), (10, 25), *((time, None) for time in (10, 20, 25, 30, 35))])


class Damage(Case):
    def failure(self, data, cause, *options):
        status, found, messages = run(data, *options)
        self.assertEqual(status, 1, messages)
        self.assertRegex(messages, rf"tk-read: t.data: .*{cause}")
        return found

    def test_a_cut_gives_the_samples_before_it(self):
        for variant in {}, {"pipe": True}, {"pipe": True, "packing": 81}:
            perf, rows = random_recording(4, 60, **variant)
            whole = perf.bytes()
            middle = whole.index(perf.data()) + len(perf.data()) // 16 * 8 + 3
            found = self.failure(whole[:middle], r"offset \d+")
            self.assertLess(10, len(found))
            self.assertLessEqual(set(cells(found, "_ts _cpu")), {(row[0], row[2]) for row in rows})
            self.assertEqual({each["_event"] for each in found},
                             {"cpu-clock", "tick" if variant else "tracepoint_1"})

    def test_a_cut_in_the_last_section_is_seen(self):
        perf, rows = random_recording(5, 30)
        perf.more_features[20] = bytes(64)
        self.assertEqual(len(self.failure(perf.bytes()[:-9], r"cut short.* offset \d+")), len(rows))

    def test_zeros_that_begin_inside_a_sample_are_a_gap(self):
        for kept in 16, 48, 60:
            perf, tick = self.ticking()
            for n in range(1, 4):
                perf.sample(tick, 0, 10 * n, n)
            perf.records[1] = perf.records[1][:kept].ljust(len(perf.records[1]), b"\0")
            found = self.failure(perf, "damaged at offset", "-e", "tick,_lost")
            self.assertEqual(cells(found, "n since until"),
                             [(1, None, None), (None, 10, 30), (3, None, None)])

    def test_a_recording_that_was_killed(self):
        perf, rows = random_recording(5, 30)
        whole = perf.bytes()
        data = whole[:48] + bytes(8) + whole[56:whole.index(perf.data()) + len(perf.data())]
        self.assertEqual(cells(self.failure(data, "perf was killed"), "_ts"), [row[:1] for row in rows])

    def test_reading_goes_on_after_damage(self):
        for junk in bytes(64), b"\xff" * 61, Perf().record(p.SAMPLE, b"\1" * 56), Perf().record(p.SAMPLE):
            perf, tick = self.ticking()
            perf.counter("cpu-clock")
            perf.sample(tick, 0, 10, 1)
            perf.sample(tick, 1, 11, 2)
            before = perf.bytes().index(perf.data()) + len(perf.data())
            perf.records.append(junk)
            perf.sample(tick, 0, 30, 3)
            found = self.failure(perf, f"damaged at offset {before}", "-e", "tick,_lost")
            self.assertEqual(cells(found, "_cpu n since until"), [
                (0, 1, None, None), (0, None, 10, 30), (1, 2, None, None), (1, None, 11, None),
                (0, 3, None, None)])

    def test_limits(self):
        perf, tick = self.ticking()
        perf.sample(tick, 65536, 1, 0)
        self.failure(perf, "limit of 65535")
        perf, tick = self.ticking()
        perf.sample(tick, 0, 1, 0)
        perf.sample(tick, 0, 2, 0)
        perf.records *= 16385
        self.failure(perf, "limit of 16384")
        perf, tick = self.ticking(pipe=True)
        self.failure(perf.bytes() + perf.record(64, tick.attr) * 65536, "limit of 65536")
        self.failure(perf.bytes()[:16] + perf.record(66, perf.ints(4, 1 << 30, 0)), "limit of 128 MiB")


if __name__ == "__main__":
    unittest.main()
