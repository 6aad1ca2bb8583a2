/* The events in an ftrace bundle, plain and compact, as both passes read them. */
#ifndef TK_READ_PERFETTO_BUNDLE_H
#define TK_READ_PERFETTO_BUNDLE_H

#include "perfetto/schema.h"
#include "perfetto/wire.h"

struct plain_event {
    int64_t ts;
    uint64_t pid; /* plus 1; 0 if it has none */
    uint32_t number;
    struct cursor body;
};

static inline uint64_t plain_pid(uint64_t field)
{
    return field == UNKNOWN_PID ? 0 : (uint32_t)field + UINT64_C(1);
}

/* Reads an FtraceEvent. False if it is malformed. */
static ALWAYS_INLINE bool plain_event_read(struct plain_event *event, struct cursor bytes)
{
    /* Recorders write the time, the pid and then the event. */
    if (LIKELY(wire_take_tag(&bytes, FTRACE_TIMESTAMP, WIRE_VARINT))) {
        struct cursor usual = bytes;
        int64_t ts = (int64_t)varint_take(&usual);
        bool has_pid = wire_take_tag(&usual, FTRACE_PID, WIRE_VARINT);
        uint64_t pid = varint_take(&usual), tag = varint_take(&usual), size = varint_take(&usual);
        *event = (struct plain_event){ts, plain_pid(pid), (uint32_t)tag >> 3, usual};
        if (LIKELY(has_pid && (tag & ~UINT64_C(0xfffffff8)) == WIRE_BYTES && event->number &&
                   size == cursor_left(&usual) && !usual.overrun))
            return true;
        bytes.at--;
    }
    bool has_time = false;
    *event = (struct plain_event){0};
    for (struct wire_field field; wire_next(&bytes, &field);) {
        if (field.type == WIRE_BYTES) {
            event->number = field.number;
            event->body = wire_body(&field);
        } else if (field.number == FTRACE_TIMESTAMP) {
            event->ts = (int64_t)field.value;
            has_time = true;
        } else if (field.number == FTRACE_PID) {
            event->pid = plain_pid(field.value);
        }
    }
    return !bytes.overrun && has_time && event->number;
}

/* Takes an FtraceEvent if one is next and is short, as most are. */
static ALWAYS_INLINE bool bundle_take_short_event(struct cursor *bundle, struct cursor *event)
{
    if (LIKELY(cursor_left(bundle) > INT8_MAX + 2 &&
               bundle->at[0] == (BUNDLE_EVENT << 3 | WIRE_BYTES) &&
               (uint8_t)bundle->at[1] <= INT8_MAX)) {
        *event = (struct cursor){.at = bundle->at + 2, .end = bundle->at + 2 + bundle->at[1]};
        bundle->at = event->end;
        return true;
    }
    return false;
}

/* Takes the next FtraceEvent from the fields of a bundle. */
static ALWAYS_INLINE bool bundle_next_event(struct cursor *bundle, struct cursor *event)
{
    if (LIKELY(bundle_take_short_event(bundle, event)))
        return true;
    for (struct wire_field field; wire_next(bundle, &field);) {
        if (field.number == BUNDLE_EVENT && field.type == WIRE_BYTES) {
            *event = wire_body(&field);
            return true;
        }
    }
    return false;
}

/* Text, with its id in the writer for as long as the epoch lasts. */
struct cached_text {
    struct value text;
    unsigned epoch;
    uint16_t id;
};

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
    struct compact_event event; /* the current one */
};

/* It borrows the bytes. False if they are malformed. */
bool compact_open(struct compact *compact, struct cursor bytes, bool takes_wakings);
void compact_free(struct compact *compact);

struct event_range {
    size_t count;
    int64_t first, last;
    bool is_ordered;
};

/* Of one that has just been opened. False unless every event can be read. */
bool compact_survey(const struct compact *compact, struct event_range *range);

/* False at the end. */
static ALWAYS_INLINE bool compact_next(struct compact *compact)
{
    struct compact_event *event = &compact->event;
    if (!cursor_left(&compact->times))
        return false;
    event->ts = (int64_t)((uint64_t)event->ts + varint_take(&compact->times));
#pragma GCC unroll 4
    for (size_t i = 0; i < COMPACT_FLAGS; i++)
        event->numbers[i] = varint_take(&compact->columns[i]);
    struct cursor *flags = &compact->columns[COMPACT_FLAGS];
    event->numbers[COMPACT_FLAGS] =
        cursor_left(flags) ? (uint32_t)varint_take(flags) + UINT64_C(1) : 0;
    uint64_t index = varint_take(&compact->name_indexes);
    if (UNLIKELY(index >= compact->name_count))
        return false;
    event->name = &compact->names[index];
    return true;
}

#endif
