#include "sort/segments.h"

#include <stdlib.h>

#include "base/mem.h"

/* Traces past the limit count as part of the last. */
enum { SPAN_LIMIT = 10000 };

#define MIXED_NAME "sorted traces"

static const struct counter_kind mixed = {
    "sorts_mixing_traces",
    "sorts that interleaved several traces, whose events later stages will pair as if they were "
    "one; 'tk-sort _trace,_ts' keeps traces of different names apart",
    true};

void segments_begin(struct segments *segments, const char *name)
{
    if (segments->count == SPAN_LIMIT) {
        segments->overflowed = true;
        return;
    }
    GROW(segments->spans, segments->capacity, segments->count + 1);
    segments->current = &segments->spans[segments->count++];
    *segments->current = (struct segment_span){mem_string(name), INT64_MAX, INT64_MIN};
}

static int compare_times(const void *left, const void *right)
{
    const struct segment_span *a = left, *b = right;
    return (a->least > b->least) - (a->least < b->least);
}

static int compare_names(const void *left, const void *right)
{
    const struct segment_span *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static bool stay_apart(struct segments *segments, bool by_time)
{
    struct segment_span *spans = segments->spans;
    qsort(spans, segments->count, sizeof *spans, by_time ? compare_times : compare_names);
    for (size_t i = 1; i < segments->count; i++)
        if (by_time ? spans[i].least <= spans[i - 1].most
                    : !compare_names(&spans[i - 1], &spans[i]))
            return false;
    return !by_time || !segments->overflowed;
}

static bool was_mixed(const struct segments *segments)
{
    for (size_t i = 0; i < segments->count; i++)
        if (strcmp(segments->spans[i].name, MIXED_NAME) == 0)
            return true;
    return false;
}

void segments_plan(struct segments *segments, const struct order *order, struct writer *writer,
                   struct counters *counters)
{
    if (!segments->count)
        return;
    const char *key = order->fields->items[0];
    bool by_time = strcmp(key, "_ts") == 0 && !order->reverse, by_name = strcmp(key, "_trace") == 0;
    bool apart = (by_time || by_name) && stay_apart(segments, by_time);
    counters_add(counters, &mixed, by_time ? !apart || was_mixed(segments) : by_name && !apart);
    if (by_name) {
        segments->parting = PARTING_BY_NAME;
        return;
    }
    bool one = apart || segments->count == 1;
    writer_begin_trace(writer, (struct segment){.name = one ? segments->spans->name : MIXED_NAME});
    segments->parting = apart && segments->count > 1 ? PARTING_BY_TIME : PARTING_NONE;
    segments->next = 1;
}

static void follow_times(struct segments *segments, struct writer *writer,
                         const struct record *record)
{
    const struct field **stamp = type_cache_get(&segments->stamps, record->type);
    if (!stamp) {
        stamp = type_cache_add(&segments->stamps, record->type, sizeof *stamp);
        *stamp = type_find_int(record->type, "_ts");
    }
    int64_t ts = record_int_or(record, *stamp, INT64_MIN);
    while (segments->next < segments->count && ts >= segments->spans[segments->next].least)
        writer_begin_trace(writer,
                           (struct segment){.name = segments->spans[segments->next++].name});
}

void segments_follow(struct segments *segments, struct writer *writer, const struct record *record)
{
    const char *name = record->type->trace;
    if (segments->parting == PARTING_BY_TIME) {
        follow_times(segments, writer, record);
    } else if (!segments->open_name || strcmp(segments->open_name, name) != 0) {
        free(segments->open_name);
        segments->open_name = mem_string(name);
        writer_begin_trace(writer, (struct segment){.name = name});
    }
}

void segments_free(struct segments *segments)
{
    for (size_t i = 0; i < segments->count; i++)
        free(segments->spans[i].name);
    free(segments->spans);
    free(segments->open_name);
    type_cache_free(&segments->stamps);
}
