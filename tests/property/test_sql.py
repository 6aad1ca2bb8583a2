"""tk-sql's virtual tables and their indexes, against the same rows in SQLite's ordinary tables."""
import random
import re
import sqlite3
import unittest
from fractions import Fraction

from pipeline import from_json, output, records

COLUMNS = ["_ts", "k", "n", "tag", "mixed", "r"]
# As tk-sql declares them: for integers, any numbers, text, numbers and text, and floats.
AFFINITIES = ["integer", "integer", "blob", "text", "numeric", "real"]
# An ordinary table turns the 2e0 in `mixed` into 2, which an expression could tell.
UNCHANGED = ["k", "n", "tag", "r"]
CONSTANTS = ["2", "'2'", "'02'", "2.0", "'2.0'", "'2.5'", "' 3'", "'x'", "''", "0.1 + 0.2", "1e999", "x'32'"]
JOINS = ["join", "left join", "cross join"]


def make_trace(rng):
    lines, now = ["_ts,_event,k,n,tag,mixed,r"], 0
    for _ in range(120):
        now += rng.choice([0, 1, 5])
        cells = [now, rng.choice("ab"), rng.choice([*range(6), ""]),
                 rng.choice([rng.randrange(-9, 600), 2.5, ""]),
                 rng.choice(["x", "X", "y", "", "_2", "_02", "_2.0", "_0.3", "_Inf"]),
                 rng.choice([1, 2, "x", '"2"', "2e0", "+1", ""]), rng.choice([0.3, 0.5, 2.5, ""])]
        lines.append(",".join(map(str, cells)))
    # The _ keeps a numeral a string until it is in the stream.
    return output("""tk-read -q --format csv | tk-select -s 'tag=sub(tag, "^_", "")' true""",
                  "\n".join(lines).encode() + b"\n")


def comparison(rng):
    mine, other, plain = rng.choice(COLUMNS), rng.choice(COLUMNS), rng.choice(UNCHANGED)
    return rng.choice([
        f"y.{mine} = x.{mine}", f"y.{mine} = x.{other}", f"y.{mine} is x.{mine}",
        f"y.{mine} {rng.choice(['<', '<=', '>', '>='])} x.{mine}", "y._ts between x._ts - 9 and x._ts",
        f"y.{mine} = cast(x.k as {rng.choice(['integer', 'text', 'real'])})",
        "y.mixed > cast(x.k as integer)", "y.tag = x.tag collate nocase", "y.k in (x.k, x.mixed)",
        "(y.k = x.k or y.n = x.n)", "y.rowid = x.rowid + 1", "y.rowid < x.rowid", "y.k = 3", "y.n > 100",
        "(y.k, y.tag) = (x.k, x.tag)", "(y.k, y._ts) < (x.k, x._ts)", "y.tag glob 'x*'",
        f"y.{mine} = x.{plain} || ''", f"y.{mine} >= x.{plain} || ''", f"y.{mine} = +x.{plain}",
        "y.tag = x.r + 1e-16", "y.tag = x.k * 1e999", "y.rowid = x.tag",
        f"y.{mine} {rng.choice(['=', 'is', '<', '>='])} {rng.choice(CONSTANTS)}",
        f"y.{rng.choice(['_ts', 'k'])} > x.{mine} and y.{rng.choice(['_ts', 'k'])} <= x.{other}",
        "(y.k, y.mixed) in (select k, mixed from a where rowid < 9)"])


def make_query(rng):
    condition = " and ".join(comparison(rng) for _ in range(rng.randint(1, 3)))
    table, column = rng.choice("ab"), rng.choice(["_ts", "n", "tag", "k"])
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
    def compare(self, stream, queries):
        database = sqlite3.connect(":memory:")
        self.addCleanup(database.close)
        database.execute("pragma automatic_index = off")
        for table in "ab":
            database.execute(f"create table {table}({','.join(map(' '.join, zip(COLUMNS, AFFINITIES)))})")
        for record in from_json(output("tk-print --json", stream)):
            database.execute(f"insert into {record['_event']} values(?,?,?,?,?,?)",
                             [record.get(name) for name in COLUMNS])
        for query, got in zip(queries, ask(stream, queries), strict=True):
            # Without the +, SQLite takes '2' and '02' to be in order once it has found both equal to 2.
            unsorted = re.sub(r"(select |min\(|max\()y\.", r"\1+y.", query)
            # Unlike SQLite, tk-sql takes a quoted number for a number in a column without affinity too.
            unsorted = re.sub(r"\bn (\S+ \(?)'([ 0-9.]+)'", r"n \1\2", unsorted)
            unsorted = re.sub(r"(\bn between .*)'5'", r"\g<1>5", unsorted)
            # Releases of SQLite round a sum of floats differently.
            for mine, theirs in zip(got, database.execute(unsorted).fetchone(), strict=True):
                self.assertAlmostEqual(mine, theirs, 6, query)

    def test_joins(self):
        for seed in range(2):
            rng = random.Random(seed)
            self.compare(make_trace(rng), [make_query(rng) for _ in range(150)])

    def test_bounds_on_the_ends_of_intervals(self):
        rng = random.Random(5)
        rows = [(i, rng.randrange(300), rng.choice([-1, 0, 3, 9, 200, None]), i % 3) for i in range(90)]
        lines = ["_ts,start,dur,k", *(",".join(map(str, row)).replace("None", "") for row in rows), ""]
        stream = output("tk-read --format csv", "\n".join(lines).encode())
        database = sqlite3.connect(":memory:")
        self.addCleanup(database.close)
        database.execute("create table row(_ts integer, start integer, dur integer, k integer)")
        database.executemany("insert into row values(?,?,?,?)", rows)
        sides = ["row", "(select * from row where k)", "(select start, 2 * dur as dur, k from row)",
                 "(select _ts as start, dur, k from row)", "(select dur as start, start as dur, k from row)",
                 "(select p.start, q.dur, p.k from row p join row q on q._ts = p._ts + 1)"]
        points = ["{}.start", "{0}.start + {0}.dur", "{0}.dur + {0}.start", "{0}.start + {0}.k",
                  "y.start + x.dur"]

        def bound():
            first, second = rng.sample("xy", 2)
            a, b, c = (rng.choice(points).format(side) for side in (first, second, second))
            plain = f"{a} {rng.choice(['<', '<=', '>', '>='])} {b}"
            return rng.choice([plain, plain, plain, f"{a} between {b} and {c}", f"not ({plain})"])

        queries = [f"select count(*), total(x.start), total(y.dur) from {rng.choice(sides)} x "
                   f"{rng.choice(JOINS)} {rng.choice(sides)} y on {bound()} and {bound()}"
                   for _ in range(200)]
        for query, got in zip(queries, ask(stream, queries), strict=True):
            self.assertEqual(got, database.execute(query).fetchone(), query)

    def test_groups_come_whole_and_in_order(self):
        rng = random.Random(6)
        sources = ["a x", "a x join b y using (k)", "a x left join b y on y._ts < x._ts",
                   "b y cross join a x", "(select * from a where n > 9) x", "b y left join a x on x.k = 3"]
        self.compare(make_trace(rng),
                     [f"select count(*), total(c * r), total(g * r) from (select *, row_number() over () r "
                      f"from (select x.{column} g, count(*) + total(x.n) + max(x.tag = 'x') c from {source} "
                      f"where {condition} group by x.{column} {order}))"
                      for column in ("_ts", "k") for source in sources for order in ("", "order by 1 desc")
                      for condition in ("1", "x._ts > 50", "x.tag = 'x'")])

    def test_constants_take_the_affinity_of_their_column(self):
        tests = ["= {}", "!= {}", "< {}", ">= {}", "in ({}, 77)", "in (select {})", "between {} and '5'"]
        self.compare(make_trace(random.Random(3)),
                     [f"select count(*), total(rowid), 0 from a where {column} {test.format(constant)}"
                      for column in COLUMNS for test in tests for constant in CONSTANTS])

    def test_keys_of_an_index_take_it_too(self):
        keys = ["x.{}", "x.{} || ''", "x.{} + 1e-16", "x.{} * 1e999"]
        self.compare(make_trace(random.Random(4)),
                     [f"select count(*), total(x.rowid * y.rowid), 0 from a x cross join b y "
                      f"on y.{mine} {operator} {key.format(other)}"
                      for mine in COLUMNS[1:] for other in UNCHANGED for key in keys for operator in "=<"])

    def test_values_stay_as_they_are_and_elements_have_an_affinity(self):
        stream = output("tk-read --format csv", b'm\n7\n"007"\nx\n')
        rows = records(["tk-sql", "--stream", "-c", "select m from row where m = '7'"], stream)
        self.assertEqual([row["m"] for row in rows], [7, "007"])
        stream = output("tk-read", b"t-1 [000] 1.000001: e: load={3 4}\n")
        self.assertEqual(ask(stream, ["select count(*), 0, 0 from e where load1 = '4'"]), [(1, 0, 0)])

    def test_a_copy_within_a_query_keeps_floats_and_integers_apart(self):
        stream = output("tk-read --format csv", b"x\n1\n3e+0\n5e+0\n")
        query = "with t as materialized (select * from row) select sum(x / 2), 0, 0 from t"
        self.assertEqual(ask(stream, [query]), [(4, 0, 0)])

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
