"""What tk-record costs a board, against `cat trace_pipe`: `make bench-guest`."""
import statistics
import sys
from collections import namedtuple
from pathlib import Path

import guest

Cost = namedtuple("Cost", "cpu memory sleeps bytes events")
out = guest.boot("bench.sh", Path(sys.argv[1]), guest.STEADY_CLOCK)


def cost(name):
    return Cost(*(int(word) for kind in ("cost", "bytes", "events")
                  for word in (out / f"{name}.{kind}").read_text().split()))


record, pipe = cost("record"), cost("pipe")
print(f"{'For the same load':24}{'tk record':>12}{'trace_pipe':>12}{'ratio':>8}")
for label, ours, theirs in [("events", record.events, pipe.events),
                            ("CPU time, ms", record.cpu // 1000, pipe.cpu // 1000),
                            ("bytes sent", record.bytes, pipe.bytes),
                            ("peak memory, KiB", record.memory, pipe.memory)]:
    print(f"{label:24}{ours:12,}{theirs:12,}{ours / theirs:8.2f}")
print(f"peak memory with the kernel's symbols: {cost('symbols').memory:,} KiB")
# The two idle runs differ by five seconds, and not in their start or their end.
print(f"wakeups a second when idle: {(cost('long').sleeps - cost('short').sleeps) / 5:.1f}")
delays = [int(line) for line in (out / "marker.delays").read_text().split()]
print(f"delay of a marker: median {statistics.median(delays):.0f} ms, longest {max(delays)} ms")
for name in "record", "pipe":
    print((out / f"{name}.err").read_text(), end="")
