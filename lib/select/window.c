#include "select/window.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/number.h"

static enum placement place_point(const struct window *window, int64_t time)
{
    return (window->from.given && time < window->from.ns) ||
                   (window->to.given && time >= window->to.ns)
               ? PLACED_OUTSIDE
               : PLACED_INSIDE;
}

int64_t window_clamp(const struct window *window, int64_t time)
{
    if (window->from.given && time < window->from.ns)
        return window->from.ns;
    return window->to.given ? MIN(time, window->to.ns) : time;
}

enum placement window_place(const struct window *window, const struct timing *timing,
                            const struct record *record)
{
    if (!timing->start)
        return timing->ts ? place_point(window, record_int(record, timing->ts)) : PLACED_NOWHERE;
    int64_t start = record_int(record, timing->start);
    int64_t end = time_add(start, record_int(record, timing->dur));
    int64_t ts = record_int_or(record, timing->ts, end);
    /* An event's own fields may have those two names and mean something else. */
    if (ts != end || end <= start)
        return place_point(window, ts);
    int64_t first = window_clamp(window, start), last = window_clamp(window, end);
    return first == last                   ? PLACED_OUTSIDE
           : first == start && last == end ? PLACED_INSIDE
                                           : PLACED_ACROSS;
}

void reach_add(struct reach *reach, const struct timing *timing, const struct record *record)
{
    if (!timing->ts && !timing->start)
        return;
    int64_t start = record_int_or(record, timing->start, 0);
    int64_t end = time_add(start, record_int_or(record, timing->dur, 0));
    int64_t ts = record_int_or(record, timing->ts, end);
    reach->first = MIN(reach->first, timing->start && ts == end ? MIN(start, ts) : ts);
    reach->last = MAX(reach->last, ts);
}

static bool is_late(const struct window *window, struct reach reach)
{
    return window->from.given && reach.last < window->from.ns;
}

bool window_misses(const struct window *window, struct reach reach)
{
    return reach.first > reach.last || is_late(window, reach) ||
           (window->to.given && reach.first >= window->to.ns);
}

void window_warn(const struct window *window, struct reach reach)
{
    if (reach.first > reach.last || !window_misses(window, reach))
        return;
    bool late = is_late(window, reach);
    char edge[NUMBER_ROOM];
    *put_seconds(edge, late ? reach.last : reach.first) = '\0';
    report_warning("the window misses the input, which %s at %ss; give times with a unit, or count "
                   "from its start with tk-read --relative",
                   late ? "ends" : "begins", edge);
}

struct type *window_widen(const struct type *type, const struct timing *timing)
{
    struct field_spec *specs = type_specs(type);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct field *field = &type->fields[i];
        if (field == timing->ts || field == timing->start || field == timing->dur)
            specs[i].storage = STORAGE_I64;
    }
    struct type *widened = type_copy(type, type->id, specs, NULL);
    free(specs);
    return widened;
}

struct record window_clip(const struct window *window, const struct timing *timing,
                          const struct record *record, const struct type *widened,
                          struct buffer *row)
{
    int64_t start = record_int(record, timing->start);
    int64_t end = window_clamp(window, time_add(start, record_int(record, timing->dur)));
    start = window_clamp(window, start);
    char *to = buffer_room(row, widened->row_size);
    for (size_t i = 0; i < widened->field_count; i++) {
        const struct field *field = &record->type->fields[i];
        /* The next store overwrites the excess. */
        store_u64(to + widened->fields[i].offset, field == timing->ts      ? (uint64_t)end
                                                  : field == timing->start ? (uint64_t)start
                                                  : field == timing->dur
                                                      ? (uint64_t)(end - start)
                                                      : load_u64(record->row + field->offset));
    }
    return (struct record){widened, to, record->strings};
}
