"""Small streams that make a stage do much: a row of a few bytes can name a long string or a new type."""
import os
import struct
import subprocess
import unittest

import stream_spec as s

I64, STRING = 8, 10


def stream(*frames):
    return s.header() + s.begin() + b"".join(frames) + s.frame(s.TRACE_END) + s.end()


@unittest.skipIf("TK_SANITIZED" in os.environ, "the sanitizers need more memory")
class Memory(unittest.TestCase):
    def run_within(self, mib, script, data):
        done = subprocess.run(["sh", "-c", f"ulimit -v {mib << 10}; {script}"], input=data,
                              capture_output=True)
        return done.stdout.decode(errors="replace").strip(), done.stderr.decode()

    def test_open_slices_are_refused_within_a_frame(self):
        marker = s.declare(0, b"tracing_mark_write",
                           [(b"_ts", I64, 1), (b"_pid", I64, 0), (b"ph", STRING, 0), (b"name", STRING, 0)])
        rows = b"".join(struct.pack("<HqqHH", 0, time, 7, 1, 2) for time in range(10000))
        data = stream(marker, s.strings(1, b"B", b"x" * 50000), s.frame(s.ROWS, rows))
        self.assertRegex(self.run_within(150, "tk-spans", data)[1], "64 MiB of names")

    def test_spans_of_many_traces_in_one(self):
        count = 6000
        fields = [(b"_ts", I64, 1), (b"_cpu", I64, 0), (b"vec", I64, 0)]
        types = [s.declare(n, b"softirq_exit" if n % 2 else b"softirq_entry", fields, b"t%d" % (n // 2))
                 for n in range(2 * count)]
        rows = b"".join(struct.pack("<Hqqq", n, n, 0, 1) for n in range(2 * count))
        data = stream(*types, s.frame(s.ROWS, rows))
        self.assertEqual(self.run_within(45, "tk-spans | cells _trace,start", data),
                         ("\n".join(f"t{n},{2 * n}" for n in range(count)), ""))

    def test_csv_of_many_types_under_a_wide_header(self):
        count, fill = 250, 1000
        data = stream(*(s.declare(n, b"e", [(b"f%03d" % n, 1, 0)]) for n in range(count)),
                      s.frame(s.ROWS, b"".join(struct.pack("<HB", n, 7) for n in range(count))))
        names = ",".join(f"f{n:03}" for n in range(count))
        row = (count - 1) * (fill + 1) + len("7\n")
        self.assertEqual(self.run_within(40, f"tk-print --csv -f {names} --fill {'x' * fill} | wc -c", data),
                         (str(len(names) + 1 + count * row), ""))


if __name__ == "__main__":
    unittest.main()
