#include "spans/results.h"

#include "base/number.h"

enum { COLUMN_ROOM = 20 };

struct column_spec {
    const char *name;
    enum span_field field;
};

/* clang-format off */
#define TASK_COLUMNS {"_ts", SPAN_TS}, {"_cpu", SPAN_CPU}, {"_pid", SPAN_PID}, {"_tgid", SPAN_TGID}, \
    {"_comm", SPAN_COMM}, {"pid", SPAN_PID}, {"comm", SPAN_COMM}

static const struct {
    const char *event;
    struct column_spec columns[COLUMN_ROOM];
} layouts[SPAN_KIND_COUNT] = {
    {"sched_slice", {TASK_COLUMNS, {"prio", SPAN_PRIO}, {"end_state", SPAN_STATE},
                     {"start", SPAN_START}, {"dur", SPAN_DUR}, {"process", SPAN_PROCESS}}},
    {"thread_state", {TASK_COLUMNS, {"state", SPAN_STATE}, {"start", SPAN_START}, {"dur", SPAN_DUR},
                      {"io_wait", SPAN_IO_WAIT}, {"blocked_function", SPAN_FUNCTION},
                      {"process", SPAN_PROCESS}}},
    {"slice", {TASK_COLUMNS, {"name", SPAN_NAME}, {"depth", SPAN_DEPTH}, {"start", SPAN_START},
               {"dur", SPAN_DUR}, {"self", SPAN_SELF}, {"kind", SPAN_SORT},
               {"category", SPAN_CATEGORY}, {"process", SPAN_PROCESS}}},
    {"irq_slice", {{"_ts", SPAN_TS}, {"_cpu", SPAN_CPU}, {"kind", SPAN_SORT}, {"name", SPAN_NAME},
                   {"number", SPAN_NUMBER}, {"start", SPAN_START}, {"dur", SPAN_DUR},
                   {"self", SPAN_SELF}}},
};
/* clang-format on */

static const struct counter_kind drop_kinds[SPAN_DROP_COUNT] = {
    {"spans_open",
     "intervals left out because the trace ends during them; tk-spans --open writes them", true},
    {"spans_across_loss", "intervals dropped because events were lost during them", true},
    {"spans_broken", "intervals dropped because the event that ends them is missing", true},
    {"spans_negative", "intervals dropped because time steps back, which 'tk-sort _ts' repairs",
     true},
    {"spans_unbegun", "intervals that began before the trace or in a gap", false},
    {"spans_untimed", "function calls left out because the trace has no times to split them by",
     true},
};

struct form {
    struct shape *shapes[2]; /* one for each writer, so that each keeps its types */
    size_t count;
    uint8_t fields[COLUMN_ROOM];
};

struct trace_shapes {
    struct form forms[SPAN_KIND_COUNT];
};

static void add_column(struct form *form, struct column_spec column)
{
    enum span_field field = column.field;
    enum hint hint = field == SPAN_TS || field == SPAN_START   ? HINT_TIME
                     : field == SPAN_DUR || field == SPAN_SELF ? HINT_DURATION
                                                               : HINT_NONE;
    for (size_t i = 0; i < COUNT_OF(form->shapes); i++)
        shape_add(form->shapes[i], column.name, hint);
    form->fields[form->count++] = (uint8_t)field;
}

struct trace_shapes *results_shapes(struct results *results, const char *trace)
{
    bool added;
    struct trace_shapes *shapes = map_put(&results->shapes_by_trace, trace, strlen(trace), &added);
    for (size_t kind = 0; added && kind < SPAN_KIND_COUNT; kind++) {
        struct form *form = &shapes->forms[kind];
        for (size_t i = 0; i < COUNT_OF(form->shapes); i++)
            form->shapes[i] = shape_new(layouts[kind].event, trace, 0);
        for (const struct column_spec *column = layouts[kind].columns; column->name; column++)
            add_column(form, *column);
        if (kind == SPAN_SLICE && results->options.by_state)
            add_column(form, (struct column_spec){"state", SPAN_STATE});
        if (results->options.open)
            add_column(form, (struct column_spec){"open", SPAN_OPEN});
    }
    return shapes;
}

void results_init(struct results *results, struct writer *writer,
                  const struct spans_options *options)
{
    *results = (struct results){.options = *options,
                                .shapes_by_trace = MAP_OF(struct trace_shapes),
                                .processes.labels = &results->labels};
    reasons_init(&results->holdback, writer);
    results->shapes = results_shapes(results, "");
    for (size_t kind = 0; kind < SPAN_KIND_COUNT; kind++)
        shape_declare(results->shapes->forms[kind].shapes[0], writer);
}

bool results_time(struct results *results, struct span *span, int64_t start, int64_t end,
                  enum ending ending)
{
    span->at[SPAN_TS] = value_int(end);
    span->at[SPAN_START] = value_int(start);
    span->at[SPAN_DUR] = value_int(time_subtract(end, start));
    span->at[SPAN_OPEN] = value_int(ending == ENDS_OPEN);
    if (ending == ENDS_AT_CUT)
        return end > start;
    results->dropped[SPAN_DROP_NEGATIVE] += end < start;
    return end >= start;
}

void results_put(struct results *results, enum span_kind kind, struct span *span)
{
    struct value *at = span->at, values[COLUMN_ROOM];
    if (at[SPAN_TGID].kind) {
        at[SPAN_PROCESS] = processes_name(&results->processes, at[SPAN_TGID].i);
    } else if (at[SPAN_PID].kind) {
        struct process process = processes_find(&results->processes, at[SPAN_PID].i);
        at[SPAN_TGID] = process.tgid;
        at[SPAN_PROCESS] = process.name;
    }
    const struct form *form = &results->shapes->forms[kind];
    for (size_t i = 0; i < form->count; i++)
        values[i] = at[form->fields[i]];
    struct shape *shape = form->shapes[holdback_is_holding(&results->holdback)];
    shape_put(shape, holdback_writer(&results->holdback), values);
}

void results_forget_shapes(struct results *results)
{
    struct map *all = &results->shapes_by_trace;
    for (struct trace_shapes *each = map_first(all); each; each = map_next(each))
        for (size_t kind = 0; kind < SPAN_KIND_COUNT; kind++)
            for (size_t i = 0; i < COUNT_OF(each->forms[kind].shapes); i++)
                shape_free(each->forms[kind].shapes[i]);
    map_free(all);
    results->shapes = NULL;
}

static void forget_trace(struct results *results)
{
    results_forget_shapes(results);
    processes_free(&results->processes);
    label_store_free(&results->labels);
}

void results_end_trace(struct results *results, struct counters *counters)
{
    reasons_release_all(&results->holdback);
    forget_trace(results);
    for (size_t i = 0; i < SPAN_DROP_COUNT; i++)
        counters_add(counters, &drop_kinds[i], results->dropped[i]);
    memset(results->dropped, 0, sizeof results->dropped);
}

void results_free(struct results *results)
{
    forget_trace(results);
    reasons_free(&results->holdback);
}
