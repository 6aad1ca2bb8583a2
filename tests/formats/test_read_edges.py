"""tk-read at its edges: Ctrl-C on idle input, windows that hold nothing, and many small CTF traces."""
import gzip
import os
import random
import signal
import unittest
from subprocess import PIPE

import ctf_maker
from capped import save
from pipeline import outcome
from uses import HOME, Case, meaning, unread, wait_until, waits


def lines(*seconds):
    return "".join(f"t-1 [000] {each}.000000: e: x={each}\n" for each in seconds).encode()


class Live(Case):
    def interrupt(self, data, *words):
        process = self.start("tk-read", *words, stdin=PIPE)
        process.stdin.write(data)
        wait_until(lambda: not unread(process.stdin) and waits(process), "it waits")
        process.send_signal(signal.SIGINT)
        return self.end(process)

    def test_ctrl_c_before_the_format_is_known_is_success(self):
        for data, words in [(b"", []), (b"", ["--format", "csv"]), (b"", ["--merge"]), (b"t-1 [0", []),
                            (gzip.compress(b"")[:10], [])]:
            with self.subTest((data, words)):
                result = self.interrupt(data, *words)
                self.assertEqual((result.status, result.errors, meaning(result.output)), (0, "", []))
                waited = self.succeeds("tk-latency", data=result.output)
                self.assertEqual(self.succeeds("tk-hist", "latency", data=waited), b"latency: no values\n")

    def test_ctrl_c_in_a_merge_that_leaves_a_file_unread_is_not(self):
        long = save("long.txt", lines(*range(1, 20000)))
        self.assertEqual(self.interrupt(lines(1), "--merge", long, "-").status, -signal.SIGINT)

    def test_a_merge_ends_past_its_window(self):
        process = self.start("tk-read", "--merge", "--to=4s", "-", save("b.txt", lines(2, 8)), stdin=PIPE)
        process.stdin.write(lines(1, 3, 9))
        wait_until(lambda: process.poll() is not None, "it ends")
        result = self.end(process)
        self.assertEqual((result.status, len(meaning(result.output))), (0, 3))


class EmptyWindows(Case):
    def test_a_merge_tells_where_its_events_are(self):
        merge = "tk-read", "--merge", save("a.txt", lines(1, 2, 9)), save("b.txt", lines(3, 8))
        self.assertIn("last event is at 9.000000000s", self.call(*merge, "--from=20s").errors)
        self.assertEqual(self.call(*merge, "--from=5s", "--to=6s").errors, "")

    def test_later_stages_know_the_names_in_a_table(self):
        for table, event in (b"_ts,_event,x\n1,e,5\n9,e,6\n", "e"), (b"_ts,x\n1,5\n9,6\n", "row"):
            stream = self.succeeds("tk-read", "-e", event, "--from=3ns", "--to=5ns", data=table)
            result = self.call("tk-select", "-e", event, "x > 1", data=stream)
            self.assertEqual((result.status, result.errors, meaning(result.output)), (0, "", []))


class Tables(Case):
    def test_an_event_is_not_known_by_a_part_of_its_name(self):
        self.assert_failed(self.call("tk-read", "-e", "a", data=b"_ts,_event\n1,a\n2,a\0b\n"), ":3: .* NUL")

    def test_any_number_of_digits_gets_its_warning(self):
        self.assertIn("kept as text", self.call("tk-read", data=b"_ts,x\n1," + b"7" * 70 + b"\n").errors)


class SmallTraces(Case):
    """Each is opened by only one worker."""

    def session(self, name):
        rng, expected = random.Random(1), []
        for number in range(30):
            trace = ctf_maker.Trace(HOME / name / f"p{number}", {"e": "u8 n;"}, uuid=number + 1)
            for cpu in range(rng.randrange(1, 4)):
                times = sorted(rng.randrange(1, 20) for _ in range(500 if number == 12 else 5))
                trace.add_packet(cpu, [(time, "e", bytes([number])) for time in times])
                expected += [(time, number, cpu) for time in times]
        return HOME / name, sorted(expected)

    def test_the_order_is_the_same_with_any_jobs(self):
        folder, expected = self.session("whole")
        for jobs in "1", "2", "3", "7":
            status, records, errors = outcome(["tk-read", "-j", jobs, folder])
            self.assertEqual((status, errors), (0, ""))
            self.assertEqual([(each["_ts"], each["n"], each["_cpu"]) for each in records], expected)

    def test_damage_to_one_fails_the_read_with_any_jobs(self):
        folder, expected = self.session("damaged")
        os.truncate(folder / "p20" / "channel_0", 70)
        for jobs in "1", "2", "3":
            status, records, errors = outcome(["tk-read", "-j", jobs, folder])
            self.assertEqual((status, len([each for each in records if each["_event"] == "e"])),
                             (1, len(expected) - 5))
            self.assertIn("p20", errors)


if __name__ == "__main__":
    unittest.main()
