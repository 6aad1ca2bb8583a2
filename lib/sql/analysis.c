#include "sql/analysis.h"

#include "sched/latency.h"
#include "spans/spans.h"

const struct result_table result_tables[] = {
    {"latency", ANALYSIS_LATENCY},    {"sched_slice", ANALYSIS_SPANS},
    {"thread_state", ANALYSIS_SPANS}, {"slice", ANALYSIS_SPANS},
    {"irq_slice", ANALYSIS_SPANS},    {0},
};

enum analysis analysis_of(const struct type *type)
{
    for (const struct result_table *table = result_tables; table->name; table++)
        if (strcmp(type->event, table->name) == 0 && type_find(type, "start") &&
            type_find(type, "dur"))
            return table->analysis;
    return ANALYSIS_NONE;
}

struct stage *analysis_new(enum analysis analysis, struct writer *writer)
{
    static const struct latency_options latency = {.blame = true};
    static const struct spans_options spans = {0};
    return analysis == ANALYSIS_LATENCY ? latency_new(writer, &latency) : spans_new(writer, &spans);
}
