#include "sql/analysis.h"

#include "sched/latency.h"
#include "spans/spans.h"
#include "sql/perfetto/slices.h"
#include "sql/perfetto/states.h"
#include "sql/tokens.h"

const struct result_table result_tables[] = {
    {"latency", ANALYSIS_LATENCY},         {"sched_slice", ANALYSIS_SPANS},
    {"thread_state", ANALYSIS_SPANS},      {"slice", ANALYSIS_SPANS},
    {"irq_slice", ANALYSIS_SPANS},         {THREAD_EVENT, ANALYSIS_THREADS},
    {BOUNDS_EVENT, ANALYSIS_THREADS},      {SCHED_EVENT, ANALYSIS_SCHED},
    {THREAD_STATE_EVENT, ANALYSIS_STATES}, {SLICE_EVENT, ANALYSIS_SLICES},
    {TRACK_EVENT, ANALYSIS_SLICES},        {0},
};

enum sql_analysis analysis_of(const struct type *type)
{
    for (const struct result_table *table = result_tables; table->name; table++)
        if (strcmp(type->event, table->name) == 0 &&
            (table->analysis >= ANALYSIS_THREADS ||
             (type_find(type, "start") && type_find(type, "dur"))))
            return table->analysis;
    return ANALYSIS_NONE;
}

/* Takes over the stage. */
static bool run_stage(struct analysis_job *job, struct stage *stage)
{
    struct input *input = scratch_input(job->scratch, job->events);
    bool read = stage_read(stage, input, (struct idle_hook){0});
    bool ok = stage_finish(stage, read);
    job->lacks_events = read && !ok && job->analysis <= ANALYSIS_SPANS && !job->writer->failure;
    counters_merge(&job->counters, &stage->counters);
    input_close(input);
    stage_close(stage);
    return ok;
}

static bool run_states(struct analysis_job *job)
{
    bool of_threads = job->analysis == ANALYSIS_STATES;
    struct state_table *table = state_table_new(job->reuses, of_threads, job->options.uses_thread);
    struct spans_options options = {.open = true,
                                    .kinds = spans_find_kinds(state_table_kind(table))};
    struct stage *receiver = state_table_stage(table, true);
    struct writer *spans = stage_inlet(receiver);
    bool ok = (!of_threads || run_stage(job, state_table_stage(table, false))) &&
              run_stage(job, spans_new(spans, &options)) && writer_flush(spans) &&
              state_table_write(table, job->writer);
    /* Perfetto's tables are simply empty in a trace without the scheduler. */
    counters_remove(&job->counters, &(struct counter_kind){.name = "inputs_without_intervals"});
    stage_close(receiver);
    state_table_free(table);
    return ok;
}

bool analysis_run(struct analysis_job *job)
{
    struct latency_options latency = {.blame = job->options.blames, .open = job->options.open};
    struct spans_options spans = {.open = job->options.open};
    switch (job->analysis) {
    case ANALYSIS_LATENCY:
        return run_stage(job, latency_new(job->writer, &latency));
    case ANALYSIS_SPANS:
        return run_stage(job, spans_new(job->writer, &spans));
    case ANALYSIS_THREADS:
        return run_stage(job, thread_table_new(job->writer, job->reuses));
    case ANALYSIS_SLICES:
        return run_stage(job, slice_table_new(job->writer, job->reuses));
    default:
        return run_states(job);
    }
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
