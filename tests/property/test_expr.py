"""tk-select against Python's own integers, floats, fnmatch and re, on seeded random expressions."""
import fnmatch
import json
import math
import operator
import random
import re
import unittest

from pipeline import output, records, rounds

EDGES = [0, 1, -1, 2, 7, 63, 64, 127, 128, -128, -129, 255, 256, 32767, -32768, 65535, 65536, 2**31 - 1,
         -2**31, 2**32 - 1, 2**32, 2**53 + 1, 2**63 - 1, -2**63, 2**63, 2**64 - 1]
FLOATS = [0.5, -0.5, 2.5, -7.25, 255.5, 1e+300, -1e+300, 2.0**63, 2.0**64, -2.0**63]
WORDS = ["a", "ab", "abc", "b a", "kworker/0:1", "kworker/12:3", "x7y", "Z"]
GLOBS = ["a*", "*b*", "?", "kworker/[0-9]:*", "[!a]*", "*"]
REGEXES = ["^a", "b$", "[0-9]+", r"\d:\d", "(ab|x7)+", "^.{1,2}$"]
COLUMNS = {
    "u8": lambda rng: rng.choice([0, 1, 2, 7, 127, 128, 255]),
    "i8": lambda rng: rng.choice([-128, -1, 0, 1, 64, 127]),
    "i32": lambda rng: rng.choice([-2**31, -129, 0, 65536, 2**31 - 1]),
    "u64": lambda rng: rng.choice([0, 5, 2**63 - 1, 2**63, 2**64 - 1]),
    "any": lambda rng: rng.choice(EDGES),
    "f": lambda rng: rng.choice(FLOATS),
    "s": lambda rng: rng.choice(WORDS),
    "mixed": lambda rng: rng.choice([None, rng.choice(EDGES), rng.choice(FLOATS), rng.choice(WORDS)]),
}
COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
               ">=": operator.ge}
ON_BITS = {"&": operator.and_, "|": operator.or_, "^": operator.xor, ">>": lambda a, b: a >> min(b, 99),
           "<<": lambda a, b: a << min(b, 99)}
ON_NUMBERS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "%": operator.mod,
              "/": lambda a, b: float(a) / float(b),
              "//": lambda a, b: a // b if type(a) is type(b) is int else math.floor(float(a) / float(b))}


def is_number(x):
    return isinstance(x, (int, float))


def compute(function, *operands, kinds=(int, float)):
    """Absent for an operand that is absent or of the wrong kind, and for an undefined result."""
    try:
        x = function(*operands) if all(isinstance(each, kinds) for each in operands) else None
    except (ZeroDivisionError, OverflowError, ValueError):
        return None
    return None if isinstance(x, int) and not -2**63 <= x < 2**64 else x


def compare(symbol, a, b):
    if a is None or b is None:
        return 0
    return int(COMPARISONS[symbol](a, b) if is_number(a) == is_number(b) else symbol == "!=")


def extreme(function, a, b):
    if a is None or b is None or is_number(a) != is_number(b):
        return None
    return b if b != b else function(a, b)


def literal(rng):
    value = rng.choice(rng.choice([EDGES, EDGES, EDGES, FLOATS, WORDS]))
    return json.dumps(value), lambda row: value


def field(rng):
    name = rng.choice(list(COLUMNS))
    return name, lambda row: row[name]


def value(rng, depth):
    """The text of an expression, and a function that gives its value for a row."""
    if depth == 0:
        return rng.choice([field, field, literal])(rng)
    (a, f), (b, g) = value(rng, rng.randrange(depth)), value(rng, rng.randrange(depth))
    (c, h), regex = condition(rng, depth - 1), rng.choice(REGEXES)
    bits, number = rng.choice(list(ON_BITS)), rng.choice(list(ON_NUMBERS))
    return rng.choice([
        (f"({a} {number} {b})", lambda row: compute(ON_NUMBERS[number], f(row), g(row)))] * 6 + [
        (f"({a} {bits} {b})", lambda row: compute(ON_BITS[bits], f(row), g(row), kinds=int))] * 3 + [
        (f"(-{a})", lambda row: compute(operator.neg, f(row))),
        (f"abs({a})", lambda row: compute(abs, f(row))),
        (f"min({a}, {b})", lambda row: extreme(min, f(row), g(row))),
        (f"max({a}, {b})", lambda row: extreme(max, f(row), g(row))),
        (f"len({a})", lambda row: compute(len, f(row), kinds=str)),
        (f"({c} ? {a} : {b})", lambda row: f(row) if h(row) else g(row)),
        (f"sub({a}, '{regex}', '<\\0>')",
         lambda row: compute(lambda s: re.sub(regex, r"<\g<0>>", s, count=1), f(row), kinds=str)),
        (f"gsub({a}, '{regex}', '')", lambda row: compute(lambda s: re.sub(regex, "", s), f(row), kinds=str)),
    ])


def condition(rng, depth):
    sides = [value(rng, rng.choice([0, depth])), rng.choice([literal, literal, field])(rng)]
    (a, f), (b, g) = rng.sample(sides, 2)
    symbol, glob, regex = rng.choice(list(COMPARISONS)), rng.choice(GLOBS), rng.choice(REGEXES)
    members = rng.sample(EDGES + FLOATS + WORDS, rng.choice([1, 4, 20]))
    name, mask = rng.choice(list(COLUMNS)), rng.choice(EDGES)
    choices = [(f"({a} {symbol} {b})", lambda row: compare(symbol, f(row), g(row)))] * 8 + [
        (a, f),
        (f"has({a})", lambda row: f(row) is not None),
        (f"({name} & {mask})", lambda row: compute(operator.and_, row[name], mask, kinds=int)),
        (f"({name} in ({json.dumps(members)[1:-1]}))", lambda row: row[name] in members),
        (f"(s ~ '{glob}')", lambda row: fnmatch.fnmatchcase(row["s"], glob)),
        (f"({a} =~ '{regex}')", lambda row: isinstance(f(row), str) and re.search(regex, f(row))),
    ]
    if depth:
        (c, p), (d, q), (e, r) = (condition(rng, depth - 1) for _ in range(3))
        choices += 3 * [(f"({c} && {d})", lambda row: p(row) and q(row)),
                        (f"({c} || {d})", lambda row: p(row) or q(row)),
                        (f"(!{c})", lambda row: not p(row)),
                        (f"({c} ? {d} : {e})", lambda row: q(row) if p(row) else r(row))]
    return rng.choice(choices)


def select(arguments, stream):
    return records(["tk-select", *arguments], stream)


def make_table(rng):
    rows = [{"n": n, **{name: make(rng) for name, make in COLUMNS.items()}} for n in range(40)]
    lines = [",".join("" if cell is None else str(cell) for cell in row.values()) for row in rows]
    return rows, output(["tk-read"], "\n".join([",".join(rows[0])] + lines).encode())


def agree(got, wanted):
    if isinstance(wanted, float):
        return got is None if not math.isfinite(wanted) else is_number(got) and float(got) == wanted
    return got == wanted


class Expressions(unittest.TestCase):
    def test_values(self):
        for seed in rounds(30):
            rng = random.Random(seed)
            rows, stream = make_table(rng)
            cases = [value(rng, rng.randint(1, 2)) for _ in range(30)]
            got = select([f"-sv{i}={text}" for i, (text, _) in enumerate(cases)], stream)
            self.assertEqual(len(got), len(rows))
            for row, result in zip(rows, got):
                for i, (text, model) in enumerate(cases):
                    self.assertTrue(agree(result.get(f"v{i}"), model(row)),
                                    f"seed {seed}: v{i}={text} should be {model(row)} in {result}")

    def test_conditions(self):
        for seed in rounds(10):
            rng = random.Random(seed)
            rows, stream = make_table(rng)
            for _ in range(25):
                text, model = condition(rng, rng.randrange(3))
                self.assertEqual([row["n"] for row in select(["--", text], stream)],
                                 [row["n"] for row in rows if model(row)], f"seed {seed}: {text}")

    def test_windows(self):
        for seed in rounds(30):
            rng = random.Random(seed)
            ends = sorted(rng.randrange(-30, 300) for _ in range(60))
            rows = [(end, end - length, length) for end in ends for length in [rng.choice([0, 1, 10, 200])]]
            text = "".join(f"span,{end},{start},{length}\n" for end, start, length in rows)
            low, high = sorted(rng.sample(sorted(set(ends)), 2))
            got = select([f"--from={low}ns", f"--to={high}ns", "dur != 1"],
                         output(["tk-read"], f"_event,_ts,start,dur\n{text}".encode()))
            kept = [(min(end, high), max(start, low)) for end, start, length in rows
                    if (start < high and end > low if length else low <= end < high)]
            self.assertEqual([(row["_ts"], row["start"], row["dur"]) for row in got],
                             [(end, start, end - start) for end, start in kept if end - start != 1], seed)


if __name__ == "__main__":
    unittest.main()
