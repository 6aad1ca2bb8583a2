/* What the reader and the writer of Perfetto traces agree on, beside the .proto files. */
#ifndef TK_PERFETTO_SCHEMA_H
#define TK_PERFETTO_SCHEMA_H

#include "perfetto/ftrace_events.h"
#include "perfetto/trace.pb-c.h"
#include "stream/value.h"

/* Perfetto's enumerations. */
enum { SEQUENCE_CLEARED = 1, SEQUENCE_NEEDS_STATE = 2 };
enum { PF_CLOCK_REALTIME = 1 };
enum { PF_CLOCK_MONOTONIC = 3, PF_CLOCK_MONOTONIC_RAW = 5, PF_CLOCK_BOOTTIME = 6 };
enum { PF_CLOCK_SEQUENCE_FIRST = 64, PF_CLOCK_SEQUENCE_LAST = 127 };
enum mark_type { MARK_BEGIN = 1, MARK_END, MARK_INSTANT, MARK_COUNTER };

/* Records that both know. */
#define TRACK_EVENT "track_event"
#define COUNTER_EVENT "counter"
#define FRAME_EVENT "frame"
#define LOG_EVENT "log"
#define BENCHMARK_EVENT "benchmark_metadata"

/* The category of a track event that the writer made of a `counter`, and the reader makes one of.
 */
#define COUNTER_CATEGORY "_counter"

/* The kernel's CLONE_THREAD. */
enum { CLONES_THREAD = 0x10000 };

/* The numbers of the fields that are coded by hand. */
enum { TRACE_PACKET = 1 };
enum { PACKET_BUNDLE = 1, PACKET_TIMESTAMP = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11 };
enum { PACKET_INTERNED = 12, PACKET_FLAGS = 13, PACKET_CLOCK = 58, PACKET_TRACK = 60 };
enum { PACKET_MACHINE = 98, PACKET_ASIDE = 200, ASIDE_TRUE_TIME = 1, ASIDE_FOR_VIEWER };
enum { BUNDLE_CPU = 1, BUNDLE_EVENT = 2, BUNDLE_COMPACT = 4 };
enum compact_column {
    SWITCH_TIMES = 1,
    SWITCH_STATES,
    SWITCH_PIDS,
    SWITCH_PRIOS,
    NAME_TABLE, /* a field for each name, while the others are packed */
    SWITCH_NAMES,
    WAKING_TIMES,
    WAKING_PIDS,
    WAKING_CPUS,
    WAKING_PRIOS,
    WAKING_NAMES,
    WAKING_FLAGS,
    COMPACT_COLUMN_END
};
enum { FTRACE_TIMESTAMP = 1, FTRACE_PID = 2 };
enum { SWITCH_PREV_COMM = 1, SWITCH_PREV_PID, SWITCH_PREV_PRIO, SWITCH_PREV_STATE };
enum { SWITCH_NEXT_COMM = 5, SWITCH_NEXT_PID, SWITCH_NEXT_PRIO };

/* Where switches are missing, the writer hands the CPU to pid 0 at this priority, which no task
 * has. The reader leaves such switches out again. */
enum { GAP_PRIO = 1000 };
/* A real switch whose previous task is not known has pid 0 leave at one of these: the second if
 * its state is not known either. */
enum { UNKNOWN_PRIO = 1001, STATELESS_PRIO };
/* The pid of an ftrace event whose task is not known. Perfetto needs one, and takes this for 0. */
#define UNKNOWN_PID (UINT64_C(1) << 32)

/* Every CPU has an idle task of pid 0, whose name may be its own. In tables it goes by this. */
static inline int32_t task_or_idle(int32_t pid, size_t cpu)
{
    return pid ? pid : INT32_MIN + (int32_t)(cpu & UINT16_MAX);
}

static inline bool task_is_idle(int32_t pid)
{
    return !pid || pid <= INT32_MIN + UINT16_MAX;
}

/* The `success` of a sched_waking that the writer has added, and the reader leaves out. */
enum { WAKING_IS_ADDED = 2 };
enum { WAKE_COMM = 1, WAKE_PID, WAKE_PRIO, WAKE_SUCCESS, WAKE_TARGET_CPU };

/* The reader may forget a sequence that has been silent while this many others began. The writer
 * opens its own again well before that. */
enum { SEQUENCE_PATIENCE = 8192 };

/* The reader cuts a longer task name, so the writer never leaves one for it to infer. */
enum { INFERRED_NAME_LIMIT = 63 };

static inline struct value value_of_bytes(ProtobufCBinaryData bytes)
{
    return value_string(bytes.len ? (const char *)bytes.data : "", bytes.len);
}

static inline struct cursor cursor_of_bytes(ProtobufCBinaryData bytes)
{
    const char *at = value_of_bytes(bytes).bytes;
    return (struct cursor){.at = at, .end = at + bytes.len};
}

/* protobuf-c has no const form, but only reads what it packs. */
static inline ProtobufCBinaryData bytes_of_value(struct value text)
{
    return (ProtobufCBinaryData){text.size, (uint8_t *)(text.size ? text.bytes : "")};
}

/* An optional field of text or an integer, by its name. Absent if it is not set, or is no such
 * field. */
struct value message_get(const ProtobufCMessage *message, const char *name);
/* False if it cannot hold the value. It borrows the bytes of text. */
bool message_set(ProtobufCMessage *message, const char *name, struct value value);

/* Sets an optional field of a message. */
#define SET_FIELD(message, name, value) ((message).has_##name = true, (message).name = (value))

#endif
