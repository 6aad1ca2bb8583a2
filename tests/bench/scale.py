"""scale.py BUILD TRACES [WORD]...: how time and memory grow; see tk-performance(7).

The first table runs the pipelines of bench.py on their inputs, and on ten times as much: copies that follow
one another in time, each with its own pids and task names. The second runs each streaming stage on traces
of awkward shapes. With words, only the rows whose names hold one are run: `tenfold`, `tasks`, `tk-spans`.
The inputs take 6 GB in BUILD/bench, and are removed afterwards unless KEEP is set.
"""
import contextlib
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bench
import inputs
from measure import median_usage, run, show, usage

TIME_TARGET = 11
BUDGET = 32
# tk-hist keeps 16 bytes for each of 2 million values, and tk-sql its tables.
OTHER_BUDGETS = {"tk-hist": 48, "tk-sql": math.inf}
TENFOLD_WIDTHS = ["<38", ">9", ">9", ">6", ">9", ">9", ">6", "<10", "<10", "<4"]
SHAPE_WIDTHS = ["<38", ">9", ">9", ">9", ">10", ">5", "<4"]

SHAPES = {"big.dat": None, "256 CPUs": "cpus", "a million tasks": "tasks", "unique markers": "markers",
          "500 event types": "types", "long run queues": "queues"}
STAGES = {
    "tk-read, text": "tk-read big.txt",
    "tk-read, trace.dat": "tk-read big.dat",
    "tk-read, Perfetto": "tk-read big.pftrace",
    "tk-latency": "tk-latency big.tk",
    "tk-latency --blame": "tk-latency --blame big.tk",
    "tk-why": "tk-why true big.tk",
    "tk-spans": "tk-spans big.tk",
    "tk-select": "tk-select '_cpu != 1' big.tk",
    "tk-join --pair": "tk-join --pair softirq_entry,softirq_exit --on _cpu big.tk",
    "tk-stats": "tk-stats -g _event,_cpu 'count,max(_pid)' big.tk",
    "tk-hist": "tk-hist _pid big.tk",
    "tk-print --csv": "tk-print --csv big.tk",
    "tk-writepf": "tk-writepf big.tk",
}


@contextlib.contextmanager
def inside(folder):
    folder.mkdir(parents=True, exist_ok=True)
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


def discard(folder):
    if not os.environ.get("KEEP"):
        shutil.rmtree(folder, ignore_errors=True)


def is_within_budget(command, megabytes):
    return all(size <= OTHER_BUDGETS.get(stage.split()[0], BUDGET)
               for stage, size in zip(command.split(" | "), megabytes))


def warm_usage(command, seconds):
    """The page cache is warmed by cat, since a run of the command can take long."""
    run("cat " + " ".join(word for word in command.split() if Path(word).is_file()))
    return usage(command, seconds)


def take_turns(command, folders):
    """The command's usage in each folder. The machine's speed drifts, so the runs are interleaved."""
    runs = {folder: [] for folder in folders}
    for turn in range(bench.ROUNDS):
        for folder in folders:
            with inside(folder):
                runs[folder].append((usage if turn else warm_usage)(command, seconds=0.3))
    return [median_usage(each) for each in runs.values()]


def sizes(megabytes):
    return " ".join(f"{size:.0f}" for size in megabytes)


def grow_for(command, original):
    """Makes the inputs of the command. The stream and the Perfetto file come from the grown big.dat."""
    if any(word.startswith(("big.", "ctf-big")) and Path(word).exists() for word in command.split()):
        return
    if "big.txt" in command:
        inputs.grow("text", original / "big.txt", "big.txt")
    elif "big.perf" in command:
        inputs.grow_perf(original / "big.perf", "big.perf")
    elif "ctf-big" in command:
        inputs.grow_ctf(original / "ctf-big", Path("ctf-big"))
    elif not Path("big.dat").exists():
        inputs.grow_dat(original / "big.dat", "big.dat")
    os.sync()


def tenfold(rows, original, grown):
    show("", "time", "at 10x", "ratio", "CPU time", "at 10x", "ratio", "MB a stage", "at 10x",
         widths=TENFOLD_WIDTHS)
    for name, command in rows:
        with inside(original):
            if not bench.is_ready(name, command):
                continue
        with inside(grown):
            grow_for(command, original)
            bench.is_ready(name, command)
        one, ten = take_turns(command, [original, grown])
        is_ok = ten.wall <= one.wall * TIME_TARGET and is_within_budget(command, ten.megabytes)
        show(name, bench.seconds(one.wall), bench.seconds(ten.wall), f"{ten.wall / one.wall:.1f}",
             bench.seconds(one.cpu), bench.seconds(ten.cpu), f"{ten.cpu / one.cpu:.1f}",
             sizes(one.megabytes), sizes(ten.megabytes), "ok" if is_ok else "MISS", widths=TENFOLD_WIDTHS)


def count_records():
    return int(subprocess.check_output("tk-stats count big.tk | tk-print --csv", shell=True).split()[-1])


def awkward(shape, stages, usual):
    """`usual` has the cost of a record of big.dat for each stage, or takes it."""
    bench.is_ready(shape, "tk-read big.tk")
    records = count_records()
    for stage in stages:
        command = STAGES[stage]
        bench.is_ready(stage, command)
        used = warm_usage(command, seconds=0.3)
        cost = used.cpu / records * 1e9
        show(f"{shape}: {stage}", bench.seconds(used.wall), bench.seconds(used.cpu), f"{cost:.0f} ns",
             f"{cost / usual.setdefault(stage, cost):.1f}", sizes(used.megabytes),
             "ok" if is_within_budget(command, used.megabytes) else "MISS", widths=SHAPE_WIDTHS)


def awkward_shapes(chosen, original):
    usual = {}
    show("", "time", "CPU time", "a record", "of big.dat", "MB", widths=SHAPE_WIDTHS)
    with inside(original):
        awkward("big.dat", [stage for stage in STAGES if any(stage in each for each in chosen.values())],
                usual)
    for shape, stages in chosen.items():
        if stages and SHAPES[shape]:
            folder = original.parent / SHAPES[shape]
            with inside(folder):
                inputs.invent(SHAPES[shape])
                awkward(shape, stages, usual)
            discard(folder)


def main():
    build, traces, words = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:]
    os.environ["PATH"] = f"{build / 'bin'}:{build / 'tests/bench'}:{os.environ['PATH']}"

    def is_chosen(name):
        return not words or any(word in name for word in words)

    rows = [(f"tenfold: {name}", command) for name, command, *_ in bench.ROWS + bench.ALONE
            if "big" in command and is_chosen(f"tenfold: {name}")]
    shapes = {shape: [stage for stage in STAGES if is_chosen(f"{shape}: {stage}")] for shape in SHAPES}
    top = build / "bench/scale"
    shutil.rmtree(top, ignore_errors=True)
    try:
        with inside(top / "original"):
            bench.gather(traces)
        if rows:
            tenfold(rows, top / "original", top / "tenfold")
            discard(top / "tenfold")
        if any(shapes.values()):
            awkward_shapes(shapes, top / "original")
    finally:
        discard(top)


if __name__ == "__main__":
    main()
