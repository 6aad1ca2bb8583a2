"""The Perfetto reader, on traces that are built here field by field."""
import random
import shutil
import unittest
import zlib

from pipeline import outcome, output, records, run
from protowire import encode, packed, trace

BUNDLE, TREE, SNAPSHOT, TIME, SEQUENCE, EVENT, INTERNED, FLAGS, DROPPED = 1, 2, 6, 8, 10, 11, 12, 13, 42
THREAD, CLOCK, DEFAULTS, TRACK = 44, 58, 59, 60
CLEARED, NEEDS_STATE = 1, 2
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def read(fields, *packets, options=""):
    return [tuple(each.get(name) for name in fields.split(","))
            for each in records(f"tk-read {options}", trace(*packets))]


def bundle(cpu, *events, more=None):
    return {BUNDLE: {1: cpu, 2: list(events), **(more or {})}, SEQUENCE: 2}


def idle(time, state=1):
    return {1: time, 2: 0, 13: {1: state, 2: 0}}


def instant(name, time, sequence=1, more=None):
    return {TIME: time, SEQUENCE: sequence, EVENT: {9: INSTANT, 23: name, **(more or {})}}


def compact_switches(*switches):
    times, states, pids = zip(*switches)
    deltas = [b - a for a, b in zip((0,) + times, times)]
    return {4: {5: [f"t{pid}" for pid in pids], 1: packed(deltas), 2: packed(states), 3: packed(pids),
                4: packed([120] * len(pids)), 6: packed(range(len(pids)))}}


class TaskLists(unittest.TestCase):
    def test_they_are_records_on_request_and_fill_the_tables_of_tk_sql(self):
        long = "/bin/" + "x" * 80
        tree = {TIME: 900, TREE: {1: [{1: 7, 2: 1, 3: [long, "-v"], 5: 1010042}, {1: 1, 2: 0, 3: "init"},
                                      {1: 9, 2: 1, 3: "kworker/0:1-events"}], 2: {1: 8, 2: "idle", 3: 7}}}
        packets = bundle(0, idle(10), idle(20)), tree
        self.assertEqual(read("_event", *packets), [("cpu_idle",)] * 2)
        self.assertEqual(read("_ts,pid,tgid,comm,cmdline", *packets, options="--tasks")[2::3],
                         [(20, 7, 7, None, long + " -v"), (20, 8, 7, "idle", None)])
        query = ("select tid, p.name, parent_upid, android_appid from thread join process p using (upid) "
                 "where tid > 1 order by 1")
        rows = output(["tk-sql", "--perfetto", "-c", query], trace(*packets)).decode().splitlines()
        self.assertEqual(rows[1:], [f"7,{long},1,10042,-", f"8,{long},1,10042,-", "9,kworker/0:1,1,,-"])


class Ftrace(unittest.TestCase):
    def test_packets_in_any_order_come_out_by_time_then_by_place(self):
        rng = random.Random(5)
        times = [rng.randrange(300) for _ in range(3000)]
        events = [idle(time, number) for number, time in enumerate(times)]
        packets = [bundle(rng.randrange(4), *events[at:at + 30]) for at in range(0, 3000, 30)]
        self.assertEqual(read("_ts,state", *packets), sorted(zip(times, range(3000))))

    def test_any_number_of_threads_merges_long_bundles_alike(self):
        rng, packets, expected = random.Random(6), [], []
        for start in range(0, 12_000, 1000):
            for cpu in range(3):
                times = sorted(rng.choices(range(start, start + 1000), k=1000))
                numbers = range(len(expected) + 1, len(expected) + 1001)
                expected += zip(times, numbers, [cpu] * 1000)
                if cpu:
                    packets.append(bundle(cpu, *map(idle, times, numbers)))
                else:
                    packets.append(bundle(cpu, more=compact_switches(*zip(times, [0] * 1000, numbers))))
        for jobs in 1, 2:
            rows = read("_ts,state,next_pid,next_comm,_cpu", *packets, options=f"-j{jobs}")
            self.assertTrue([(ts, state or pid, cpu) for ts, state, pid, _, cpu in rows] == sorted(expected))
            self.assertTrue(all(name == f"t{pid}" for _, _, pid, name, _ in rows if pid))

    def test_compact_events_follow_the_chain_of_each_cpu(self):
        waking = {4: {5: "t9", 7: packed([25]), 8: packed([9]), 9: packed([1]), 10: packed([-1]),
                      11: packed([0]), 12: packed([9])}}
        rename = {1: 26, 2: 7, 236: {1: 7, 2: "t7", 3: "renamed"}}
        self.assertEqual(
            read("_ts,_pid,_context,prev_comm,prev_state,prio",
                 bundle(0, more=compact_switches((30, 128, 8))), bundle(0, rename, more=waking),
                 bundle(0, more=compact_switches((10, 0, 5), (20, 256, 7))),
                 {45: {1: {3: "5.10.1"}}}, options="-e 'sched_*'"),
            [(10, None, None, None, "R", None), (20, 5, None, "t5", "R+", None),
             (25, 7, "hardirq", None, None, -1), (30, 7, None, "renamed", "I", None)])

    def test_a_name_holds_from_a_rename_until_a_death(self):
        def event(time, pid, body):
            return {1: time, 2: pid, **body}

        work = {24: {1: 1}}
        events = [event(1, 7, work), event(2, 8, {236: {1: 7, 3: "first"}}), event(3, 7, work),
                  event(4, 8, {236: {1: 7, 3: "second"}}), event(5, 7, work), event(6, 8, {240: {2: 7}}),
                  event(7, 7, work)]
        self.assertEqual(read("_comm", bundle(0, *events), options="-e softirq_entry"),
                         [(None,), ("first",), ("second",), (None,)])

    def test_a_loss_stands_where_its_gap_begins_and_breaks_the_chain(self):
        for sign in ({3: 1}, {10: 40}):
            self.assertEqual(
                read("_event,_ts,since,until,prev_pid", bundle(1, more=compact_switches((10, 0, 5))),
                     bundle(1, more={**compact_switches((50, 0, 6)), **sign}), options="-e '_lost,*'"),
                [("sched_switch", 10, None, None, None), ("_lost", 10, 10, 50, None),
                 ("sched_switch", 50, None, None, None)])

    def test_a_cpu_whose_start_was_overwritten(self):
        self.assertEqual(read("_ts,_cpu,since,until", bundle(0, idle(10), more={10: 0}),
                              bundle(1, idle(90), more={10: 80}), options="-e _lost"), [(10, 1, None, 90)])

    def test_dropped_packets_are_a_loss_except_before_the_first(self):
        self.assertEqual(read("since,until", {**bundle(0, idle(10)), DROPPED: 1},
                              {**bundle(0, idle(30)), DROPPED: 1}, options="-e _lost"), [(10, 30)])

    def test_generic_events_in_both_encodings(self):
        spelled = {1: 1, 2: 4, 327: {1: "vendor", 2: [{1: "a", 4: -3}, {1: "b", 5: 2**63}, {1: "c", 3: "x"}]}}
        fields = [{1: "a", 3: 1, 5: 5}, {1: "b", 3: 2, 5: 4}, {1: "c", 3: 3, 5: 9}]
        self.assertEqual(
            read("_event,a,b,c", bundle(0, spelled, {1: 2, 2: 4, 65536: {1: -4, 2: 7, 3: "y"}}),
                 bundle(1, more={11: {1: 65536, 2: {1: "dense", 2: fields}}})),
            [("vendor", -3, 2**63, "x"), ("dense", -4, 7, "y")])

    def test_markers_names_and_symbols(self):
        blocked = {1: 6, 2: 11, 18: {1: 12, 2: 3, 3: 1}}
        self.assertEqual(
            read("_event,_tgid,_comm,name,caller",
                 {**bundle(0, {1: 5, 2: 10, 3: {2: "B|10|draw\n"}}, blocked), FLAGS: CLEARED,
                  INTERNED: {26: {1: 3, 2: "io_schedule"}}},
                 {TIME: 99, TREE: {1: {1: 10, 3: ["/bin/app", "-v"]}, 2: {1: 11, 2: "worker", 3: 10}}}),
            [("tracing_mark_write", 10, "app", "draw", None),
             ("sched_blocked_reason", 10, "worker", None, "io_schedule")])

    def test_results_name_processes_whose_main_threads_never_run(self):
        name = "/vendor/bin/hw/android.hardware.sensors"
        tree = {TIME: 99, TREE: {1: {1: 10, 3: [name]}, 2: {1: 11, 2: "worker", 3: 10}}}
        waking = {1: 5, 2: 0, 20: {1: "t11", 2: 11, 3: 120, 4: 1, 5: 0}}
        data = trace(bundle(0, waking, more=compact_switches((1, 0, 0), (10, 0, 11), (20, 1, 0))), tree)
        for command, count in (("tk-latency", 1), ("tk-spans -q | tk-select 'pid == 11'", 3),
                               ("tk-writepf | tk-read | tk-latency", 1)):
            results = records(f"tk-read | {command}", data)
            self.assertEqual([(each["_tgid"], each["process"]) for each in results], [(10, name)] * count)

    def test_a_symbol_that_was_not_recorded_is_no_blocked_function(self):
        waking = {1: 30, 2: 0, 20: {1: "t11", 2: 11, 3: 120, 4: 1, 5: 0}}
        for caller, function in ((2, None), (0xffffff8008123456, "0xffffff8008123456")):
            data = trace(bundle(0, waking, {1: 31, 2: 0, 18: {1: 11, 2: caller, 3: 1}},
                                more=compact_switches((10, 0, 11), (20, 2, 0))))
            for read_it in ("tk-read", "tk-read | tk-writepf | tk-read"):
                results = records(f"{read_it} | tk-spans -q | tk-select 'io_wait == 1'", data)
                self.assertEqual([each.get("blocked_function") for each in results], [function])

    def test_what_is_not_known_goes_by_number(self):
        self.assertEqual(
            read("_event,state,f1,f9", bundle(0, {1: 1, 13: {1: 2, 9: "x"}}, {1: 2, 900: {1: -7}}),
                 options="--strict"), [("cpu_idle", 2, None, "x"), ("ftrace_900", None, -7, None)])

    def test_arrays_large_numbers_and_a_field_whose_type_changed(self):
        self.assertEqual(
            read("args,work,workqueue,cpu",
                 bundle(0, {1: 1, 329: {1: 0, 2: [3, 2**64 - 1]}}, {1: 2, 59: {1: 2**63, 3: 9, 5: 2**32 - 1}},
                        {1: 3, 59: {1: 1, 5: -1, 6: "events"}})),
            [([3, 2**64 - 1], None, None, None), (None, 2**63, 9, -1), (None, 1, "events", -1)])

    def test_the_markers_of_drivers_are_markers(self):
        events = [{331: {1: 1, 2: "zero", 3: 7}}, {331: {1: 2, 3: 7}}, {80: {1: 7, 2: "mdss", 3: 1}},
                  {348: {1: 7, 4: "dpu", 5: ord("C"), 6: -4}}, {467: {2: ord("B"), 3: 7, 4: "lwis"}}]
        self.assertEqual(
            read("buf", bundle(0, *({1: time, 2: 8, **each} for time, each in enumerate(events))),
                 options="-e tracing_mark_write"),
            [("B|7|zero",), ("E|7",), ("B|7|mdss",), ("C|7|dpu|-4",), ("B|7|lwis",)])

    def test_runs_and_single_events_merge_alike_from_a_file_and_a_pipe(self):
        rng, wanted, packets, clocks = random.Random(2), [], [], [0] * 3
        for _ in range(150):
            cpu, events, switches = rng.randrange(3), [], []
            clocks[cpu] = max(clocks[cpu] - rng.choice([0] * 9 + [40]), 0)
            for _ in range(rng.choice((2, 30, 300))):
                clocks[cpu] += rng.choice((0, 1, 2))
                rng.choice((events, switches)).append(clocks[cpu])
            first = len(wanted)
            wanted += [(time, first + n + 1) for n, time in enumerate(switches + events)]
            compact = [(time, 0, number) for time, number in wanted[first:first + len(switches)]]
            packets.append(bundle(cpu, *(idle(*each) for each in wanted[first + len(switches):]),
                                  more=compact_switches(*compact) if compact else None))
        for command in "tk-read", "cat > in.pftrace; tk-read in.pftrace":
            self.assertEqual([(each["_ts"], each.get("state", each.get("next_pid")))
                              for each in records(command, trace(*packets))], sorted(wanted))

    def test_the_local_clock_is_tied_to_boot_time_even_by_a_later_bundle(self):
        self.assertEqual(read("_ts", bundle(1, idle(10), more={5: 3}),
                              bundle(0, idle(20), more={5: 3, 6: 100, 7: 1100})), [(1010,), (1020,)])

    def test_each_machine_is_a_trace(self):
        self.assertEqual(read("_ts", bundle(0, idle(50)), {**bundle(0, idle(10)), 98: 7}, bundle(0, idle(60)),
                              options="--relative"), [(0,), (10,), (0,)])


class TrackEvents(unittest.TestCase):
    def test_interning_defaults_and_an_incremental_clock(self):
        def event(time, fields, more=None):
            return {TIME: time, SEQUENCE: 1, FLAGS: NEEDS_STATE, EVENT: fields, **(more or {})}

        self.assertEqual(
            read("_ts,_pid,_tgid,_comm,process,ph,name,category",
                 {SEQUENCE: 1, FLAGS: CLEARED, DEFAULTS: {CLOCK: 64, 11: {11: 5}},
                  INTERNED: {1: [{1: 1, 2: "a"}, {1: 2, 2: "b"}], 2: {1: 1, 2: "work"}},
                  SNAPSHOT: {1: [{1: 6, 2: 5000}, {1: 64, 2: 2, 3: 1, 4: 1000}]}},
                 event(1, {9: BEGIN, 10: 1, 3: [1, 2]}), event(70, {9: INSTANT, 23: "early"}, {CLOCK: 6}),
                 event(2, {9: END}), {TRACK: {1: 5, 4: {1: 10, 2: 11, 5: "main"}}},
                 {TRACK: {1: 6, 3: {1: 10, 6: "app"}}}),
            [(70, 11, 10, "main", "app", "I", "early", None),
             (6000, 11, 10, "main", "app", "B", "work", "a,b"),
             (8000, 11, 10, "main", "app", "E", None, None)])

    def test_snapshots_lead_through_other_clocks_and_may_come_late(self):
        self.assertEqual(read("_ts", {**instant("x", 15), CLOCK: 200},
                              {SNAPSHOT: {1: [{1: 3, 2: 100}, {1: 200, 2: 10}]}},
                              {SNAPSHOT: {1: [{1: 3, 2: 0}, {1: 6, 2: 1000}]}},
                              {SNAPSHOT: {1: [{1: 3, 2: 500}, {1: 6, 2: 9000}]}},
                              {**instant("y", 501), CLOCK: 3}), [(1105,), (9001,)])

    def test_the_older_form(self):
        def event(fields, phase, more=None):
            return {SEQUENCE: 1, EVENT: {**fields, 6: {1: 1, 2: ord(phase), **(more or {})}}}

        packets = [{SEQUENCE: 1, 41: 1, THREAD: {1: 3, 2: 4, 6: 100}, INTERNED: {2: {1: 1, 2: "n"}}},
                   event({1: 5}, "X", {3: 7}), event({16: 50}, "i", {19: 9}), event({1: 1}, "b", {6: 77}),
                   event({1: 2}, "e", {6: 77})]
        self.assertEqual(read("_ts,_pid,ph,name,duration,cookie", *packets),
                         [(50000, 9, "I", "n", None, None), (105000, 4, "X", "n", 7000, None),
                          (106000, 4, "b", "n", None, 77), (108000, 4, "e", "n", None, 77)])
        slices = records("tk-read | tk-spans", trace(*packets))
        self.assertEqual([each["dur"] for each in slices], [2000, 7000])

    def test_events_that_need_lost_state_are_skipped_and_the_gap_is_marked(self):
        packets = [{**instant("a", 1), FLAGS: CLEARED}, {**instant("b", 5), FLAGS: NEEDS_STATE, DROPPED: 1},
                   {**instant("c", 9), FLAGS: CLEARED | NEEDS_STATE}]
        self.assertEqual(read("name,since,until", *packets, options="-e '_lost,*'"),
                         [("a", None, None), (None, 1, 9), ("c", None, None)])
        self.assertIn(b"are not in the trace: 1", run("tk-read", trace(*packets)).stderr)

    def test_arguments_are_flattened(self):
        notes = [{10: "name", 6: "clash"}, {10: "list", 12: [{4: 1}, {4: -2}]}, {10: "real", 5: 0.5},
                 {10: "box", 11: [{10: "in", 2: 1}, {10: "mix", 12: [{6: "s"}, {3: 2**64 - 1}]}]},
                 {10: "old", 8: {1: 1, 2: "k", 3: {8: "v"}}}]
        self.assertEqual(read("name,name_2,list,real,box_in,box_mix_0,box_mix_1,old_k",
                              instant("e", 1, more={4: notes})),
                         [("e", "clash", [1, -2], 0.5, 1, "s", 2**64 - 1, "v")])

    def test_typed_arguments_and_flows(self):
        more = {26: {1: "History"}, 29: {1: -5, 4: {2: 9}}, 1005: {1: "x", 2: {1: 3}}, 36: [4],
                6: {8: 7, 13: 2}}
        self.assertEqual(read("keyed_service_name,latency_info_trace_id,latency_info_component_info_f2,"
                              "f1005_f1,f1005_f2_f1,flow_ids,bind_id", instant("e", 1, more=more)),
                         [("History", -5, 9, "x", 3, [4], 7)])

    def test_any_number_of_threads_sorts_alike(self):
        times = random.Random(4).choices(range(500), k=3000)
        data = trace(*(instant("x" * 4000, time, more={4: {10: "n", 4: n}}) for n, time in enumerate(times)))
        for jobs in 1, 2:
            rows = records(f"tk-read -j{jobs} | tk-select -f _ts,n", data)
            self.assertEqual([(row["_ts"], row["n"]) for row in rows], sorted(zip(times, range(3000))))

    def test_an_argument_may_change_its_kind_and_width(self):
        values = [{4: 1}, {4: 2}, {4: -70000}, {3: 2**63}, {4: 3}, {4: -1}, {5: 0.5}, {6: "s"}, {4: 2**40}]
        self.assertEqual(read("v", *(instant("e", 1, more={4: {10: "v", **each}}) for each in values)),
                         [tuple(each.values()) for each in values])

    def test_an_extra_counter_may_be_the_cpu_of_events_that_repeat(self):
        for name in "_cpu", "\0cpu":
            start = [{SEQUENCE: 1, FLAGS: 1, DEFAULTS: {11: {11: 3, 31: 7}}}, {TRACK: {1: 7, 2: name, 8: {}}}]
            events = [{TIME: n, SEQUENCE: 1, EVENT: encode({12: n}) + encode({9: INSTANT, 23: "abc"})}
                      for n in (1, 2, 3)]
            self.assertEqual(read("name,_cpu", *start, *events), [("abc", 1), ("abc", 2), ("abc", 3)])

    def test_counters_add_up_and_are_scaled(self):
        def count(time, value):
            return {TIME: time, SEQUENCE: 1, EVENT: {9: COUNTER, 11: 3, 30: value}}

        self.assertEqual(read("ph,name,value", {TRACK: {1: 3, 2: "bytes", 8: {4: 10, 5: 1}}},
                              count(1, 2), count(2, 3)), [("C", "bytes", 20), ("C", "bytes", 50)])


class OtherSources(unittest.TestCase):
    def test_counters_have_the_names_and_units_of_trace_processor(self):
        system = {1: {1: 2, 2: 3}, 2: [{1: 1, 2: 4}, {1: 999, 2: 5}], 3: {1: 1, 5: 6}, 14: {1: 3, 2: 7}}
        self.assertEqual(
            read("name,value,_cpu,_tgid,process", {TIME: 1, 7: system}, {TREE: {1: {1: 9, 3: "app"}}},
                 {TIME: 2, 9: {1: {1: 9, 3: 2, 10: -800}}}, {TIME: 3, 38: {3: -2000000, 7: 4000000}},
                 {40: {1: [{1: 0, 2: "S2S_VDD_G3D"}, {1: 1, 2: "other"}]}},
                 {40: {2: [{1: 0, 2: 1, 3: 8}, {1: 1, 2: 1, 3: 9}]}},
                 {TIME: 4, 52: {1: {1: {1: 5, 2: "Busy"}}, 2: {1: 5, 3: 0.5}}}, options="-e counter"),
            [("MemFree", 3072, None, None, None), ("nr_free_pages", 4, None, None, None),
             ("vmstat.999", 5, None, None, None), ("cpu.times.idle_ns", 6, 1, None, None),
             ("psi.io.some", 7, None, None, None), ("mem.rss", 2048, None, 9, "app"),
             ("oom_score_adj", -800, None, 9, "app"), ("batt.current_ua", -2000000, None, None, None),
             ("batt.voltage_uv", 4000000, None, None, None), ("batt.power_mw", 8000, None, None, None),
             ("Busy", 0.5, None, None, None), ("power.rails.gpu", 8, None, None, None),
             ("power.other_uws", 9, None, None, None)])

    def test_a_disk_counts_from_its_sample_before(self):
        rows = read("name,value", *({TIME: n, 7: {13: {1: "sda", 2: 4096 * n, 3: 500 * n}}} for n in (1, 2)))
        self.assertEqual(rows[:2], [("diskstat.[sda].read_amount", 2), ("diskstat.[sda].read_throughput", 4)])

    def test_frames_are_intervals(self):
        def expected(cookie):
            return {TIME: 10, 76: {3: {1: cookie, 2: 70, 3: 71, 4: 9, 5: f"layer{cookie}"}}}

        ends = [{TIME: 20 + cookie, 76: {5: {1: cookie}}} for cookie in (1, 2, 3)]
        actual = {TIME: 12, 76: {4: {1: 3, 2: 70, 3: 71, 4: 9, 5: "layer1", 6: 2, 9: 0xc0}}}
        self.assertEqual(
            read("kind,start,dur,token,layer,jank_type,present_type,_tgid",
                 *ends, expected(1), expected(2), actual, {TIME: 30, 76: {1: {1: 4, 2: 72, 3: 5}}}),
            [("expected", 10, 11, 70, "layer1", None, None, 9),
             ("actual", 12, 11, 70, "layer1", "App Deadline Missed, Buffer Stuffing", "Late Present", 9),
             ("expected", 30, None, 72, None, None, None, 5)])

    def test_the_log_is_on_the_wall_clock(self):
        lines = [{2: 9, 3: 10, 5: 1005, 6: "app", 7: 6, 8: "oops"},
                 {5: 1001, 6: "am", 9: [{1: "n", 2: -1}, {1: "s", 4: "x"}]}]
        self.assertEqual(
            read("_ts,_pid,_tgid,prio,tag,msg", {39: {1: lines}}, {SNAPSHOT: {1: [{1: 1, 2: 1000}, {1: 6}]}}),
            [(1, None, None, 4, "am", 'n=-1 s="x"'), (5, 10, 9, 6, "app", "oops")])

    def test_samples_are_as_perfs(self):
        interned = {5: {1: 1, 2: "main"}, 17: {1: 1, 2: "libc.so"}, 19: {1: 1, 7: [1]},
                    6: [{1: 1, 2: 1}, {1: 2, 3: 1, 4: 255}], 7: {1: 1, 2: [1, 2]}}
        samples = [{TIME: 3, 66: {1: 0, 2: 9, 3: 10, 4: 1, 6: 70}}, {TIME: 2, 66: {1: 0, 6: 50, 18: 1}}]
        for timebase, first in ({2: 100, 4: 1}, ("cpu-clock", 10**7)), ({2: 100, 4: 10}, ("cycles", 20)):
            self.assertEqual(
                read("_event,period,caller,_pid", {DEFAULTS: {12: {1: timebase}}, INTERNED: interned},
                     *samples),
                [(*first, None, 10), ("callchain", None, ["libc.so+0xff", "main"], 10)])

    def test_every_sample_gives_its_counters_reading_on_request(self):
        samples = [{TIME: 3, 66: {1: 1, 2: 9, 3: 10, 6: 70}}, {TIME: 2, 66: {1: 0, 6: 50, 18: 1}}]
        self.assertEqual(read("_ts,_cpu,_tgid,name,value", *samples, options="--tasks -e counter"),
                         [(2, 0, None, "cpu-clock", 50), (3, 1, None, "cpu-clock", 70)])

    def test_pids_in_a_namespace_become_the_hosts(self):
        tree = {TREE: {1: {1: 400, 3: "app", 6: 1}, 2: [{1: 401, 3: 400, 4: 2}, {1: 2, 2: "kthreadd", 3: 2}]}}
        own = [{79: 400, TRACK: {1: 5, 4: {1: 1, 2: 2, 5: "worker"}}},
               {79: 400, **instant("x", 1, more={11: 5})}]
        for packets in [tree, *own], [*own, tree]:
            self.assertEqual(read("_pid,_tgid,_comm", *packets, bundle(0, {**idle(2), 2: 2})),
                             [(401, 400, "worker"), (2, 2, "kthreadd")])

    def test_the_recorders_statistics_tell_of_losses(self):
        stats = [{34: {1: phase, 2: {1: 1, 3: lost, 8: 2 * lost}}} for phase, lost in ((1, 1), (2, 11))]
        self.assertEqual(read("_ts,_cpu,count", bundle(0, idle(5)), *stats, options="-e _lost"), [(5, 1, 30)])
        data = trace(bundle(0, idle(5)), {35: {1: {18: 2}}}, {35: {1: [{18: 3}, {18: 4}]}})
        self.assertIn(b"had no room for: 7", run("tk-read", data).stderr)

    def test_packets_that_are_not_read_are_named_if_they_held_data(self):
        data = trace(bundle(0, idle(5)), {33: {3: 1}}, {37: {1: 1}}, {37: {1: 1}}, {68: b""})
        self.assertRegex(run("tk-read", data).stderr, rb"\A[^\n]*their kind, profile_packet: 2[^\n]*\n\Z")
        self.assertEqual(run("tk-read --strict", data).returncode, 1)


class Damage(unittest.TestCase):
    def test_deflate(self):
        inner = zlib.compress(trace(bundle(0, idle(9)), instant("a", 3)))
        self.assertEqual(read("_ts", {50: inner}, instant("b", 5)), [(3,), (5,), (9,)])

    @unittest.skipUnless(shutil.which("zstd"), "zstd is not installed")
    def test_zstd(self):
        self.assertEqual(read("_ts", {133: output("zstd", trace(bundle(0, idle(9))))}), [(9,)])

    def test_a_cut_file_gives_what_it_has_and_fails(self):
        result = run("tk-read | tk-print", trace(instant("whole", 1), instant("torn", 2))[:-1])
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"whole", result.stdout)
        self.assertIn(b"cut short", result.stderr)

    def test_reading_goes_on_after_damage_and_then_fails(self):
        before, torn = trace(bundle(0, idle(1))), trace(bundle(0, idle(5)))
        after = trace(bundle(0, idle(9)), {50: zlib.compress(trace(instant("z", 12)))})
        for junk in (bytes(3 << 20), b"\n" * 48, b"\n\xff\x7f", b"\n\xff\xff\xff\x7f",
                     torn[:2] + bytes(len(torn) - 2), trace({50: b"not deflate"})):
            status, found, messages = outcome("tk-read --format perfetto -e '*,_lost'",
                                              data=before + junk + after)
            self.assertEqual(status, 1)
            self.assertIn(f"the packet at byte {len(before)} ", messages)
            self.assertEqual([(each["_ts"], each.get("until")) for each in found],
                             [(1, None), (1, 9), (9, None), (12, None)])

    def test_a_damaged_kernel_event_fails_the_read(self):
        for number in 13, 900:
            data = trace(bundle(0, {1: 5, 2: 0, number: b"\x08"}, idle(9)))
            status, found, messages = outcome("tk-read", data=data)
            self.assertEqual((status, [each["_ts"] for each in found]), (1, [9]))
            self.assertIn("at 0.000000005s is damaged", messages)

    def test_a_number_too_long_for_64_bits_is_damage_wherever_it_stands(self):
        def status_with(before, size):
            columns = compact_switches(*[(time, 1, 5) for time in range(1, 21)])
            columns[4][3] = packed([5] * before) + b"\x85" * (size - 1) + b"\1" + packed([5] * (19 - before))
            return run("tk-read", trace(bundle(0, more=columns))).returncode

        for before in *range(9), 19:
            self.assertEqual([status_with(before, size) for size in (10, 11, 20)], [0, 1, 1], before)

    def test_a_malformed_event_is_damage_even_where_its_state_is_lost(self):
        data = trace(instant("a", 1), {TIME: 2, SEQUENCE: 2, FLAGS: 2, EVENT: b"\n\x7f"})
        status, _, messages = outcome("tk-read", data=data)
        self.assertEqual(status, 1)
        self.assertIn("is damaged", messages)

    def test_limits_are_refusals(self):
        for data in (trace({50: zlib.compress(bytes(65 << 20), 1)}), b"\n\x02P\x01\n" + packed([1 << 40])):
            result = run("tk-read", data)
            self.assertEqual(result.returncode, 1)
            self.assertIn(b"limit of 64 MB", result.stderr)

    def test_deep_nesting_is_cut(self):
        note = encode({4: 1})
        for _ in range(5000):
            note = encode({10: "n", 11: note})
        result = run("tk-read", trace(instant("deep", 1, more={4: note})))
        self.assertEqual(result.returncode, 0)
        self.assertIn(b"arguments left out", result.stderr)

    def test_text_that_begins_with_a_newline_is_not_taken_for_a_trace(self):
        self.assertEqual(len(records("tk-read", b"\n\n a-1 [000] 1.000000: x: k=1\n")), 1)

    def test_changed_bytes_never_crash_it(self):
        rng = random.Random(8)
        data = output("tk-read --relative --to 20ms $DATA/board.dat | tk-latency --pass | tk-writepf")
        for _ in range(40):
            damaged = bytearray(data)
            for _ in range(rng.randrange(1, 20)):
                damaged[rng.randrange(len(data))] = rng.randrange(256)
            result = run("tk-read --format perfetto > /dev/null", bytes(damaged))
            self.assertIn(result.returncode, (0, 1))
            self.assertNotRegex(result.stderr, b"Sanitizer|runtime error")


if __name__ == "__main__":
    unittest.main()
