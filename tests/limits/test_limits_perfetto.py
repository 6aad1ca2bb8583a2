"""The limits of the Perfetto reader, tk-writepf and tk-sql, each passed under caps on memory and time."""
import csv
import io
import unittest
import zlib

from capped import CPU_SECONDS, PRELUDE, Capped, save
from protowire import encode, packed
from uses import SANITIZED

BUNDLE, TREE, SNAPSHOT, TIME, SEQUENCE, EVENT, INTERNED, FLAGS = 1, 2, 6, 8, 10, 11, 12, 13
CLOCK, TRACK = 58, 60
INSTANT = encode({9: 3})
MB = 1 << 20


def instant(fields=b"", more=None):
    return {TIME: 1, SEQUENCE: 1, EVENT: INSTANT + fields, **(more or {})}


def many(number, values):
    return b"".join(encode({number: value}) for value in values)


def deflated(*packets):
    return {50: zlib.compress(many(1, packets))}


def reading(*packets):
    return f"capped tk-read --format perfetto {save('trace', many(1, packets))}"


class Within(Capped):
    def rows(self, megabytes, script, warning="", printer="| tk-print --csv"):
        """The cells of a stream that is made within the caps, with that warning or else with none."""
        cap = ":" if SANITIZED else f"ulimit -v {megabytes * 1024}"
        result = self.call("sh", "-c", f"{PRELUDE.format(seconds=CPU_SECONDS, cap=cap)}{script} {printer}")
        self.assertEqual(result.status, 0, result.errors)
        self.assertRegex(result.errors, f"warning: .*{warning}" if warning else r"\A\Z")
        csv.field_size_limit(4 * MB)
        return list(csv.DictReader(io.StringIO(result.output.decode())))

    def count(self, megabytes, script, warning=""):
        return int(self.rows(megabytes, f"{script} | tk-stats -q count", warning)[0]["count"])

    def round_trip(self, megabytes, source, warning="", then=""):
        return self.rows(megabytes, f"{source} | capped tk-writepf | tk-read -q {then}", warning,
                         "| tk-print -q --csv")


class Reader(Within):
    def test_a_packet_takes_memory_in_proportion_or_is_refused(self):
        def flood(number, value=b""):
            return encode({number: value}) * (MB // 4)
        self.assertEqual(self.count(70, reading(instant(flood(2, 0)))), 1)
        self.refused(70, reading({39: flood(1)}), "limit of 64 times its size")

    def test_a_message_that_comes_twice_is_merged(self):
        packet = encode(instant(encode({22: "a"}))) + encode({EVENT: {22: ["b", "c"], 23: "n"}})
        row, = self.rows(90, reading(packet))
        self.assertEqual((row["category"], row["name"]), ("a,b,c", "n"))

    def test_cpus(self):
        bundles = [{BUNDLE: {1: cpu, 2: {1: 5, 13: {1: 1}}}} for cpu in (8191, 8192)]
        self.assertEqual(self.count(90, reading(*bundles), "no CPU below 8192: 1 "), 1)

    def test_arguments(self):
        def notes(count, value):
            return many(4, [{10: f"a{n}", 6: value} for n in range(count)])
        counters = encode({12: packed([1] * 17), 31: packed(range(17))})
        for fields, prefix, kept in [(notes(241, "x"), "a", 240), (notes(1, "x" * (2 * MB + 1)), "a", 0),
                                     (notes(5, "x" * 1800000), "a", 4), (counters, "counter", 16)]:
            row, = self.rows(120, reading(instant(fields)), "arguments left out.*: 1 ")
            self.assertEqual(sum(name.startswith(prefix) for name in row), kept)

    def test_categories(self):
        row, = self.rows(90, reading(instant(many(22, "c" * 65))), "categories left out")
        self.assertEqual(row["category"], ",".join("c" * 64))

    def test_a_string_that_was_never_interned_is_counted(self):
        self.rows(90, reading(instant(encode({4: {10: "a", 17: 5}}))), "never interned: 1 ")

    def test_kernel_events(self):
        for event in [{21: {1: "x" * (2 * MB + 1)}}, {327: {1: "e", 2: [{1: f"f{n}"} for n in range(257)]}},
                      {327: {1: "e" * 129}}, {327: {1: "e", 2: [{1: "a", 3: "x" * MB}] * 3}}]:
            bundle = {BUNDLE: {1: 0, 2: {1: 5, **event}}}
            self.assertEqual(self.count(90, reading(bundle), "past a limit: 1 "), 0)
        self.count(90, reading({BUNDLE: {1: 0, 11: {1: 65536, 2: {1: "e" * 65536}}}}), "past a limit: 1 ")

    def test_unknown_events(self):
        events = many(2, [{1: 5, 2000 + n: {1: n}} for n in range(1030)])
        self.assertEqual(self.count(90, reading({BUNDLE: encode({1: 0}) + events})), 1030)

    def test_unfinished_frames(self):
        starts = [{TIME: n, 76: {4: {1: n, 2: n, 4: 7, 5: "x" * 4096}}} for n in range(2500)]
        self.count(90, reading(*starts), "too many were unfinished")

    def test_a_deep_stack(self):
        interned = {5: {1: 1, 2: "f" * 4096}, 6: {1: 1, 2: 1}, 7: {1: 1, 2: [1] * 600}}
        sample = {TIME: 1, INTERNED: interned, 66: {1: 0, 2: 5, 3: 5, 4: 1}}
        self.assertEqual(self.count(90, reading(sample), "outer frames were left out"), 2)

    def test_clocks_in_a_chain(self):
        chain = [{SNAPSHOT: {1: [{1: 6 if n == 200 else n - 1, 2: 0}, {1: n, 2: 0}]}}
                 for n in range(200, 209)]
        # Given backwards, each snapshot can only be tied to the next.
        events = [instant(more={CLOCK: clock}) for clock in (6, 207, 208)]
        self.assertEqual(self.count(90, reading(*chain[::-1], *events), "no snapshot ties.*: 1 "), 2)

    def test_long_names_are_cut(self):
        long = "x" * 5000
        row, = self.rows(90, reading(
            {TRACK: {1: 1, 4: {1: 7, 2: 7, 5: long}}}, {TRACK: {1: 2, 5: 1, 2: long}},
            instant(encode({11: 2, 22: long, 23: "x" * 3 * MB, 4: {10: long, 4: 1}}))))
        self.assertEqual([len(row[name]) for name in ("_comm", "track_name", "category", "name")],
                         [63, 4096, 4096, 2 * MB])
        self.assertEqual(row[long[:120]], "1")

    def test_parents(self):
        tracks = [{TRACK: {1: 1, 3: {1: 7}}}, *({TRACK: {1: n, 5: n - 1}} for n in range(2, 35))]
        rows = self.rows(90, reading(*tracks, instant(encode({11: 33})), instant(encode({11: 34}))))
        self.assertEqual([row["_tgid"] for row in rows], ["7", ""])

    def test_a_silent_sequence_is_forgotten(self):
        first, again = instant(more={FLAGS: 1}), instant(more={FLAGS: 2})
        others = [{SEQUENCE: n} for n in range(2, 9500)]
        self.assertEqual(self.count(90, reading(first, *others[:8192], again)), 2)
        self.assertEqual(self.count(90, reading(first, *others, again), "not in the trace: 1 "), 1)


SWITCHES = "_ts,_event,_cpu,prev_pid,prev_state,next_pid,next_comm"


def table(header, row, count):
    return f"table {header} '{row}' | head -{count + 1} | tk-read -q --format csv"


class Writer(Within):
    def test_cpus(self):
        rows = self.round_trip(50, table(SWITCHES, "%d,sched_switch,%d,0,S,5,t", 1024))
        self.assertEqual([row["_event"] for row in rows[-2:]], ["sched_switch", "track_event"])

    def test_lanes_of_one_thread(self):
        rows = self.round_trip(50, table("_ts,_event,_pid,start,dur", "%d,e,5,0,%d", 300))
        self.assertEqual((len(rows), len({row["track"] for row in rows})), (600, 300))

    def test_events_that_wait_for_their_process(self):
        def process(count):
            source = (f"{{ echo _ts,_event,_pid,_tgid,text; yes 1,e,5,,$long | head -{count};"
                      " echo 2,e,5,4,; } | tk-read --format csv")
            return self.round_trip(50, source, then="| tk-select --head 1 true")[0].get("_tgid")
        self.assertEqual((process(100), process(1100)), ("4", None))

    def test_depth_of_calls(self):
        calls = table("_ts,_event,_pid,depth,func", "%d,funcgraph_entry,5,%d,f", 70)
        self.assertEqual(len(self.round_trip(50, calls, "past a depth of 63: 7")), 63)

    def test_annotations(self):
        notes = many(4, [{10: f"a{n}", 6: "x" * 1800000} for n in range(3)])
        row, = self.round_trip(50, reading(instant(notes)).removeprefix("capped"), "passed 4 MB: 1")
        self.assertEqual([name for name in row if name[0] == "a"], ["a0", "a1"])

    def test_symbols(self):
        for name, count, lost in ("f%d", 32770, 2), ("'$long'%d", 530, 6):
            source = table("_ts,_event,_cpu,pid,caller", f"%d,sched_blocked_reason,0,5,{name}", count)
            rows = self.round_trip(50, source, f"past the limit: {lost}",
                                   "| tk-select 'caller == \"unknown\"'")
            self.assertEqual(len(rows), lost)

    def test_losses_before_any_time(self):
        source = "{ echo _ts,_event,_cpu; yes ,_lost,0 | head -1030; echo 1,e,0; } | tk-read -q --format csv"
        self.round_trip(50, source, "have no time: 6")

    def test_names_of_threads(self):
        source = "printf '_ts,_pid,_tgid,_comm\\n1,5,5,%s\\n' $long | tk-read | capped tk-writepf"
        self.assertEqual(self.rows(50, f"{source} | grep -ao 'xx*' | awk '{{ print length }}' | sort -u",
                                   printer="| sed '1i size'"), [{"size": "255"}])


class Sql(Within):
    def ask(self, query, source):
        return self.rows(400, f'{source} | tk-read | capped tk-sql -c "{query}"', printer="")

    def test_fields_of_all_traces_together(self):
        row = "1," * 999 + "1\n"
        paths = [save(name, f"{','.join(name + str(n) for n in range(1000))}\n{row}".encode())
                 for name in "ab"]
        self.refused(400, f"capped tk-sql -j1 -c 'select 1' {paths[0]} {paths[1]}", "limit of 1998 fields")

    def test_elements(self):
        source = "echo \"$line e: a={$(seq -s' ' 0 299)}\""
        self.assertEqual(self.ask("select a255 from e", source)[0]["a255"], "255")
        self.refused(400, f"{source} | capped tk-sql -c 'select a256 from e'", "no such column")

    def test_headings(self):
        self.assertIn("x" * 1024, self.ask("select 1 as $long", 'echo "$line e: n=1"')[0])

    def test_a_megabyte_of_semicolons_in_a_string_or_a_comment(self):
        query = save("query", b"select /*%s*/ length('%s') as n; -- it's;" % (b";" * MB, b";" * MB))
        rows = self.rows(400, f'echo "$line e: n=1" | capped tk-sql --query-file {query}', printer="")
        self.assertEqual(rows[0]["n"], str(MB))

    def test_a_failing_trace_gives_rows_only_past_a_megabyte(self):
        def rows_before_failure(count):
            query = ("with recursive r(i) as (select 1 union all select i + 1 from r) select "
                     "printf('%01000d', i), "
                     f"iif(i > {count}, abs(-9223372036854775807 - min(i, 1)), 0) from r")
            result = self.call("tk-sql", "-c", query, save("one", b"a,b\n1,2\n"))
            self.assert_failed(result, "overflow")
            return result.output.count(b"\n")
        self.assertEqual(rows_before_failure(900), 0)
        self.assertGreater(rows_before_failure(3000), 900)

    def test_jobs(self):
        one = save("one", b"a,b\n1,2\n")
        script = f"ulimit -n 500; yes {one} | head -200 | tk-sql -j 1024 --file-list - -c 'select 1'"
        self.assertEqual(len(self.rows(400, script, printer="")), 200)


if __name__ == "__main__":
    unittest.main()
