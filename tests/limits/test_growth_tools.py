"""Inputs on which a stage could hold more than its limits say, or lose count."""
import struct
import unittest

import stream_spec as s
from capped import Capped, save
from uses import SANITIZED

I64, STRING = 8, 10
TS = (b"_ts", I64, 1)


def stream(*frames):
    return s.header() + s.begin() + b"".join(frames) + s.frame(s.TRACE_END) + s.end()


def blocked_task(*later):
    """A task that sleeps in D and is woken, so that tk-spans awaits its reason; then `later`."""
    switch = [TS, (b"_cpu", I64, 0), (b"prev_pid", I64, 0), (b"prev_state", STRING, 0), (b"next_pid", I64, 0)]
    return stream(s.declare(0, b"sched_switch", switch),
                  s.declare(1, b"sched_waking", [TS, (b"pid", I64, 0)]), s.strings(1, b"D"),
                  s.frame(s.ROWS, struct.pack("<HqqqHqHqq", 0, 1, 0, 7, 1, 0, 1, 2, 7)), *later)


@unittest.skipIf(SANITIZED, "the sanitizers need more memory")
class Memory(Capped):
    def count_within(self, megabytes, command, data):
        capped = f"(ulimit -v {megabytes << 10}; {command} {save('input', data)})"
        result = self.call("sh", "-c", f"{capped} | tk-stats count | cells count")
        self.assertNotIn("out of memory", result.errors)
        return int(result.output)

    def test_pairs_keep_no_room_of_long_keys_that_have_ended(self):
        types = [s.declare(n, event, [TS, (b"key", storage, 0)])
                 for n, (event, storage) in enumerate([(b"up", STRING), (b"down", STRING), (b"up", I64)])]
        rows = b"".join(struct.pack("<HqHHqHHqq", 0, n, 1, 1, n, 1, 2, n, n) for n in range(1000))
        data = stream(*types, s.strings(1, b"x" * 100000), s.frame(s.ROWS, rows))
        self.assertEqual(self.count_within(50, "tk-join --pair up,down --on key", data), 1000)

    def test_spans_hold_back_few_records_without_a_time(self):
        rows = s.frame(s.ROWS, struct.pack("<Hq", 2, 1 << 60) * 5000)
        data = blocked_task(s.declare(2, b"e", [(b"n", I64, 0)]), rows * 800)
        self.assertEqual(self.count_within(40, "tk-spans --pass", data), 3 + 800 * 5000)

    def test_spans_hold_back_few_long_records(self):
        texts = s.strings(2, *(bytes([65 + n]) * 50000 for n in range(24)))
        rows = b"".join(struct.pack("<HqH", 2, 3, 2 + n % 24) for n in range(2400))
        data = blocked_task(s.declare(2, b"e", [TS, (b"text", STRING, 0)]), texts, s.frame(s.ROWS, rows))
        self.assertEqual(self.count_within(100, "tk-spans --pass", data), 3 + 2400)


class Counts(Capped):
    def test_each_failed_conversion_in_a_condition_is_counted(self):
        result = self.call("sh", "-c", "printf 's,n\\nx,1\\nx,2\\nx,3\\n' | tk-read | tk-select 'int(s) > 0'")
        self.assertRegex(result.errors, r"failed conversion: 3\n")

    def test_empty_columns_are_kept_however_often_they_are_declared(self):
        def table(*names):
            return stream(s.declare(0, b"e", [(b"n", I64, 0)], flags=2),
                          s.declare(1, b"_columns", [(name, 0, 0) for name in names], flags=2),
                          s.frame(s.ROWS, struct.pack("<Hq", 0, 1)))

        names = [b"c%d" % n for n in range(1000)]
        result = self.call("tk-print", "--csv", save("input", table(*names) * 17 + table(b"last")))
        self.assertEqual(result.output.splitlines()[0], b",".join([b"n", *names, b"last"]))


if __name__ == "__main__":
    unittest.main()
