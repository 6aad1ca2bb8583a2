"""The text reader gives what was printed, and the same by every path, thread count and kind of input."""
import json
import os
import random
import subprocess
import unittest
from pathlib import Path

from pipeline import rounds

NAMES = [
    "bash", "kworker/1:2", "swapper/0", "Render Thread", "x pid=1 y", "a b=c", "pool [2]-a-9", "123",
    "0x1f", "q[1]", "tâche-日本", "a:1 [2] R", "=", "a,", "{1 2}", "123456789012345", "b: c", "-", "é",
    "a=b", "pid=1", "a=b,", "[a=1]", "ARRAY[a=", "a=b c",
]
VALUES = [
    "0", "7", "-3", "010", "300", "70000", "4294967295", "-2147483649", "123456789012345", "0x0", "0xff",
    "9223372036854775807", "9223372036854775808", "18446744073709551616", "-9223372036854775808", "0X1f",
    "0xffffffffffffffff", "0x1ffffffffffffffff", "0000000012345678", "00000000d1dc4a88", "1.5", "12ab", "-",
    "R", "W", "face", "two words", "k=v", "a b=c", "", " x", "x ", "x,", "{1 2}", "{}", "{x}", "5 [ns]",
    "ARRAY[61, 00]", "a]", "a\tb", "w" * 15, "w" * 16, "w" * 40, "w" * 300, "word: k=1", "a <-- b", "-0x5",
    "0x20 (32)", "f (0xffffffff81000000)", "(1)", "f()", "12B", "3kB",
]
BODIES = [
    "sched_switch: prev_comm={n} prev_pid={p} prev_prio={i} prev_state={s} ==> next_comm={n} next_pid={p} "
    "next_prio={i}",
    "sched_switch:    prev_comm={n} prev_pid={p} prev_prio={i} prev_state={i} next_comm={n} next_pid={p} "
    "next_prio={i}",
    "sched_switch:    {n}:{p} [{i}] {s} ==> {n}:{p} [{i}]", "sched_wakeup: {n}:{p} [{i}] CPU:{i}",
    "sched_waking: comm={n} pid={p} prio={i} target_cpu={i}", "sched_waking: comm={n} pid={p} vendor={s}",
    "softirq_entry: vec={i} [action={s}]", "irq_handler_entry: irq={i} name={n}", "clk_enable: {s}",
    "clock_set_rate: {n} state={i} cpu_id={i}", "mine: a={i} b={s}, c={x} comm={n} d={i} [ns]",
    "other: a={s}",
    "twice: comm={n} a={i} a={i}", "probe: (open+0x0/0x20) fd={i}", "ext4_x: dev 8,1 ino {i} pos {i} ",
    "f2fs_x: dev = (7,0), ino = {i}, why = {s}", "load: cpu: {i} freq: {i}", "quiet:", "prose: {n} {s}",
    "tracing_mark_write: B|{p}|{n}", "print:    tracing_mark_write: C|{p}|{n}|{i}", "function:   {s}",
    "tracing_mark_write: mine: a={i}", "caller: mine: a={i}", "sys_read(fd: {i})", "sys_exit_read: {x}",
    "{s} <-{s}", "<stack trace>\n => a\n => b", "other: a={s}\nCPU:1 [LOST {p} EVENTS]",
    "other: a={s}\nstray", "rss_stat: type={s} size={i}B", "contention_end: {x} (ret={i})", "tight:a={s}",
    "binder_command: cmd={x} {s}", "thread_noise: {n}:{p} start 1.000000002 duration {i} ns",
    "function: ip={s} parent_ip={s}", "task_rename: oldcomm={n} newcomm={n} oom_score_adj={i}",
]
HEADS = ["{comm:>16}-{pid:<7} [{cpu:03}] {flags} {s:5}.{us:06}: ",
         "{comm}-{pid} [{cpu:03}] {s}.{ns:09}: ",
         "{comm:>16}-{pid:<5} ({tgid:>7}) [{cpu:03}] {flags} {s:5}.{us:06}: ",
         "{comm:>8.8}-{pid:<7} {cpu:3}{flags} {s}{us:06}us+: ",
         "{comm:>16} {pid:5} [{cpu:03}] {s:5}.{ns:09}:   ",
         "{comm:>16}-{pid:<5} [{cpu:03}]-0x2d {s:5}.{ns:09}: ",
         "[{s:5}.{us:06}] {comm:>8.8}-{pid:<7} {cpu:3}{flags} {s}{us:06}us : ",
         "irqs: {comm:>16}-{pid:<5} [{cpu:03}] {s}{ns:09}: "]


class Filler(dict):
    """Mostly a usual value for each kind of hole, and now and then any value at all."""

    def __init__(self, rng):
        self.rng = rng

    def __missing__(self, kind):
        usual = {"n": NAMES, "p": ["5", "6", "77", "40000"], "i": ["0", "1", "120", "128", "256"],
                 "s": ["R", "S", "R+", "W"], "x": ["0x10", "0xffffffff81000000"]}
        return self.rng.choice(VALUES if self.rng.random() < 0.06 else usual[kind])


def make_trace(seed, count, repeating=0):
    """`repeating` is the share of lines whose body is a recent one."""
    rng, now, lines, bodies = random.Random(seed), 10**9, [], []
    heads, end = rng.sample(HEADS, 2), "\r\n" if seed % 3 == 2 else "\n"
    for _ in range(count):
        now += rng.choice([0, 1000, 37001, 900000]) - (10**6 if rng.random() < 0.001 else 0)
        pid = rng.choice([5, 6, 77, 40000, 4194303])
        line = heads[rng.random() < 0.1].format(
            comm=rng.choice(["<...>", "Render T", NAMES[pid % len(NAMES)]]), pid=pid,
            cpu=rng.choice([0, 1, 300]), tgid=rng.choice(["-------", "5"]),
            flags=rng.choice(["d..2.", "d.h1."]), s=now // 10**9, us=now // 1000 % 10**6, ns=now % 10**9)
        is_new = not bodies or rng.random() >= repeating
        bodies += [rng.choice(BODIES).format_map(Filler(rng))] * is_new
        line += bodies[-1] if is_new else rng.choice(bodies[-40:])
        if rng.random() < 0.02:
            at = rng.randrange(len(line))
            line = line[:at] + rng.choice(["", " ", ":", "=", "1", "\n", "[", "\0"]) + line[at + 1:]
        lines.append(line.replace("\n", end) + end)
    return ("# tracer: nop" + end + "".join(lines)).encode()


def read(command, path=""):
    """What `command`, which reads standard input, writes and says."""
    done = subprocess.run(f"{command} | tk-print --json", shell=True, capture_output=True, check=True,
                          env={**os.environ, "TK_TEXT_PATH": path})
    return done.stdout.splitlines(), sorted(done.stderr.splitlines())


class Text(unittest.TestCase):
    def assert_same(self, got, wanted):
        for ours, theirs in zip(got[0], wanted[0]):
            self.assertEqual(ours, theirs)
        self.assertEqual((len(got[0]), got[1]), (len(wanted[0]), wanted[1]))

    def test_templates_give_what_the_general_reader_gives(self):
        for seed in rounds(int(os.environ.get("TK_SEEDS", 10))):
            Path("trace").write_bytes(make_trace(seed, 5000))
            options = "-e mine,sched_waking,_lost,kernel_stack --relative --from 50ms" * (seed % 4 == 3)
            command = f"tk-read --format ftrace {options} < trace"
            wanted = read(command, "general")
            self.assertGreater(len(wanted[0]), 500)
            for path in "best", "baseline", "portable":
                with self.subTest(seed=seed, path=path):
                    self.assert_same(read(command, path), wanted)

    def test_repeated_lines_give_what_the_general_reader_gives(self):
        rng, now, lines = random.Random(1), 10**6, []
        bodies = [f"sched_waking: comm=t pid={pid} prio=1 target_cpu=0" for pid in (5, 300, 70000)]
        others = ["CPU:1 [LOST 3 EVENTS]", "t-5 [001] 1.000000: back: x=1", "<...>-300 [000] {}: e: x=-1"]
        for number in range(9000):
            now += rng.randrange(500)
            time = f"{now // 10**6}.{now % 10**6:06}"
            usual = f"t-{rng.choice([0, 5, 70000])} [00{rng.randrange(2)}] {time}: {rng.choice(bodies)}"
            lines += [rng.choice(others).format(time) if rng.random() < 0.01 else usual]
            lines += ["stray"] * (number == 8000)
        Path("trace").write_text("\n".join(lines) + "\n")
        for options in "-e '*,_lost'", "--relative --from 100ms --to 1500ms":
            with self.subTest(options):
                command = f"tk-read {options} trace"
                self.assert_same(read(command), read(command, "general"))

    def test_a_repeated_line_names_its_task_again(self):
        bodies = ["sched_waking: comm=old pid=7 prio=1 target_cpu=0",
                  "sched_waking: comm=new pid=7 prio=1 target_cpu=0"]
        turns = random.Random(1).choices([0, 1], k=3000)
        Path("trace").write_text("".join(
            f"a-5 [000] 1.000001: e: x=1\na-5 [000] 1.000001: {bodies[turn]}\n"
            "<...>-7 [000] 1.000001: nameless: x=1\n" for turn in turns))
        names = [json.loads(line)["_comm"] for line in read("tk-read trace | tk-select -e nameless")[0]]
        self.assertEqual(names, [("old", "new")[turn] for turn in turns])

    def test_threads_and_pipes_change_nothing(self):
        Path("trace").write_bytes(make_trace(100, 12000, repeating=0.5) * 3)
        self.assertGreater(Path("trace").stat().st_size, 2 << 20)
        wanted = read("tk-read -j 1 < trace", "general")
        for command in ("tk-read -j 2 < trace", "tk-read -j 9 < trace", "cat trace | tk-read -j 3",
                        "dd if=trace bs=4093 status=none | tk-read -j 1", "gzip -1 < trace | tk-read -j 2"):
            with self.subTest(command):
                self.assert_same(read(command), wanted)

    def test_scheduler_events_come_back_as_they_were_printed(self):
        rng, lines, wanted = random.Random(7), [], []
        for now in range(10**9, 10**9 + 4000 * 400001, 400001):
            a, b = rng.choice(NAMES), rng.choice(NAMES)
            pid, other, cpu = rng.randrange(1, 1 << 22), rng.randrange(50), rng.randrange(256)
            prio, state = rng.choice([-1, 0, 120]), rng.choice(["R", "R+", "S", "D|K"])
            lines.append(f"{a:>16}-{pid:<7} [{cpu:03}] d..2. {now // 10**9:5}.{now % 10**9:09}: "
                         f"sched_switch: prev_comm={a} prev_pid={pid} prev_prio={prio} "
                         f"prev_state={state} ==> "
                         f"next_comm={b} next_pid={other} next_prio=120\n")
            wanted.append([now, cpu, pid, a, a, pid, prio, state, b, other])
        Path("trace").write_text("".join(lines), encoding="utf-8")
        names = "_ts _cpu _pid _comm prev_comm prev_pid prev_prio prev_state next_comm next_pid".split()
        records = map(json.loads, read("tk-read --strict < trace")[0])
        got = [[record[name] for name in names] for record in records]
        self.assert_same((got, []), (wanted, []))


if __name__ == "__main__":
    unittest.main()
