"""tk-join against a few lines of Python and against SQLite, on seeded random traces."""
import itertools
import random
import sqlite3
import unittest
from pathlib import Path

from pipeline import output, records, rounds

KEYS = [0, 1, -1, 70000, 2**63, "x", "y z"]


def make_trace(rng, path, with_loss):
    """Writes ftrace text, and returns its events with None for each loss."""
    events, lines, now = [], [], 10**9
    for n in range(rng.choice([5, 150])):
        now += 1000 * rng.choice([0, 0, 1, 5, 10, 37])
        event = {"_ts": now, "_event": rng.choice(["up", "down", "other"]), "_cpu": rng.randrange(2), "n": n,
                 "a": rng.choice(KEYS), "b": rng.choice(KEYS), "text": f"t{rng.randrange(50)}"}
        if n < 3:
            event["_event"] = ["up", "down", "other"][n]
        lines.append("t-1 [{_cpu:03}] 1.{us:06}: {_event}: n={n} a={a} b={b} text={text}\n".format(
            us=now % 10**9 // 1000, **event))
        events.append(event)
        if with_loss and rng.random() < 0.02:
            lines.append(f"CPU:{event['_cpu']} [LOST 1 EVENTS]\n")
            events.append(None)
    Path(path).write_text("".join(lines))
    return events


def pairs(events, end_event, keys, keep, cut, with_open, live):
    """Each as its end, start, BEGIN, END or None, and whether it is open. Cuts each one on its own."""
    found, stacks, ended, now = [], {}, set(), 0

    def close(begin, end, dropped=False, is_open=0):
        edges = [begin["_ts"], *(range(begin["_ts"] // cut * cut + cut, now, cut) if cut else []), now]
        pieces = [(b, a, begin["n"], end and end["n"], is_open) for a, b in zip(edges, edges[1:])]
        if live and keep != "all":
            found.extend((*piece[:3], None, 0) for piece in pieces[:-1])
            pieces = pieces[-1:]
        found.extend([] if dropped else pieces)

    for event in events:
        if not event:
            for begin in itertools.chain(*stacks.values()):
                close(begin, None, dropped=True)
            stacks = {}
            continue
        now = event["_ts"]
        stack = stacks.get(tuple(event[right] for _, right in keys))
        if event["_event"] == end_event and stack:
            ended.add(stack[-1]["n"])
            close(stack[-1] if keep == "all" else stack.pop(), event)
        if event["_event"] == "up":
            stack = stacks.setdefault(tuple(event[left] for left, _ in keys), [])
            if stack and keep in ("last", "all"):
                close(stack.pop(), None, dropped=True)
            if not stack or keep == "stack":
                stack.append(event)
    for begin in itertools.chain(*stacks.values()):
        close(begin, None, dropped=not with_open or begin["n"] in ended, is_open=1)
    return found


def values_over(changes, start, end):
    """The pieces of an interval as start, end and value, from the value in each of its nanoseconds."""
    held = [next((value for ts, value in reversed(changes) if ts <= now), None) for now in range(start, end)]
    for value, run in itertools.groupby(held):
        length = len(list(run))
        yield start, start + length, value
        start += length


def load(database, table, events):
    database.execute(f"create table {table} (n, event, _cpu, a, b, text)")
    rows = [(e["n"], e["_event"], e["_cpu"], repr(e["a"]), repr(e["b"]), e["text"]) for e in events]
    database.executemany(f"insert into {table} values (?, ?, ?, ?, ?, ?)", rows)


def choose_keys(rng):
    keys = rng.sample([("_cpu", "_cpu"), ("a", "a"), ("a", "b"), ("b", "a")], rng.choice([1, 1, 2]))
    return keys, "--on " + ",".join(left if left == right else f"{left}={right}" for left, right in keys)


class Join(unittest.TestCase):
    def test_pair(self):
        for seed in rounds(90):
            rng = random.Random(seed)
            traces = [make_trace(rng, path, True) for path in ("one.txt", "two.txt")]
            (keys, on), keep = choose_keys(rng), rng.choice(["first", "last", "stack", "all"])
            end, cut, with_open = rng.choice(["down", "down", "up"]), rng.choice([0, 10000, 70000]), seed % 2
            command = f"tk-join --pair up,{end} {on} --keep {keep} {'--open' * with_open}"
            command += f" --cut {cut}" * (cut > 0) + " --pass" * (seed % 3 == 0)
            rows = records(f"cat two.txt | tk-read one.txt - | {command}")
            for path, events in zip(("one.txt", "-"), traces):
                own = [row for row in rows if row["_trace"] == path]
                results = [row for row in own if row["_event"] == "pair"]
                got = [(r["_ts"], r["start"], r["begin_n"], r.get("n"), r.get("open", 0)) for r in results]
                why, events_by_n = f"seed {seed}: {command}", list(filter(None, events))
                self.assertCountEqual(got, pairs(events, end, keys, keep, cut, with_open, path == "-"), why)
                if (path, keep) != ("-", "all"):
                    self.assertEqual([row["_ts"] for row in own], sorted(row["_ts"] for row in own), why)
                self.assertEqual(len(own) - len(results), len(events_by_n) if seed % 3 == 0 else 0, why)
                for row in results:
                    self.assertEqual(row["dur"], row["_ts"] - row["start"], why)
                    self.assertEqual(row["begin_text"], events_by_n[row["begin_n"]]["text"], why)

    def test_asof_on_intervals(self):
        for seed in rounds(15):
            rng = random.Random(seed)
            lines, changes, runs = ["_ts,_event,k,f,start,dur"], {0: [], 1: []}, []
            for now in sorted(rng.sample(range(30, 200), 40)):
                key, value, dur = rng.randrange(2), rng.randrange(3), rng.randrange(1, 30)
                if rng.random() < 0.5:
                    lines.append(f"{now},freq,{key},{value},,")
                    changes[key].append((now, value))
                else:
                    lines.append(f"{now},run,{key},,{now - dur},{dur}")
                    runs.append(list(values_over(changes[key], now - dur, now)))
            Path("runs.csv").write_text("\n".join(lines) + "\n")
            for at, wanted in [("split", sorted(itertools.chain(*runs), key=lambda piece: piece[1])),
                               ("start", [(run[0][0], run[-1][1], run[0][2]) for run in runs]),
                               ("end", [(run[0][0], run[-1][1], run[-1][2]) for run in runs])]:
                rows = records(f"tk-read runs.csv | tk-join --asof freq --on k --take v=f --at {at}")
                got = [(r["start"], r["_ts"], r.get("v")) for r in rows if r["_event"] == "run"]
                self.assertEqual(got, wanted, f"seed {seed}: --at {at}")

    def test_asof_and_lookup(self):
        for seed in rounds(30):
            rng = random.Random(seed)
            database, (keys, on) = sqlite3.connect(":memory:"), choose_keys(rng)
            load(database, "one", make_trace(rng, "one.txt", False))
            load(database, "two", make_trace(rng, "two.txt", False))
            same = " and ".join(f"giver.{left} = taker.{right}" for left, right in keys)
            output("tk-read two.txt -o two.tk")
            for option, givers in [
                ("--asof up", "one giver where event = 'up' and taker.event != 'up' and giver.n < taker.n"),
                ("--lookup two.tk", "two giver where true"),
            ]:
                rows = records(f"tk-read one.txt | tk-join {option} {on} --take m=n,said=text")
                latest = f"from {givers} and {same} order by giver.n desc limit 1"
                wanted = database.execute(f"select n, text, (select n {latest}), (select text {latest}) "
                                          "from one taker order by n").fetchall()
                self.assertEqual([(r["n"], r["text"], r.get("m"), r.get("said")) for r in rows], wanted,
                                 f"seed {seed}: {option} {on}")
            database.close()


if __name__ == "__main__":
    unittest.main()
