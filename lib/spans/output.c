#include "spans/output.h"

/* clang-format off */
#define TIMES {"start", HINT_TIME, 0}, {"dur", HINT_DURATION, 0}
#define LAST_COLUMNS {"open", HINT_NONE, WITH_OPEN}
#define STACK {"stack", HINT_NONE, WITH_STACK}

const struct result_kind span_kinds[] = {
    {"sched_slice", SPAN_BIT(SPAN_TURN),
     {{"_ts", HINT_TIME, 0}, {.name = "_cpu"}, TASK_COLUMNS, {.name = "prio"},
      {.name = "end_state"}, TIMES, {.name = "process"}, LAST_COLUMNS}},
    {"thread_state", SPAN_BIT(SPAN_STATE),
     {{"_ts", HINT_TIME, 0}, {.name = "_cpu"}, TASK_COLUMNS, {.name = "state"}, TIMES,
      {.name = "io_wait"}, {.name = "blocked_function"}, {.name = "process"}, LAST_COLUMNS, STACK}},
    {"slice", SPAN_BIT(SPAN_SLICE),
     {{"_ts", HINT_TIME, 0}, {.name = "_cpu"}, TASK_COLUMNS, {.name = "name"}, {.name = "depth"},
      TIMES, {"self", HINT_DURATION, 0}, {.name = "kind"}, {.name = "category"},
      {.name = "process"}, {"state", HINT_NONE, WITH_STATE}, LAST_COLUMNS, STACK}},
    {"irq_slice", SPAN_BIT(SPAN_IRQ),
     {{"_ts", HINT_TIME, 0}, {.name = "_cpu"}, {.name = "kind"}, {.name = "name"},
      {.name = "number"}, TIMES, {"self", HINT_DURATION, 0}, LAST_COLUMNS}},
    {"activation", SPAN_BIT(SPAN_ACTIVATION),
     {{"_ts", HINT_TIME, 0}, TASK_COLUMNS, {.name = "prio"}, TIMES, {"period", HINT_DURATION, 0},
      {"latency", HINT_DURATION, 0}, {"run", HINT_DURATION, 0}, {"preempted", HINT_DURATION, 0},
      {.name = "process"}, LAST_COLUMNS}},
    {"binder", SPAN_BIT(SPAN_BINDER),
     {{"_ts", HINT_TIME, 0}, TASK_COLUMNS, TIMES, {.name = "server_pid"}, {.name = "server_comm"},
      {.name = "server_process"}, {.name = "process"}, LAST_COLUMNS}},
    {0},
};
/* clang-format on */

bool spans_drop(struct spans *spans, enum span_kind kind, struct piece *piece, int64_t start,
                enum outcome outcome)
{
    /* The lead-in has the state of every CPU, also of those that a filter has removed since. */
    bool is_doubtful = spans->is_thinned && start < spans->analysis.stage.facts.extent.first &&
                       (kind == SPAN_TURN || kind == SPAN_IRQ);
    if (spans_want(spans, kind) && outcome == OUTCOME_OPEN && spans->options.open && !is_doubtful)
        return false;
    spans->dropped[outcome] += spans_want(spans, kind);
    holdback_drop(&spans->analysis.results.holdback, piece->ticket);
    piece->ticket = 0;
    return true;
}

/* Whether to warn of the open intervals that were left out. Every trace has some, so warn only of
 * one that is longer than all that have ended, and than a tenth of the trace. */
static bool is_telling(const struct spans *spans, enum span_kind kind)
{
    enum { FAIR_PART = 10 };
    const struct timeline *timeline = &spans->analysis.tracker.timeline;
    int64_t length = time_subtract(timeline->latest, timeline->facts->extent.first);
    return spans_want(spans, kind) && !spans->options.open &&
           spans->longest_open[kind] > MAX(spans->longest[kind], length / FAIR_PART);
}

void spans_count(struct spans *spans)
{
    static const struct counter_kind drops[OUTCOME_COUNT] = {
        [OUTCOME_FALSE] = {"spans_false", "intervals dropped because their task turned up on a CPU",
                           false},
        [OUTCOME_BROKEN] = {"spans_broken",
                            "intervals dropped because the event that ends them is missing", true},
        [OUTCOME_BACKWARD] = {"spans_negative",
                              "intervals dropped because time steps back, which 'tk-sort _ts' "
                              "repairs",
                              true},
        [OUTCOME_LOST] = {"spans_across_loss",
                          "intervals dropped because events were lost during them", true},
        [OUTCOME_OPEN] =
            {"spans_open",
             "intervals left out because the trace ends during them; --open writes them", false},
    };
    static const struct counter_kind
        unbegun = {"spans_unbegun", "slices that began before the trace or in a gap", false},
        unused = {"spans_events_in_gap",
                  "events not used for intervals because others were being lost", true},
        untimed = {"spans_untimed",
                   "function calls left out because the trace has no times to split them by", true},
        telling = {"spans_longest_open",
                   "intervals left out that never end, but are the longest of their kind; --open "
                   "writes them",
                   true};
    struct counters *counters = &spans->analysis.stage.counters;
    for (size_t i = OUTCOME_WHOLE + 1; i < OUTCOME_COUNT; i++)
        counters_add(counters, &drops[i], spans->dropped[i]);
    counters_add(counters, &unused, spans->analysis.tracker.unused_count);
    counters_add(counters, &unbegun, spans->nests.unbegun);
    counters_add(counters, &untimed, spans->untimed);
    for (enum span_kind kind = 0; kind < SPAN_KIND_COUNT; kind++)
        counters_add_at(counters, &telling, is_telling(spans, kind), "%s in %s",
                        span_kinds[kind].event, spans->analysis.trace);
    memset(spans->dropped, 0, sizeof spans->dropped);
    memset(spans->longest, 0, sizeof spans->longest);
    memset(spans->longest_open, 0, sizeof spans->longest_open);
    spans->nests.unbegun = spans->untimed = 0;
}
