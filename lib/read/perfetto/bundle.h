/* The events in an ftrace bundle, plain and compact, as both passes read them. */
#ifndef TK_READ_PERFETTO_BUNDLE_H
#define TK_READ_PERFETTO_BUNDLE_H

#include "perfetto/schema.h"
#include "perfetto/wire.h"
#include "read/perfetto/shared_texts.h"

struct plain_event {
    int64_t ts;
    uint64_t pid; /* plus 1; 0 if it has none */
    uint32_t number;
    struct cursor body;
};

bool plain_event_read_any(struct plain_event *event, const char *at, const char *end);

/* Reads an FtraceEvent, which PADDING follows. False if it is malformed. */
static ALWAYS_INLINE bool plain_event_read(struct plain_event *event, struct cursor bytes)
{
    /* Recorders write the time, the pid and then the event. If that ends where the bytes do, all
     * that was read lay within them. */
    const char *at = bytes.at;
    uint64_t time = load_u64(at + 1), time_ends = varint_ends(time);
    if (LIKELY(*at == (FTRACE_TIMESTAMP << 3 | WIRE_VARINT) && time_ends)) {
        at += 1 + varint_span(time_ends);
        uint32_t pid = load_u32(at + 1), pid_ends = (uint32_t)varint_ends(pid);
        if (LIKELY(*at == (FTRACE_PID << 3 | WIRE_VARINT) && pid_ends)) {
            at += 1 + varint_span(pid_ends);
            uint32_t word = load_u32(at), is_long = word >> 7 & 1;
            uint32_t high = word >> 8 & 0xff & -is_long, number = (word & 0x7f) >> 3 | high << 4;
            uint32_t size = (uint8_t)at[1 + is_long];
            at += 2 + is_long;
            *event = (struct plain_event){(int64_t)varint_of_64(time, time_ends),
                                          varint_of_32(pid, pid_ends) + 1,
                                          number,
                                          {at, bytes.end, false}};
            if (LIKELY((word & 7) == WIRE_BYTES && (high | size) < 0x80 && number &&
                       at + size == bytes.end))
                return true;
        }
    }
    struct plain_event any; /* so that the caller's can stay in registers */
    bool ok = plain_event_read_any(&any, bytes.at, bytes.end);
    *event = any;
    return ok;
}

/* Takes an FtraceEvent if one is next, and is whole. */
static ALWAYS_INLINE bool bundle_take_event(struct cursor *bundle, struct cursor *event)
{
    struct cursor rest = *bundle;
    if (UNLIKELY(!wire_take_tag(&rest, BUNDLE_EVENT, WIRE_BYTES)))
        return false;
    uint64_t size = varint_take(&rest);
    if (UNLIKELY(rest.overrun || size > cursor_left(&rest)))
        return false;
    *event = (struct cursor){.at = rest.at, .end = bundle->at = rest.at + size};
    return true;
}

/* Takes the next FtraceEvent from the fields of a bundle. */
static ALWAYS_INLINE bool bundle_next_event(struct cursor *bundle, struct cursor *event)
{
    if (LIKELY(bundle_take_event(bundle, event)))
        return true;
    for (struct wire_field field; wire_next(bundle, &field);) {
        if (field.number == BUNDLE_EVENT && field.type == WIRE_BYTES) {
            *event = wire_body(&field);
            return true;
        }
    }
    return false;
}

/* The places of a compact event's numbers. Only a waking may have flags, which are plus 1. */
enum { COMPACT_PID, COMPACT_PRIO, COMPACT_STATE_OR_CPU, COMPACT_FLAGS, COMPACT_NUMBER_COUNT };

struct compact_event {
    int64_t ts;
    uint64_t numbers[COMPACT_NUMBER_COUNT];
    struct cached_text *name;
};

/* The switches or the wakings of a CompactSched. A zeroed one is ready to be opened. */
struct compact {
    struct cursor times, columns[COMPACT_NUMBER_COUNT], name_indexes;
    struct cached_text *names;
    size_t name_count, name_capacity;
    size_t left; /* events, which each column has */
    int64_t ts;  /* of the latest event that was taken */
};

/* It borrows the bytes, which PADDING follows. False if they are malformed. */
bool compact_open(struct compact *compact, struct cursor bytes, bool takes_wakings);
void compact_free(struct compact *compact);

struct event_range {
    size_t count;
    int64_t first, last;
    bool is_ordered;
};

/* Of one that has just been opened. False unless every event can be read. */
bool compact_survey(const struct compact *compact, struct event_range *range);

/* Takes up to `most` events, into `event` and structs every `stride` bytes after it. Returns how
 * many. */
size_t compact_take(struct compact *compact, struct compact_event *event, size_t stride,
                    size_t most);

#endif
