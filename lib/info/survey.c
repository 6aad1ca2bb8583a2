#include "info/survey.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "stream/loss.h"

enum { NAME_COUNT_LIMIT = 200000, TRACE_COUNT_LIMIT = 100000, CPU_COUNT_LIMIT = 65536 };

struct binding {
    struct event_survey *event; /* NULL for a marker */
    const struct field *ts, *cpu;
};

void survey_init(struct survey *survey)
{
    *survey = (struct survey){.events = MAP_OF(struct event_survey),
                              .declared = MAP_OF(struct event_survey),
                              .facts = NO_FACTS,
                              .cpus = INT_MAP_OF(char)};
}

bool survey_begin_trace(struct survey *survey, const char *name)
{
    if (survey->trace_count == TRACE_COUNT_LIMIT)
        return error_set("more than the limit of %d traces", TRACE_COUNT_LIMIT);
    GROW(survey->traces, survey->trace_capacity, survey->trace_count + 1);
    survey->traces[survey->trace_count++] =
        (struct trace_survey){mem_string(name), .stamps = NO_EXTENT, .extent = NO_EXTENT};
    int_map_free(&survey->cpus);
    survey->low_cpus = 0;
    return true;
}

static unsigned kinds_of(const struct field *field)
{
    static const enum field_kind by_hint[HINT_COUNT] = {[HINT_TIME] = KIND_TIME,
                                                        [HINT_DURATION] = KIND_DURATION,
                                                        [HINT_HEX] = KIND_HEX,
                                                        [HINT_TICK] = KIND_TICK,
                                                        [HINT_TICKS] = KIND_TICKS};
    static const enum field_kind by_value[] = {
        [VALUE_FLOAT] = KIND_FLOAT,
        [VALUE_STRING] = KIND_STRING,
        [VALUE_INT_ARRAY] = KIND_INT_ARRAY,
        [VALUE_UINT_ARRAY] = KIND_INT_ARRAY,
        [VALUE_FLOAT_ARRAY] = KIND_FLOAT_ARRAY,
        [VALUE_STRING_ARRAY] = KIND_STRING_ARRAY,
    };
    enum value_kind kind = storage_kind(field->storage);
    if (kind == VALUE_ABSENT)
        return 0;
    bool hinted = kind == VALUE_INT || (kind == VALUE_FLOAT && field->hint);
    return 1U << (hinted ? by_hint[field->hint] : by_value[kind]);
}

/* NULL past the limit. */
static struct event_survey *note_type(struct survey *survey, struct map *events,
                                      const struct type *type)
{
    bool added;
    struct event_survey *event = map_put(events, type->event, strlen(type->event), &added);
    event->fields.value_size = sizeof(unsigned);
    survey->name_count += added && events == &survey->declared;
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        unsigned *kinds = map_put(&event->fields, field->name, strlen(field->name), &added);
        *kinds |= kinds_of(field);
        survey->name_count += added && events == &survey->declared;
    }
    if (survey->name_count <= NAME_COUNT_LIMIT)
        return event;
    error_store("more than the limit of %d names of events and their fields; choose some with "
                "tk-read -e",
                NAME_COUNT_LIMIT);
    return NULL;
}

bool survey_declare(struct survey *survey, const struct type *type)
{
    return type->flags & TYPE_MARKER || note_type(survey, &survey->declared, type);
}

static const struct binding *bind(struct survey *survey, const struct type *type)
{
    struct binding *binding = type_cache_add(&survey->bindings, type, sizeof *binding);
    *binding = (struct binding){NULL, type_find_int(type, "_ts"), type_find_int(type, "_cpu")};
    if (!(type->flags & TYPE_MARKER))
        binding->event = note_type(survey, &survey->events, type);
    return binding;
}

static inline bool note_cpu(struct survey *survey, int64_t cpu)
{
    uint64_t bit = (uint64_t)cpu < 64 ? UINT64_C(1) << cpu : 0;
    if (LIKELY(survey->low_cpus & bit))
        return true;
    survey->low_cpus |= bit;
    int_map_put(&survey->cpus, cpu);
    return survey->cpus.count <= CPU_COUNT_LIMIT ||
           error_set("one trace has more than the limit of %d CPUs", CPU_COUNT_LIMIT);
}

bool survey_take(struct survey *survey, struct rows *rows)
{
    struct trace_survey *latest = &survey->traces[survey->trace_count - 1], trace = *latest;
    for (struct record record; rows_next(rows, &record);) {
        const struct binding *binding = type_cache_get(&survey->bindings, record.type);
        if (UNLIKELY(!binding))
            binding = bind(survey, record.type);
        if (UNLIKELY(!binding->event)) {
            struct loss loss = loss_read(&record);
            if (record.type->flags & TYPE_LEAD_IN)
                trace.lead_in_count++;
            else if (type_is_loss(record.type))
                loss_count(&survey->losses, record.type->trace, &loss);
            continue;
        }
        binding->event->count++;
        trace.count++;
        if (binding->ts) {
            extent_add(&trace.stamps, record_int(&record, binding->ts));
            trace.counts_ticks = binding->ts->hint == HINT_TICK;
        }
        if (binding->cpu && !note_cpu(survey, record_int(&record, binding->cpu)))
            return false;
    }
    trace.cpu_count = survey->cpus.count;
    *latest = trace;
    return true;
}

void survey_end_trace(struct survey *survey, const struct facts *facts)
{
    survey->traces[survey->trace_count - 1].extent = facts->extent;
    facts_merge(&survey->facts, facts);
}

static void free_events(struct map *events)
{
    for (struct event_survey *event = map_first(events); event; event = map_next(event))
        map_free(&event->fields);
    map_free(events);
}

void survey_free(struct survey *survey)
{
    free_events(&survey->events);
    free_events(&survey->declared);
    for (size_t i = 0; i < survey->trace_count; i++)
        free(survey->traces[i].name);
    free(survey->traces);
    counters_free(&survey->losses);
    facts_free(&survey->facts);
    int_map_free(&survey->cpus);
    type_cache_free(&survey->bindings);
}
