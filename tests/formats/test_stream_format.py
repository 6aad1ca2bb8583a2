"""tk against a second implementation of tk-stream(5)."""
import json
import struct
import subprocess
import unittest

import stream_spec as s

EVENT = s.declare(0, b"e", [(b"n", 1, 0)])
CLOSE = s.frame(s.TRACE_END) + s.end()


def run(command, data=b""):
    return subprocess.run(command, shell=True, input=data, capture_output=True)


class StreamFormat(unittest.TestCase):
    def test_another_reader_gets_what_tk_print_does(self):
        stream = run("tk-read --relative --to 400ms $DATA/board.dat").stdout
        printed = [json.loads(line) for line in run("tk-print --json", stream).stdout.splitlines()]
        self.assertGreater(len(printed), 300)
        self.assertEqual(list(s.records(stream)), printed)

    def test_a_switch_takes_at_most_40_bytes(self):
        stream = run("TK_TABLE_CAP= tk-read -e sched_switch $DATA/board.dat").stdout
        size = sum(len(payload) for kind, payload in s.frames(stream) if kind == s.ROWS)
        self.assertTrue(20 < size / 3255 <= 40, size)

    def test_unknown_optional_frames_flags_and_hints_are_passed_over(self):
        stream = (s.header() + s.frame(0x8001, b"later") + s.declare(0, b"e", [(b"n", 1, 99)], flags=0x40) +
                  s.begin() + s.frame(s.ROWS, b"\0\0\7") + s.frame(s.TRACE_END, b"later") + s.end())
        self.assertEqual(run("tk-print --csv -f n", stream).stdout, b"n\n7\n")

    def test_a_newer_version_is_refused_by_name(self):
        result = run("tk-print", s.header(2) + s.end())
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"version 2 stream", result.stderr)

    def test_malformed_frames_with_right_checksums_are_refused(self):
        many = [(b"f%d" % i, 1, 0) for i in range(1025)]
        for body, cause in [
            (EVENT + s.begin() + s.frame(s.ROWS, b"\1\0\7") + CLOSE, "no declared type"),
            (EVENT + s.begin() + s.frame(s.ROWS, b"\0\0") + CLOSE, "cut short"),
            (EVENT + s.frame(s.RESET) + s.begin() + s.frame(s.ROWS, b"\0\0\7") + CLOSE, "no declared type"),
            (EVENT + s.frame(s.ROWS, b"\0\0\7") + s.end(), "out of place"),
            (s.begin() + s.begin() + CLOSE, "out of place"),
            (s.begin() + s.end(), "ends inside a trace"),
            (EVENT + EVENT + s.end(), "out of turn"),
            (s.strings(2, b"x") + s.end(), "out of turn"),
            (s.declare(0, b"e", [(b"n", 17, 0)]) + s.end(), "unknown storage"),
            (s.declare(0, b"e", [(b"n", 1, 0)] * 2) + s.end(), "two fields"),
            (s.declare(0, b"e", many) + s.end(), "limit of 1024 fields"),
            (s.strings(1, *[b""] * 65536) + s.end(), "past the limit"),
            (s.frame(9) + s.end(), "unknown kind"),
            (s.end(4), "malformed"),
            (struct.pack("<IIHH", 0, 5 << 20, 4, 0xffff ^ 4 ^ 0x50), "no frame begins there"),
            (s.end(1, b"tk-read: no such file"), "tk-read: no such file"),
            (s.end() + b"failed\n", "is not a tk stream: 'failed"),
        ]:
            result = run("tk-print", s.header() + body)
            self.assertEqual(result.returncode, 1, cause)
            self.assertIn(cause, result.stderr.decode())

    def test_the_worst_status_of_joined_streams_wins(self):
        for statuses, wanted in [((0, 3, 0), 3), ((3, 1), 1), ((0, 0), 0)]:
            stream = b"".join(s.header() + s.end(status) for status in statuses)
            self.assertEqual(run("tk-latency | tk-print", stream).returncode, wanted)


if __name__ == "__main__":
    unittest.main()
