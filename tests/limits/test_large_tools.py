"""The limits of the tools that take seconds, or over 1 GB, to reach."""
import unittest

import stream_spec as s
from capped import Capped, save

NUMBERS = "{ echo n; count; } | tk-read"
LONG_NAMES = f"""{NUMBERS} | tk-select -s "name='$long'\""""


def aggregates(function):
    return f"$(names a 256 | sed 's/a[0-9]*/&={function}/g')"


class Tools(Capped):
    def test_running_results(self):
        self.refused(1800, f"{NUMBERS} | capped tk-stats -g n {aggregates('sum(n)')}", "limit of 1024 MiB")
        self.refused(1200, f"{LONG_NAMES} | capped tk-stats -g n {aggregates('last(name)')}",
                     "limit of 1024 MiB")

    def test_distinct_text(self):
        self.refused(700, f"{LONG_NAMES} | capped tk-stats -g n 'distinct(name)'", "256 MiB of them")

    def test_ranges_of_percentiles(self):
        groups = f"{NUMBERS} | tk-select -s 'g=n // 1000' -s 'v=n % 1000' -f g,v"
        for words in "tk-stats 'p50(v)'", "tk-hist v":
            self.refused(500, f"{groups} | capped {words} -g g", "limit of 8000000 different values")

    def test_traces(self):
        self.refused(400, "table _trace,n t%d,1 | tk-read | capped tk-stats count", "limit of 1000000 traces")
        self.refused(700, 'table _trace,n "%d$long,1" | tk-read | capped tk-stats count',
                     "256 MiB of their names")

    def test_what_joins_keep(self):
        rows = f"{LONG_NAMES} | capped tk-join --on n --take other=name"
        for words in "--asof row", "--lookup - /dev/null":
            self.refused(600, f"{rows} {words}", "limit of 512 MiB")

    def test_tables_of_a_stream(self):
        text = bytes((1 << 20) - 6)  # with its size and its number, a payload of 1 MiB
        full = s.header() + b"".join(s.strings(number, text) for number in range(1, 33))
        self.assertEqual(self.call("tk-info", save("full", full + s.end())).status, 0)
        past = save("past", full + s.strings(33, b"x") + s.end())
        self.refused(100, f"capped tk-info {past}", "limit of 32 MiB")


if __name__ == "__main__":
    unittest.main()
