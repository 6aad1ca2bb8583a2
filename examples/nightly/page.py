"""page.py WORK PAGE: lays out what the Makefile has measured, and writes WORK/problems.txt."""
import json
import os
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markup import duration, escape, printable, table
from trend import trend

TASKS_SHOWN = 15
WAITS_EXPLAINED = 5  # the Makefile has the causes of as many in each run
CAUSES_SHOWN = 4
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff;
       max-width: 62em; margin: 2em auto; padding: 0 1em }
h2 { margin: 1.6em 0 .4em; font-size: 1.2em }
table { border-collapse: collapse; width: 100% }
th, td { padding: .25em .7em; border-bottom: 1px solid #d8dee4; text-align: left; overflow-wrap: break-word }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
tr.bad, p.bad { background: #ffebe9 }
p.good { background: #dafbe1 }
p.unsure { background: #fff8c5 }
p.good, p.bad, p.unsure, pre { padding: .7em 1em; border-radius: 6px }
pre { background: #f6f8fa; white-space: pre-wrap; overflow-wrap: anywhere }
.causes { margin: .2em 0 1.2em; table-layout: fixed }
.causes td { border: 0; padding: .1em .7em }
.causes td.number { width: 4.5em }
.causes td.share { width: 14em }
.share div { height: .9em; min-width: 1px; background: #2a6fbb }
h3 { margin: 0; font-size: 1em; font-weight: normal }
svg { max-width: 100%; height: auto }
"""

Task = dict[str, Any]  # a row of the Makefile's query: one task's worst wait in one run


@dataclass
class Run:
    name: str
    log: str
    is_read: bool
    tasks: list[Task] = field(default_factory=list)
    causes: list[dict[str, Any]] = field(default_factory=list)  # of its worst waits, summed

    def worst(self) -> Task:
        return max(self.tasks, key=lambda task: task["latency"])

    def problem(self) -> str:
        if not self.tasks:
            return "has no waits to measure" if self.is_read else "could not be read"
        worst = self.worst()
        return f"{worst['comm']} waited {duration(worst['latency'])}" if worst["over"] else ""


def culprit(task: Task) -> str:
    if not task.get("culprit_comm"):
        return "not known"
    name = "leaving idle" if task.get("culprit_pid") == 0 else task["culprit_comm"]
    interrupts = f"; interrupts {duration(task['irq_time'])}" if task.get("irq_time") else ""
    return f"{name} {duration(task['culprit_time'])}{interrupts}"


def seconds(ns: int) -> str:
    return "{}{}.{:09d}s".format("-" * (ns < 0), *divmod(abs(ns), 10**9))


def run_to_open(run: Run, folder: str) -> str:
    task = run.worst()
    margin = max(task["latency"] // 2, 10**6)
    start = max(task["start"] - margin, min(task["start"], 0))
    end = task["start"] + task["latency"] + margin
    command = " |\n    ".join(map(escape, [
        f"tk-read --from {seconds(start)} --to {seconds(end)} {shlex.quote(os.path.join(folder, run.name))}",
        "tk-latency --pass | tk-writepf -o worst.pftrace"]))
    cpu = "a CPU" if task["cpu"] is None else f"CPU {task['cpu']}"
    story = (f"{task['comm']} (pid {task['pid']}) waited {duration(task['latency'])} for {cpu}, "
             f"from {seconds(task['start'])}. Culprit: {culprit(task)}.")
    return (f"<h2>The run to open</h2>\n<p><strong>{escape(run.name)}</strong>: {escape(story)}</p>\n"
            f"<p>This cuts that moment out for Perfetto's viewer:</p>\n<pre>{command}</pre>")


def describe(parts: list[dict[str, Any]]) -> str:
    """Of one cause. A task may change its name or its priority during a wait, and the longest part counts."""
    cause = max(parts, key=lambda part: part["dur"])
    by = cause["by"] or "(unnamed)"
    return {"task": f"behind {by}" + (f" (prio {cause['by_prio']})" if cause["by_prio"] is not None else ""),
            "softirq": f"softirq {by}", "hardirq": f"interrupt {by}",
            "idle": "leaving idle"}.get(cause["cause"], "not known")


def explain(task: Task, run: Run) -> str:
    by_cause: dict[tuple[str, object], list[dict[str, Any]]] = {}
    for part in run.causes:
        if (part["of_pid"], part["of_start"]) == (task["pid"], task["start"]):
            who = part["by_pid"] if part["cause"] == "task" else part["by"]
            by_cause.setdefault((part["cause"], who), []).append(part)
    causes = sorted(((sum(part["dur"] for part in parts), describe(parts)) for parts in by_cause.values()),
                    reverse=True)
    if len(causes) > CAUSES_SHOWN + 1:
        causes[CAUSES_SHOWN:] = [(sum(ns for ns, _ in causes[CAUSES_SHOWN:]), "other causes")]
    rows = [f"<tr><td class=number>{duration(ns)}<td class=number>{ns / task['latency']:.1%}"
            f'<td class=share><div style="width: {ns / task["latency"]:.1%}"></div><td>{escape(text)}\n'
            for ns, text in causes if ns]
    prio = "" if task["prio"] is None else f" (prio {task['prio']})"
    return (f"<h3><strong>{escape(task['comm'])}</strong>{prio} waited "
            f"{duration(task['latency'])} in {escape(run.name)}, from {seconds(task['start'])}</h3>\n"
            f"<table class=causes>\n{''.join(rows)}</table>")


def worst_waits(runs: list[Run]) -> str:
    """Each is the worst of one task in one run."""
    waits = sorted(((task, run) for run in runs for task in run.tasks), key=lambda each: -each[0]["latency"])
    return "\n".join(["<h2>Why the worst waits took so long</h2>",
                      *(explain(*each) for each in waits[:WAITS_EXPLAINED])])


def worst_tasks(runs: list[Run]) -> str:
    by_name: dict[str, list[tuple[Task, Run]]] = {}
    for run in runs:
        for task in run.tasks:
            by_name.setdefault(task["comm"], []).append((task, run))
    for seen in by_name.values():
        seen.sort(key=lambda each: -each[0]["latency"])
    rows: list[tuple[bool, list[object]]] = []
    for seen in sorted(by_name.values(), key=lambda seen: -seen[0][0]["latency"])[:TASKS_SHOWN]:
        task, run = seen[0]
        over = f"{sum(each['over'] for each, _ in seen)} of {len(seen)}"
        rows.append((task["over"], [task["comm"], duration(task["latency"]), run.name, culprit(task), over]))
    headings = ["Task", "Worst wait", "In", "Culprit", "Runs over"]
    return "<h2>Worst tasks</h2>\n" + table(headings, {1, 4}, rows)


def all_runs(runs: list[Run]) -> str:
    rows: list[tuple[bool, list[object]]] = []
    for run in runs:
        cells = ["", "", "", "", run.problem()]
        if run.tasks:
            worst = run.worst()
            cells = [sum(task["waits"] for task in run.tasks),
                     *(duration(worst[name]) for name in ("run_p50", "run_p99", "latency")), worst["comm"]]
        rows.append((bool(run.problem()), [run.name, *cells]))
    return "<h2>Runs</h2>\n" + table(["Run", "Waits", "Median", "p99", "Worst", "Task"], {1, 2, 3, 4}, rows)


def notes(runs: list[Run]) -> str:
    lines = [escape(line) for run in runs for line in run.log.splitlines()]
    return "<h2>Warnings and errors</h2>\n<pre>" + "\n".join(lines) + "</pre>" if lines else ""


def page(runs: list[Run], folder: str, budget: str, work: Path) -> str:
    measured = [run for run in runs if run.tasks]
    over = sum(run.worst()["over"] for run in measured)
    verdict = f"{over} of {len(measured)} runs are over the budget of {budget}."
    if len(measured) < len(runs):
        verdict += f" {len(runs) - len(measured)} more could not be measured."
    parts = [f"<p class={'bad' if any(run.problem() for run in runs) else 'good'}>{escape(verdict)}</p>"]
    if measured:
        svg = (work / "runs.svg").read_text(encoding="utf-8")
        points = [(run.name, [run.worst()[name] for name in ("latency", "run_p99", "run_p50")])
                  for run in measured]
        parts += [run_to_open(max(measured, key=lambda run: run.worst()["latency"]), folder),
                  trend(points, work), worst_waits(measured),
                  "<h2>The worst wait of each run</h2>", svg[svg.index("<svg"):], worst_tasks(measured)]
    return "\n".join(["<!doctype html>", "<html lang=en>", "<meta charset=utf-8>",
                      '<meta name=viewport content="width=device-width">', "<title>Scheduler latency</title>",
                      f"<style>{STYLE}</style>", "<h1>Scheduler latency</h1>", *parts, all_runs(runs),
                      notes(runs), "</html>\n"])


def load_runs(work: Path, names: dict[str, str]) -> list[Run]:
    runs = [Run(name, (work / f"{key}.log").read_text("utf-8", "replace"), (work / f"{key}.tk").exists())
            for key, name in names.items()]
    for run, key in zip(runs, names):
        if (work / f"{key}.why").exists():
            run.causes = [json.loads(line) for line in (work / f"{key}.why").read_bytes().splitlines()]
    # In JSON, tk-print gives U+FFFD for each byte of a name that is not UTF-8.
    by_name = {"".join("\ufffd" if "\udc80" <= each <= "\udcff" else each for each in run.name): run
               for run in runs}
    with open(work / "tasks.json", encoding="utf-8") as lines:
        for task in map(json.loads, lines):
            by_name[task["trace_file_path"]].tasks.append(task)
    return runs


def replace(path: Path, text: str) -> None:
    """Whoever reads the file sees the old one or the new one, never a part."""
    temporary = path.with_name(f".{path.name}.new")
    temporary.write_text(text, encoding="utf-8")
    temporary.replace(path)


def main() -> None:
    work, target = map(Path, sys.argv[1:])
    index = json.loads((work / "index.json").read_text(encoding="utf-8"))
    runs = load_runs(work, index["runs"])
    problems = [printable(f"{run.name}: {run.problem()}") + "\n" for run in runs if run.problem()]
    if problems:
        problems.append(f"The budget is {index['budget']}. See {target.resolve()}\n")
    replace(work / "problems.txt", "".join(problems))
    replace(target, page(runs, index["folder"], index["budget"], work))


if __name__ == "__main__":
    main()
