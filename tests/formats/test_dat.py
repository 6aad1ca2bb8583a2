"""The trace.dat reader, against generated files, and those against trace-cmd."""
import itertools
import os
import random
import re
import shutil
import subprocess
import unittest

import datfile
from datfile import Dat
from pipeline import outcome, rounds

VARIANTS = [dict(version=version, compression=compression, order=order, long_size=long_size)
            for version, compression in [(6, "none"), (7, "none"), (7, "zlib"), (7, "zstd")]
            for order, long_size in itertools.product(["little", "big"], [8, 4])]
MACHINES = VARIANTS[:4]
SWITCH = ["char prev_comm[16]", "pid_t prev_pid", "int prev_prio", "long prev_state", "char next_comm[16]",
          "pid_t next_pid", "int next_prio"]
INTEGERS = ["s8 a", "u8 b", "s16 c", "u16 d", "s32 e", "u32 f", "s64 g", "u64 h", "long i", "unsigned long j"]
ENVELOPE = "_ts", "_event", "_cpu", "_pid", "_tgid", "_comm", "_context", "_irqs_off", "_preempt_count"
needs_trace_cmd = unittest.skipUnless(shutil.which("trace-cmd"), "trace-cmd is not installed")


def save(dat):
    with open("t.dat", "wb") as file:
        file.write(dat.bytes() if isinstance(dat, Dat) else dat)


def run(dat, *options):
    """Returns tk-read's status, its records and its messages."""
    if dat is not None:
        save(dat)
    status, records, messages = outcome(["tk-read", *options, "t.dat"])
    records = [{k: v for k, v in record.items() if k != "_trace" and v is not None} for record in records]
    return status, records, messages


def report(*options):
    return subprocess.run(["trace-cmd", "report", "-t", *options], capture_output=True, check=True,
                          text=True).stdout


def reported(*options):
    """Yields the pid, CPU, time, event and text of each line of trace-cmd's report. 3.3 adds flags."""
    pattern = r"-(\d+) +\[(\d+)\]\S* +(?:[^\s:]+ +)?(\d+)\.(\d{9}): (\w+): +(.*)"
    for pid, cpu, s, ns, event, text in re.findall(pattern, report(*options)):
        yield int(pid), int(cpu), int(s + ns), event, text


def payload(record):
    return {k: v for k, v in record.items() if k not in ENVELOPE}


def random_integer(rng, field, progress):
    """Small at first, so that a row's types widen through every step."""
    bits = 8 * field.element
    edge = 1 << rng.choice([b for b in (0, 7, 8, 15, 16, 31, 32, 63, 64) if b <= 8 + 80 * progress])
    sign = -1 if progress > rng.random() * 27 else 1
    number = (edge * sign - rng.randrange(2)) % 2**bits
    return number - 2**bits if field.signed and number >> bits - 1 else number


def random_trace(seed, count=600, cpus=(0, 1, 2, 5), **variant):
    """Returns a file, and the records that it holds."""
    rng, dat, records = random.Random(seed), Dat(**variant), []
    dat.describe("numbers", INTEGERS, '"e=%d f=%u g=%lld h=%llu", REC->e, REC->f, REC->g, REC->h')
    dat.describe("texts", ["char fixed[12]", "__data_loc char[] dynamic", "__rel_loc char[] relative"])
    dat.describe("arrays", ["u8 bytes[3]", "s16 shorts[1 + 2]", "__data_loc u32[] words",
                            "__rel_loc s64[] longs"])
    dat.cmdlines = "7 two words\n70000 big\n"
    names = {0: "<idle>", 7: "two words", 70000: "big"}
    time = 10**9
    for i in range(count):
        time += rng.choice([2, 3, 1000, 50000, 1 << 27, 1 << 33][:rng.choice([4, 4, 4, 6])])
        event, pid, cpu = rng.choice(list(dat.formats)), rng.choice([0, 7, 7, 9, 70000]), rng.choice(cpus)
        fields = dat.formats[event]["fields"][4:]
        if event == "numbers":
            values = [random_integer(rng, field, i / count) for field in fields]
        elif event == "texts":
            values = ["".join(rng.choices("abc=é", k=rng.randrange(most))) for most in (6, 90, 9)]
        else:
            values = [[random_integer(rng, f, 1) for _ in range(rng.randrange(20) if f.dynamic else 3)]
                      for f in fields]
        flags, context = rng.choice([(0, "task"), (1, "task"), (0x10, "softirq"), (0x19, "hardirq"),
                                     (0x48, "nmi")])
        preempt, discarded = rng.randrange(256), rng.random() < 0.05
        buffer = dat.buffer(cpu, rng.choice(["", "", "other"]))
        buffer.add(time, dat.encode(event, values, pid, flags, preempt), rng.random() < 0.05, discarded)
        if not discarded:
            records.append({"_ts": time, "_event": event, "_cpu": cpu, "_pid": pid, "_context": context,
                            "_irqs_off": flags & 1, "_preempt_count": preempt & 15,
                            **({"_comm": names[pid]} if pid in names else {}),
                            **{field.name: value for field, value in zip(fields, values)}})
    return dat, records


def ticks(times, **variant):
    """A file with an event at each CPU and time."""
    dat = Dat(**variant)
    dat.describe("tick", ["int n"], '"n=%d", REC->n')
    for n, (cpu, time) in enumerate(times):
        dat.add(cpu, time, "tick", n)
    return dat


class Case(unittest.TestCase):
    def read(self, dat, *options):
        status, records, messages = run(dat, *options)
        self.assertEqual(status, 0, messages)
        return records

    def same(self, got, wanted):
        for mine, theirs in zip(got, wanted):
            self.assertEqual(mine, theirs)
        self.assertEqual(len(got), len(wanted))

    def refused(self, dat, pattern, *options):
        status, records, messages = run(dat, *options)
        self.assertEqual(status, 1, messages)
        self.assertRegex(messages, r"t\.dat: .*" + pattern)
        return records


class Container(Case):
    def test_every_version_compression_and_machine(self):
        for seed, variant in enumerate(VARIANTS):
            dat, records = random_trace(seed, page_size=[4096, 1024, 16384][seed % 3], **variant)
            self.same(self.read(dat), records)

    @needs_trace_cmd
    def test_trace_cmd_reads_the_generated_files_the_same(self):
        for seed, variant in enumerate(each for each in VARIANTS if each["compression"] != "zlib"):
            dat, records = random_trace(seed, 200, cpus=(0, 1, 2), **variant)
            save(dat)
            lines = list(reported("t.dat"))
            self.same([line[:4] for line in lines],
                      [(r["_pid"], r["_cpu"], r["_ts"], r["_event"]) for r in records])
            for line, record in zip(lines, records):
                if record["_event"] == "numbers":
                    self.assertEqual(line[4], " ".join(f"{name}={record[name]}" for name in "efgh"))

    @needs_trace_cmd
    def test_a_recording_of_no_events(self):
        self.assertEqual(self.read(Dat(version=6)), [])
        os.rename("t.dat", "six.dat")
        subprocess.check_output("trace-cmd convert --file-version 7 -i six.dat -o t.dat", shell=True)
        self.assertEqual(self.read(None), [])

    def test_any_number_of_jobs_and_a_pipe(self):
        dat, records = random_trace(1, 5000, cpus=range(3), compression="zstd")
        self.same(self.read(dat, "-j1"), records)
        self.same(self.read(None, "-j8"), records)
        piped = subprocess.check_output("cat t.dat | tk-read -j2 | cells _ts", shell=True)
        self.assertEqual([int(line) for line in piped.split()], [r["_ts"] for r in records])

    def test_many_cpus_with_equal_times_come_by_cpu(self):
        times = [(cpu, time) for time in (5, 6) for cpu in range(300)]
        self.assertEqual([(r["_cpu"], r["_ts"]) for r in self.read(ticks(times, page_size=256))], times)

    def test_padding_that_fills_a_page_and_the_high_bits_of_absolute_stamps(self):
        dat = ticks([(0, 2**60 + 5)])
        buffer = dat.buffer(0)
        buffer.add(2**60 + 9, dat.encode("tick", [1]), absolute=True)
        buffer.body += buffer.header(datfile.PADDING, 0) + b"\xff" * 20
        self.assertEqual([r["_ts"] - 2**60 for r in self.read(dat)], [5, 9])

    def test_a_time_out_of_range_is_refused_though_the_page_ends_within_it(self):
        dat = ticks([(0, 2**63 - 100)])
        buffer = dat.buffer(0)
        buffer.add(2**63 - 2, dat.encode("tick", [1]))
        buffer.add(2**63 - 50, dat.encode("tick", [2]), absolute=True)
        status, records, messages = run(dat)
        self.assertEqual((status, len(records)), (1, 1))
        self.assertRegex(messages, "out of range")

    def test_time_that_steps_back_is_kept_and_warned_about(self):
        status, records, messages = run(ticks([(0, 10), (0, 30), (0, 20), (0, 40)]))
        self.assertEqual((status, [r["_ts"] for r in records]), (0, [10, 30, 20, 40]))
        self.assertRegex(messages, "steps back")

    def test_the_text_of_a_latency_tracer(self):
        for variant in VARIANTS[::4]:
            dat = Dat(**variant)
            dat.latency_text = b"# tracer: nop\n" + b"".join(
                b"  sh-7 [001] d..2. 5.%06d: tick: n=%d\n" % (n, n) for n in range(30))
            self.assertEqual([r["n"] for r in self.read(dat)], list(range(30)))


class Times(Case):
    TIMES = [(n % 2, 10**9 + n * 10**6) for n in range(40)]

    def with_options(self):
        """Yields files, and what each makes of a CPU and a stamp."""
        for variant in VARIANTS[0], VARIANTS[-1]:
            def made(*options):
                dat = ticks(self.TIMES, **variant)
                dat.options += options
                return dat

            number = Dat(**variant).int
            yield made((datfile.OFFSET, "-500\0"), (datfile.DATE, "0x10\0")), lambda cpu, t: t + 15500
            cycles = number(3 << 20, 4) + number(21, 4) + bytes(8)
            yield made((datfile.TSC2NSEC, cycles), (datfile.OFFSET, "7\0")), lambda cpu, t: t * 3 // 2 + 7
            one = number(1, 4) + b"".join(number(x, 8) for x in (0, 40, 1))
            three = number(3, 4) + b"".join(number(x, 8) for x in (
                10**9, 1020 * 10**6, 1040 * 10**6, 0, 2000, 6000, 1, 1, 1))

            def drift(cpu, t):
                return t + (max(t - 10**9, 2 * t - 2020 * 10**6) // 10**4 if cpu else 40)

            def steps(cpu, t):
                return t + (2000 * (t >= 1020 * 10**6) if cpu else 40)

            for flags, rule in (1, drift), (0, steps):
                shift = bytes(8) + number(flags, 4) + number(2, 4) + one + three
                yield made((datfile.TIME_SHIFT, shift)), rule

    def test_options(self):
        for dat, rule in self.with_options():
            self.assertEqual([r["_ts"] for r in self.read(dat)], [rule(*each) for each in self.TIMES])

    @needs_trace_cmd
    def test_trace_cmd_applies_them_the_same(self):
        for dat, rule in itertools.islice(self.with_options(), 4):
            save(dat)
            self.assertEqual([line[2] for line in reported("t.dat")], [rule(*each) for each in self.TIMES])

    def test_a_clock_of_ticks_is_not_taken_for_nanoseconds(self):
        def takes_units():
            line = "tk-read t.dat | tk-stats --every 1ms count"
            return b"--clock-rate" not in subprocess.run(line, shell=True, capture_output=True).stderr

        for variant in VARIANTS[0], VARIANTS[-1]:
            for clock in "boot", "mono_raw", "tai", "counter", "uptime", "ppc-tb", "x86-tsc":
                dat = ticks([(0, 3000), (1, 6000), (0, 9000)], **variant)
                dat.clocks[""] = clock
                is_ns = clock in ("boot", "mono_raw", "tai")
                self.assertEqual([r["_ts"] for r in self.read(dat, "--clock-rate=3000000000")],
                                 [3000, 6000, 9000] if is_ns else [1000, 2000, 3000])
                self.assertEqual(takes_units(), is_ns)
            dat.options.append((datfile.TSC2NSEC, dat.int(1, 4) + dat.int(1, 4) + bytes(8)))
            self.assertEqual([r["_ts"] for r in self.read(dat)], [1500, 3000, 4500])
            self.assertTrue(takes_units())

    def test_instances_with_different_clocks_are_not_merged(self):
        for variant in VARIANTS[0], VARIANTS[-1]:
            dat = ticks([(0, 10), (0, 30)], **variant)
            for instance, clock, time in ("a", "tai", 15), ("b", "global", 20):
                dat.buffer(0, instance).add(time, dat.encode("tick", [0]))
                dat.clocks[instance] = clock
            status, records, messages = run(dat)
            self.assertEqual((status, [r["_ts"] for r in records], messages), (0, [10, 20, 30, 15], ""))

    def test_windows_and_chosen_events(self):
        for seed, variant in enumerate(VARIANTS[::5]):
            dat, records = random_trace(seed, 1500, cpus=(0, 1), page_size=512, **variant)
            rng, first = random.Random(seed), records[0]["_ts"]
            save(dat)
            for _ in range(3):
                low, high = sorted(r["_ts"] for r in rng.sample(records, 2))
                inside = [r for r in records if low <= r["_ts"] < high]
                self.same(self.read(None, f"--from={low}", f"--to={high}"), inside)
                window = f"--from={low - first}", f"--to={high - first}"
                self.same(self.read(None, "--relative", *window, "-e", "t*"),
                          [{**r, "_ts": r["_ts"] - first} for r in inside if r["_event"] == "texts"])

    def test_pages_before_the_window_are_read_and_those_after_it_are_not(self):
        dat = ticks([(0, time) for time in range(1, 60001)], version=6)
        pages = dat.buffer(0).pages
        pages[70] = pages[70][:8] + b"\xff" * 4088
        self.refused(dat, "holds more than a page")
        self.refused(None, "holds more than a page", "--from=50001")
        self.assertEqual(len(self.read(None, "--to=101ns")), 100)


class Losses(Case):
    def lossy(self, **variant):
        dat = ticks([(0, 10), (0, 20), (0, 35), (0, 80)], **variant)
        dat.buffer(1).lose(5)
        dat.add(1, 30, "tick", 0)
        dat.buffer(1).lose()
        dat.add(1, 50, "tick", 0)
        dat.buffer(1).lose(1)
        dat.buffer(1).add(55, dat.encode("tick", [0]), discarded=True)
        dat.buffer(1).lose(2)
        dat.add(1, 70, "tick", 0)
        return dat

    def test_a_marker_stands_where_its_gap_begins(self):
        for variant in VARIANTS[::3]:
            records = self.read(self.lossy(**variant), "-e", "tick,_lost")
            self.assertEqual([r["_ts"] if "n" in r else (r["_ts"], payload(r)) for r in records], [
                (10, {"count": 5, "until": 30}), 10, 20, 30, (30, {"since": 30, "until": 50}), 35, 50,
                (50, {"count": 3, "since": 50, "until": 70}), 70, 80])

    def test_a_window_keeps_the_gaps_that_reach_into_it(self):
        records = self.read(self.lossy(), "-e", "_lost", "--from=40ns", "--to=45ns")
        self.assertEqual([(r["_ts"], r["since"], r["until"]) for r in records], [(40, 30, 50)])

    def test_events_dropped_without_a_mark_are_warned_about(self):
        dat = ticks([(0, 1)])
        dat.options.append((datfile.CPUSTAT, "CPU: 0\noverrun: 0\ncommit overrun: 2\ndropped events: 40\n\0"))
        self.assertRegex(run(dat)[2], "dropped.*: 42")

    def test_a_buffer_that_dropped_events_ends_in_a_gap(self):
        dat = ticks([(0, 1), (1, 2), (0, 9)])
        dat.buffer(1, "other").add(4, dat.encode("tick", [0]))
        dat.options += [(datfile.CPUSTAT, text) for text in (
            "CPU: 1\ndropped events: 0\n\0", "\nBuffer: other\n\n\0", "CPU: 1\ndropped events: 7\n\0")]
        self.assertEqual([(r["_cpu"], r["since"]) for r in self.read(dat, "-e", "_lost")], [(1, 4)])


class Fields(Case):
    def states(self, numbers, print_format='""', release=None):
        dat = Dat()
        dat.describe("sched_switch", SWITCH, print_format)
        dat.options += [(datfile.UNAME, f"Linux host {release} x86_64\0")] if release else []
        for time, number in enumerate(numbers):
            dat.add(0, time, "sched_switch", "a", 1, 120, number, "b", 2, 120)
        return [r["prev_state"] for r in self.read(dat)]

    def test_states_by_print_format_then_by_version(self):
        spelled = ('"prev_state=%s%s next", REC->prev_state & (MAX-1) ? '
                   '__print_flags(REC->prev_state & (MAX-1), "|", { 1, "S"} , { 2, "D" }, { 0x80, "Q" }) : '
                   '"R", REC->prev_state & MAX ? "+" : ""')
        numbers = [0, 1, 130, 256, 128]
        self.assertEqual(self.states(numbers + [5], spelled.replace("MAX", "(1UL << 8)"), "4.4.0"),
                         ["R", "S", "D|Q", "R+", "Q", "S|0x4"])
        self.assertEqual(self.states(numbers, spelled, "4.4.0"), ["R", "S", "D|K", "W", "K"])
        self.assertEqual(self.states(numbers, release="5.10.0"), ["R", "S", "D|I", "R+", "I"])
        self.assertEqual(self.states(numbers), ["R", "S", 130, "R+", "I"])

    def test_names_are_saved_ones_or_else_the_latest_from_the_scheduler(self):
        for variant in MACHINES[::2]:
            dat = ticks([], **variant)
            dat.describe("sched_switch", SWITCH)
            dat.cmdlines = "1 saved\n3 two\nlines\n"
            for time, name in (10, "old"), (20, "new"), (30, "old"):
                dat.add(0, time, "sched_switch", "live", 1, 120, 0, name, 2, 120, pid=1)
                dat.add(0, time + 1, "tick", 0, pid=2)
            for pid in 1, 3, 4, 2 + 4096:
                dat.add(0, 40, "tick", 0, pid=pid)
            for options in (), ("-e", "tick"):
                self.assertEqual([r.get("_comm") for r in self.read(dat, *options) if r["_event"] == "tick"],
                                 ["old", "new", "old", "saved", "two\nlines", None, None])

    def test_a_running_task_keeps_its_name_among_many_others(self):
        dat = ticks([])
        dat.describe("sched_waking", ["char comm[16]", "pid_t pid"])
        head = dat.encode("sched_waking", ["t", 0], pid=2)[:-4]
        for pid in range(2, 70000):
            dat.buffer(0).add(pid, head + dat.int(pid, 4))
            if pid % 10000 == 9999:
                dat.add(0, pid, "tick", 0, pid=2)
        self.assertEqual([r.get("_comm") for r in self.read(dat, "-e", "tick")], ["t"] * 7)

    def test_what_the_print_format_tells(self):
        for variant in MACHINES:
            dat = Dat(**variant)
            dat.kallsyms = "c000 T first\nc000 t alias\ne000 t late\t[module]\nc100 T second\n"
            dat.printk = '0xd000 : "a \\"constant\\""\n'
            dat.describe("odd", [
                "void * fn", "void * site", "void * wild", "const char * why", "u32 vec", "u32 cpu",
                "u8 name[4]", "u8 ip[4]", "u8 mac[6]", "__data_loc unsigned long[] mask",
                "__data_loc char[] raw", "int _ts", "long __probe_ip"],
                '"fn=%ps %pS %ps 100%% %s [action=%s] %*d %s %pI4 %pM %s %s", (void *)REC->fn, REC->site, '
                'REC->wild, REC->why, __print_symbolic(REC->vec, { 0, "A,(" }, { 1, "B" }), 3, REC->cpu, '
                'REC->name, REC->ip, REC->mac, __get_bitmask(mask), __print_hex(__get_dynamic_array(raw), 2)')
            mask = [0x1_0000_000f] if dat.long_size == 8 else [0xf, 1]
            dat.add(0, 1, "odd", 0xc004, 0xc110, 0x10, 0xd000, 1, 2**32 - 1, "ab", [10, 0, 0, 1],
                    [1, 2, 3, 4, 5, 255], mask, b"\0\1", 5, 0xc100)
            self.assertEqual(payload(self.read(dat)[0]), {
                "fn": "first", "site": "second+0x10/0x1f00", "wild": 16, "why": 'a "constant"', "vec": 1,
                "cpu": -1, "name": "ab", "ip": "10.0.0.1", "mac": "01:02:03:04:05:ff",
                "mask": "00000001,0000000f", "raw": [0, 1], "_ts_2": 5, "__probe_ip": "second",
                "action": "B"})

    def test_a_tgid_in_every_event(self):
        dat = Dat()
        dat.describe("tick", ["int common_tgid", "int n"])
        dat.add(0, 1, "tick", 77, 5)
        record = self.read(dat)[0]
        self.assertEqual((record["_tgid"], payload(record)), (77, {"n": 5}))

    def tracers(self, **variant):
        dat = Dat(**variant)
        dat.kallsyms = "0000c000 T outer\n0000c100 T inner\n0000c200 t tracing_mark_write\n0000c300 T end\n"
        for name, fields in {
            "function": ["unsigned long ip", "unsigned long parent_ip"],
            "funcgraph_exit": ["unsigned long func", "int depth", "u64 calltime", "u64 rettime"],
            "kernel_stack": ["int size", "unsigned long caller[8]"],
            "print": ["unsigned long ip", "char buf[]"],
            "bputs": ["unsigned long ip", "const char * str"],
            "bprint": ["unsigned long ip", "const char * fmt", "u32 buf[]"],
        }.items():
            dat.describe(name, fields, system="ftrace")
        return dat

    def test_functions_and_stacks(self):
        for variant in MACHINES:
            dat = self.tracers(**variant)
            dat.add(0, 100, "function", 0xc104, 0xc008)
            dat.add(0, 200, "funcgraph_exit", 0xc100, 2, 150, 190)
            dat.add(0, 300, "kernel_stack", 10, [0xc100] * 9 + [0x20])
            dat.add(0, 400, "kernel_stack", 1, [0xc000, 0xc100])
            self.assertEqual([payload(r) for r in self.read(dat)], [
                {"ip": "inner", "parent_ip": "outer"},
                {"func": "inner", "depth": 2, "calltime": 150, "rettime": 190, "start": 160, "dur": 40},
                {"size": 10, "caller": ["inner"] * 9 + ["0x20"]}, {"size": 1, "caller": ["outer"]}])

    def test_a_function_lasts_nanoseconds_on_any_clock(self):
        dat = self.tracers()
        dat.clocks[""] = "x86-tsc"
        dat.add(0, 6000, "funcgraph_exit", 0xc100, 2, 150, 190)
        for options, start in ((), None), (("--clock-rate=2000000000",), 2960):
            self.assertEqual([(r.get("start"), r["dur"]) for r in self.read(dat, *options)], [(start, 40)])

    def test_options_of_the_function_tracers(self):
        dat = self.tracers()
        dat.describe("fgraph_retaddr_entry", ["unsigned long func", "unsigned long retaddr", "u64 args[]"],
                     '"%ps %ps", (void *)REC->func, (void *)REC->retaddr', system="ftrace")
        dat.describe("func_repeats", ["unsigned long ip", "u16 count", "u16 top_delta_ts",
                                      "u32 bottom_delta_ts"], system="ftrace")
        dat.add(0, 100, "fgraph_retaddr_entry", 0xc100, 0xc008, [1, 2])
        dat.add(0, 2**33, "func_repeats", 0xc100, 5, 1, 7)
        entry, repeats = self.read(dat, "--relative", "-e", "funcgraph_entry,func_repeats")
        self.assertEqual(payload(entry), {"func": "inner", "retaddr": "outer", "args": [1, 2]})
        self.assertEqual((repeats["ip"], repeats["count"], repeats["last_ts"]), ("inner", 5, 2**32 - 107))

    def test_a_buffer_from_the_boot_before(self):
        dat = self.tracers()
        dat.kallsyms = ("10000 T _text\n10100 T first\n10200 T second\n"
                        "800010 t moved\t[kept]\n900000 t other\t[new]\n")
        dat.printk, dat.cmdlines = '0x10800 : "hello"\n', "1 init\n"
        dat.options += [(datfile.LAST_BOOT_INFO, "old:10100\t[kernel]\n900000\tkept\n\0"),
                        (datfile.LAST_BOOT_INFO, ":# Current\n\0")]
        dat.add(0, 9, "function", 0x10204, 0x900014)
        dat.buffer(0, "old").add(5, dat.encode("function", [0x10204, 0x900014]))
        dat.buffer(0, "old").add(6, dat.encode("bputs", [0x10204, 0x10900]))
        self.assertEqual([(r.get("_comm"), *payload(r).values()) for r in self.read(dat)],
                         [("init", "second", "other"), (None, "first", "moved"), (None, "first", "hello")])

    def test_durations_of_the_real_time_tracers_are_nanoseconds(self):
        dat = Dat()
        dat.describe("timerlat", ["u32 seqnum", "u64 timer_latency"], system="ftrace")
        dat.describe("osnoise", ["u64 noise", "u32 irq_count"], system="ftrace")
        dat.add(0, 1, "timerlat", 1, 2500)
        dat.add(0, 2, "osnoise", 3, 4)
        self.assertEqual([payload(r) for r in self.read(dat)],
                         [{"seqnum": 1, "timer_latency": 2500}, {"noise": 3000, "irq_count": 4}])
        printed = subprocess.check_output("tk-read t.dat | tk-print", shell=True, text=True)
        self.assertRegex(printed, r"(?s)timer_latency=2\.50*.s.*noise=3(\.0*)?.s irq_count=4\n")

    def test_what_a_system_call_wrote_is_whole(self):
        dat = Dat()
        dat.describe("sys_enter_write", ["__data_loc char[] __buf_val"],
                     '"(%s)", __print_dynamic_array(__buf_val, 1)')
        dat.add(0, 1, "sys_enter_write", b"a\0b")
        self.assertEqual(self.read(dat)[0]["__buf_val"], "a\0b")

    def test_a_rename_without_a_pid_is_of_the_running_task(self):
        dat = ticks([])
        dat.describe("task_rename", ["char oldcomm[16]", "char newcomm[16]"])
        for time, name in (1, "one"), (3, "two"):
            dat.add(0, time, "task_rename", "old", name, pid=5)
            dat.add(0, time + 1, "tick", 0, pid=5)
        self.assertEqual([r["_comm"] for r in self.read(dat)], ["one", "one", "two", "two"])

    def test_markers_and_printk(self):
        for variant in MACHINES:
            dat = self.tracers(**variant)
            dat.printk = ('0xd000 : "plain text\\n"\n0xd010 : "load: cpu=%d big=%llu\\n"\n'
                          '0xd020 : "%c%hd|%-4s|%5.2s|%#06x|%+.3d|%*ld|%ps|%pI4|%%"\n')
            number = dat.int
            dat.add(0, 1, "print", 0xc200, "B|7|draw\n")
            dat.add(0, 2, "bputs", 0xc000, 0xd000)
            dat.add(0, 3, "bprint", 0xc000, 0xd010, number(-1, 4) + number(2**64 - 1, 8))
            dat.add(0, 4, "bprint", 0xc100, 0xd020, b"x\0" + number(-2, 2) + b"a\0long\0\0" + number(31, 4)
                    + number(5, 4) + number(4, 4) + number(-7, dat.long_size) + number(0xc104, dat.long_size)
                    + b"1.2.3.4\0")
            records = self.read(dat, "--strict")
            self.assertEqual([(r["_event"], payload(r)) for r in records], [
                ("tracing_mark_write", {"buf": "B|7|draw", "ph": "B", "tgid": 7, "name": "draw"}),
                ("bputs", {"ip": "outer", "buf": "plain text"}), ("load", {"cpu": -1, "big": 2**64 - 1}),
                ("bprint", {"ip": "inner", "buf": "x-2|a   |   lo|0x001f|+005|  -7|inner|1.2.3.4|%"})])
            self.assertEqual(self.read(None, "-e", "load"), records[2:3])
            dat.add(0, 5, "bprint", 0xc000, 0xeeee, b"")
            self.assertRegex(run(dat)[2], "not whole")
            self.refused(None, "strict", "--strict")

    @needs_trace_cmd
    def test_every_field_of_a_real_recording(self):
        shutil.copy(os.environ["DATA"] + "/board.dat", "t.dat")
        lines, records = list(reported("-R", "t.dat")), self.read(None)
        self.same([line[:3] for line in lines], [(r["_pid"], r["_cpu"], r["_ts"]) for r in records])
        letters = {0: "R", 1: "S", 2: "D", 16: "X", 32: "Z", 128: "I", 256: "R+"}
        for (*_, event, text), record in zip(lines, records):
            if event == "print":
                self.assertIn(record.get("buf", record["_event"] + ": "), text)
                continue
            fields = {k: v for k, v in payload(record).items() if k != "action"}
            theirs = re.fullmatch(" ".join(f"{name}=(.*)" for name in fields), text).groups()
            for (name, mine), word in zip(fields.items(), theirs):
                if word.startswith("ARRAY["):  # a name that is not ASCII
                    word = bytes.fromhex(word[6:-1].replace(",", "")).split(b"\0")[0].decode(errors="replace")
                wanted = (letters[int(word)] if name == "prev_state" else word if isinstance(mine, str)
                          else int(word, 16 if "x" in word else 10))
                self.assertEqual((record["_event"], mine), (event, wanted))


class Damage(Case):
    def test_a_cut_file_fails_after_the_events_that_can_be_found(self):
        for variant in VARIANTS[0], VARIANTS[4], VARIANTS[8]:
            dat, records = random_trace(3, 60, cpus=(0, 1), page_size=512, **variant)
            data, most = dat.bytes(), 0
            for size in [*range(12, len(data), len(data) // 20), len(data) - 1]:
                found = self.refused(data[:size], "cut short")
                for record in found:
                    whole = next(r for r in records if r["_ts"] == record["_ts"])
                    self.assertEqual({"_cpu": whole["_cpu"], **record}, whole)
                most = max(most, len(found))
            self.assertEqual(most, len(records))

    def test_damage_that_is_known_early_fails_a_pipeline_that_stops_early(self):
        dat = ticks([(time % 2, time) for time in range(1, 40001)], version=6)
        cut = dat.bytes()[:-5000]
        dat.buffer(1).pages[1] = dat.buffer(1).pages[1][:8] + b"\xff" * 4088
        for damaged in cut, dat:
            save(damaged)
            done = subprocess.run("tk-read t.dat | tk-select --head 1 true", shell=True, capture_output=True)
            self.assertEqual(done.returncode, 1)

    def test_pages_are_found_without_their_list_but_no_cpu_is_guessed(self):
        for cpus, wanted in ((0, 1), [0, 1]), ((0, 2), [None, None]):
            data = ticks([(cpu, 5) for cpu in cpus], compression="zlib").bytes()
            cut = data[:data.rindex(b"local") - 20]
            self.assertEqual([r.get("_cpu") for r in self.refused(cut, "cut short")], wanted)
            link = data.index(b"\0\0\x08\0\0\0", int.from_bytes(data[25:33], "little") + 16) + 6
            unfinished = cut[:link] + bytes(8) + cut[link + 8:]
            self.assertEqual(len(self.refused(unfinished, "without the list of its CPUs")), 2)

    def test_an_event_without_a_format_is_counted(self):
        dat = ticks([(0, 1)])
        dat.buffer(0).add(2, dat.int(999, 2) + bytes(10))
        status, records, messages = run(dat)
        self.assertEqual((status, len(records)), (0, 1))
        self.assertRegex(messages, "does not describe.*: 1")
        self.refused(None, "id 999.*strict", "--strict")

    def test_a_damaged_format_matters_only_if_it_is_needed(self):
        for old, new in [("int n;", "int n[;"), ("int n;", "int __attribute__((n;"), ("int n;", "n;"),
                         ("offset:8", "offset:99999"), ("format:", "form"), ("offset:4", "offset:6"),
                         ("ID: 1", "ID: x")]:
            dat = ticks([(0, 1)])
            dat.formats["tick"]["text"] = dat.formats["tick"]["text"].replace(old, new)
            self.refused(dat, "format.* is damaged")
            if "ID" not in old:
                self.assertEqual(self.read(None, "-e", "other"), [])

    def test_damaged_symbols_leave_addresses(self):
        dat = Dat()
        dat.kallsyms = "1000 t first\n2000 t second\n"
        dat.describe("call", ["unsigned long f"], '"%ps", REC->f')
        for time in 1, 2:
            dat.add(0, time, "call", 0x1000)
        damaged = dat.bytes().replace(dat.sized(dat.kallsyms, 4), b"\xff" * 4 + dat.kallsyms.encode())
        self.assertEqual([each["f"] for each in self.refused(damaged, "damaged at offset")], [0x1000] * 2)

    def test_fields_outside_their_event(self):
        dat = ticks([(0, 1)])
        dat.buffer(0).add(2, dat.encode("tick", [0])[:8])
        self.assertEqual(len(self.refused(dat, "has 8 bytes, but its format needs 12")), 1)
        dat = Dat()
        dat.describe("named", ["__data_loc char[] name"])
        dat.buffer(0).add(1, dat.encode("named", ["a long enough name"])[:16])
        self.refused(dat, "field name lies outside")

    def test_versions_compressions_and_loops(self):
        data = ticks([(0, 1)], compression="zlib").bytes()
        self.refused(data.replace(b"tracing7", b"tracing8"), "version 8")
        self.refused(data.replace(b"zlib", b"lzma"), "compressed with 'lzma'")
        first = data[25:33]
        last = data.rindex(b"\0\0\x08\0\0\0" + bytes(8)) + 6
        self.refused(data[:last] + first + data[last + 8:], "loop")

    def test_flipped_bytes_never_crash(self):
        rng = random.Random(5)
        files = [random_trace(4, 30, cpus=(0,), page_size=512, **each)[0].bytes() for each in VARIANTS[::3]]
        for _ in rounds(150):
            data = bytearray(rng.choice(files))
            for _ in range(rng.randrange(1, 4)):
                data[rng.randrange(10, len(data))] = rng.choice([0, 255, rng.randrange(256)])
            save(data)
            done = subprocess.run(["tk-read", "t.dat"], capture_output=True)
            self.assertIn((done.returncode, b"Sanitizer" in done.stderr or b"runtime error" in done.stderr),
                          [(0, False), (1, False)], done.stderr)


if __name__ == "__main__":
    unittest.main()
