"""tk-record on a real kernel: `make check-guest`. One guest runs checks.sh, and another spike.sh."""
import json
import re
import subprocess
import sys
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import guest


def text(name):
    return (OUT / name).read_text()


def records(name, *options):
    stream = subprocess.run(["tk-read", "-q", *options, OUT / name], capture_output=True).stdout
    lines = subprocess.run(["tk-print", "-q", "--json"], input=stream, capture_output=True).stdout
    return [json.loads(line) for line in lines.splitlines()]


def markers(name):
    return [record["buf"] for record in records(name) if "buf" in record]


class Record(unittest.TestCase):
    def ended(self, name, status=0, message=""):
        self.assertEqual(int(text(name + ".status")), status, text(name + ".err"))
        self.assertRegex(text(name + ".err"), rf"\A(.*{message}.*\n)\Z" if message else r"\A\Z")

    def test_each_obstacle_gets_one_line_with_its_cure(self):
        self.ended("unmounted", 1, "mount -t tracefs")
        self.ended("unprivileged", 1, "as root")
        self.ended("misspelt", 1, "did you mean sched_switch")
        self.ended("locked", 1, "without lockdown")

    def test_the_events_are_those_of_the_kernels_text(self):
        def key(record):
            return record["_event"], record["_pid"]

        theirs, mine = records("same.txt"), records("same.out")
        self.assertGreater(len(theirs), 3000)
        # The two instances stamp an event one after the other, and an interrupt may come between.
        # So events are matched by their order on each CPU and in each context.
        for place in {(r["_cpu"], r["_context"]) for r in theirs}:
            wanted, got = ([r for r in each if (r["_cpu"], r["_context"]) == place and "buf" not in r]
                           for each in (theirs, mine))
            keys, wanted_keys = [key(r) for r in got], [key(r) for r in wanted]
            starts = [i for i in range(len(got)) if keys[i:i + len(wanted)] == wanted_keys]
            self.assertTrue(starts, place)
            start = min(starts, key=lambda i: abs(got[i]["_ts"] - wanted[0]["_ts"]))
            for ours, kernels in zip(got[start:], wanted):
                self.assertAlmostEqual(ours["_ts"], kernels["_ts"], delta=10**9)
                # The text has a task's last name, and words for some numbers.
                shared = [name for name in kernels if name not in ("_ts", "_trace", "_comm") and name in ours
                          and not (isinstance(kernels[name], str) and isinstance(ours[name], int))]
                self.assertEqual({name: ours[name] for name in shared},
                                 {name: kernels[name] for name in shared})
                if ours["_event"].startswith("sched_"):
                    self.assertLessEqual(kernels.keys(), ours.keys())

    def test_time_order_holds_while_a_cpu_comes_and_goes(self):
        self.ended("same", 0, "chatter")
        mine = records("same.out")
        self.assertEqual([r["_ts"] for r in mine], sorted(r["_ts"] for r in mine))
        self.assertEqual({r["_cpu"] for r in mine}, {0, 1, 2})

    def test_names_processes_symbols_and_markers_come_with_it(self):
        mine = records("same.out")
        self.assertEqual([r for r in mine if r["_pid"] and not (r.get("_comm") and r.get("_tgid"))], [])
        self.assertEqual({r["_tgid"] for r in mine if r["_comm"] == "answer"},
                         {r["_pid"] for r in mine if "buf" in r})
        self.assertEqual(markers("same.out"), [f"turn {100 * n}" for n in [*range(3), *range(7)]])
        timers = records("failing.out")
        self.assertEqual({r["_event"] for r in timers}, {"hrtimer_expire_entry", "hrtimer_expire_exit"})
        self.assertIn("hrtimer_wakeup", {r.get("function") for r in timers})

    def test_a_command_that_fails_fails_the_pipeline(self):
        self.ended("failing", 1, "sh failed with status 7")
        self.assertEqual(subprocess.run(["tk-info", OUT / "failing.out"], capture_output=True).returncode, 1)

    def test_the_counts_of_overruns_are_the_kernels(self):
        self.ended("overrun", 0, "lost")
        told = Counter()
        for gap in records("overrun.out", "-e", "_lost"):
            told[gap["_cpu"]] += gap["count"]
            self.assertTrue(gap["since"] <= gap["_ts"] <= gap["until"], gap)
        overruns = [int(n) for n in re.findall(r"^overrun: (\d+)", text("overrun.stats"), re.M)]
        self.assertGreater(sum(overruns), 0)
        self.assertEqual([told[cpu] for cpu in range(3)], overruns)

    def test_tracefs_is_as_before_after_every_ending(self):
        for name in "command", "timed", "INT", "TERM", "HUP", "KILL", "closed", "next", "two":
            self.assertEqual(text(name + ".state"), text("before.state"), name)
        self.assertIn("tk-record-", text("killed.state"))
        for name in "timed", "INT", "TERM", "HUP", "closed", "next":
            self.ended(name)
        for name in "timed.tk", "INT.out", "TERM.out", "HUP.out":
            subprocess.run(["tk-info", OUT / name], check=True, capture_output=True)
        timed = records("timed.tk")
        self.assertTrue(0 < timed[-1]["_ts"] - timed[0]["_ts"] <= 300 * 10**6)

    def test_two_at_once_both_get_the_markers(self):
        self.ended("first")
        self.ended("second")
        self.assertEqual(len(markers("second.out")), 6)
        self.assertEqual(markers("first.out"), markers("second.out")[:5])

    def test_another_tracer_keeps_its_settings_and_its_events(self):
        self.assertEqual(text("beside.state"), text("tracer.state"))
        self.assertRegex(text("tracer.txt"), "(?s)filename=/bin/load.*tracing_mark_write: turn 0")
        self.assertEqual({r["_event"] for r in records("beside.out") if "buf" not in r}, {"sched_switch"})
        self.ended("beside", 0, "" if markers("beside.out") else "markers are left out")

    def test_a_planted_spike_is_caught_and_explained(self):
        self.assertEqual([text(SPIKE / name) for name in ("status", "errors", "instances")], ["0\n", "", ""])
        caught = SPIKE / "caught.tk"
        times = [record["_ts"] for record in records(caught)]
        self.assertTrue(50 * 10**6 < times[-1] - times[0] <= 55 * 10**6, times[-1] - times[0])
        report = subprocess.check_output(["tk-why", "--report", "--worst", "1", "true", caught], text=True)
        self.assertRegex(report, r"victim-\d+ .* waited [3-6][.\d]*ms.*\n.* 9\d\.\d% +queued behind planted-")


if __name__ == "__main__":
    folder = Path(sys.argv.pop(1)).resolve()
    guest.kernel(folder)
    with ThreadPoolExecutor() as pool:
        OUT, SPIKE = pool.map(guest.boot, ["checks.sh", "spike.sh"], [folder] * 2,
                              [guest.SEVERAL_CPUS, guest.STEADY_CLOCK])
    unittest.main()
