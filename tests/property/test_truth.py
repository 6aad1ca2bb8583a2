"""A simulated kernel through random pipelines: every result is the true one, or the status is not 0."""
import random
import unittest
from collections import Counter
from pathlib import Path

from kernel import CPUS, Kernel, ns
from pipeline import outcome, records, rounds

SOURCES = ["tk-read t.txt", "tk-read t.txt", "gzip < t.txt | tk-read",
           "tk-read t.txt -o t.tk && tk-read t.tk"]
# These cannot say that events were lost.
WHOLE_SOURCES = ["tk-read t.txt | tk-print --csv | tk-read", "tk-read t.txt | tk-writepf | tk-read"]
HARMLESS = ["tk-read", "tk-sort _ts", "tk-latency --pass", "tk-spans --pass", "tk-select true",
            "tk-latency --pass | tk-select '_event != \"latency\" || latency > 1s'",
            "cat > s.tk && tk-select true s.tk"]
HARMFUL = ["tk-select '_cpu == 1'", "tk-select '_pid == 12'", "tk-select '_ts % 7us != 0'", "tk-sort _cpu",
           "tk-sort --head 300 _ts", "tk-select 'pid != 11 || !has(pid)'", "tk-select '_comm != \"t13\"'",
           "tk-select '!has(name) || name != \"s3\"'", "tk-sort -r _ts | tk-sort _ts"]

# For each kind of result: its truth in the kernel, and the fields of that.
KINDS = {"latency": ("waits", ["pid", "start", "_ts"]),
         "thread_state": ("states", ["pid", "state", "start", "_ts"]),
         "sched_slice": ("turns", ["_cpu", "pid", "start", "_ts"]),
         "slice": ("slices", ["pid", "name", "start", "_ts", "self", "depth"]),
         "irq_slice": ("irqs", ["_cpu", "name", "start", "_ts", "self"]),
         "activation": ("activations", ["pid", "_ts", "start", "latency", "run", "preempted"])}


def window(rng, kernel):
    """A stage, and the times that it keeps. The first is no event's, so no interval ends there."""
    first = rng.randrange(kernel.now)
    low, high = ns(first) + 500, ns(rng.randrange(first, kernel.now) + 1)
    return f"{rng.choice(['tk-read', 'tk-select'])} --from {low} --to {high}", low, high


def tuples(results, event):
    return [tuple(r.get(name) for name in KINDS[event][1]) for r in results
            if r["_event"] == event and not r.get("open")]


def totals(results):
    """Of each interval's pieces, by all that should be the same in them."""
    sums = Counter()
    for r in results:
        key = tuple(r.get(name) for name in ("_event", "_cpu", "pid", "name", "state", "end_state", "open"))
        for name in "dur", "self", "run", "latency", "preempted", "period":
            sums[key, name] += r.get(name, 0)
    return +sums


class Truth(unittest.TestCase):
    def check(self, kernel, command, times, is_whole, is_lossy):
        low, high = times
        status, results, errors = outcome(command)
        if status:
            self.assertFalse(is_whole, (command, errors))
            return
        for event in ["latency"] if command.endswith("tk-latency") else list(KINDS)[1:]:
            got, truth = tuples(results, event), getattr(kernel, KINDS[event][0])
            end = KINDS[event][1].index("_ts")
            # After a gap, as at the start of a trace, depth counts only the slices that were seen to begin.
            if is_lossy and event == "slice":
                got, truth = [t[:-1] for t in got], {t[:-1] for t in truth}
            self.assertEqual(len(got), len(set(got)), command)
            self.assertEqual(set(got) - truth, set(), command)
            if is_whole and not is_lossy:
                self.assertEqual(set(got), {t for t in truth if low <= t[end] < high}, command)
        # A wait that is written as open has truly lasted so long.
        for wait in results:
            if wait["_event"] == "latency" and wait.get("open"):
                self.assertFalse([w for w in kernel.waits if w[:2] == (wait["pid"], wait["start"]) and
                                  w[2] < wait["_ts"]], command)

    def test_random_pipelines(self):
        for seed in rounds(12):
            rng, kernel = random.Random(seed), Kernel(seed)
            for _ in range(8):
                start = rng.randrange(kernel.now * 3 // 4)
                gap = start, start + rng.randrange(300)
                lose = (rng.randrange(CPUS), *gap) if rng.random() < 0.3 else None
                Path("t.txt").write_bytes(kernel.text(lose))
                stages, low, high = [rng.choice(SOURCES + WHOLE_SOURCES * (not lose))], 0, 2**63
                is_whole = True
                for roll in [rng.random() for _ in range(rng.randrange(4))]:
                    if roll < 0.4:
                        stage, first, last = window(rng, kernel)
                        low, high = max(low, first), min(high, last)
                    else:
                        stage = rng.choice(HARMLESS if roll < 0.75 else HARMFUL)
                    is_whole &= roll < 0.75
                    stages.append(stage.replace("s.tk", f"s{len(stages)}.tk"))
                for analysis in "tk-latency", "tk-spans -e '*'":
                    self.check(kernel, " | ".join([*stages, analysis]), (low, high), is_whole, bool(lose))

    def test_the_windows_around_matches(self):
        for seed in rounds(4):
            kernel = Kernel(seed)
            Path("t.txt").write_bytes(kernel.text())
            command = "tk-read t.txt | tk-select --before 200us --after 50us '_ts % 97us == 0' | "
            times = [ns(t) for t, _, _ in kernel.lines if ns(t) % 97000 == 0]
            results = records(command + "tk-latency") + records(command + "tk-spans -e '*'")
            for event, (name, fields) in KINDS.items():
                wanted = {t for t in getattr(kernel, name)
                          if any(-200000 <= t[fields.index("_ts")] - time < 50000 for time in times)}
                self.assertEqual(sorted(tuples(results, event)), sorted(wanted))

    def test_cuts_change_no_total(self):
        for seed in rounds(6):
            kernel = Kernel(seed)
            Path("t.txt").write_bytes(kernel.text((0, 1000, 1200) if seed % 2 else None))
            for options in "", "--open", "--open --by-state":
                command = f"tk-read t.txt | tk-spans -e '*' {options}"
                pieces = records(command + " --cut 100us")
                self.assertEqual(totals(pieces), totals(records(command)), (seed, options))
                self.assertEqual([p["_ts"] for p in pieces], sorted(p["_ts"] for p in pieces))
                self.assertTrue(all(p["_ts"] <= (p["start"] // 100000 + 1) * 100000 for p in pieces))

    def test_a_window_has_the_pieces_that_end_in_it(self):
        for seed in rounds(4):
            Path("t.txt").write_bytes(Kernel(seed).text())
            low, high = ns(2000), ns(4000)
            for options in "--by-state", "--open --cut 100us":
                command = f"tk-spans -e '*' {options} | tk-select '_ts > {low} && _ts < {high - 100000}'" \
                          " -f _event,_ts,start,pid,name,state,self,run"
                whole, part = (sorted(map(str, records(f"tk-read {cut} t.txt | {command}")))
                               for cut in ("", f"--from {low} --to {high}"))
                self.assertEqual(part, whole, options)

    def test_causes_are_the_true_ones(self):
        deepest = 0
        for seed in rounds(6):
            kernel = Kernel(seed)
            Path("t.txt").write_bytes(kernel.text())
            causes = records("tk-read t.txt | tk-spans --pass | tk-why -e slice")
            covered = {}
            for cause in causes:
                self.assertEqual(cause["start"], covered.get(cause["of"], cause["of_start"]))
                covered[cause["of"]] = cause["_ts"]
                found = tuple(cause.get(name) for name in ("depth", "pid", "state", "cause", "by"))
                for time in cause["start"], cause["_ts"] - 1000:
                    owner = kernel.owners[cause["of_name"]]
                    self.assertEqual(found, kernel.cause(owner, (time - ns(0)) // 1000))
            self.assertEqual(sorted(covered.values()), sorted(s[3] for s in kernel.slices))
            deepest = max(deepest, *(cause["depth"] for cause in causes))
        self.assertGreater(deepest, 1)

    def test_blame_is_the_causes_summed(self):
        for seed in rounds(4):
            Path("t.txt").write_bytes(Kernel(seed).text())
            sums = {}
            for cause in records("tk-read t.txt | tk-why --preempt"):
                sums.setdefault((cause["of_pid"], cause["of_start"]), Counter())[
                    cause["cause"], cause.get("by")] += cause["dur"]
            for wait in records("tk-read t.txt | tk-latency --preempt --blame"):
                parts = sums[wait["pid"], wait["start"]]
                self.assertEqual(wait["culprit_time"], max(parts.values()))
                for kind, name in ("hardirq", "irq_time"), ("softirq", "softirq_time"):
                    self.assertEqual(wait.get(name, 0), sum(t for (k, _), t in parts.items() if k == kind))

    def test_blame_in_a_long_queue(self):
        for seed in rounds(3):
            rng, turns, now = random.Random(seed), [], 0
            lines = ["_ts,_cpu,_event,pid,prev_pid,prev_state,next_pid"]
            pids = [rng.choice([5, 6, rng.randrange(10, 400)]) for _ in range(3000)]
            for prev, pid in zip([0] + pids, pids):
                now += rng.randrange(1, 4) * (50 if prev > 6 else 1)
                lines.append(f"{now},0,sched_switch,,{prev},R,{pid}")
                turns.append((now, pid))
            places = {time: i for i, (time, _) in enumerate(turns)}
            waits = records("tk-read | tk-latency --preempt --blame", "\n".join(lines).encode())
            self.assertGreater(sum(w["latency"] > 20000 for w in waits), 100)
            for wait in [w for w in waits if w["latency"] and "open" not in w][::7]:
                held, first, last = Counter(), places[wait["start"]], places[wait["_ts"]]
                for (start, pid), (end, _) in zip(turns[first:last], turns[first + 1:]):
                    held[pid] += end - start
                self.assertEqual((wait["culprit_time"], held[wait["culprit_pid"]]), (max(held.values()),) * 2)


if __name__ == "__main__":
    unittest.main()
