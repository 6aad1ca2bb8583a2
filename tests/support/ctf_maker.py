"""Writes CTF traces by hand, for the tests of the CTF reader."""
import json
import struct
from pathlib import Path

MAGIC = 0xC1FC1FC1
ALIASES = "".join(f"typealias integer {{ size = {bits}; align = 8; signed = {int(sign == 's')}; }} := "
                  f"{sign}{bits};\n" for sign in "us" for bits in (8, 16, 32, 64))


class Trace:
    """A trace laid out like LTTng's. `events` maps each name to the TSDL of its payload's members."""

    def __init__(self, folder, events, order="<", env="", clock="freq = 1000000000;", context="", uuid=None):
        self.folder, self.order, self.ids = Path(folder), order, list(events)
        self.folder.mkdir(parents=True)
        classes = "".join(f'event {{ name = "{name}"; id = {number}; fields := struct {{ {fields} }}; }};\n'
                          for number, (name, fields) in enumerate(events.items()))
        (self.folder / "metadata").write_text(f"""/* CTF 1.8 */
            {ALIASES}
            trace {{
                major = 1; minor = 8; byte_order = {"le" if order == "<" else "be"};
                {f'uuid = "00000000-0000-0000-0000-{uuid:012}";' if uuid else ""}
                packet.header := struct {{ u32 magic; u64 stream_instance_id; }};
            }};
            env {{ {env} }};
            clock {{ name = main; {clock} }};
            typealias integer {{ size = 64; align = 8; map = clock.main.value; }} := time;
            stream {{
                packet.context := struct {{
                    time timestamp_begin; time timestamp_end; u64 content_size; u64 packet_size;
                    u64 packet_seq_num; u64 events_discarded; u32 cpu_id;
                }};
                event.header := struct {{ u16 id; time timestamp; }};
                {f"event.context := struct {{ {context} }};" if context else ""}
            }};
            {classes}""")

    def add_packet(self, cpu, events, span=None, number=0, discarded=0, file=None):
        """An event is its time, its name, and the bytes of its context and payload."""
        body = b"".join(struct.pack(self.order + "HQ", self.ids.index(name), time) + data
                        for time, name, data in events)
        begin, end = span or (events[0][0], events[-1][0])
        head = struct.Struct(self.order + "IQ6QI")
        bits = 8 * (head.size + len(body))
        with open(self.folder / (file or f"channel_{cpu}"), "ab") as out:
            out.write(head.pack(MAGIC, cpu, begin, end, bits, bits, number, discarded, cpu) + body)


def integer(bits, order="<", signed=False, role=None, **more):
    """A field class of CTF 2."""
    return {"type": f"fixed-length-{'' if signed else 'un'}signed-integer", "length": bits, "alignment": 8,
            "byte-order": "little-endian" if order == "<" else "big-endian",
            **({"roles": [role]} if role else {}), **more}


def structure(members, **more):
    return {"type": "structure", **more,
            "member-classes": [{"name": name, "field-class": each} for name, each in members.items()]}


def fragments(*objects):
    return "".join(f"\x1e{json.dumps(each)}\n" for each in ({"type": "preamble", "version": 2}, *objects))


class Trace2(Trace):
    """The same packets, as CTF 2. `events` maps each name to a dictionary of its payload's field classes."""

    def __init__(self, folder, events, order="<", aliases=None):
        super().__init__(folder, dict.fromkeys(events, ""), order)

        def with_roles(**members):
            return structure({name: integer(bits, order, role=role)
                              for name, (bits, role) in members.items()})

        (self.folder / "metadata").write_text(fragments(
            *({"type": "field-class-alias", "name": name, "field-class": each}
              for name, each in (aliases or {}).items()),
            {"type": "trace-class", "packet-header-field-class": with_roles(
                magic=(32, "packet-magic-number"), instance=(64, "data-stream-id"))},
            {"type": "clock-class", "id": "main", "frequency": 10 ** 9},
            {"type": "data-stream-class", "default-clock-class-id": "main",
             "packet-context-field-class": with_roles(
                 begin=(64, "default-clock-timestamp"), end=(64, "packet-end-default-clock-timestamp"),
                 content=(64, "packet-content-length"), size=(64, "packet-total-length"),
                 number=(64, "packet-sequence-number"),
                 discarded=(64, "discarded-event-record-counter-snapshot"), cpu_id=(32, None)),
             "event-record-header-field-class": with_roles(
                 id=(16, "event-record-class-id"), time=(64, "default-clock-timestamp"))},
            *({"type": "event-record-class", "id": number, "name": name,
               "payload-field-class": structure(fields)}
              for number, (name, fields) in enumerate(events.items()))))
