#include "read/perfetto/bundle.h"

#include <stdlib.h>

#include "base/mem.h"
#include "stream/format.h"

/* Bounds memory, since a name of two bytes in the file takes many times that once it is read. */
enum { COMPACT_NAME_LIMIT = 1 << 20 };

bool plain_event_read_any(struct plain_event *event, const char *at, const char *end)
{
    struct cursor bytes = {at, end, false};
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
            event->pid = field.value == UNKNOWN_PID ? 0 : (uint32_t)field.value + UINT64_C(1);
        }
    }
    return !bytes.overrun && has_time && event->number;
}

/* SIZE_MAX if one is too long, or the last is cut short. */
static size_t count_varints(struct cursor column)
{
    enum { LONGEST = 10 };
    const uint64_t ones = UINT64_C(0x0101010101010101);
    const char *at = column.at;
    size_t count = 0, begun = 0; /* bytes of a number that has yet to end */
    for (; column.end - at >= 8; at += 8) {
        uint64_t ends = varint_ends(load_u64(at));
        if (UNLIKELY(begun + (ends ? varint_span(ends) : 9) > LONGEST))
            return SIZE_MAX;
        count += (size_t)((ends >> 7) * ones >> 56);
        begun = ends ? (size_t)__builtin_clzll(ends) / 8 : begun + 8;
    }
    for (; at < column.end && begun < LONGEST; at++) {
        count += (uint8_t)*at < 0x80;
        begun = (uint8_t)*at < 0x80 ? 0 : begun + 1;
    }
    return begun ? SIZE_MAX : count;
}

bool compact_open(struct compact *compact, struct cursor bytes, bool takes_wakings)
{
    struct cursor columns[COMPACT_COLUMN_END];
    for (size_t i = 0; i < COMPACT_COLUMN_END; i++)
        columns[i] = (struct cursor){.at = bytes.at, .end = bytes.at};
    compact->name_count = 0;
    for (struct wire_field field; wire_next(&bytes, &field);) {
        if (field.number >= COMPACT_COLUMN_END)
            continue;
        if (field.type != WIRE_BYTES || cursor_left(&columns[field.number]) ||
            compact->name_count == COMPACT_NAME_LIMIT)
            return false;
        if (field.number != NAME_TABLE) {
            columns[field.number] = wire_body(&field);
            continue;
        }
        if (compact->name_count == compact->name_capacity)
            GROW(compact->names, compact->name_capacity, compact->name_count + 1);
        compact->names[compact->name_count++] = (struct cached_text){
            .text = value_string(field.bytes, (size_t)MIN(field.value, NAME_LIMIT))};
    }
    compact->times = columns[takes_wakings ? WAKING_TIMES : SWITCH_TIMES];
    compact->name_indexes = columns[takes_wakings ? WAKING_NAMES : SWITCH_NAMES];
    compact->columns[COMPACT_PID] = columns[takes_wakings ? WAKING_PIDS : SWITCH_PIDS];
    compact->columns[COMPACT_PRIO] = columns[takes_wakings ? WAKING_PRIOS : SWITCH_PRIOS];
    compact->columns[COMPACT_STATE_OR_CPU] = columns[takes_wakings ? WAKING_CPUS : SWITCH_STATES];
    compact->ts = 0;
    compact->left = count_varints(compact->times);
    bool has_flags = takes_wakings && count_varints(columns[WAKING_FLAGS]) == compact->left;
    compact->columns[COMPACT_FLAGS] = columns[has_flags ? WAKING_FLAGS : 0];
    for (size_t i = 0; i < COMPACT_FLAGS; i++)
        if (count_varints(compact->columns[i]) != compact->left)
            return false;
    return !bytes.overrun && compact->left != SIZE_MAX &&
           count_varints(compact->name_indexes) == compact->left;
}

void compact_free(struct compact *compact)
{
    free(compact->names);
    *compact = (struct compact){0};
}

static NEVER_INLINE uint64_t take_long(struct cursor *column, const char *at)
{
    column->at = at;
    return varint_take(column);
}

/* Of a column that has one more at `*at`. Most are short, and are then taken with no branch on
 * their size. */
static ALWAYS_INLINE uint64_t take_counted(struct cursor *column, const char **at)
{
    uint32_t word = load_u32(*at), ends = (uint32_t)varint_ends(word);
    if (LIKELY(ends)) {
        *at += varint_span(ends);
        return varint_of_32(word, ends);
    }
    uint64_t x = take_long(column, *at);
    *at = column->at;
    return x;
}

/* The same where most are one byte. */
static ALWAYS_INLINE uint64_t take_small(struct cursor *column, const char **at)
{
    return LIKELY((uint8_t) * *at < 0x80) ? (uint8_t) * (*at)++ : take_counted(column, at);
}

/* One loop takes all columns, so that the processor can overlap their chains of loads. */
size_t compact_take(struct compact *compact, struct compact_event *event, size_t stride,
                    size_t most)
{
    struct cursor *columns = compact->columns;
    const char *times = compact->times.at, *indexes = compact->name_indexes.at;
    const char *pids = columns[COMPACT_PID].at, *prios = columns[COMPACT_PRIO].at;
    const char *states = columns[COMPACT_STATE_OR_CPU].at, *flags = columns[COMPACT_FLAGS].at;
    bool has_flags = cursor_left(&columns[COMPACT_FLAGS]);
    size_t count = MIN(most, compact->left);
    uint64_t time = (uint64_t)compact->ts;
    compact->left -= count;
    for (size_t i = 0; i < count; i++, event = (void *)((char *)event + stride)) {
        uint64_t index = take_small(&compact->name_indexes, &indexes);
        if (UNLIKELY(index >= compact->name_count)) {
            compact->left = 0;
            return i;
        }
        event->name = &compact->names[index];
        event->ts = (int64_t)(time += take_counted(&compact->times, &times));
        event->numbers[COMPACT_PID] = take_counted(&columns[COMPACT_PID], &pids);
        event->numbers[COMPACT_PRIO] = take_small(&columns[COMPACT_PRIO], &prios);
        event->numbers[COMPACT_STATE_OR_CPU] =
            take_counted(&columns[COMPACT_STATE_OR_CPU], &states);
        event->numbers[COMPACT_FLAGS] =
            has_flags ? (uint32_t)take_small(&columns[COMPACT_FLAGS], &flags) + UINT64_C(1) : 0;
    }
    compact->ts = (int64_t)time;
    compact->times.at = times, compact->name_indexes.at = indexes;
    columns[COMPACT_PID].at = pids, columns[COMPACT_PRIO].at = prios;
    columns[COMPACT_STATE_OR_CPU].at = states, columns[COMPACT_FLAGS].at = flags;
    return count;
}

bool compact_survey(const struct compact *compact, struct event_range *range)
{
    struct cursor times = compact->times, indexes = compact->name_indexes;
    struct event_range seen = {compact->left, INT64_MAX, INT64_MIN, true};
    const char *time_at = times.at, *index_at = indexes.at;
    uint64_t time = 0;
    for (size_t i = 0; i < seen.count; i++) {
        time += take_counted(&times, &time_at);
        if (UNLIKELY(take_small(&indexes, &index_at) >= compact->name_count))
            return false;
        if (LIKELY(i && (int64_t)time >= seen.last)) {
            seen.last = (int64_t)time;
            continue;
        }
        seen.is_ordered = !i;
        seen.first = MIN(seen.first, (int64_t)time);
        seen.last = MAX(seen.last, (int64_t)time);
    }
    *range = seen;
    return true;
}
