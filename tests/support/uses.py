"""Typical uses of every tool, and what the tests of faults need to run them.

Those tests sample offsets and allocation sites with a fixed stride. TK_ALL_FAULTS=1 takes them all.
"""
import fcntl
import gzip
import os
import re
import resource
import shlex
import signal
import struct
import subprocess
import tempfile
import termios
import time
import unittest
import zlib
from collections import namedtuple
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE

import ctf_maker
import datfile
import perffile
import stream_spec
from pipeline import SANITIZED

# The command, which reads the input named last, and that input.
TABLE = """
tk-read -j2                                                         small.txt
tk-read                                                             small.txt.gz
tk-read                                                             small.txt.zst
tk-read                                                             small.html
tk-read                                                             small.atrace
tk-read -e 'sched_*' --relative --from 1us                          small.csv
tk-read -j1                                                         plain.dat
tk-read -j2                                                         packed.dat
tk-read                                                             small.data
tk-read                                                             small.pftrace
tk-read                                                             small.tk
tk-read --merge ../plain.dat                                        small.tk
tk-select -s 'short=sub(comm, "^t(.)", "x")' 'comm =~ "t[0-9]+"'    small.tk
tk-select -f _ts,pid 'pid in (5, 7) || _comm ~ "t9*"'               small.tk
tk-join --pair softirq_entry,softirq_exit --on _cpu --open          small.tk
tk-join --asof sched_waking --on _cpu --take woken=comm             small.tk
tk-join --lookup ../small.tk --on _cpu --take last=next_comm        small.tk
tk-latency --blame --preempt                                        small.tk
tk-why --report true                                                small.tk
tk-why --pass true                                                  small.tk
tk-select --from 1.00001s --before 5us 'pid == 7'                   small.tk
tk-spans --open                                                     small.tk
tk-stats -g _event 'count,p99(_pid),distinct(_comm)'                small.tk
tk-stats --every 20us 'count,mean(_pid)'                            small.tk
tk-hist _pid                                                        small.tk
tk-hist --svg --count -g _cpu _event                                small.tk
tk-plot -g _comm _pid                                               small.tk
tk-plot --heatmap _pid                                              small.tk
tk-plot --lanes _cpu -g comm --svg                                  spans.tk
tk-plot --flame _comm,_event --weight _pid                          small.tk
tk-diff -g _event 'p50(_pid)' ../small.tk                           small.tk
tk-sort --memory 1 _comm,_ts                                        small.tk
tk-sort -r --head 3 _pid                                            small.tk
tk-print                                                            small.tk
tk-print --csv                                                      small.tk
tk-print --json                                                     small.tk
tk-info                                                             small.tk
tk-writepf --compress                                               small.tk
tk-sql -c 'select comm, max(latency) from latency group by 1'       small.tk
tk-sql --stream -c 'select _ts, next_comm from sched_switch'        small.tk
"""
STORY = ["0 switch 7 S 5", "10 waking 7", "12 softirq_entry vec=1 [action=TIMER]",
         "15 softirq_exit vec=1 [action=TIMER]", "20 switch 5 R 7", "22 tracing_mark_write B|7|draw",
         "30 waking 8", "45 switch 7 S 8"]

# These tests count on the usual sizes of streams, and some would take minutes with tiny tables.
os.environ.pop("TK_TABLE_CAP", None)

ALL = bool(os.environ.get("TK_ALL_FAULTS"))
PATIENCE_S = 60  # only a hang takes this long
HOME = Path.cwd()
OLD = b"what was there before\n"
REPORT = re.compile(r"Sanitizer|runtime error")

Result = namedtuple("Result", "status output errors")


class Use(namedtuple("Use", "words input")):
    def __str__(self):
        return shlex.join([*self.words, self.input])

    @property
    def tool(self):
        return self.words[0]

    @property
    def path(self):
        return HOME / self.input

    @property
    def data(self):
        return self.path.read_bytes()


def parse(line):
    *words, last = shlex.split(line)
    return Use(tuple(words), last)


USES = [parse(line) for line in TABLE.strip().split("\n")]
ON_STREAMS = [use for use in USES if use.input == "small.tk"]
ONE_A_TOOL = list({use.tool: use for use in reversed(USES)}.values())[::-1]
# A folder and a folder of outputs, which do not go through pipes and -o as the others do.
CTF = parse("tk-read -j2 ctf")
CTF_BY_LIBRARY = parse("tk-read --format babeltrace ctf")
SPLIT = parse("tk-print --split out small.tk")


def output_of(*words, data=b""):
    return subprocess.run(words, input=data, stdout=PIPE, stderr=DEVNULL, check=True,
                          timeout=PATIENCE_S).stdout


def small_dat(**variant):
    dat = datfile.Dat(page_size=256, **variant)
    dat.describe("tick", ["int n", "__data_loc char[] name"], '"n=%d name=%s", REC->n, __get_str(name)')
    dat.cmdlines = "1 init\n"
    for n in range(12):
        dat.add(n % 2, 100 + n, "tick", n, "first")
    return dat.bytes()


def small_perf():
    perf = perffile.Perf(packing=81)
    tick = perf.tracepoint("tick", ["int n"], fields=perffile.USUAL | perffile.CALLCHAIN)
    clock = perf.counter("cpu-clock")
    perf.comm(0, 1, "init")
    perf.mmap(0, 1, 16, 16, 0, "/init")
    for n in range(6):
        perf.sample(clock if n % 3 else tick, n % 2, 110 - n, n, chain=[perffile.IN_USER, 17])
    return perf.bytes()


def make_inputs():
    text = output_of("story", *STORY)
    stream = output_of("tk-read", data=text)
    files = {
        "small.txt": text,
        "small.txt.gz": gzip.compress(text, mtime=0),
        "small.txt.zst": datfile.Dat(compression="zstd").block(text)[8:],
        "small.html": b'<!DOCTYPE html>\n<html>\n<script class="trace-data" type="application/text">\n'
                      b"# tracer: nop\n" + text + b"</script>",
        "small.atrace": b"TRACE:\n" + zlib.compress(text),
        "small.csv": output_of("tk-print", "--csv", data=stream),
        "plain.dat": small_dat(version=6),
        "packed.dat": small_dat(compression="zlib"),
        "small.data": small_perf(),
        "small.pftrace": output_of("tk-writepf", data=stream),
    }
    for name, data in files.items():
        (HOME / name).write_bytes(data)
    output_of("tk-read", "small.txt", "-o", "small.tk")
    output_of("tk-spans", "small.tk", "-o", "spans.tk")
    ctf = ctf_maker.Trace(HOME / "ctf", {"tick": "u8 n; string name;"})
    for cpu in range(2):
        ctf.add_packet(cpu, [(10 * n + cpu, "tick", bytes([n]) + b"first\0") for n in range(1, 4)])


def big_stream():
    """More than a pipe holds, and than tk-sort keeps in 1 MiB."""
    path = HOME / "big.tk"
    if not path.exists():
        board = Path(os.environ["DATA"], "board.dat")
        output_of("tk-read", *[board] * 7, "-o", path)
    return path


def sample(count, wanted, phase=0):
    """About `wanted` numbers below `count`, evenly spread, and fewer under the slow sanitizers."""
    stride = 1 if ALL else max(1, count * (4 if SANITIZED else 1) // wanted) | 1
    return range(phase % min(stride, count), count, stride)


def meaning(output):
    """What an output says, whatever the sizes of its frames, packets and columns."""
    if output.startswith(stream_spec.MAGIC):
        return list(stream_spec.records(output))
    if output.startswith(b"\n") and b"\0" in output:
        return meaning(output_of("tk-read", data=output))
    return output.split()


def contents(folder):
    """Everything below a folder, with each file's bytes."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def limiting(kind, amount):
    return lambda: resource.setrlimit(kind, (amount, amount))


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.002)


def waits(process):
    """Whether a tool has set its signal handlers up, and has then gone to sleep."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    caught = int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16)
    return caught >> signal.SIGINT - 1 & 1 and "State:\tS" in status


def unread(pipe):
    return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0]


class Case(unittest.TestCase):
    """Tools run in `self.folder`, which is also their TMPDIR, so that any stray file shows there."""
    maxDiff = 2000

    def each(self, uses):
        """Yields a context for each use, in which a failure names it and the folder is new."""
        for use in uses:
            yield use, self.trying(use)

    @contextmanager
    def trying(self, label):
        self.setUp()
        with self.subTest(str(label)):
            yield

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=HOME))
        self.out = self.folder / "out"

    def start(self, *words, env=None, **how):
        how = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE, "process_group": 0, **how}
        process = subprocess.Popen(words, bufsize=0, cwd=self.folder, **how,
                                   env={**os.environ, "TMPDIR": str(self.folder), **(env or {})})
        self.addCleanup(self.stop, process)
        return process

    @staticmethod
    def stop(process):
        if process.poll() is None:
            if os.getpgid(process.pid) == process.pid:
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
        process.__exit__(None, None, None)

    def end(self, process, data=None):
        output, errors = process.communicate(data, timeout=PATIENCE_S)
        errors = (errors or b"").decode(errors="replace")
        self.assertNotRegex(errors, REPORT)
        return Result(process.returncode, output, errors)

    def call(self, *words, data=None, **how):
        """With `data`, that comes through a pipe."""
        return self.end(self.start(*words, **how, **({} if data is None else {"stdin": PIPE})), data)

    def succeeds(self, *words, **how):
        result = self.call(*words, **how)
        self.assertEqual(result.status, 0, result.errors)
        return result.output

    def assert_failed(self, result, cause="", note=""):
        self.assertEqual(result.status, 1, f"{note} {result.errors}")
        self.assertRegex(result.errors, rf"(?m)^tk-\w+: (?!warning).*({cause})", note)

    def assert_untouched(self, note=""):
        self.assertEqual(contents(self.folder), {"out": OLD}, note)
