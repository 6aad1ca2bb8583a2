#include "agg/summary.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"

void summary_init(struct summary *summary, struct intake *intake, struct writer *writer,
                  const char *event)
{
    *summary = (struct summary){.intake = intake, .writer = writer, .event = event};
    intake->stage.mirror = intake->every ? writer : NULL;
}

static void make_shape(struct summary *summary, const struct intake *intake)
{
    static const char *const period[] = {PERIOD_COLUMNS};
    shape_free(summary->shape);
    struct shape *shape = summary->shape = shape_new(summary->event, summary->trace, TYPE_TABLE);
    for (size_t i = 0; intake->every && i < COUNT_OF(period); i++)
        shape_add(shape, period[i], HINT_NONE);
    summary->first_key = shape_count(shape);
    for (size_t i = 0; i < intake->key_count; i++)
        shape_add(shape, intake->keys[i].name, HINT_NONE);
    summary->first_column = shape_count(shape);
    for (size_t i = 0; i < summary->names.count; i++)
        shape_add(shape, summary->names.items[i], HINT_NONE);
    size_t last = shape_count(shape);
    if (summary->is_approximate)
        shape_add(shape, APPROXIMATE_COLUMN, HINT_NONE);
    free(summary->values);
    summary->values = mem_alloc(last + 1, sizeof *summary->values);
    summary->values[last] = value_int(1);
}

void summary_begin(struct summary *summary, const struct period *period, const enum hint *hints,
                   bool is_approximate)
{
    const struct intake *intake = summary->intake;
    const char *trace = intake_trace(intake);
    bool is_first = !summary->shape;
    if (!summary->shape || summary->is_approximate != is_approximate ||
        strcmp(summary->trace, trace) != 0) {
        free(summary->trace);
        summary->trace = mem_string(trace);
        summary->is_approximate = is_approximate;
        make_shape(summary, intake);
    }
    for (size_t i = 0; i < summary->first_key; i++)
        shape_set_hint(summary->shape, i, i < 2 ? intake->clock : hint_length(intake->clock));
    for (size_t i = 0; i < intake->key_count; i++)
        shape_set_hint(summary->shape, summary->first_key + i, intake->keys[i].hint);
    for (size_t i = 0; i < summary->names.count; i++)
        shape_set_hint(summary->shape, summary->first_column + i, hints[i]);
    if (period->is_open) {
        summary->values[0] = value_int(period->end);
        summary->values[1] = value_int(period->start);
        summary->values[2] = value_int(time_subtract(period->end, period->start));
    }
    summary->covers_all = !period->is_open;
    if (summary->covers_all)
        writer_tell_facts(summary->writer, &intake->facts);
    if (is_first)
        shape_declare(summary->shape, summary->writer);
}

bool summary_end(struct summary *summary)
{
    const struct intake *intake = summary->intake;
    if (summary->covers_all)
        writer_tell(summary->writer, (struct fact){FACT_LAST, intake->facts.extent.last, NULL});
    return writer_ok(summary->writer);
}

struct value *summary_row(struct summary *summary, const struct period *period, uint32_t group)
{
    if (group != NO_KEY)
        groups_key(&period->groups, group, summary->values + summary->first_key);
    return summary->values + summary->first_column;
}

void summary_free(struct summary *summary)
{
    shape_free(summary->shape);
    list_free(&summary->names);
    free(summary->trace);
    free(summary->values);
}
