"""The limits of the Perfetto reader, tk-writepf and tk-sql that take long, or much room, to reach."""
import unittest

from protowire import encode, varint
from test_limits_perfetto import (BUNDLE, FLAGS, INTERNED, MB, SEQUENCE, SWITCHES, TIME, TRACK, TREE, Within,
                                  deflated, instant, many, reading, table)


def compact_switches(count, name):
    ones = b"\1" * count
    return {BUNDLE: {1: 0, 4: {1: ones, 2: ones, 3: ones, 4: ones, 5: name, 6: bytes(count)}}}


class Reader(Within):
    def test_interned_names(self):
        names = deflated({INTERNED: {2: [{1: 1, 2: letter * MB} for letter in "ab"]}})
        self.refused(2200, reading(*[names] * 600), "limit of 1024 MB")

    def test_sequences(self):
        packets = (b"\n\0P" + varint(n) for n in range(MB + 1))  # a bundle and a sequence id
        self.refused(1100, reading(*packets), "limit of 1024 MB")

    def test_tracks(self):
        tracks = deflated(*({TRACK: {1: n, 2: "x" * 4096}} for n in range(256)),
                          *({TRACK: {1: n, 2: "y" * 4096}} for n in range(256)))
        self.refused(90, reading(*[tracks] * 600), "limit of 1024 MB")

    def test_events_that_repeat_an_interned_name(self):
        name = deflated({SEQUENCE: 1, FLAGS: 1, INTERNED: {2: {1: 1, 2: "x" * MB}}})
        self.refused(90, reading(name, *[instant(encode({10: 1}))] * 9999), "limit of 1000 times its size")

    def test_events_of_one_packet(self):
        self.refused(400, reading(deflated(compact_switches(6000000, "x" * 4096))), "limit of 1000 times")

    def test_the_parts_of_a_packet(self):
        self.refused(400, reading(deflated(instant(encode({3: bytes(40 * MB)})))), "or 256 MB")

    def test_large_packets_are_read_whole(self):
        count = 60000
        tree = {TIME: 0, TREE: many(2, ({1: n, 2: f"t{n}", 3: 1} for n in range(1, count + 1))) * 10}
        names = {SEQUENCE: 1, INTERNED: many(2, ({1: n, 2: f"n{n}"} for n in range(1, count + 1))) * 10}
        row, = self.rows(300, reading(tree, names, instant(encode({10: count, 6: {19: count}}))))
        self.assertEqual((row["name"], row["_comm"]), (f"n{count}", f"t{count}"))
        events = {BUNDLE: encode({1: 0}) + encode({2: {1: 1 << 40, 2: 5, 24: {1: 3}}}) * 3800000}
        self.assertEqual(self.count(400, reading(events)), 3800000)
        self.assertEqual(self.count(500, reading(compact_switches(5000000, "t"))), 5000000)

    def test_large_events_of_many_runs_are_not_held_at_once(self):
        early, late = instant(), {BUNDLE: {1: 0, 2: {1: 9, 13: {99: bytes(2 * MB)}}}}
        self.assertEqual(self.count(90, reading(*[deflated(early, late, late)] * 40)), 120)

    def test_names_of_tasks(self):
        tree = {TIME: 0, TREE: many(2, ({1: n, 2: f"t{n}"} for n in range(1, 200001)))}
        events = [instant(encode({6: {19: tid}})) for tid in (1, 200000)]
        self.assertEqual([row["_comm"] for row in self.rows(90, reading(tree, *events))], ["", "t200000"])


class Writer(Within):
    def test_a_long_string_on_every_cpu_is_not_kept_for_each(self):
        for header, row in [(SWITCHES, "%d,sched_switch,%d,0,S,5,t"),
                            ("_ts,_event,_cpu,irq,name", "%d,irq_handler_entry,%d,1,t")]:
            name = header.split(",")[-1]
            script = (f"{table(header, row, 500)}"
                      f" | tk-select -s \"{name}='$(endless x | head -c 130000)'\" true"
                      " | { capped tk-writepf; echo status $? >&2; } 2>&1 > /dev/null | sed '1i status'")
            self.assertEqual(self.rows(50, script, printer=""), [{"status": "status 0"}])

    def test_threads_and_lanes(self):
        for row in "%d,e,%d,7,0,%d", "%d,e,%.3s,7,0,%d":
            source = table("_ts,_event,_pid,_tgid,start,dur", row, 150000)
            rows = self.round_trip(60, source, then="| tk-stats -g ph 'count,distinct(track)'")
            self.assertEqual([(row["count"], row["distinct_track"]) for row in rows], [("150000",) * 2] * 2)


class Sql(Within):
    def test_tables(self):
        self.refused(400, "for n in 1 2 3; do table _event,n e$n-%d,1 | head -9000 | tk-read; done"
                          " | capped tk-sql -c 'select 1'", "limit of 20000 tables")

    def test_fields_of_all_tables(self):
        source = 'table "_event,$(names $long 40)" "e%d,$(names 1 40)" | tk-read --format csv'
        self.refused(400, f"{source} | capped tk-sql -c 'select 1'", "limit of 64 MiB")


if __name__ == "__main__":
    unittest.main()
