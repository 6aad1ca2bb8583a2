"""Timing and peak memory of shell pipelines."""
import collections
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

Usage = collections.namedtuple("Usage", "wall cpu megabytes")


def run(command):
    """Runs a pipeline with its output discarded, and returns the seconds that it took."""
    started = time.perf_counter()
    result = subprocess.run(["bash", "-o", "pipefail", "-c", command], stdout=subprocess.DEVNULL,
                            stderr=subprocess.PIPE, stdin=subprocess.DEVNULL)
    if result.returncode:
        sys.exit(f"{command}\nfailed: {result.stderr.decode(errors='replace')}")
    return time.perf_counter() - started


def timed(command):
    before = cpu_seconds()
    return Usage(run(command), cpu_seconds() - before, [])


def medians(commands, rounds):
    """Median times of each command. They take turns, after a round that warms the page cache."""
    times = [[timed(command) for command in commands] for _ in range(rounds + 1)]
    return [median_usage(column) for column in zip(*times[1:])]


def peak_megabytes(command):
    """The largest resident size of any one process in the pipeline, for each of its stages."""
    with tempfile.TemporaryDirectory() as folder:
        stages = command.split(" | ")
        run(" | ".join(f"/usr/bin/time -f %M -o {folder}/{i} {stage}" for i, stage in enumerate(stages)))
        return [int(Path(folder, str(i)).read_text()) * 1024 / 1e6 for i in range(len(stages))]


def cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def usage(command, seconds):
    """Median times and peak memory, over as many runs as begin within so many seconds."""
    runs = []
    while sum(each.wall for each in runs) < seconds:
        wall, cpu = time.perf_counter(), cpu_seconds()
        megabytes = peak_megabytes(command)
        runs.append(Usage(time.perf_counter() - wall, cpu_seconds() - cpu, megabytes))
    return median_usage(runs)


def median_usage(runs):
    walls, cpus, peaks = zip(*runs)
    return Usage(statistics.median(walls), statistics.median(cpus), [max(stage) for stage in zip(*peaks)])


def show(*cells, widths):
    print("  ".join(f"{cell:{width}}" for cell, width in zip(cells, widths)).rstrip(), flush=True)
