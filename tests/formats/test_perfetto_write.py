"""tk-writepf, against a decoder that keeps the format's rules for sequences and tracks."""
import random
import unittest
import zlib

from pipeline import output, records
from protowire import decode, trace


def one(message, number, otherwise=None):
    return message.get(number, [otherwise])[0]


def packets(data):
    for packet in map(decode, decode(data)[1]):
        if 50 in packet:
            assert len(packet[50][0]) < 512000
            yield from packets(zlib.decompress(packet[50][0]))
        else:
            yield packet


class Viewer:
    """Fails on a name, a clock or a track that is used before it is given."""

    def __init__(self, data):
        self.tracks, self.sequences, self.events = {}, {}, []
        for packet in packets(data):
            assert one(packet, 10) >= 1 << 20
            if one(packet, 13, 0) & 1:
                self.sequences[one(packet, 10)] = {"names": {}}
            self.take(packet, self.sequences[one(packet, 10)])

    def take(self, packet, state):
        if 59 in packet:
            state["track"] = one(decode(one(decode(one(packet, 59)), 11)), 11)
            assert one(decode(one(packet, 60)), 1) == state["track"]
        for table, entries in decode(one(packet, 12, b"")).items():
            for entry in map(decode, entries):
                state["names"][table, one(entry, 1)] = one(entry, 2).decode()
        if 6 in packet:
            state["now"] = one(decode(decode(one(packet, 6))[1][0]), 2)
        time = one(packet, 8)
        if time is not None and "track" in state and 58 not in packet:
            time = state["now"] = state["now"] + time
        if 60 in packet:
            track = decode(one(packet, 60))
            assert 5 not in track or one(track, 5) in self.tracks
            self.tracks[one(track, 1)] = track
        if 11 in packet:
            event = decode(one(packet, 11))
            track = one(event, 11, state["track"])
            assert track in self.tracks
            name = state["names"][2, one(event, 10)] if 10 in event else None
            self.events.append((time, track, one(event, 9), name))

    def slices(self):
        stacks, found = {}, []
        for time, track, kind, name in sorted(self.events, key=lambda event: event[0]):
            if kind == 1:
                stacks.setdefault(track, []).append((time, name))
            elif kind == 2:
                found.append((*stacks[track].pop(), time))
        return sorted(found)


def random_schedule(rng):
    """ftrace text with many equal times, changes of name and priority, and lost events."""
    running, time, lines = {}, 0, []
    for _ in range(1500):
        time += rng.choice((0, 0, 1, 3))
        cpu, other = rng.randrange(3), rng.randrange(1, 9)
        pid = running.get(cpu, 0)
        head = f"t{pid}-{pid} [{cpu:03}] {rng.choice(('d..2.', 'd.h2.', '..s1.'))} 1.{time:06}:"
        if rng.random() < 0.01:
            lines.append(f"CPU:{cpu} [LOST 3 EVENTS]")
            running[cpu] = other
        elif rng.random() < 0.5:
            event = "sched_waking" if len(lines) < 9 else rng.choice(("sched_waking", "sched_wakeup"))
            lines.append(f"{head} {event}: comm=t{other} pid={other} prio=120 target_cpu=001")
        else:
            prio, state = rng.choice([120] * 9 + [-1]), rng.choice(("R", "R+", "S", "I"))
            lines.append(f"{head} sched_switch: prev_comm={rng.choice('tttttu')}{pid} prev_pid={pid} "
                         f"prev_prio={prio} prev_state={state}"
                         f" ==> next_comm=t{other} next_pid={other} next_prio=120")
            running[cpu] = other
    return "\n".join(lines + [""]).encode()


class Writing(unittest.TestCase):
    def test_overlapping_intervals_keep_their_own_ends(self):
        rng = random.Random(3)
        spans = [(start := rng.randrange(500), f"s{i}", start + rng.choice((0, 1, 9, 400)))
                 for i in range(2000)]
        rows = [f"{end},{rng.choice((0, 5, 5, 5, 6))},{name},{start},{end - start}\n"
                for start, name, end in sorted(spans, key=lambda span: span[2])]
        data = ("_ts,_pid,name,start,dur\n" + "".join(rows)).encode()
        for option in ("", "--compress"):
            self.assertEqual(Viewer(output(f"tk-read | tk-writepf {option}", data)).slices(), sorted(spans))

    def test_times_that_step_back_and_names_that_are_not_text(self):
        times = [random.Random(i).randrange(2**62) for i in range(200)]
        rows = b"".join(b"%d,%d,e\xff%d\n" % (time, i % 3 + 1, i % 7) for i, time in enumerate(times))
        events = Viewer(output("tk-read | tk-writepf", b"_ts,_pid,_event\n" + rows)).events
        self.assertEqual(sorted((time, name) for time, _, _, name in events),
                         sorted((time, f"e\ufffd{i % 7}") for i, time in enumerate(times)))

    def test_a_counter_takes_the_fractions_of_a_trace_in_text(self):
        rows = records("tk-read | tk-writepf --counter e.v | tk-read", b"t-1 [000] 1.000001: e: v=45.5\n")
        self.assertEqual([row["value"] for row in rows if row["ph"] == "C"], [45.5])

    def test_a_thread_waits_to_be_told_its_process(self):
        text = b"a-5 [000] 1.000001: early: k=1\na-5 [000] 1.000002: tracing_mark_write: B|3|x\n"
        tracks = Viewer(output("cat > in.txt; tk-read in.txt | tk-writepf", text)).tracks
        threads = [decode(one(track, 4)) for track in tracks.values() if 4 in track]
        self.assertEqual([(one(each, 1), one(each, 2), one(each, 5)) for each in threads], [(3, 5, b"a")])

    def test_scheduler_events_come_back_exactly_even_behind_a_filter(self):
        fields = "_ts,_event,_cpu,_pid,pid,comm,prev_comm,prev_pid,prev_prio,prev_state,next_comm,next_pid"
        for seed, test in enumerate(("true", "_pid != 3", "_event != \"sched_switch\" || next_pid > 4")):
            stream = output(f"tk-read | tk-select '{test}'", random_schedule(random.Random(seed)))
            show = f"tk-read -e '*,_lost' | tk-select -f {fields},count,since,until"
            self.assertEqual(records(f"tk-writepf | {show}", stream), records(show, stream))

    def test_counters_frames_logs_and_flows_come_back_as_they_were(self):
        frame = {1: 3, 2: 70, 3: 71, 4: 9, 5: "layer", 6: 2, 7: 0, 9: 0x1040, 10: 1}
        data = trace({2: {1: {1: 9, 3: "app"}, 2: {1: 10, 2: "ui", 3: 9}}},
                     {6: {1: [{1: 1, 2: 1000}, {1: 6}]}}, {8: 2, 9: {1: {1: 9, 3: 2}}},
                     {8: 1, 7: {1: {1: 2, 2: 3}, 3: [{1: 0, 5: 6}, {1: 1, 5: 7}]}},
                     {8: 3, 76: {4: frame}}, {8: 8, 76: {5: {1: 3}}}, {8: 4, 76: {1: {1: 4, 2: 71, 3: 5}}},
                     {8: 9, 76: {5: {1: 4}}}, {39: {1: {2: 9, 3: 10, 5: 1005, 6: "tag", 7: 6, 8: "oops"}}})
        wanted = records("tk-read", data)
        self.assertEqual(len(wanted), 7)
        self.assertEqual(records("tk-read | tk-writepf | tk-read", data), wanted)
        flow = trace({8: 1, 11: {9: 3, 23: "x", 47: bytes(range(8))}})
        event, = records("tk-read | tk-writepf | tk-read", flow)
        self.assertEqual(event["flow_ids"], [0x0706050403020100])

    def test_samples_are_also_a_profile_for_each_counter(self):
        stacks = [("cycles" if n % 3 else "faults", [f"leaf{n}" + "x" * 500, "main"]) for n in range(5000)]
        text = "".join(f"a 5/6 [001] {n}.000000: 10 {event}: \n\t 401000 {leaf}+0x1 (/x)\n"
                       f"\t 401100 {root}+0x{n} (/x)\n\n" for n, (event, (leaf, root)) in enumerate(stacks))
        data, sequences, found = output("tk-read | tk-writepf", text.encode()), {}, []
        for packet in filter(lambda packet: 66 in packet, packets(data)):
            if one(packet, 13):
                timebase = decode(one(decode(one(decode(one(packet, 59)), 12)), 1))
                sequences[one(packet, 10)] = {"event": one(timebase, 10).decode()}
            known, sample = sequences[one(packet, 10)], decode(one(packet, 66))
            for table, entries in decode(one(packet, 12)).items():
                known.update({(table, one(entry, 1)): entry.get(2) for entry in map(decode, entries)})
            names = [known[5, known[6, frame][0]][0].decode() for frame in known[7, one(sample, 4)]]
            found.append((known["event"], names[::-1]))
        self.assertEqual(found, stacks)
        self.assertEqual([one(sample, number) for number in (1, 2, 3, 6)], [1, 5, 6, 33330])
        self.assertEqual(len(records("tk-read", data)), 10000)

    def test_memory_events_stay_kernel_events(self):
        data = trace({1: {1: 0, 2: {1: 5, 2: 7, 313: {1: 1, 2: 4096, 3: 1, 4: 9}}}})
        event, = records("tk-read | tk-writepf | tk-read", data)
        self.assertEqual((event["_event"], event["size"]), ("rss_stat", 4096))

    def test_every_slice_ends_with_its_window(self):
        marks = ((1, "B|5|long"), (2, "B|5|short"), (5, "E"), (8, "C|5|n|1"), (9, "E"))
        text = "".join(f"a-5 [000] 1.00000{time}: tracing_mark_write: {mark}\n" for time, mark in marks)
        data = output("cat > in.txt; { tk-read --from 1.000002s --to 1.000004s in.txt; "
                      "tk-read --from 1.000007s in.txt; } | tk-writepf", text.encode())
        self.assertEqual([(start - 10**9, name, end - 10**9) for start, name, end in Viewer(data).slices()],
                         [(1000, "long", 4000), (2000, "short", 4000), (4000, "long", 9000)])


if __name__ == "__main__":
    unittest.main()
