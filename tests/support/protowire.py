"""Protobuf's wire format, and the parts of a Perfetto trace, for tests that do not trust tk's own code."""
import struct


def varint(x):
    x &= 2**64 - 1
    out = bytearray()
    while x > 127:
        out.append(x & 127 | 128)
        x >>= 7
    return bytes(out + bytes([x]))


def encode(message):
    """A message is a dict from field numbers to ints, floats, text, bytes, dicts, or lists of those."""
    out = b""
    for number, values in message.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                out += varint(number << 3) + varint(value)
            elif isinstance(value, float):
                out += varint(number << 3 | 1) + struct.pack("<d", value)
            else:
                value = encode(value) if isinstance(value, dict) else value
                value = value.encode() if isinstance(value, str) else value
                out += varint(number << 3 | 2) + varint(len(value)) + value
    return out


def packed(numbers):
    return b"".join(map(varint, numbers))


def trace(*packets):
    return encode({1: list(packets)})


def take_varint(data, at):
    x = shift = 0
    while True:
        x |= (data[at] & 127) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 128:
            return x, at


def decode(data):
    """One level of a message, as a dict from field numbers to lists of ints and bytes."""
    message, at = {}, 0
    while at < len(data):
        tag, at = take_varint(data, at)
        size = {1: 8, 5: 4}.get(tag & 7)
        if size is None:
            value, at = take_varint(data, at)
            size = value if tag & 7 == 2 else None
        if size is not None:
            assert at + size <= len(data)
            value, at = data[at:at + size], at + size
        message.setdefault(tag >> 3, []).append(value)
    return message
