"""What tk-writepf writes, as Perfetto's own trace_processor sees it.

It runs when TRACE_PROCESSOR names that program. MORE_TRACES may list further kernel traces to try,
separated by colons."""
import csv
import os
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from pipeline import output, records

PROGRAM = os.environ.get("TRACE_PROCESSOR")
THREAD_SLICES = "slice join thread_track on track_id = thread_track.id join thread using (utid)"


def query(sql):
    Path("query.sql").write_text(sql)
    result = subprocess.run([PROGRAM, "-q", "query.sql", "out.pftrace"], capture_output=True, check=True)
    rows = list(csv.reader(result.stdout.decode().strip().splitlines()))[1:]
    return Counter(tuple(row) for row in rows)


def ours(command, fields):
    return Counter(tuple(str(each.get(name)) for name in fields.split(",")) for each in records(command))


@unittest.skipUnless(PROGRAM, "TRACE_PROCESSOR does not name Perfetto's trace_processor")
class TraceProcessor(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        output("tar xf $DATA/ctf-kernel.tar.xz && tar xf $DATA/ctf-lost.tar.xz")

    def load(self, command, options=""):
        output(f"{command} > in.tk && tk-writepf {options} -o out.pftrace in.tk")
        self.assertFalse(query("select name, value from stats "
                               "where severity in ('error', 'data_loss') and value > 0"))

    def assert_within(self, some, others):
        self.assertTrue(some)
        self.assertFalse(some - others)

    def check_switches(self):
        """Each is there, and each turn on a CPU that we know whole is the same."""
        self.assert_within(ours("tk-select -e sched_switch true in.tk", "_ts,_cpu"),
                           query("select ts, cpu.cpu from sched join cpu using (ucpu)"))
        self.assert_within(ours("tk-spans in.tk | tk-select -e sched_slice", "start,dur,_cpu,pid,end_state"),
                           query("select ts, dur, cpu.cpu, tid, end_state from sched join cpu using (ucpu) "
                                 "join thread using (utid)"))

    def check_whole_trace(self):
        self.check_switches()
        self.assertEqual(query("select ts from sched"), ours("tk-select -e sched_switch true in.tk", "_ts"))
        self.assertFalse(query("select tid from thread group by tid having count(*) > 1"))
        states = "select ts, dur, tid from thread_state join thread using (utid) where dur > 0 and "
        self.assertEqual(query(states + "state = 'Running'"),
                         ours("tk-spans in.tk | tk-select -e sched_slice 'pid != 0'", "start,dur,pid"))
        # It finds fewer waits than we do, but no others.
        self.assert_within(query(states + "state = 'R' and waker_utid is not null"),
                           ours("tk-latency in.tk", "start,dur,pid"))

    def test_board(self):
        self.load("tk-read $DATA/board.dat", "--meta story_name=cold")
        self.check_whole_trace()
        # Its CSV does not escape quotes, which some names hold.
        slices = records("tk-spans in.tk | tk-select -e slice")
        self.assertEqual(query("select ts, dur, hex(name) from slice where category = 'marker' and dur > 0"),
                         Counter((str(each["start"]), str(each["dur"]), each["name"].encode().hex().upper())
                                 for each in slices))
        self.assertEqual(query("select ts, dur from slice where category = 'irq' and dur >= 0"),
                         ours("tk-spans in.tk | tk-select -e irq_slice", "start,dur"))
        self.assertEqual(query("select ts from counter"),
                         ours("tk-select '_event == \"cpu_idle\" || ph == \"C\"' in.tk", "_ts"))
        self.assertEqual(list(query("select str_value from metadata where name = 'benchmark_story_name'")),
                         [("cold",)])

    def test_lttng_kernel(self):
        self.load("tk-read ctf-kernel", "--compress")
        self.check_whole_trace()

    def test_lttng_user_space(self):
        self.load("tk-read $DATA/ctf-ust")
        self.assertEqual(query(f"select ts, slice.name, tid, pid, thread.name from {THREAD_SLICES} "
                               "join process using (upid)"),
                         ours("cat in.tk", "_ts,_event,_pid,_tgid,_comm"))

    def test_lost_events(self):
        self.load("tk-read ctf-lost")
        self.check_switches()
        self.assertEqual(query("select ts, ts + dur from slice where name = 'lost events'"),
                         ours("tk-read -e _lost in.tk", "since,until"))

    def test_a_filtered_stream(self):
        self.load("tk-read $DATA/board.dat | tk-select '_pid % 3 != 1'")
        self.assert_within(ours("tk-select -e sched_switch true in.tk", "_ts,_cpu"),
                           query("select ts, cpu.cpu from sched join cpu using (ucpu)"))

    def test_stack_samples(self):
        Path("script").write_text("a 5/6 [001] 1.000000: 10 cycles: \n\t 401000 leaf+0x1 (/x)\n"
                                  "\t 401100 main+0x2 (/x)\n")
        self.load("tk-read script")
        self.assertEqual(list(query("select ts, tid, depth, frame.name from perf_sample "
                                    "join thread using (utid) "
                                    "join stack_profile_callsite site on site.id = callsite_id "
                                    "join stack_profile_frame frame on frame.id = frame_id")),
                         [("1000000000", "6", "1", "leaf")])

    def test_a_pass_stream(self):
        self.load("tk-read $DATA/board.dat | tk-latency --pass", "--counter latency.latency")
        self.check_whole_trace()
        self.assertEqual(query(f"select ts, dur, tid from {THREAD_SLICES} where category = 'latency'"),
                         ours("tk-select -e latency true in.tk", "start,dur,pid"))
        self.assertEqual(query("select ts, cast(value as int) from counter join track on track_id = track.id "
                               "where name = 'latency.latency'"),
                         ours("tk-select -e latency true in.tk", "_ts,latency"))

    def test_several_traces(self):
        self.load("tk-read $DATA/board.dat ctf-kernel $DATA/board.dat")
        self.check_switches()

    def test_further_traces_and_a_window(self):
        for path in filter(None, os.environ.get("MORE_TRACES", "").split(":")):
            with self.subTest(path):
                self.load(f"tk-read '{path}'")
                self.check_switches()
        self.load("tk-read --relative --from 1s --to 1100ms $DATA/board.dat")
        self.check_switches()


if __name__ == "__main__":
    unittest.main()
