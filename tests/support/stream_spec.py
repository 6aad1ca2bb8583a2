"""A reader and a writer of streams, made from tk-stream(5) alone."""
import struct

MAGIC = b"\x89tk\r\n\x1a\n\0"
BEGIN, TYPE, STRINGS, ROWS, RESET, TICK, TRACE_END, END = range(1, 9)
CODES = ["", "B", "H", "I", "Q", "b", "h", "i", "q", "d", "H", "H", "H", "H", "H", "", ""]


def crc_entry(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0x82f63b78 if crc & 1 else 0)
    return crc


CRC_TABLE = [crc_entry(byte) for byte in range(256)]


def crc32c(data):
    crc = 0xffffffff
    for byte in data:
        crc = crc >> 8 ^ CRC_TABLE[(crc ^ byte) & 0xff]
    return crc ^ 0xffffffff


def text(data):
    return struct.pack("<I", len(data)) + data


def header(version=1):
    start = MAGIC + struct.pack("<I", version)
    return start + struct.pack("<I", crc32c(start))


def frame(kind, payload=b""):
    size = len(payload)
    rest = struct.pack("<IHH", size, kind, (size ^ size >> 16 ^ kind ^ 0xffff) & 0xffff) + payload
    return struct.pack("<I", crc32c(rest)) + rest


def begin(name=b"", live=False):
    return frame(BEGIN, struct.pack("<I", live) + text(name))


def declare(number, event, fields, trace=b"", flags=0):
    """Each field is a name, a storage and a hint."""
    return frame(TYPE, struct.pack("<3H", number, flags, len(fields)) + event + b"\0" + trace + b"\0" +
                 b"".join(bytes([storage, hint]) + name + b"\0" for name, storage, hint in fields))


def strings(first, *items):
    return frame(STRINGS, struct.pack("<H", first) + b"".join(map(text, items)))


def end(status=0, why=b"", counters=()):
    """Each counter is a value, flags, a name, a text and a place."""
    return frame(END, struct.pack("<I", status) + text(why) + struct.pack("<I", len(counters)) + b"".join(
        struct.pack("<QB", value, flags) + b"".join(map(text, texts)) for value, flags, *texts in counters))


def frames(data):
    at = 0
    while at < len(data):
        assert data[at:at + 16] == header()
        at, kind = at + 16, None
        yield RESET, b""
        while kind != END:
            size, kind = struct.unpack_from("<IH", data, at + 4)
            payload = data[at + 12:at + 12 + size]
            assert data[at:at + 12 + size] == frame(kind, payload)
            at += 12 + size
            yield kind, payload


def texts(data):
    at = 0
    while at < len(data):
        size, = struct.unpack_from("<I", data, at)
        yield data[at + 4:at + 4 + size]
        at += 4 + size


def read_type(payload):
    _, flags, count = struct.unpack_from("<3H", payload)
    event, trace, rest = payload[6:].split(b"\0", 2)
    fields = []
    for _ in range(count):
        storage = rest[0]
        name, rest = rest[2:].split(b"\0", 1)
        if CODES[storage]:
            fields.append((name.decode(), storage))
    layout = struct.Struct("<H" + "".join(CODES[storage] for _, storage in fields))
    return {"_event": event.decode(), "_trace": trace.decode()}, fields, layout


def read_value(storage, raw, table):
    if storage < 10:
        return raw
    if storage == 10:
        return table[raw].decode(errors="replace")
    if storage == 14:
        return [item.decode(errors="replace") for item in texts(table[raw])]
    return [item for item, in struct.iter_unpack("<" + "qQd"[storage - 11], table[raw])]


def records(data):
    """Each record as a dict, markers too."""
    for kind, payload in frames(data):
        if kind == RESET:
            types, table = [], [b""]
        elif kind == TYPE:
            types.append(read_type(payload))
        elif kind == STRINGS:
            table += texts(payload[2:])
        at = 0
        while kind == ROWS and at < len(payload):
            constants, fields, layout = types[payload[at] | payload[at + 1] << 8]
            values = layout.unpack_from(payload, at)[1:]
            at += layout.size
            yield constants | {name: read_value(storage, raw, table)
                               for (name, storage), raw in zip(fields, values)}
