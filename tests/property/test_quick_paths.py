"""Each quick path gives what the general one does, on random input that keeps changing what it caches."""
import random
import unittest

from pipeline import records, rounds
from protowire import encode, packed, trace

BUNDLE, TREE, TIME, SEQUENCE, EVENT, INTERNED, FLAGS, DROPPED = 1, 2, 8, 10, 11, 12, 13, 42
THREAD, DEFAULTS, TRACK, WRITER = 44, 59, 60, 79
CPUS = 3
# They share slots in the caches that go by a pid's low bits, and widen their fields.
PIDS = [0, 0, 5, 6, 7, 300, 1029, 8197, 70_000]
NAMES = ["a", "b", "", "kworker/u16:12-x", "a name of more than sixteen bytes"]


class Same(unittest.TestCase):
    def assert_same(self, got, wanted, least):
        for number, (ours, theirs) in enumerate(zip(got, wanted)):
            self.assertEqual(ours, theirs, f"record {number}")
        self.assertEqual(len(got), len(wanted))
        self.assertGreater(len(got), least)


def scheduler_text(rng, first_cpu):
    """Mostly sound, but with broken chains, steps back in time, deaths, new names and a loss."""
    running, now, lines = [0] * (first_cpu + CPUS), 10**6, []
    has_flags, has_tgids = rng.random() < 0.5, rng.random() < 0.5

    def task(pid, prefix=""):
        name = f"t{pid}" if rng.random() < 0.98 else rng.choice(NAMES[3:])
        return f"{prefix}comm={name} {prefix}pid={pid} {prefix}prio={rng.choice([120, 120, 9])}"

    for step in range(4000):
        now += rng.choice([0, 1, 7, 90]) + (step == 3000) * 5 * 10**6
        now -= (rng.random() < 0.003 or step == 3999) * 200
        cpu, roll, pid = first_cpu + rng.randrange(CPUS), rng.random(), rng.choice(PIDS)
        own = running[cpu] if rng.random() < 0.99 else rng.choice(PIDS)
        if roll < 0.45:
            state = rng.choices(["S", "R", "R+", "D", "X"], [50, 20, 10, 10, 1])[0]
            what = f"sched_switch: {task(own, 'prev_')} prev_state={state} ==> {task(pid, 'next_')}"
            running[cpu] = pid
        elif roll < 0.9:
            kind = rng.choice(["waking", "waking", "wakeup", "wakeup_new"])
            what = f"sched_{kind}: {task(pid)} target_cpu={first_cpu + rng.randrange(CPUS)}"
        else:
            what = rng.choice([f"sched_migrate_task: {task(pid)} orig_cpu={first_cpu} dest_cpu={cpu}",
                               "softirq_entry: vec=1 [action=TIMER]", "softirq_exit: vec=1 [action=TIMER]",
                               f"sched_process_exec: filename=x pid={pid} old_pid={own}", "work: n=1"])
        tgid = f"({own // 2 * 2:7}) " if has_tgids else ""
        lines.append(f"t{own}-{own} {tgid}[{cpu:03}] {'d.h2. ' * has_flags}{now / 1e6:.6f}: {what}\n")
        lines += [f"CPU:{cpu} [LOST 4 EVENTS]\n"] * (step == 2000)
    return "".join(lines).encode()


class Tracker(Same):
    def test_usual_records_are_taken_like_any_others(self):
        def results(command, seed, first_cpu):
            found = records(f"tk-read -q | {command} -q", scheduler_text(random.Random(seed), first_cpu))
            return [{**each, "_cpu": each.get("_cpu", -1) % 2000} for each in found]

        for seed in rounds(9):
            for command in "tk-latency", "tk-latency --preempt --open", "tk-latency --blame", "tk-spans":
                with self.subTest(seed=seed, command=command):
                    # The records of so high a CPU are never taken as usual.
                    self.assert_same(results(command, seed, 0), results(command, seed, 2000), 20)


def kernel_events(rng):
    """Each is a time, a CPU, and a plain event or the numbers and name of a compact one."""
    names = {pid: rng.choice(NAMES) for pid in PIDS}
    for time in range(1000, 7000):
        roll, pid, own = rng.random(), rng.choice(PIDS), rng.choice(PIDS)
        prio = rng.choice([120, 120, 120, 3] + [-1] * (time > 5000))
        if rng.random() < 0.01:
            names[pid] = rng.choice(NAMES)
        if roll < 0.35:
            event = "switch", pid, prio, rng.choice([0, 1, 1, 2, 256, 1026]), names[pid]
        elif roll < 0.6:
            event = "waking", pid, prio, rng.randrange(CPUS), names[pid]
        else:
            event = {1: time, 2: own, **rng.choices([
                {17: {1: names[pid], 2: pid, 3: prio, 5: rng.randrange(CPUS)}}, {17: {2: pid}},
                {24: {1: rng.choice([1, 9] + [70_000] * (time > 4000))}}, {13: {1: 1}},
                {236: {1: pid, 2: "old", 3: rng.choice(NAMES)}}, {240: {1: names[pid], 2: pid}},
                {235: {1: pid, 2: names[pid], 3: rng.choice([0, 0x10000])}},
            ], [50, 5, 30, 10, 2, 1, 2])[0]}
        yield time, rng.randrange(CPUS), event


def bundle(cpu, events, has_flags):
    compact = {5: NAMES}
    for kind, numbers in ("switch", (1, 3, 4, 2, 6)), ("waking", (7, 8, 10, 9, 11)):
        rows = [(time, *each[1:]) for time, _, each in events
                if not isinstance(each, dict) and each[0] == kind]
        times, *columns, names = list(zip(*rows)) or [()] * 5
        deltas = [b - a for a, b in zip((0,) + times, times)]
        compact.update(zip(numbers, map(packed, (deltas, *columns, map(NAMES.index, names)))))
        if kind == "waking" and has_flags:
            compact[12] = packed([0, 1, 9, 16, 200][time % 5] for time in times)
    plain = [each for _, _, each in events if isinstance(each, dict)]
    return {BUNDLE: {1: cpu, 2: plain, 4: compact}, SEQUENCE: 2}


def track_packets(rng):
    """Few different events, among packets that change what they mean."""
    def interned():
        texts = NAMES + ["x\0y", "z" * 2000]
        return {kind: [{1: iid, 2: rng.choice(texts)} for iid in (1, 2)] for kind in (1, 2, 3)}

    for time in range(1, 6000):
        packet = {TIME: time, SEQUENCE: rng.choice([1, 2]), FLAGS: 2, WRITER: 9 + (rng.random() < 0.02)}
        if time < 20 or rng.random() < 0.02:
            yield {**packet, **rng.choice([
                {FLAGS: 1, INTERNED: interned()}, {INTERNED: interned()}, {INTERNED: interned()},
                {FLAGS: 1, DROPPED: 1, INTERNED: interned()},
                {DEFAULTS: {11: {11: rng.choice([0, 3, 4]), 31: rng.choice([7, 8])}}},
                {DEFAULTS: {11: {31: rng.choice([7, 8])}}}, {THREAD: {1: 20, 2: rng.choice([21, 22])}},
                {TREE: {1: {1: 9, 3: "host", 6: 20}}},
                {TRACK: {1: rng.choice([7, 8]), 2: rng.choice(["thread_time", "other", "_cpu", ""]),
                         8: {4: rng.choice([1, 1000]), 5: rng.randrange(2)}}},
            ])}
        counter = {12: rng.choice([0, 3, 200, 2**33])} if rng.random() < 0.8 else {}
        yield {**packet, EVENT: {**counter, **rng.choices([
            {9: 2}, {9: 1, 10: rng.choice([1, 2]), 3: 1}, {9: 3, 10: 3}, {9: 3, 23: "n", 11: 4},
            {9: 1, 4: {1: 2, 4: 5}}, {9: 4, 11: 7, 30: 2}, {9: 4, 11: 8, 44: 0.5}, {9: 2, 31: 8},
            {16: 3, 9: 3}, {6: {2: ord("b"), 6: 77}},
        ], [40, 40, 2, 5, 5, 2, 0.1, 2, 2, 5])[0]}}


class Perfetto(Same):
    def test_long_bundles_give_what_single_events_do(self):
        for seed in rounds(6):
            rng = random.Random(seed)
            events, has_flags = list(kernel_events(rng)), seed % 2
            trees = [{TIME: time, TREE: {1: {1: 5, 3: f"app{time}"}, 2: {1: pid, 2: "t", 3: 5}}}
                     for time, pid in zip(range(1500, 7000, 900), PIDS[2:])]
            singles = [bundle(event[1], [event], has_flags) for event in events]
            longs = [bundle(cpu, [event for event in events[at:at + 1500] if event[1] == cpu], has_flags)
                     for at in range(0, len(events), 1500) for cpu in range(CPUS)]
            with self.subTest(seed=seed):
                command = "TK_TABLE_CAP=7 " * (seed % 3 == 1) + "tk-read -q"
                self.assert_same(*(records(command, trace(*trees, *each)) for each in (longs, singles)), 5000)

    def test_repeated_track_events_give_what_unique_ones_do(self):
        for seed in rounds(6):
            packets = list(track_packets(random.Random(seed)))
            # A number in an unknown field is passed over.
            unique = [{**packet, EVENT: encode(packet[EVENT]) + encode({99: packet[TIME]})}
                      if EVENT in packet else packet for packet in packets]
            with self.subTest(seed=seed):
                self.assert_same(*(records("tk-read -q", trace(*each)) for each in (packets, unique)), 4000)

    def test_names_past_those_that_are_shared_are_spelled_out(self):
        names = [f"{iid:0>900}" for iid in range(1, 1500)]
        packets = [{TIME: iid, SEQUENCE: 1, INTERNED: {2: {1: iid, 2: name}, 3: {1: iid, 2: name[-9:]}},
                    EVENT: {9: 3, 10: iid, 4: {1: iid, 4: iid}}} for iid, name in enumerate(names, 1)]
        got = [(each["name"], each[each["name"][-9:]]) for each in records("tk-read", trace(*packets))]
        self.assertEqual(got, [(name, iid) for iid, name in enumerate(names, 1)])


if __name__ == "__main__":
    unittest.main()
