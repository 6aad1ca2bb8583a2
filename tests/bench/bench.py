"""bench.py BUILD TRACES [WORD]...: tk against its peers, side by side; see tk-performance(7).

TRACES holds big.dat, and may hold ctf-big or ctf-big.tar.xz, perf/big.data.zst, and small .dat files in
batch/. chrome-track-events.pftrace.gz may be there, or in */perfetto/ beside it. What is derived from them
goes in BUILD/bench. With words, only the rows whose names hold one are run. The rows against Perfetto's
trace_processor need its absolute path in TRACE_PROCESSOR.
"""
import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import medians, peak_megabytes, run, show

ROUNDS = int(os.environ.get("ROUNDS", 5))
WIDTHS = ["<30", ">9", ">9", "<22", ">9", ">14", ">14", "<4", "<12"]
CHROME = "chrome-track-events.pftrace.gz"
WAKEUPS = "trace-cmd report -w big.dat"
REPORT = "trace-cmd report big.dat"
HISTOGRAM = "tk-latency | tk-hist latency"
QUERY = "select count(*), max(latency) from latency"
THREAD_TIME = ("select p.name, t.name, sum(dur) from sched join thread t using (utid) left join process p "
               "using (upid) where dur > 0 group by utid order by 3 desc limit 10")
COUNT_WAITS = "select count(*) from thread_state where waker_utid is not null"
TRACE_PROCESSOR = os.environ.get("TRACE_PROCESSOR") or "$TRACE_PROCESSOR"
SLOW_PEERS = WAKEUPS, REPORT, TRACE_PROCESSOR, "babeltrace2"
STAGE_MEGABYTES = 32
# Ten times the rows may take GROWTH times as long.
JOINS = {
    "tk-sql, overlapping intervals":
        "select count(*) from a join b on a.start < b.start + b.dur and b.start < a.start + a.dur",
    "tk-sql, intervals around events":
        "select count(a.dur) from b left join a on b._ts between a.start and a._ts",
}
GROWTH = 15

# Each row: its name, tk's pipeline, the peer's, and the target. A target above 0 is how many times
# faster tk must be; one below 0 is how many times the peer's time it may take.
ROWS = [
    ("big.dat to histogram", f"tk-read big.dat | {HISTOGRAM}", WAKEUPS, 30),
    ("big.txt to histogram", f"tk-read big.txt | {HISTOGRAM}", "wc -l big.txt", -3),
    ("small trace.dat to histogram", f"tk-read small.dat | {HISTOGRAM}", "trace-cmd report -w small.dat", 8),
    ("ctf-big, all fields", "tk-read ctf-big", "babeltrace2 -o dummy ctf-big", 10),
    ("ctf-big, against version 1.5", "tk-read ctf-big", "babeltrace -o dummy ctf-big", 6),
    ("perf.data to histogram", f"tk-read big.perf | {HISTOGRAM}", "perf sched timehist -s -i big.perf", 2.5),
    ("big.dat to CSV", "tk-read big.dat | tk-print --csv", REPORT, 10),
    ("big.dat to Perfetto", "tk-read big.dat | tk-writepf", REPORT, 20),
    ("that Perfetto trace, read", "tk-read big.pftrace", REPORT, 5),
    ("Perfetto to histogram", f"tk-read big.pftrace | {HISTOGRAM}",
     f"{TRACE_PROCESSOR} -Q '{COUNT_WAITS}' big.pftrace", 10),
    ("Chrome's track events, read", "tk-read chrome.pftrace",
     f"{TRACE_PROCESSOR} -Q 'select count(*) from slice' chrome.pftrace", 6),
    ("tk-spans", "tk-spans big.tk", "tk-read big.dat", -2),
    ("tk-why, every wait", "tk-why true big.tk", "tk-read big.dat", -4),
    ("numeric tk-select", "tk-select 'next_prio < 100' big.tk", "wc -l big.tk", -3),
    ("tk-stats -g next_comm count", "tk-stats -g next_comm count big.tk",
     "mlr --icsv --ojson count -g next_comm big.csv", 30),
    ("tk-sql, first query", f"tk-sql -c '{QUERY}' big.dat", WAKEUPS, 5),
    ("tk-sql --perfetto, first query", f"tk-sql --perfetto -c '{THREAD_TIME}' big.pftrace",
     f"{TRACE_PROCESSOR} -Q '{THREAD_TIME}' big.pftrace", 2),
]
ALONE = [
    ("tk-join --pair", "tk-join --pair softirq_entry,softirq_exit --on _cpu big.tk"),
    ("tk-latency --blame", "tk-latency --blame big.tk"),
    ("tk-sort, spilling", "tk-sort _pid big.tk"),
    ("tk-sql, 1,000 traces", f"prlimit --nofile=1024 tk-sql -c '{QUERY}' --file-list thousand"),
]
# These keep what they read; every other stage streams.
HOLDERS = "tk-sql", "tk-sort"
DERIVED = {
    "big.txt": "trace-cmd report -N -t big.dat > big.txt",
    "big.tk": "tk-read big.dat -o big.tk",
    "big.csv": "tk-read big.dat | tk-print --csv -o big.csv",
    "big.pftrace": "tk-read big.dat | tk-writepf -o big.pftrace",
}


def link(name, target):
    Path(name).unlink(missing_ok=True)
    if target.exists():
        Path(name).symlink_to(target)


def gather(traces):
    if not (traces / "big.dat").exists():
        sys.exit(f"{traces} has no big.dat; run 'make bench TRACES=FOLDER'")
    link("big.dat", traces / "big.dat")
    link("ctf-big", traces / "ctf-big")
    if not Path("ctf-big").exists() and (traces / "ctf-big.tar.xz").exists():
        subprocess.run(["tar", "-xf", traces / "ctf-big.tar.xz"], check=True)
    if (traces / "perf/big.data.zst").exists():
        subprocess.run(["zstd", "-dqf", traces / "perf/big.data.zst", "-o", "big.perf"], check=True)
    for packed in *traces.glob(CHROME), *traces.parent.glob(f"*/perfetto/{CHROME}"):
        Path("chrome.pftrace").write_bytes(gzip.decompress(packed.read_bytes()))
    batch = sorted(traces.glob("batch/*.dat"))
    if batch:
        link("small.dat", batch[0])
        Path("thousand").write_text("".join(f"{batch[i % len(batch)]}\n" for i in range(1000)))


def is_ready(name, *commands):
    """Makes the files that the commands need, or says why the row is skipped."""
    words = [word for command in commands for word in command.split()]
    optional = "ctf-big", "big.perf", "chrome.pftrace", "small.dat", "thousand"
    missing = [word for word in words if word in optional and not Path(word).exists()]
    missing += [command.split()[0] for command in commands if not shutil.which(command.split()[0])]
    if missing:
        print(f"{name}: skipped, for want of {missing[0]}")
        return False
    for word in words:
        if word in DERIVED and not Path(word).exists():
            run(DERIVED[word])
            os.sync()
    return True


def seconds(time):
    return f"{time * 1000:.1f} ms" if time < 1 else f"{time:.2f} s"


def ratio(value):
    return f"{value:.3g}x faster" if value > 0 else f"{-value:.3g}x its time"


streaming_peaks = []


def memory(command):
    sizes = peak_megabytes(command)
    streaming_peaks.extend((size, stage) for size, stage in zip(sizes, command.split(" | "))
                           if not any(holder in stage for holder in HOLDERS))
    return " ".join(f"{size:.0f}" for size in sizes)


def show_peak(name):
    size, stage = max(streaming_peaks)
    peer = f"{TRACE_PROCESSOR} -Q '{COUNT_WAITS}' big.pftrace"
    theirs = ["", ""]
    if is_ready(f"{name}, its peer", peer):
        theirs = [peer_name(peer), f"{peak_megabytes(peer)[0]:.0f} MB"]
    show(name, f"{size:.1f} MB", "", *theirs, "", f"{STAGE_MEGABYTES} MB",
         "ok" if size <= STAGE_MEGABYTES else "MISS", stage, widths=WIDTHS)


def peer_name(command):
    program, *words = command.split(" -Q ")[0].split()
    return " ".join([Path(program).name, *words[:-1]])[:22]


def compare(peer, rows):
    """Rows with one peer take turns with it together, since the peers take most of the time."""
    rounds = ROUNDS if peer.startswith(SLOW_PEERS) else 3 * ROUNDS
    if peer.startswith("mlr"):  # a run takes longer than all the rounds of most rows
        rounds = 1
    shell, peers, *all_used = medians([":", peer, *(ours for _, ours, _ in rows)], rounds)
    for (name, ours, target), used in zip(rows, all_used):
        # The shell's own start is taken off both, since it is a good part of the smallest row.
        mine, theirs = used.wall - shell.wall, peers.wall - shell.wall
        measured = theirs / mine if target > 0 else -mine / theirs
        show(name, seconds(mine), seconds(used.cpu - shell.cpu), peer_name(peer), seconds(theirs),
             ratio(measured), ratio(target), "ok" if measured >= target else "MISS", memory(ours),
             widths=WIDTHS)


def grow_join(name, query):
    for count in 30_000, 300_000:
        rows = (f"{10 * i + shift},{event},{10 * i + shift - dur},{dur}\n" for i in range(1000, 1000 + count)
                for event, shift, dur in (("a", 0, 7 if i % 1000 else 5000), ("b", 4, 6)))
        Path(f"intervals{count}.csv").write_text("_ts,_event,start,dur\n" + "".join(rows))
        run(f"tk-read intervals{count}.csv -o intervals{count}.tk")
    show_growth(name, [f"tk-sql -c '{query}' intervals{count}.tk" for count in (30_000, 300_000)], "rows")


def show_growth(name, commands, what):
    one, ten = medians(commands, 3)
    growth = ten.wall / one.wall
    show(name, seconds(ten.wall), seconds(ten.cpu), f"a tenth of the {what}", seconds(one.wall),
         ratio(-growth), ratio(-GROWTH), "ok" if growth <= GROWTH else "MISS", memory(commands[1]),
         widths=WIDTHS)


def grow_queue(name):
    """All tasks are woken at once, and then each runs in turn."""
    for count in 3_000, 30_000:
        wakes = (f"0,sched_wakeup,0,{pid},0,,,\n" for pid in range(1, count + 1))
        turns = (f"{1000 * pid},sched_switch,0,,,{pid - 1},S,{pid}\n" for pid in range(1, count + 1))
        Path("queue.csv").write_text("_ts,_event,_cpu,pid,target_cpu,prev_pid,prev_state,next_pid\n" +
                                     "".join([*wakes, *turns]))
        run(f"tk-read queue.csv -o queue{count}.tk")
    show_growth(name, [f"tk-latency --blame queue{count}.tk" for count in (3_000, 30_000)], "tasks")


def main():
    build, traces, words = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:]
    os.environ["PATH"] = f"{build / 'bin'}:{os.environ['PATH']}"
    shutil.rmtree(build / "bench", ignore_errors=True)
    (build / "bench").mkdir()
    os.chdir(build / "bench")
    gather(traces)

    def is_chosen(name):
        return not words or any(word in name for word in words)

    show("work", "tk", "its CPU", "peer", "its time", "ratio", "target", "", "MB a stage", widths=WIDTHS)
    by_peer = {}
    for name, ours, peer, target in ROWS:
        if is_chosen(name) and is_ready(name, ours, peer):
            by_peer.setdefault(peer, []).append((name, ours, target))
    for peer, rows in by_peer.items():
        compare(peer, rows)
    for name, query in JOINS.items():
        if is_chosen(name):
            grow_join(name, query)
    if is_chosen("--blame, a long run queue"):
        grow_queue("--blame, a long run queue")
    for name, ours in ALONE:
        if is_chosen(name) and is_ready(name, ours):
            used, = medians([ours], 3)
            show(name, seconds(used.wall), seconds(used.cpu), "", "", "", "", "", memory(ours), widths=WIDTHS)
    if streaming_peaks:
        show_peak("largest streaming stage")
    if is_chosen("stored stream") and is_ready("stored stream", "wc big.tk"):
        size = Path("big.tk").stat().st_size / 1e6
        show("stored stream of big.dat", f"{size:.1f} MB", "", "", "", "", "75 MB",
             "ok" if size <= 75 else "MISS", widths=WIDTHS)


if __name__ == "__main__":
    main()
