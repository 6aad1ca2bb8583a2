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

/* Reads an FtraceEvent. False if it is malformed. */
static ALWAYS_INLINE bool plain_event_read(struct plain_event *event, struct cursor bytes)
{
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
            event->pid = (uint64_t)(uint32_t)field.value + 1;
        }
    }
    return !bytes.overrun && has_time && event->number;
}

/* Takes the next FtraceEvent from the fields of a bundle. */
static ALWAYS_INLINE bool bundle_next_event(struct cursor *bundle, struct cursor *event)
{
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
