"""tk-sql's virtual tables and their indexes, against the same rows in SQLite's ordinary tables."""
import random
import sqlite3
import unittest
from fractions import Fraction

from pipeline import from_json, output, records

COLUMNS = ["_ts", "k", "n", "s", "mixed"]
JOINS = ["join", "left join", "cross join"]


def make_trace(rng):
    lines, now = ["_ts,_event,k,n,s,mixed"], 0
    for _ in range(120):
        now += rng.choice([0, 1, 5])
        cells = [now, rng.choice("ab"), rng.choice([*range(6), ""]),
                 rng.choice([rng.randrange(-9, 600), 2.5, ""]),
                 rng.choice(["x", "X", "y", "z", ""]), rng.choice([1, 2, "x", '"2"', "2e0", "+1", ""])]
        lines.append(",".join(map(str, cells)))
    return output("tk-read -q --format csv", "\n".join(lines).encode() + b"\n")


def comparison(rng):
    mine, other = rng.choice(COLUMNS), rng.choice(COLUMNS)
    return rng.choice([
        f"y.{mine} = x.{mine}", f"y.{mine} = x.{other}", f"y.{mine} is x.{mine}",
        f"y.{mine} {rng.choice(['<', '<=', '>', '>='])} x.{mine}", "y._ts between x._ts - 9 and x._ts",
        f"y.{mine} = cast(x.k as {rng.choice(['integer', 'text', 'real'])})",
        "y.mixed > cast(x.k as integer)", "y.s = x.s collate nocase", "y.k in (x.k, x.mixed)",
        "(y.k = x.k or y.n = x.n)", "y.rowid = x.rowid + 1", "y.rowid < x.rowid", "y.k = 3", "y.n > 100",
        "(y.k, y.s) = (x.k, x.s)", "(y.k, y._ts) < (x.k, x._ts)", "y.s glob 'x*'",
        "(y.k, y.mixed) in (select k, mixed from a where rowid < 9)"])


def make_query(rng):
    condition = " and ".join(comparison(rng) for _ in range(rng.randint(1, 3)))
    table, column = rng.choice("ab"), rng.choice(["_ts", "n", "s", "k"])
    inner = f"from {table} y where {condition}"
    return rng.choice([
        f"select count(*), total(x.rowid * y.rowid), total(y.n) "
        f"from a x {rng.choice(JOINS)} {table} y on {condition}",
        f"select count(*), total(x.rowid), 0 from a x where exists (select 1 {inner})",
        *(f"select count(v), total(v * r), total(unicode(v) * r) from (select x.rowid r, ({one}) v from a x)"
          for one in (f"select {rng.choice(['min', 'max'])}(y.{column}) {inner}",
                      f"select y.{column} {inner} order by 1 {rng.choice(['asc', 'desc'])} limit 1"))])


def ask(stream, queries):
    """The three values of each query."""
    script = "create table answers(p, q, r);" + "".join(f"insert into answers {each};" for each in queries)
    rows = records(["tk-sql", "-q", "--stream", "-c", script + "select * from answers"], stream)
    return [(row.get("p"), row.get("q"), row.get("r")) for row in rows]


class Sql(unittest.TestCase):
    def test_joins(self):
        for seed in range(2):
            rng = random.Random(seed)
            stream = make_trace(rng)
            database = sqlite3.connect(":memory:")
            self.addCleanup(database.close)
            database.execute("pragma automatic_index = off")
            for table in "ab":
                database.execute(f"create table {table}({','.join(COLUMNS)})")
            for record in from_json(output("tk-print --json", stream)):
                database.execute(f"insert into {record['_event']} values(?,?,?,?,?)",
                                 [record.get(name) for name in COLUMNS])
            queries = [make_query(rng) for _ in range(150)]
            for query, got in zip(queries, ask(stream, queries), strict=True):
                self.assertEqual(got, database.execute(query).fetchone(), f"seed {seed}: {query}")

    def test_percentiles(self):
        rng = random.Random(1)
        queries, wanted = [], []
        for _ in range(200):
            draw = rng.choice([lambda: rng.randrange(-2**63, 2**63), lambda: rng.randrange(-3, 3),
                               lambda: rng.choice([rng.randrange(-99, 99) / 4, rng.randrange(-20, 20)])])
            values = [draw() for _ in range(rng.randint(1, 41))]
            percent = rng.choice(["0", "10", "25", "50", "62.5", "99.9", "100"])
            queries.append(f"select percentile(value, {percent}), 0, 0 from json_each('{values}')")
            wanted.append((sorted(values)[round(Fraction(percent) / 100 * (len(values) - 1))], 0, 0))
        self.assertEqual(ask(make_trace(rng), queries), wanted)


if __name__ == "__main__":
    unittest.main()
