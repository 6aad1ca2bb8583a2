"""tk-sort against Python's stable sort, on seeded random tables."""
import random
import unittest

from pipeline import output

EDGES = [-2**63, -2**62 - 1, -2**62, -1, 0, 2**53, 2**53 + 1, 2**62 - 2, 2**62 - 1, 2**62, 2**63, 2**64 - 1,
         -1e+300, 1e+300, 0.5, -0.5, -0.0, 2.0**62, float("inf"), float("-inf"),
         "nan", None]
WORDS = ["a", "ab", "abcdef", "abcdefabcdef", "w" * 200, "w" * 200 + "a",
         "abcdefg", "abcdefgh", "abcdefgi", "abcdefg h", "é", "Z", "kworker/0:1", "kworker/0:10"]
MAKERS = [
    lambda rng: rng.randrange(5),
    lambda rng: rng.randrange(-10**12, 10**12),
    lambda rng: rng.choice(EDGES),
    lambda rng: rng.choice(WORDS),
    lambda rng: rng.choice([None, rng.randrange(300), rng.uniform(-3, 3), rng.choice(WORDS)]),
]


def expected(rows, keys, reverse):
    for key in reversed(keys):
        values = [row for row in rows if row[key] not in (None, "nan")]
        values.sort(key=lambda row: (isinstance(row[key], str), row[key]), reverse=reverse)
        rows = values + [row for last in ("nan", None) for row in rows if row[key] == last]
    return [row["n"] for row in rows]


class Sort(unittest.TestCase):
    def check(self, seed, count, filler, options):
        rng = random.Random(seed)
        makers = {key: rng.choice(MAKERS) for key in "abc"}
        rows = [{"n": n, **{key: make(rng) for key, make in makers.items()}, "text": f"{n}{'x' * filler}"}
                for n in range(count)]
        lines = [",".join("" if value is None else str(value) for value in row.values()) for row in rows]
        stream = output("tk-read", "\n".join(["n,a,b,c,text"] + lines).encode())
        for head in (None, rng.choice([0, 1, 7]), rng.randrange(count + 2)):
            keys, reverse = rng.sample("abc", rng.randint(1, 3)), rng.random() < 0.5
            command = f"tk-sort {options} {'-r' * reverse} {','.join(keys)}"
            command += "" if head is None else f" --head {head}"
            got = output(f"{command} | tk-print --csv -f n,text", stream).decode().split("\n")[1:-1]
            wanted = [f"{n},{rows[n]['text']}" for n in expected(rows, keys, reverse)[:head]]
            self.assertTrue(got == wanted, f"seed {seed}: {command}")

    def test_in_memory(self):
        for seed, count in enumerate([0, 1, 2, 50, 500, 500, 500, 500, 500, 500, 7000, 7000]):
            self.check(seed, count, 0, "")

    def test_spilled(self):
        for seed in range(100, 103):
            self.check(seed, 4000, 1000, "--memory 1")

    def test_merged_more_than_once(self):
        self.check(200, 600, 45000, "--memory 1")

    def test_many_light_runs(self):
        """They are merged some ninety at a time, so this makes more than that."""
        count = 360_000
        table = f"(echo n,key; seq {count} | awk '{{ print $1 \",\" $1 * 7919 % 1000 }}')"
        widen = "tk-select " + " ".join(f"-s wide{i}=n/3" for i in range(35))
        got = output(f"{table} | tk-read | {widen} | tk-sort --memory 1 key | tk-print --csv -f n", b"")
        wanted = (n for start in sorted(range(1, 1001), key=lambda n: n * 7919 % 1000)
                  for n in range(start, count + 1, 1000))
        self.assertTrue(list(map(int, got.split()[1:])) == list(wanted))


if __name__ == "__main__":
    unittest.main()
