"""Runs fuzz targets: run.py PROGRAMS FOLDER (--seconds N | --runs N) TARGET...

PROGRAMS holds tk's commands, and FOLDER the targets. Findings and the log go to FOLDER/TARGET. With
--seconds the corpus is kept there too; with --runs it is the seeds alone, and the mutations are seeded.
"""
import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import seeds

# The longest input, and the folders of lib whose strings make the dictionary.
TARGETS = {
    "stream": (6000, ["sched", "spans", "stream", "write"]),
    "text": (4000, ["read/text", "read/payload"]),
    "systrace": (3000, ["read/systrace", "read/atrace", "read/unreadable"]),
    "dat": (12000, ["read/dat", "read/tracepoint"]),
    "perf": (8000, ["read/perf"]),
    "perfetto": (4000, ["read/perfetto"]),
    "ctf": (8000, ["read/ctf"]),
    "csv": (2000, ["read/csv", "sched", "spans"]),
    "expr": (600, ["expr"]),
    "sql": (600, ["sql"]),
}
# These make a hang, or memory out of all proportion to so small an input, a finding.
LIMITS = ["-timeout=20", "-malloc_limit_mb=300", "-rss_limit_mb=1500"]


def prepare(folder, target, keeps_corpus):
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    corpus = folder / ("corpus" if keeps_corpus else "seeds")
    for each in folder / "seeds", corpus:
        each.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for number, (data, choices) in enumerate(getattr(seeds, target)(random.Random(1))):
        (folder / "seeds" / str(number)).write_bytes(data + choices)
    (folder / "words").write_text(seeds.words(TARGETS[target][1]))
    return sorted({corpus, folder / "seeds"})


def fuzz(options, target):
    """Returns whether it found nothing, and what to say."""
    folder = options.folder / target
    length = [f"-runs={options.runs}", "-seed=1"] if options.runs else [f"-max_total_time={options.seconds}"]
    command = [folder.with_name(f"fuzz_{target}"), *length, *LIMITS, f"-max_len={TARGETS[target][0]}",
               "-dict=words", "-close_fd_mask=2", "-print_final_stats=1", "-len_control=0", "-entropic=0",
               *prepare(folder, target, not options.runs)]
    started = time.monotonic()
    with open("log", "wb") as file:
        _, status, usage = os.wait4(subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=file).pid, 0)
    log = Path("log").read_text(errors="replace")
    runs = re.findall(r"number_of_executed_units: (\d+)", log) or ["?"]
    edges = re.findall(r" cov: (\d+)", log) or ["?"]
    summary = (f"{target}: {runs[-1]} runs, {edges[-1]} edges, {time.monotonic() - started:.0f} s, "
               f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    if status == 0:
        return True, summary
    report = re.split(r"(?m)^#\d+\t.*\n", log)[-1][:5000]
    findings = [str(folder / name) for name in re.findall(r"Test unit written to (\S+)", log)]
    return False, f"FAIL {summary}\n{report}\nTo see it again: {command[0]} {' '.join(findings)}"


def main():
    parser = argparse.ArgumentParser()
    for name in "programs", "folder":
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    length = parser.add_mutually_exclusive_group(required=True)
    length.add_argument("--seconds", type=int)
    length.add_argument("--runs", type=int)
    options = parser.parse_args()
    os.environ.update(PATH=f"{options.programs}:{os.environ['PATH']}", LC_ALL="C.UTF-8",
                      UBSAN_OPTIONS="print_stacktrace=1")
    passed = True
    with ProcessPoolExecutor() as pool:
        for ok, text in pool.map(partial(fuzz, options), options.targets):
            print(text, flush=True)
            passed &= ok
    return not passed


if __name__ == "__main__":
    sys.exit(main())
