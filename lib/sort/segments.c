#include "sort/segments.h"

#include <stdlib.h>

#include "base/mem.h"

/* Any further traces are mixed into the last. */
enum { SEPARATE_TRACE_CAP = 100000 };

static const struct counter_kind mixed = {
    "sorts_mixing_traces",
    "sorts that interleaved several traces, which no analysis will take; 'tk-sort _trace,_ts' "
    "keeps traces of different names apart, and 'tk-read --merge' makes them one",
    true};

void segments_init(struct segments *segments)
{
    *segments = (struct segments){.facts = NO_FACTS, .stray.extent = NO_EXTENT};
}

void segments_begin(struct segments *segments, const char *name)
{
    if (segments->count == SEPARATE_TRACE_CAP) {
        segments->current->is_mixed = true;
        return;
    }
    GROW(segments->traces, segments->capacity, segments->count + 1);
    segments->current = &segments->traces[segments->count++];
    *segments->current = (struct sorted_trace){mem_string(name), NO_EXTENT, NO_EXTENT,
                                               strcmp(name, MIXED_SEGMENT) == 0};
}

void segments_end(struct segments *segments, const struct facts *facts)
{
    segments->current->extent = facts->extent;
    facts_merge(&segments->facts, facts);
}

static int compare_times(const void *left, const void *right)
{
    const struct sorted_trace *a = left, *b = right;
    return (a->stamps.first > b->stamps.first) - (a->stamps.first < b->stamps.first);
}

static int compare_names(const void *left, const void *right)
{
    const struct sorted_trace *a = left, *b = right;
    return strcmp(a->name, b->name);
}

/* Sorts the traces, and marks those that the order cannot tell apart. False if any is mixed. */
static bool part(struct segments *segments, bool by_time)
{
    struct sorted_trace *traces = segments->traces;
    qsort(traces, segments->count, sizeof *traces, by_time ? compare_times : compare_names);
    bool apart = !traces[0].is_mixed;
    for (size_t i = 1; i < segments->count; i++) {
        if (by_time ? traces[i].stamps.first <= traces[i - 1].stamps.last
                    : !compare_names(&traces[i - 1], &traces[i]))
            traces[i - 1].is_mixed = traces[i].is_mixed = true;
        apart &= !traces[i].is_mixed;
    }
    return apart;
}

void segments_finish(struct segments *segments, struct writer *writer)
{
    if (segments->current && !segments->current->is_mixed)
        writer_tell(writer, (struct fact){FACT_LAST, segments->current->extent.last, NULL});
}

static void begin_output(struct segments *segments, struct writer *writer,
                         struct sorted_trace *trace)
{
    struct facts facts = segments->facts;
    facts.extent = trace->is_mixed ? NO_EXTENT : trace->extent;
    facts.reordered |= trace->is_mixed;
    segments->current = trace;
    writer_begin_trace(writer,
                       (struct segment){.name = trace->is_mixed ? MIXED_SEGMENT : trace->name});
    writer_tell_facts(writer, &facts);
}

void segments_plan(struct segments *segments, const struct order *order, struct writer *writer,
                   struct counters *counters)
{
    segments->current = NULL;
    if (!segments->count)
        return;
    const char *key = order->fields->items[0];
    bool by_time = strcmp(key, "_ts") == 0 && !order->reverse, by_name = strcmp(key, "_trace") == 0;
    bool apart = (by_time || by_name) && part(segments, by_time);
    counters_add(counters, &mixed, (by_time || by_name) && !apart);
    segments->facts.reordered |= !order_keeps_time(order);
    if (by_name) {
        segments->stray.is_mixed = !apart;
        segments->parting = PARTING_BY_NAME;
        return;
    }
    segments->traces[0].is_mixed |= !apart && segments->count > 1;
    segments->parting = apart && segments->count > 1 ? PARTING_BY_TIME : PARTING_NONE;
    begin_output(segments, writer, segments->traces);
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
    struct sorted_trace *end = segments->traces + segments->count;
    while (segments->current + 1 < end && ts >= segments->current[1].stamps.first) {
        segments_finish(segments, writer);
        begin_output(segments, writer, segments->current + 1);
    }
}

static void follow_names(struct segments *segments, struct writer *writer, const char *name)
{
    if (segments->current && strcmp(segments->current->name, name) == 0)
        return;
    segments_finish(segments, writer);
    struct sorted_trace *stray = &segments->stray;
    free(stray->name);
    stray->name = mem_string(name);
    struct sorted_trace *trace =
        bsearch(stray, segments->traces, segments->count, sizeof *trace, compare_names);
    begin_output(segments, writer, trace ? trace : stray);
}

void segments_follow(struct segments *segments, struct writer *writer, const struct record *record)
{
    if (segments->parting == PARTING_BY_TIME)
        follow_times(segments, writer, record);
    else
        follow_names(segments, writer, record->type->trace);
}

void segments_free(struct segments *segments)
{
    for (size_t i = 0; i < segments->count; i++)
        free(segments->traces[i].name);
    free(segments->traces);
    free(segments->stray.name);
    facts_free(&segments->facts);
    type_cache_free(&segments->stamps);
}
