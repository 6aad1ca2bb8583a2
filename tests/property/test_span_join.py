"""The span joins of tk-sql --perfetto, against a model that looks at one nanosecond at a time."""
import random
import unittest
from collections import Counter

from pipeline import records

END = 40


def make_side(rng, overlaps):
    """Rows of id, partition, start and length."""
    rows = []
    for part in rng.sample(range(3), rng.randint(0, 3)):
        now = rng.randint(0, 5)
        while now < END - 10:
            length = rng.randint(1, 9)
            rows.append((len(rows) + 1, part, now, length))
            now += rng.randint(1, 9) if overlaps else length + rng.choice([0, 0, 3])
    return rows


def model(kind, sides, parted):
    """For how long each pair of rows is joined in each partition; a missing row is None."""
    parts = {row[1] for rows, has in zip(sides, parted) if has for row in rows} if any(parted) else {None}
    pairs = Counter()
    for part in parts:
        for now in range(END):
            left, right = ([n for n, p, ts, dur in rows if ts <= now < ts + dur and (p == part or not has)]
                           for rows, has in zip(sides, parted))
            pairs.update((part, a, b) for a in left or [None] * (kind == "span_outer_join")
                         for b in right or [None] * (kind != "span_join") if a or b)
    return pairs


class SpanJoin(unittest.TestCase):
    def test_all_kinds_and_partitions(self):
        rng = random.Random(1)
        script, wanted = "create table answers(n, p, a, b, dur);", Counter()
        for n in range(72):
            kind = ["span_join", "span_left_join", "span_outer_join"][n % 3]
            parted = n // 3 % 2 == 0, n // 6 % 2 == 0
            sides = [make_side(rng, rng.random() < 0.3) for _ in parted]
            for name, rows, has in zip("ab", sides, parted):
                script += f"create table {name}{n}({name}, {'p' if has else 'q' + name}, ts, dur);"
                script += "".join(f"insert into {name}{n} values {row};" for row in rows)
            left, right = (" partitioned p" * has for has in parted)
            script += f"create virtual table j{n} using {kind}(a{n}{left}, b{n}{right});"
            part = "p" if any(parted) else "null"
            script += f"insert into answers select {n}, {part}, a, b, dur from j{n};"
            wanted.update({(n, *key): length for key, length in model(kind, sides, parted).items()})
        with open("joins.sql", "w") as file:
            file.write(script + "select * from answers")
        got = Counter()
        for row in records("tk-sql --perfetto --stream --query-file joins.sql", b"_ts,x\n1,1\n"):
            got[row["n"], row.get("p"), row.get("a"), row.get("b")] += row["dur"]
        self.assertEqual(got, wanted)


if __name__ == "__main__":
    unittest.main()
