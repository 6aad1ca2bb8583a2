"""Live input: live.py BUILD [EVENTS]

Measures how long a result takes to get from a FIFO through a pipeline, and the resident size of each stage
early and late in a long run. Fails if a result takes over 100 ms or a stage keeps growing.
"""
import os
import re
import select
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from measure import show

ROUNDS, DELAY_LIMIT_MS, GROWTH_LIMIT_MB = 40, 100, 1
PIPELINES = ["tk-read FIFO | tk-latency | tk-print",
             "tk-read -e 'sched_*' FIFO | tk-latency --blame | tk-select 'latency > 0' | tk-print --json",
             "tk-read FIFO | tk-select -e 'sched_*' | tk-latency | tk-print --csv -f latency"]
SWITCH = ("t{1}-{1} [000] d..2. SECOND.{0:06}: sched_switch: prev_comm=t{1} prev_pid={1} prev_prio=120 "
          "prev_state={2} ==> next_comm=t{3} next_pid={3} next_prio=120\n")
WAKING = "t5-5 [000] d..2. SECOND.{0:06}: sched_waking: comm=t{1} pid={1} prio=120 target_cpu=000\n"
NOISE = b"t1-1 [001] d..2. SECOND.900000: noise: n=1\n" * 1000


def wait(start, length, pid):
    """Three events, in which a task waits that many microseconds."""
    return (WAKING.format(start, pid) + SWITCH.format(start + length, 5, "R", pid) +
            SWITCH.format(start + length + 1, pid, "S", 5)).encode()


def stamped(text, second):
    return text.replace(b"SECOND", b"%06d" % second)


@contextmanager
def running(pipeline):
    """Yields the open FIFO and the processes."""
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(f"{folder}/FIFO")
        stages = []
        for stage in pipeline.split(" | "):
            stages.append(subprocess.Popen(shlex.split(stage), cwd=folder, stdout=subprocess.PIPE,
                                           stdin=stages[-1].stdout if stages else subprocess.DEVNULL))
        with open(f"{folder}/FIFO", "wb", 0) as source:
            yield source, stages
        if any(stage.wait() for stage in stages):
            sys.exit(f"{pipeline}\nfailed")


def delays(pipeline, busy):
    """Milliseconds from writing a wait to reading its line. A busy source goes on with other events."""
    with running(pipeline) as (source, stages):
        output = stages[-1].stdout.fileno()
        for second in range(ROUNDS + 1):
            source.write(stamped(wait(0, 7, 7), second))
            started, noise = time.perf_counter(), stamped(NOISE, second)
            while not select.select([output], [], [], 0 if busy else None)[0]:
                source.write(noise)
            # The first round includes starting the programs.
            if second:
                yield 1000 * (time.perf_counter() - started)
            while select.select([output], [], [], 0.02 if second else 0.3)[0]:
                os.read(output, 1 << 16)


def resident_megabytes(stages):
    texts = [Path(f"/proc/{stage.pid}/status").read_text() for stage in stages]
    return [int(re.search(r"VmRSS:\s*(\d+)", text)[1]) * 1024 / 1e6 for text in texts]


def check_memory(events):
    """The first look comes once tk-hist has stopped keeping every value."""
    pipeline, waits = "tk-read FIFO | tk-latency | tk-hist latency", 5000
    block = b"".join(wait(200 * i, i * i % 197, 100 + i % 500) for i in range(waits))
    seconds = -(-events // (3 * waits))
    looks = {seconds // 100: None, seconds // 10: None, seconds // 2: None, seconds: None}
    with running(pipeline) as (source, stages):
        for second in range(1, seconds + 1):
            source.write(stamped(block, second))
            if second in looks:
                looks[second] = resident_megabytes(stages)
        source.close()
        print("\n" + stages[-1].stdout.readline().decode().strip())
        stages[-1].stdout.read()
    widths = [">12", ">10", ">10", ">10"]
    show("MB at event", *(stage.args[0] for stage in stages), widths=widths)
    for second, sizes in looks.items():
        if sizes:
            show(f"{3 * waits * second:,}", *(f"{size:.1f}" for size in sizes), widths=widths)
    return all(late - early <= GROWTH_LIMIT_MB for early, late in zip(looks[seconds // 10], looks[seconds]))


def check_delays():
    widths, worst = ["<6", ">9", ">8", ""], 0
    show("source", "median ms", "worst ms", "pipeline", widths=widths)
    for pipeline in PIPELINES:
        for busy in False, True:
            times = list(delays(pipeline, busy))
            worst = max(worst, *times)
            show("busy" if busy else "idle", f"{statistics.median(times):.1f}", f"{max(times):.1f}", pipeline,
                 widths=widths)
    return worst <= DELAY_LIMIT_MS


def main():
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve() / 'bin'}:{os.environ['PATH']}"
    prompt, flat = check_delays(), check_memory(int(sys.argv[2]) if sys.argv[2:] else 100_000_000)
    if not prompt:
        print(f"A result took over {DELAY_LIMIT_MS} ms.")
    if not flat:
        print(f"A stage grew by over {GROWTH_LIMIT_MB} MB after the first tenth of the events.")
    return not (prompt and flat)


if __name__ == "__main__":
    sys.exit(main())
