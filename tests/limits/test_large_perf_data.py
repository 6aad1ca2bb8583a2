"""The limits of perf.data that take long to reach."""
import unittest

from capped import Capped, save
from perffile import KSYMBOL, Perf


def counting():
    perf = Perf(pipe=True)
    perf.counter("cpu-clock")
    return perf


class PerfData(Capped):
    def check(self, megabytes, perf, cause):
        self.refused(megabytes, f"capped tk-read {save('t.data', perf.bytes())}", cause)

    def test_the_mappings_of_a_process(self):
        perf = counting()
        for number in range(262145):
            perf.mmap(0, 7, number, 1, 0, "/a")
        self.check(100, perf, "limit of 262144")

    def test_the_mappings_of_all_processes(self):
        perf = counting()
        for number in range(4096):
            perf.mmap(0, 1, number, 1, 0, "/a")
        for pid in range(2, 2000):
            perf.fork(0, pid, 1)
            perf.mmap(0, pid, 0, 1, 0, "/b")
        self.check(700, perf, "limit of 256 MiB")

    def test_ids(self):
        perf = counting()
        for first in range(0, 1 << 20, 4096):
            ids = perf.ints(8, *range(first, first + 4097))
            perf.records.append(perf.record(64, perf.events[0].attr + ids))
        self.check(200, perf, "limit of 1048576")

    def test_unpacking(self):
        def block(kind, size, data):
            return (size << 3 | kind << 1).to_bytes(3, "little") + data

        perf = counting()
        head = perf.ints(4, KSYMBOL) + perf.ints(2, 0, 65528)
        records = (block(0, 8, head) + block(1, 65520, b"\0")) * 4000
        perf.records += [perf.record(81, b"\x28\xb5\x2f\xfd\0\x38"), *[perf.record(81, records)] * 5]
        self.check(100, perf, "limit of 2000 times")


if __name__ == "__main__":
    unittest.main()
