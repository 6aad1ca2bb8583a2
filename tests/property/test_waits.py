"""tk-latency and tk-spans on random schedules, against plain models of their manual pages."""
import random
import unittest
from collections import Counter
from pathlib import Path

from pipeline import output, records, rounds

CPUS = 3
WAKES = ["waking", "wakeup", "wakeup_new"]
DETAILS = {"softirq": "vec=1", "irq_handler": "irq=9"}


def run(steps, command):
    Path("story.txt").write_bytes(output(["story", *steps]))
    return records(f"tk-read -q story.txt | {command} -q")


def schedule(seed, lossy):
    """Unbroken chains of switches, with wakes of any task at any time, and nested interrupts."""
    rng = random.Random(seed)
    running, interrupts, now = [0] * CPUS, [[] for _ in range(CPUS)], 0
    steps = [f"0 work n=1 @{cpu}" for cpu in range(CPUS)]
    for _ in range(600):
        now += rng.choice([0, 1, 3, 20])
        cpu, roll = rng.randrange(CPUS), rng.random()
        inside = interrupts[cpu]
        if roll < 0.4:
            what = f"{now} {rng.choice(WAKES + ['waking'])} {rng.randrange(8)}"
        elif roll < 0.41 and lossy:
            own = [i for i, step in enumerate(steps) if step.endswith(f"@{cpu}")]
            steps.insert(own[-1] + 1 if own else 0, f"lost @{cpu}")
            what = f"{now} work n=1"
        elif roll < 0.5 and "irq_handler" not in inside:
            inside.append("irq_handler" if inside else rng.choice(list(DETAILS)))
            what = f"{now} {inside[-1]}_entry {DETAILS[inside[-1]]}"
        elif inside:
            what = f"{now} {inside[-1]}_exit {DETAILS[inside.pop()]}"
        else:
            chosen = rng.choice([p for p in range(8) if p != running[cpu] and (not p or p not in running)])
            what = f"{now} switch {running[cpu]} {rng.choice(['R', 'R+', 'S', 'S', 'D'])} {chosen}"
            running[cpu] = chosen
        steps.append(f"{what} @{cpu}")
    return steps


def ns(us):
    return 10**9 + int(us) * 1000


def model_waits(steps, wakes):
    state, early, kinds = {}, set(), {}
    for words in map(str.split, steps):
        if words[0] == "lost":
            state, early = {}, set()
        elif words[1] in wakes:
            pid = int(words[2])
            phase = state.get(pid, ("asleep",))[0]
            early.discard(pid)
            if phase == "asleep" or (phase == "wakeup" and words[1] in kinds[pid]):
                state[pid], kinds[pid] = ("wakeup", ns(words[0])), {words[1]}
            elif phase == "wakeup":
                kinds[pid].add(words[1])
            elif phase == "running" and words[1] == "waking":
                early.add(pid)
        elif words[1] == "switch":
            now, prev, pid = ns(words[0]), int(words[2]), int(words[4])
            state[prev] = ("preempt" if words[3][0] == "R" else "asleep", now)
            phase, since = state.get(pid, ("asleep", None))
            phase = "wakeup" if phase == "asleep" and pid in early else phase
            if pid and phase in ("wakeup", "preempt"):
                yield pid, phase, since, now
            state[pid] = ("running", now)
            early.discard(pid)


def owners(steps, cpu):
    """Who has the CPU in each microsecond: a pid, irq_handler or softirq."""
    timeline, stack = [], [0]
    for words in map(str.split, steps):
        timeline += [stack[-1]] * (int(words[0]) - len(timeline))
        if words[-1] == f"@{cpu}" and words[1] == "switch":
            stack = [int(words[4])]
        elif words[-1] == f"@{cpu}" and words[1].endswith("_entry"):
            stack.append(words[1][:-6])
        elif words[-1] == f"@{cpu}" and words[1].endswith("_exit"):
            stack.pop()
    return timeline


def totals(spans, *keys):
    result = Counter()
    for span in spans:
        result[tuple(span.get(key) for key in keys)] += span["dur"]
    return +result


class Waits(unittest.TestCase):
    def test_waits_follow_the_rules(self):
        for seed in rounds(8):
            steps = schedule(seed, lossy=True)
            for option, wakes in ("waking", WAKES), ("wakeup", WAKES[1:]):
                got = [w for w in run(steps, f"tk-latency --preempt --wake-event {option}")
                       if "open" not in w]
                self.assertGreater(len(got), 50)
                self.assertEqual([(w["pid"], w["kind"], w["start"], w["_ts"]) for w in got],
                                 list(model_waits(steps, wakes)))

    def test_runnable_states_are_the_waits(self):
        for seed in rounds(8):
            steps = schedule(seed, lossy=True)
            spans = run(steps, "tk-spans")
            runnable = [(s["pid"], s["start"], s["_ts"]) for s in spans if s.get("state") in ("R", "R+")]
            self.assertEqual([s["_ts"] for s in spans], sorted(s["_ts"] for s in spans))
            self.assertEqual(runnable, [(pid, *times) for pid, _, *times in model_waits(steps, WAKES)])

    def test_cuts_keep_every_total_and_cross_no_boundary(self):
        for seed in rounds(8):
            steps = schedule(seed, lossy=False)
            whole, pieces = run(steps, "tk-spans --open"), run(steps, "tk-spans --open --cut 50us")
            for event in "sched_slice", "irq_slice":
                self.assertEqual(*(totals([s for s in spans if s["_event"] == event], "pid", "name")
                                   for spans in (whole, pieces)))
            self.assertEqual([p["_ts"] for p in pieces], sorted(p["_ts"] for p in pieces))
            self.assertTrue(all(p["_ts"] <= (p["start"] // 50000 + 1) * 50000 for p in pieces))
            for spans in whole, pieces:
                self.assertEqual(sum(s["self"] for s in spans if s.get("kind") == "softirq"),
                                 sum(owners(steps, cpu).count("softirq") for cpu in range(CPUS)) * 1000)


if __name__ == "__main__":
    unittest.main()
