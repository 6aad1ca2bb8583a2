/* What the reader and the writer of Perfetto traces agree on, beside the two .proto files. */
#ifndef TK_PERFETTO_SCHEMA_H
#define TK_PERFETTO_SCHEMA_H

#include "perfetto/ftrace.pb-c.h"
#include "perfetto/trace.pb-c.h"
#include "stream/value.h"

/* Perfetto's enumerations. */
enum { SEQUENCE_CLEARED = 1, SEQUENCE_NEEDS_STATE = 2 };
enum { PF_CLOCK_MONOTONIC = 3, PF_CLOCK_MONOTONIC_RAW = 5, PF_CLOCK_BOOTTIME = 6 };
enum { PF_CLOCK_SEQUENCE_FIRST = 64, PF_CLOCK_SEQUENCE_LAST = 127 };
enum mark_type { MARK_BEGIN = 1, MARK_END, MARK_INSTANT, MARK_COUNTER };

/* The kernel's CLONE_THREAD. */
enum { CLONES_THREAD = 0x10000 };

/* The numbers of the fields that are coded by hand. */
enum { TRACE_PACKET = 1 };
enum { PACKET_BUNDLE = 1, PACKET_TIMESTAMP = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11 };
enum { PACKET_INTERNED = 12, PACKET_FLAGS = 13, PACKET_CLOCK = 58, PACKET_TRACK = 60 };
enum { PACKET_MACHINE = 98 };
enum { FTRACE_TIMESTAMP = 1, FTRACE_PID = 2, FTRACE_GENERIC = 327 };
enum { SWITCH_PREV_COMM = 1, SWITCH_PREV_PID, SWITCH_PREV_PRIO, SWITCH_PREV_STATE };
enum { SWITCH_NEXT_COMM = 5, SWITCH_NEXT_PID, SWITCH_NEXT_PRIO };

#define FTRACE_ID(NAME) PF__FTRACE_EVENT__EVENT_##NAME

/* Where switches are missing, the writer hands the CPU to pid 0 at this priority, which no task
 * has. The reader leaves such switches out again. */
enum { GAP_PRIO = 1000 };
/* A real switch whose previous task is not known has pid 0 leave at this one. */
enum { UNKNOWN_PRIO = 1001 };

/* The reader may forget a sequence that has been silent while this many others began. The writer
 * opens its own again well before that. */
enum { SEQUENCE_PATIENCE = 8192 };

/* The reader cuts a longer task name, so the writer never leaves one for it to infer. */
enum { TASK_NAME_LIMIT = 63 };

/* Whether the field of an ftrace event holds the id of an interned kernel symbol. */
bool ftrace_is_symbol(const ProtobufCFieldDescriptor *field);

/* A field of FtraceEvent that is an event, or NULL. */
const ProtobufCFieldDescriptor *ftrace_event_named(const char *name);
const ProtobufCFieldDescriptor *ftrace_event_numbered(uint32_t number);

static inline struct value value_of_bytes(ProtobufCBinaryData bytes)
{
    return value_string(bytes.len ? (const char *)bytes.data : "", bytes.len);
}

/* protobuf-c has no const form, but only reads what it packs. */
static inline ProtobufCBinaryData bytes_of_value(struct value text)
{
    return (ProtobufCBinaryData){text.size, (uint8_t *)(text.size ? text.bytes : "")};
}

/* Sets an optional field of a message. */
#define SET_FIELD(message, name, value) ((message).has_##name = true, (message).name = (value))

#endif
