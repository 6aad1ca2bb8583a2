"""tk-diff on seeded random runs: its p against all splits, its false alarms, and what it finds."""
import itertools
import math
import random
import unittest
from pathlib import Path

from pipeline import output, records


def stream(runs):
    """Each run maps a group to its values."""
    lines = [f"r{n},{k},{v}\n" for n, run in enumerate(runs) for k, values in run.items() for v in values]
    return output("tk-read --format csv", ("_trace,k,v\n" + "".join(lines)).encode())


def diff(aggregate, base, new):
    Path("base.tk").write_bytes(stream(base))
    return records(["tk-diff", "-g", "k", aggregate, "base.tk", "-"], stream(new))


def waits(r, groups, count, doubled=()):
    """As on a real machine, a run has a load of its own, which all of its groups feel."""
    load = r.lognormvariate(0, 0.05)
    return {k: [int(1000 * (k + 1) * load * (2 if k in doubled else 1) * r.lognormvariate(0, 0.2))
                for _ in range(count)] for k in range(groups)}


def two_sided_p(base, new):
    both = base + new
    ranks = [sum((y < x) + (y <= x) for y in both) for x in both]
    real, mean = sum(ranks[len(base):]), len(new) * len(both)
    sums = [sum(some) for some in itertools.combinations(ranks, len(new))]
    tail = sum(each >= real if real > mean else each <= real for each in sums)
    return 1 if real == mean else min(1, 2 * tail / len(sums))


class Diff(unittest.TestCase):
    def test_p_is_exact_with_and_without_ties(self):
        r = random.Random(1)
        for sizes in (1, 1), (1, 30), (7, 3), (6, 6), (4, 9):
            sides = [[{k: [r.randrange(2 + k * k) + side * (k % 3)] for k in range(25)} for _ in range(size)]
                     for side, size in enumerate(sizes)]
            for row in diff("max(v)", *sides):
                wanted = two_sided_p(*([run[row["k"]][0] for run in side] for side in sides))
                self.assertTrue(math.isclose(row["p"], wanted), (sizes, row, wanted))

    def test_the_approximation_joins_up_with_the_exact_p(self):
        exact, near = (diff("max(v)", [{0: [i]} for i in range(size)], [{0: [i + 8.5]} for i in range(100)])
                       for size in (100, 101))
        self.assertLess(exact[0]["p"], near[0]["p"])
        self.assertLess(near[0]["p"], 1.5 * exact[0]["p"])

    def test_false_alarms_are_rare_whatever_the_number_of_groups(self):
        r = random.Random(2)
        for groups, base, new in (1, 6, 6), (60, 6, 6), (10, 40, 1), (10, 9, 12):
            verdicts = [{row["verdict"] for row in diff("max(v)", *(
                [waits(r, groups, 1) for _ in range(size)] for size in (base, new)))} for _ in range(100)]
            self.assertLessEqual(sum(bool(each & {"higher", "lower"}) for each in verdicts), 5, groups)

    def test_a_doubled_p99_is_found(self):
        r = random.Random(3)
        for groups, base, new in [(1, 6, 6), (60, 6, 6), (10, 40, 1)] * 3:
            rows = diff("p99(v)", [waits(r, groups, 100) for _ in range(base)],
                        [waits(r, groups, 100, doubled={0}) for _ in range(new)])
            self.assertEqual(rows[0]["verdict"], "higher", (groups, rows[0]))


if __name__ == "__main__":
    unittest.main()
