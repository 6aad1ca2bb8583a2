"""How the runs move over time: a picture, and tk-diff's verdict on the latest."""
import json
import math
import subprocess
from pathlib import Path
from typing import Any

from markup import duration, escape, table

MEASURES = {"Worst wait": "#d1344b", "p99": "#e8710a", "Median": "#2a6fbb"}
RUNS_SHOWN = 60
LEFT, RIGHT, TOP, BOTTOM = 60, 870, 15, 235

Point = tuple[str, list[int]]  # a run's name, and its MEASURES in ns


def picture(points: list[Point]) -> str:
    """On a log scale, with the oldest run on the left."""
    levels = [[math.log10(max(ns, 1)) for ns in values] for _, values in points]
    low = math.floor(min(map(min, levels)))
    high = max(math.ceil(max(map(max, levels))), low + 1)
    xs = [LEFT + (i + 0.5) * (RIGHT - LEFT) / len(points) for i in range(len(points))]

    def y(level: float) -> float:
        return round(BOTTOM - (level - low) / (high - low) * (BOTTOM - TOP), 1)

    parts = [f'<path d="M{LEFT} {y(level)}H{RIGHT}" stroke="#e4e7eb"/>'
             f'<text x="{LEFT - 8}" y="{y(level) + 4}" text-anchor="end">{duration(10**level)}</text>'
             for level in range(low, high + 1)]
    for i in range(len(points) - 1, -1, -math.ceil(len(points) / 6)):
        name = points[i][0]
        parts.append(f'<text x="{xs[i]:.1f}" y="{BOTTOM + 20}" text-anchor="middle">'
                     f'{escape(name if len(name) <= 18 else "…" + name[-17:])}</text>')
    label_y = -math.inf
    for m, (measure, colour) in enumerate(MEASURES.items()):
        line = " ".join(f"{x:.1f},{y(each[m])}" for x, each in zip(xs, levels))
        label_y = max(y(levels[-1][m]) + 4, label_y + 14)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="1.5"/>'
                     f'<text x="{RIGHT + 8}" y="{label_y:.1f}" fill="{colour}">{measure}</text>')
        parts += [f'<circle cx="{x:.1f}" cy="{y(each[m])}" r="3.5" fill="{colour}">'
                  f'<title>{escape(name)}: {duration(values[m])}</title></circle>'
                  for x, each, (name, values) in zip(xs, levels, points)]
    return "\n".join([f'<svg viewBox="0 0 960 {BOTTOM + 35}" font-size="12" role="img">', *parts, "</svg>"])


def stream(points: list[Point]) -> bytes:
    rows = [f"run{i},{m},{ns}\n" for i, (_, values) in enumerate(points) for m, ns in enumerate(values)]
    return run(["tk-read", "--format", "csv"], ("_trace,measure,ns\n" + "".join(rows)).encode())


def run(command: list[str], data: bytes) -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def compare(base: list[Point], new: list[Point], work: Path) -> list[dict[str, Any]]:
    """One call for all measures, so that three of them raise no more false alarms than one."""
    (work / "base").write_bytes(stream(base))
    rows = run(["tk-diff", "-g", "measure", "max(ns)", str(work / "base"), "-"], stream(new))
    return [json.loads(line) for line in run(["tk-print", "--json"], rows).splitlines()]


def verdict(points: list[Point], work: Path) -> str:
    """Judges the latest quarter of the runs, until there are enough to judge the last alone."""
    count = 1 if len(points) > 20 else max(2, len(points) // 4)
    if len(points) < 7:
        return "<p>It takes 7 runs to tell a change from noise.</p>"
    rows = compare(points[:-count], points[-count:], work)
    found = {row["verdict"] for row in rows}
    kind, text = (("bad", "worse than") if "higher" in found else ("good", "better than") if "lower" in found
                  else ("unsure", "not clearly different from") if "unsure" in found else ("good", "like"))
    latest = f"run, {points[-1][0]}, is" if count == 1 else f"{count} runs are"
    cells: list[tuple[bool, list[object]]] = [
        (row["verdict"] == "higher", [measure, duration(row["base"]), duration(row["new"]),
                                      f"{row['ratio'] - 1:+.0%}" if row["ratio"] else "", row["verdict"]])
        for measure, row in zip(MEASURES, rows)]
    return (f"<p class={kind}>The latest {escape(latest)} {text} the {len(points) - count} before.</p>\n"
            + table(["Of a typical run", "Before", "Latest", "Change", "Verdict"], {1, 2, 3}, cells))


def trend(points: list[Point], work: Path) -> str:
    points = points[-RUNS_SHOWN:]
    return "\n".join(["<h2>Trend</h2>", verdict(points, work), picture(points)])
