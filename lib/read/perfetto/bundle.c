#include "read/perfetto/bundle.h"

#include <stdlib.h>

#include "base/mem.h"
#include "stream/format.h"

/* Bounds memory, since a name of two bytes in the file takes many times that once it is read. */
enum { COMPACT_NAME_LIMIT = 1 << 20 };

/* SIZE_MAX if the last is cut short. */
static size_t count_varints(struct cursor column)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    const char *at = column.at;
    size_t count = 0;
    for (; column.end - at >= 8; at += 8)
        count += (size_t)((~load_u64(at) >> 7 & ones) * ones >> 56);
    for (; at < column.end; at++)
        count += (uint8_t)*at < 0x80;
    return cursor_left(&column) && (uint8_t)column.end[-1] >= 0x80 ? SIZE_MAX : count;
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
    bool has_flags =
        takes_wakings && count_varints(columns[WAKING_FLAGS]) == count_varints(compact->times);
    compact->columns[COMPACT_FLAGS] = columns[has_flags ? WAKING_FLAGS : 0];
    compact->event.ts = 0;
    return !bytes.overrun;
}

void compact_free(struct compact *compact)
{
    free(compact->names);
    *compact = (struct compact){0};
}

bool compact_survey(const struct compact *compact, struct event_range *range)
{
    struct cursor times = compact->times, indexes = compact->name_indexes;
    struct event_range seen = {0, INT64_MAX, INT64_MIN, true};
    for (uint64_t time = 0; cursor_left(&times); seen.count++) {
        time += varint_take(&times);
        if (varint_take(&indexes) >= compact->name_count || times.overrun || indexes.overrun)
            return false;
        seen.is_ordered &= (int64_t)time >= seen.last;
        seen.first = MIN(seen.first, (int64_t)time);
        seen.last = MAX(seen.last, (int64_t)time);
    }
    *range = seen;
    for (size_t i = 0; i < COMPACT_FLAGS; i++)
        if (count_varints(compact->columns[i]) != seen.count)
            return false;
    return !cursor_left(&indexes);
}
