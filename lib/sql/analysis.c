#include "sql/analysis.h"

#include "sched/latency.h"
#include "spans/spans.h"
#include "sql/tokens.h"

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

struct stage *analysis_new(enum analysis analysis, const struct analysis_options *options,
                           struct writer *writer)
{
    return analysis == ANALYSIS_LATENCY
               ? latency_new(writer, &(struct latency_options){.blame = options->blames})
               : spans_new(writer, &(struct spans_options){0});
}

bool analysis_needs_blame(const char *sql)
{
    static const char *const parts_of_names[] = {"culprit", "irq_time"};
    for (size_t i = 0; i < COUNT_OF(parts_of_names); i++)
        if (strcasestr(sql, parts_of_names[i]))
            return true;
    for (struct sql_token token = sql_first_token(sql), next; token.kind; token = next) {
        next = sql_first_token(token.at + token.size);
        if (sql_is(&token, "natural include pragma pragma_table_info pragma_table_xinfo") ||
            (sql_is(&token, "*") && sql_is(&next, "from ,")))
            return true;
    }
    return false;
}
