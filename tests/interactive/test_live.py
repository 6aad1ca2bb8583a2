"""A recording replayed through a FIFO, as trace_pipe would give it. tests/bench/live.py has the timings."""
import gzip
import json
import os
import re
import select
import shlex
import signal
import threading
import time
import unittest
from pathlib import Path
from subprocess import DEVNULL

from uses import OLD, PATIENCE_S, Case, contents, meaning, output_of, unread, wait_until, waits

WAITS = [10, 30, 20, 500, 40]
RECORDING = output_of("waits", *map(str, WAITS))


def noise(microseconds):
    return b"t1-1 [001] d..2. %d.%06d: noise: n=1\n" % divmod(1000000 + microseconds, 1000000)


class Live(Case):
    def begin(self, pipeline):
        """Starts the stages as a shell would, in one process group, and opens the FIFO called trace_pipe."""
        os.mkfifo(self.folder / "trace_pipe")
        self.stages, self.seen = [], {}
        self.errors, sink = os.pipe()
        for stage in pipeline.split(" | "):
            before = self.stages[-1].stdout if self.stages else None
            self.stages.append(self.start(*shlex.split(stage), stdin=before or DEVNULL, stderr=sink,
                                          process_group=self.stages[0].pid if before else 0))
            if before:
                before.close()
        os.close(sink)
        self.addCleanup(os.close, self.errors)
        self.output = self.stages[-1].stdout.fileno()
        self.source = open(self.folder / "trace_pipe", "wb", 0)
        self.addCleanup(self.source.close)

    def play(self, data):
        self.source.write(data)
        wait_until(lambda: not unread(self.source), "the source is read")

    def keep_busy(self):
        """Gives records as fast as they are taken, until the test ends."""
        def pour():
            try:
                while not stop.is_set():
                    self.source.write(noise(900000) * 20000)
            except BrokenPipeError:
                pass
        stop, thread = threading.Event(), threading.Thread(target=pour)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(self.stop, self.stages[0])
        self.addCleanup(stop.set)

    def expect(self, pattern, pipe=None):
        """Reads until the pattern has come, or with None to the end. Returns all that has come."""
        pipe, deadline = pipe or self.output, time.monotonic() + PATIENCE_S
        seen = self.seen.setdefault(pipe, bytearray())
        while not (pattern and re.search(pattern, seen)):
            ready = select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]
            self.assertTrue(ready, f"{pattern} has not come, but {seen[-500:]}")
            data = os.read(pipe, 1 << 16)
            if not data:
                self.assertIsNone(pattern, f"the output ended with {seen[-500:]}")
                break
            seen += data
        return bytes(seen)

    def statuses(self):
        statuses = [stage.wait(PATIENCE_S) for stage in self.stages]
        self.assertNotRegex(self.expect(None, self.errors), b"Sanitizer|runtime error")
        return statuses

    def ctrl_c(self):
        os.killpg(self.stages[0].pid, signal.SIGINT)

    PROMPT = [("tk-print", rb"next_pid=5"),
              ("tk-print --csv -f _event,next_pid", rb"sched_switch,5\n"),
              ("tk-latency | tk-print --json", rb'"latency":40000\b'),
              ("tk-latency --blame | tk-select 'latency > 100us' | tk-print", rb"culprit_pid=5"),
              ("tk-spans | tk-select -e sched_slice | tk-print --json", rb'"dur":50000\b'),
              ("tk-join --pair sched_waking,sched_switch --on pid=next_pid | tk-print", rb"dur=40"),
              ("tk-join --asof sched_waking --take woken=pid | tk-print", rb"woken=7"),
              ("tk-read -e sched_waking | tk-print", rb"sched_waking")]

    def test_results_appear_while_the_source_is_idle(self):
        for stages, result in self.PROMPT:
            with self.trying(stages):
                self.begin(f"tk-read trace_pipe | {stages}")
                self.play(RECORDING)
                self.expect(result)
                self.source.close()
                self.assertEqual(set(self.statuses()), {0})

    def test_one_line_is_enough(self):
        for name, data in ("text", noise(1)), ("CSV", b"_ts,_event,n\n1,noise,1\n"), (
                "gzip", gzip.compress(noise(1))):
            with self.trying(name):
                self.begin("tk-read trace_pipe | tk-print")
                self.play(data)
                self.expect(rb"noise.*n=1\n")

    def test_results_appear_while_a_filter_drops_all_of_a_busy_source(self):
        for stages in ("tk-read -e 'sched_*' trace_pipe", "tk-read trace_pipe | tk-select -e 'sched_*'",
                       "tk-read trace_pipe | tk-select '!has(n)'", "tk-read -j1 trace_pipe | tk-latency"):
            with self.trying(stages):
                self.begin(f"{stages} | tk-print --json")
                self.source.write(RECORDING + noise(800000) * 20000)
                self.keep_busy()
                self.expect(rb'"_ts":1000690000\b')
            self.doCleanups()

    def test_every_ticks_on_records_that_were_dropped(self):
        for stages, result in (("tk-stats --every 10ms count | tk-print --csv -f count", rb"count\n5\n"),
                               ("tk-stats --every 10ms count | tk-print", rb"\b5\n"),
                               ("tk-hist --every 10ms latency", rb"max +500")):
            for source in "tk-read trace_pipe", "tk-read -e 'sched_*' trace_pipe":
                with self.trying(f"{source} | {stages}"):
                    self.begin(f"{source} | tk-latency | tk-select 'latency > 0' | {stages}")
                    self.play(RECORDING)
                    self.play(noise(25000))
                    self.expect(result)

    def test_ctrl_c_prints_the_final_result(self):
        for stages in ("tk-hist latency", "tk-plot latency", "tk-stats 'count,max(latency)' | tk-print --csv",
                       "tk-sort -r latency | tk-print --csv", "tk-info", "tk-writepf",
                       "tk-sql -c 'select count(*), max(latency) from latency'"):
            with self.trying(stages):
                pipeline = f"tk-read trace_pipe | tk-latency | {stages}"
                self.begin(pipeline)
                self.play(RECORDING)
                self.source.close()
                whole = self.expect(None)
                self.setUp()
                self.begin(pipeline)
                self.play(RECORDING + noise(700)[:30])
                self.wait_for_handlers()
                if "tk-sql" in stages:
                    wait_until(lambda: self.has_written(self.stages[-1], 100), "its own reader has started")
                self.ctrl_c()
                output = self.expect(None)
                self.assertEqual(set(self.statuses()), {0}, self.seen[self.errors])
                # tk-info also tells of the line that was cut.
                self.assertEqual(meaning(output)[:len(meaning(whole))], meaning(whole))
                self.assertGreater(len(whole), 20)

    def wait_for_handlers(self):
        """Ctrl-C kills a program that has not got as far as main."""
        for stage in self.stages:
            wait_until(lambda: waits(stage), f"{stage.args} has started")

    def test_ctrl_c_also_kills_what_feeds_the_reader(self):
        self.begin("cat trace_pipe | tk-read | tk-latency | tk-stats count -o out")
        self.play(RECORDING)
        cat = self.stages.pop(0)
        self.wait_for_handlers()
        wait_until(lambda: self.has_written(self.stages[0], 500), "the reader has passed the records on")
        os.killpg(cat.pid, signal.SIGINT)
        self.assertEqual(self.statuses(), [0, 0, 0])
        self.assertEqual(json.loads(self.succeeds("tk-print", "--json", "out"))["count"], len(WAITS))

    @staticmethod
    def has_written(stage, size):
        return int(re.search(r"wchar: (\d+)", Path(f"/proc/{stage.pid}/io").read_text())[1]) > size

    def test_ctrl_c_ends_a_busy_source(self):
        self.begin("tk-read trace_pipe | tk-latency | tk-hist latency -o out")
        self.play(RECORDING)
        self.wait_for_handlers()
        self.keep_busy()
        wait_until(lambda: self.has_written(self.stages[0], 100000), "the source is busy")
        self.ctrl_c()
        self.assertEqual(self.statuses(), [0, 0, 0])
        self.assertRegex(self.out.read_text(), "max +500")

    def test_timeout_is_one_ctrl_c(self):
        """It signals its command and then its whole group, so the reader may get two."""
        self.begin("timeout -s INT 1000 tk-read trace_pipe | tk-latency | tk-hist latency")
        self.play(RECORDING)
        self.wait_for_handlers()
        self.stages[0].send_signal(signal.SIGALRM)
        self.expect(rb"max +500")
        self.assertEqual(self.statuses(), [124, 0, 0])

    def test_a_killed_reader_is_no_ctrl_c(self):
        self.out.write_bytes(OLD)
        self.begin("tk-read trace_pipe | tk-latency | tk-hist latency -o out")
        self.play(RECORDING)
        self.stages[0].terminate()
        self.assertEqual(self.statuses(), [-signal.SIGTERM, 1, 1])
        self.assertEqual(contents(self.folder), {"out": OLD, "trace_pipe": False})

    def test_a_consumer_that_leaves_ends_an_idle_pipeline(self):
        for stages in "tk-print | head -n 1", "tk-select --head 1 | tk-print":
            with self.trying(stages):
                self.begin(f"tk-read trace_pipe | tk-latency | {stages}")
                self.play(RECORDING)
                self.assertEqual(set(self.statuses()), {0})
                self.assertEqual(self.seen[self.errors], b"")

    def test_unknown_names_are_warned_about_before_the_end(self):
        self.begin("tk-read -e 'sched_*,shed_waking' trace_pipe | tk-latency | tk-select 'latncy > 0' | "
                   "tk-print")
        self.play(RECORDING)
        self.expect(rb"tk-read: warning: so far no event matches 'shed_waking'.*sched_waking", self.errors)
        self.expect(rb"tk-select: warning: so far no record has the field 'latncy'.*latency", self.errors)
        self.source.close()
        self.assertEqual(self.statuses(), [0, 0, 1, 1])


if __name__ == "__main__":
    unittest.main()
