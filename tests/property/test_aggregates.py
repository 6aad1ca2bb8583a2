"""tk-stats, tk-hist and tk-plot on seeded random tables, against a few lines of Python."""
import bisect
import math
import random
import re
import statistics
import unittest
from collections import Counter, defaultdict
from fractions import Fraction
from xml.etree import ElementTree

from pipeline import output, records

PERCENTS = ["0", "25", "50", "75", "95", "99", "99.9", "100"]
KINDS = {
    "small": lambda r: r.randrange(-3, 9),
    "tail": lambda r: int(r.lognormvariate(11, 2.5)),
    "signed": lambda r: r.randrange(-2**63, 2**63),
    "unsigned": lambda r: r.choice([r.randrange(2**64), 2**64 - 1, 0]),
    "times": lambda r: 1_700_000_000_000_000_000 + r.randrange(5000),
    "floats": lambda r: r.gauss(0, 1) * 10.0 ** r.randrange(-4, 5),
    "near": lambda r: 0.25 + r.randrange(100) / 1000,
    "vast": lambda r: r.choice([-1, 1]) * r.uniform(1, 1.7) * 10.0 ** r.randrange(-307, 309),
    "mixed": lambda r: r.choice([r.randrange(100), r.randrange(100) + 0.5]),
    "same": lambda r: 7,
}


def stream(header, rows):
    lines = [header] + [",".join("" if cell is None else str(cell) for cell in row) for row in rows]
    return output("tk-read --format csv", "\n".join(lines + [""]).encode())


def table(command, data):
    return records(command.split(), data)


def rank(percent, count):
    return round(Fraction(percent) / 100 * (count - 1))


def column(percent):
    return f"p{percent.replace('.', '_')}_x"


def tables(seed):
    """For each kind of number: its name, rows of time, pid, key and x, and their stream."""
    r = random.Random(seed)
    for kind, draw in KINDS.items():
        count = r.choice([1, 2, 30, 501, 1501, 3000])
        rows = [(i * 700 + 10**9, i, r.choice(["a", "b", "c", None]) if i else "a",
                 draw(r) if not i or r.random() < 0.9 else None) for i in range(count)]
        yield kind, rows, stream("_ts,_pid,k,x", rows)


def period(time, length):
    return max(time // length * length, 10**9)


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row[3])
    return groups


class Aggregates(unittest.TestCase):
    def check_row(self, kind, got, cells):
        xs = [x for x in cells if x is not None]
        ordered = sorted(xs)
        wanted = {"count": len(cells), "count_x": len(xs), "distinct_x": len(set(xs)),
                  "first_x": xs[0] if xs else None, "last_x": xs[-1] if xs else None,
                  "min_x": min(xs, default=None), "max_x": max(xs, default=None)}
        wanted |= {column(p): ordered[rank(p, len(xs))] if xs else None for p in PERCENTS}
        self.assertEqual({name: got[name] for name in wanted}, wanted, kind)
        if len(xs) > 1 and kind != "vast":
            total = sum(map(Fraction, xs))
            self.assertTrue(math.isclose(got["mean_x"], total / len(xs), rel_tol=1e-13), kind)
            self.assertTrue(math.isclose(got["stddev_x"], statistics.stdev(xs), rel_tol=1e-9), kind)
            if "sum_x" in got:
                self.assertEqual(got["sum_x"], float(total) if kind == "floats" or kind == "near" else total)

    def test_every_aggregate_by_group_and_period(self):
        for kind, rows, data in tables(1):
            names = "count(x),distinct(x),first(x),last(x),min(x),max(x),mean(x),stddev(x),count"
            names += "".join(f",p{p}(x)" for p in reversed(PERCENTS))
            names += "" if kind in ("signed", "unsigned", "times", "vast") else ",sum(x)"
            for option, key in [("", lambda row: (None, "")), ("-g k", lambda row: (None, row[2] or "")),
                                ("-g k --every 70us", lambda row: (period(row[0], 70000), row[2] or ""))]:
                groups, got = grouped(rows, key), table(f"tk-stats {option} {names}", data)
                self.assertEqual([(g.get("start"), g.get("k") or "") for g in got], sorted(groups))
                for each, name in zip(got, sorted(groups)):
                    self.check_row(kind, each, groups[name])

    def test_bins_join_up_and_hold_their_values(self):
        for seed in (2, 3):
            for kind, rows, data in tables(seed):
                xs = sorted(row[3] for row in rows if row[3] is not None)
                for option in ("", "--log", "--log2", "--bins 7", "--log --bins 12", "--log2 --bins 1"):
                    with self.subTest(kind=kind, option=option, seed=seed):
                        bins = table(f"tk-hist --records {option} x", data)
                        edges = [b["low"] for b in bins] + [bins[-1]["high"] or math.inf]
                        if isinstance(xs[0], float):
                            edges = [float(edge) for edge in edges]
                        self.assertEqual(edges, sorted(set(edges)))
                        self.assertEqual([b["high"] for b in bins[:-1]], [b["low"] for b in bins[1:]])
                        ends = [bisect.bisect_left(xs, edge) for edge in edges]
                        self.assertEqual([b["count"] for b in bins], [b - a for a, b in zip(ends, ends[1:])])
                        self.assertEqual(ends[-1] - ends[0], len(xs))
                        if option == "--bins 7" and xs[-1] - xs[0] >= 7:
                            self.assertEqual(len(bins), 7)
                        if "--bins" in option:
                            self.assertLessEqual(len(bins), int(option.split()[-1]))

    def test_the_record_at_each_percentile(self):
        for kind, rows, data in tables(4):
            wanted = []
            for key in sorted({row[2] or "" for row in rows if row[3] is not None}):
                ordered = sorted((row for row in rows if (row[2] or "") == key and row[3] is not None),
                                 key=lambda row: row[3])
                wanted += [ordered[rank(p, len(ordered))][:2] for p in PERCENTS[1:]]
            found = re.findall(r"(\d+)\.(\d{9})s +pid (\d+)", output("tk-hist -g k x", data).decode())
            self.assertEqual([(int(s + ns), int(pid)) for s, ns, pid in found], wanted, kind)

    def test_pictures_are_well_formed_and_stay_on_the_page(self):
        for kind, rows, data in tables(5):
            for command in ("tk-hist --svg -g k", "tk-hist --svg --count", "tk-plot --svg -g k",
                            "tk-plot --svg --log", "tk-plot --heatmap", "tk-plot --heatmap --log"):
                root = ElementTree.fromstring(output([*command.split(), "x"], data))
                for element in root.iter():
                    self.assertNotRegex(" ".join(element.attrib.values()), r"\b(nan|inf)\b", (kind, command))
                    self.assertTrue(0 <= float(element.get("x", 0)) <= 960, (kind, command))
                if "heatmap" in command:
                    cells = [re.match(r"([\d,]+) at", e.text or "") for e in root.findall(".//{*}title")]
                    self.assertEqual(sum(int(c[1].replace(",", "")) for c in cells if c),
                                     sum(row[3] is not None for row in rows), (kind, command))
            for command in ("tk-plot -g k x", "tk-plot --log x", "tk-hist --vertical x"):
                self.assertGreater(len(output(command.split(), data).splitlines()), 10)

    def test_exact_to_two_million_values_and_close_beyond(self):
        r = random.Random(6)
        rows = [(i << 30, i, "ab"[i % 2], int(r.lognormvariate(13, 2))) for i in range(100_000)]
        data = stream("_ts,_pid,k,x", rows)
        names = ",".join(f"p{p}(x)" for p in PERCENTS)
        for copies in (20, 26):
            for got in table(f"tk-stats -g k {names}", data * copies):
                xs = sorted(row[3] for row in rows if row[2] == got["k"])
                self.assertEqual(got.get("approximate"), 1 if copies > 20 else None)
                for p in PERCENTS:
                    exact = xs[rank(p, len(xs) * copies) // copies]
                    margin = exact / 1000 if copies > 20 and p not in ("0", "100") else 0
                    self.assertLessEqual(abs(got[column(p)] - exact), margin)
        text = output("tk-hist x", data * 26).decode()
        self.assertIn("approximate", text)
        found = re.findall(r"(\d+) +(\d+)\.(\d{9})s +pid (\d+)", text)
        self.assertEqual(len(found), 7)
        for x, seconds, ns, pid in found:
            self.assertEqual((int(seconds + ns), int(x)), (rows[int(pid)][0], rows[int(pid)][3]))
        for got in table("tk-hist --records --log x", data * 21):
            self.assertEqual(got["count"], 21 * sum(got["low"] <= row[3] < got["high"] for row in rows))

    def test_weights_count_as_repeated_records(self):
        r = random.Random(8)
        rows = [(r.choice("abc"), int(r.lognormvariate(5, 2)), r.randrange(6)) for _ in range(700)]
        weighted = stream("k,x,w", rows)
        repeated = stream("k,x", [row[:2] for row in rows for _ in range(row[2])])
        for options in ("-g k", "--count -g k", "--log --vertical"):
            self.assertEqual(output(f"tk-hist {options} --weight w x", weighted).replace(b"of w", b"values"),
                             output(f"tk-hist {options} x", repeated))

    def test_tallies_that_do_not_fit_in_memory(self):
        r = random.Random(9)
        rows = [(r.choice("ab"), f"n{r.randrange(60_000)}") for _ in range(200_000)]
        data, counts = stream("k,x", rows), Counter(rows)
        lines = output("tk-print --csv", output("tk-hist --count --records -g k x", data)).decode().split()
        self.assertEqual(lines[1:], [f"{k},{x},{n}" for (k, x), n in sorted(counts.items())])
        bars = re.findall(r"(?m)^  (n\d+) +(\d+)", output("tk-hist --count -g k x", data).decode())
        wanted = sorted(counts.items(), key=lambda each: (each[0][0], -each[1], each[0][1]))
        self.assertEqual(bars, [(x, str(n)) for (_, x), n in wanted])

    def test_few_different_values_stay_exact_past_two_million(self):
        data = stream("x", [(300_000 * (i % 10),) for i in range(100_000)]) * 21
        self.assertEqual(table("tk-stats p75(x)", data), [{"p75_x": 2_100_000}])

    def test_thinning_keeps_every_spike(self):
        r = random.Random(7)
        spikes = {r.randrange(i, i + 5000) for i in range(0, 200_000, 10_000)}
        rows = [(i * 1000, i % 300, 1000 if i in spikes else r.randrange(100)) for i in range(200_000)]
        data = stream("_ts,k,x", rows)
        for option in ("", "-g k"):
            picture = output(f"tk-plot --svg --style dots {option} x", data).decode()
            heights = [float(y) for y in re.findall(r"M[\d.]+ ([\d.]+)h", picture)]
            self.assertEqual(heights.count(min(heights)), len(spikes))
            self.assertLess(len(heights), len(rows) / 4)

    def test_a_curve_that_peaks_late_keeps_its_early_points(self):
        rows = [(i, i % 300, i % 300) for i in range(150_000)] + [(150_000, 0, 1000)]
        root = ElementTree.fromstring(output("tk-plot --svg --style dots -g k x", stream("_ts,k,x", rows)))
        curve = next(path for path in root.findall("{*}path") if path.findtext("{*}title") == "0")
        self.assertEqual(curve.get("d").count("M"), 501)


if __name__ == "__main__":
    unittest.main()
