#include "base/counters.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/mem.h"

static struct counter *add(struct counters *counters, const struct counter_kind *kind,
                           uint64_t count)
{
    bool added;
    counters->map.value_size = sizeof(struct counter);
    struct counter *counter = map_put(&counters->map, kind->name, strlen(kind->name), &added);
    if (added)
        *counter = (struct counter){.text = mem_string(kind->text), .warns = kind->warns};
    if (__builtin_add_overflow(counter->value, count, &counter->value))
        counter->value = UINT64_MAX;
    return counter;
}

void counters_add(struct counters *counters, const struct counter_kind *kind, uint64_t count)
{
    if (count)
        add(counters, kind, count);
}

void counters_add_at(struct counters *counters, const struct counter_kind *kind, uint64_t count,
                     const char *format, ...)
{
    struct counter *counter = count ? add(counters, kind, count) : NULL;
    if (!counter || counter->place)
        return;
    char place[ERROR_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    counter->place = mem_string(place);
}

void counters_merge(struct counters *counters, const struct counters *more)
{
    for (const struct counter *from = map_first(&more->map); from; from = map_next(from)) {
        struct counter_kind kind = {map_key(&more->map, from, NULL), from->text, from->warns};
        struct counter *to = add(counters, &kind, from->value);
        if (from->place && !to->place)
            to->place = mem_string(from->place);
    }
}

void counters_remove(struct counters *counters, const struct counter_kind *kind)
{
    struct counter *counter = map_find(&counters->map, kind->name, strlen(kind->name));
    if (!counter)
        return;
    free(counter->text);
    free(counter->place);
    map_remove(&counters->map, counter);
}

const struct counter *counters_find(const struct counters *counters,
                                    const struct counter_kind *kind)
{
    return map_find(&counters->map, kind->name, strlen(kind->name));
}

void counters_warn(const struct counters *counters)
{
    for (const struct counter *each = map_first(&counters->map); each; each = map_next(each)) {
        if (each->warns && each->place)
            report_warning("%s: %" PRIu64 " (first at %s)", each->text, each->value, each->place);
        else if (each->warns)
            report_warning("%s: %" PRIu64, each->text, each->value);
    }
}

void counters_free(struct counters *counters)
{
    for (struct counter *each = map_first(&counters->map); each; each = map_next(each)) {
        free(each->text);
        free(each->place);
    }
    map_free(&counters->map);
}
