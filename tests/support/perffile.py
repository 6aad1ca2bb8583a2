"""Writes perf.data files for tests, from perf.data-file-format.txt and <linux/perf_event.h>."""
from datfile import Dat

HARDWARE, SOFTWARE, TRACEPOINT = 0, 1, 2
IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW = (1 << bit for bit in range(11))
STACK_USER, IDENTIFIER = 1 << 13, 1 << 16
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
INHERIT, FREQ, SAMPLE_ID_ALL, WRITE_BACKWARD = 1, 10, 18, 27
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2 = 1, 2, 3, 4, 7, 9, 10
LOST_SAMPLES, KSYMBOL, DEFERRED = 13, 17, 22
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER, USER_DEFERRED = -128, -512, -640
CPU_COUNT = 4


class Event:
    """Its id on a CPU is `first_id` plus that CPU's number."""

    def __init__(self, perf, name, kind, config, fields, flags, period, read_format):
        self.name, self.fields, self.first_id = name, fields, 100 + CPU_COUNT * len(perf.events)
        bits = bytearray(8)
        for bit in flags:
            bits[bit // 8] |= 1 << (7 - bit % 8 if perf.order == "big" else bit % 8)
        self.attr = (perf.ints(4, kind, perf.attr_size) + perf.ints(8, config, period, fields, read_format)
                     + bits).ljust(perf.attr_size, b"\0")
        self.ids = perf.ints(8, *range(self.first_id, self.first_id + CPU_COUNT))


class Perf:
    """`packing` is the type of the compressed records, or 0."""

    def __init__(self, order="little", long_size=8, pipe=False, packing=0, attr_size=128, has_index=True):
        self.order, self.long_size, self.pipe, self.packing = order, long_size, pipe, packing
        self.attr_size, self.has_index = attr_size, has_index
        self.dat = Dat(order=order, long_size=long_size)
        self.events, self.records, self.more_features = [], [], {}

    def ints(self, size, *numbers):
        return b"".join(self.dat.int(number, size) for number in numbers)

    def text(self, text):
        return text.encode() + bytes(8 - len(text.encode()) % 8)

    def counter(self, name, config=0, kind=SOFTWARE, fields=USUAL, flags=(SAMPLE_ID_ALL,), period=1,
                read_format=4):
        self.events.append(Event(self, name, kind, config, fields, flags, period, read_format))
        return self.events[-1]

    def tracepoint(self, name, declarations, print_format='""', fields=USUAL, **more):
        self.dat.describe(name, declarations, print_format)
        return self.counter(f"test:{name}", self.dat.formats[name]["id"], TRACEPOINT, fields | RAW, **more)

    def record(self, kind, body=b"", misc=0):
        return self.ints(4, kind) + self.ints(2, misc, 8 + len(body)) + body

    def words(self, event, parts):
        return b"".join(data for field, data in parts if event.fields & field)

    def sample(self, event, cpu, time, *values, tid=1, pid=None, host_pid=None, ip=0, mode=KERNEL, period=1,
               addr=0, chain=(), read=()):
        raw = b""
        if event.name.startswith("test:"):
            raw = self.dat.encode(event.name[5:], values, pid=tid if host_pid is None else host_pid)
        number = self.ints(8, event.first_id + cpu % CPU_COUNT)
        self.records.append(self.record(SAMPLE, self.words(event, [
            (IDENTIFIER, number), (IP, self.ints(8, ip)), (TID, self.ints(4, pid or tid, tid)),
            (TIME, self.ints(8, time)), (ADDR, self.ints(8, addr)), (ID, number), (STREAM_ID, number),
            (CPU, self.ints(4, cpu, 0)), (PERIOD, self.ints(8, period)), (READ, self.ints(8, *read)),
            (CALLCHAIN, self.ints(8, len(chain), *chain)),
            (RAW, self.dat.sized(raw + bytes((4 - len(raw)) % 8), 4)), (STACK_USER, bytes(8))]), mode))

    def other(self, kind, cpu, time, body, misc=0):
        event = self.events[0]
        number = self.ints(8, event.first_id + cpu)
        self.records.append(self.record(kind, body + self.words(event, [
            (TID, bytes(8)), (TIME, self.ints(8, time)), (ID, number), (STREAM_ID, number),
            (CPU, self.ints(4, cpu * bool(time), 0)), (IDENTIFIER, number)]), misc))

    def comm(self, time, tid, name, pid=None, cpu=0):
        self.other(COMM, cpu, time, self.ints(4, pid or tid, tid) + self.text(name))

    def fork(self, time, tid, parent, pid=None, kind=FORK):
        self.other(kind, 0, time, self.ints(4, pid or tid, parent, tid, parent) + self.ints(8, time))

    def mmap(self, time, pid, start, size, offset, name):
        head = self.ints(4, pid, pid) + self.ints(8, start, size, offset)
        if pid < 0:
            self.other(MMAP, 0, time, head + self.text(name), KERNEL)
        else:
            self.other(MMAP2, 0, time, head + bytes(24) + self.ints(4, 5, 2) + self.text(name), USER)

    def lose(self, cpu, time, count):
        self.other(LOST, cpu, time, self.ints(8, self.events[0].first_id + cpu, count))

    def end_round(self):
        self.records.append(self.record(68))

    def packed(self, records):
        """Each round in raw zstd blocks of one endless frame, cut at places that suit no record."""
        out, pending, frame = [], b"", b"\x28\xb5\x2f\xfd\0\x38"
        for record in [*records, b""]:
            if record and int.from_bytes(record[:4], self.order) < 64:
                pending += record
                continue
            for at in range(0, len(pending), 333):
                piece = pending[at:at + 333]
                data, frame = frame + (len(piece) << 3).to_bytes(3, "little") + piece, b""
                padded = self.dat.sized(data, 8) + bytes(-len(data) % 8)
                out.append(self.record(self.packing, data if self.packing == 81 else padded))
            out.append(record)
            pending = b""
        return out

    def data(self):
        index = [self.ints(8, event.first_id + cpu, cpu, cpu, -1)
                 for event in self.events for cpu in range(CPU_COUNT)]
        head = self.record(69, self.ints(8, len(index)) + b"".join(index)) if self.has_index else b""
        return head + b"".join(self.packed(self.records) if self.packing else self.records)

    def features(self):
        def string(text):
            return self.dat.sized(self.text(text), 4)

        names = b"".join(event.attr + self.ints(4, CPU_COUNT) + string(event.name) + event.ids
                         for event in self.events)
        found = {3: string("host"), 4: string("6.1.0"), 6: string("x86_64"),
                 12: self.ints(4, len(self.events), self.attr_size) + names, **self.more_features}
        if self.packing:
            found[27] = self.ints(4, 0, 1, 1, 1, 1 << 19)
        if self.dat.formats:
            data = (b"\x17\x08Dtracing0.6\0" + bytes([self.order == "big", self.long_size])
                    + self.ints(4, 4096) + b"".join(self.dat.sections()))
            found[1] = data + bytes(-len(data) % 8)
        return dict(sorted(found.items()))

    def bytes(self):
        magic, features, data = self.ints(8, 0x32454c4946524550), self.features(), self.data()
        if self.pipe:
            formats = features.pop(1, b"")
            return b"".join([magic, self.ints(8, 16),
                             *(self.record(64, event.attr + event.ids) for event in self.events),
                             *(self.record(80, self.ints(8, n) + each) for n, each in features.items()),
                             formats and self.record(66, self.ints(4, len(formats), 0)) + formats, data])
        ids = b"".join(event.ids for event in self.events)
        attrs = b"".join(event.attr + self.ints(8, 104 + i * len(event.ids), len(event.ids))
                         for i, event in enumerate(self.events))
        start = 104 + len(ids) + len(attrs)
        at, table = start + len(data) + 16 * len(features), b""
        for each in features.values():
            table += self.ints(8, at, len(each))
            at += len(each)
        bits = self.ints(self.long_size, sum(1 << number for number in features)).ljust(32, b"\0")
        head = self.ints(8, 104, self.attr_size + 16, 104 + len(ids), len(attrs), start, len(data), 0, 0)
        return b"".join([magic, head, bits, ids, attrs, data, table, *features.values()])
