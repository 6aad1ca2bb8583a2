#include "spans/spans.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "sched/task.h"
#include "spans/edges.h"
#include "spans/threads.h"
#include "stream/loss.h"

/* Multiples of --cut between two records. More means a wrong unit, or a damaged time. */
enum { CUT_LIMIT = 1000000 };

/* How many of the traces that were merged into one keep their shapes. */
enum { SHAPES_CAP = 1024 };

struct binding {
    struct dialect dialect;
    struct edge_fields edges;
    struct trace_shapes *shapes;
    bool is_marker;
};

struct spans {
    struct stage stage;
    struct results results;
    struct stacks stacks;
    struct threads threads;
    struct type_cache bindings;
    struct copier copiers[2]; /* one for each writer of the holdback */
    int64_t latest, next_cut, blind_until;
    bool timed; /* whether `latest` and `next_cut` are known */
    /* Of the whole input. */
    bool has_events, has_switches, has_edges;
};

static struct binding *bind(struct spans *spans, const struct type *type)
{
    if (spans->results.shapes_by_trace.count > SHAPES_CAP) {
        type_cache_free(&spans->bindings);
        results_forget_shapes(&spans->results);
    }
    struct binding *binding = type_cache_add(&spans->bindings, type, sizeof *binding);
    dialect_bind(&binding->dialect, type);
    edges_bind(&binding->edges, &binding->dialect, type);
    binding->shapes = results_shapes(&spans->results, type->trace);
    binding->is_marker = type->flags & TYPE_MARKER;
    spans->has_events |= !binding->is_marker;
    spans->has_switches |= binding->dialect.event == EVENT_SWITCH;
    spans->has_edges |= binding->edges.source != EDGES_NONE;
    return binding;
}

static void write_all(struct spans *spans, int64_t now, enum ending ending)
{
    threads_write_all(&spans->threads, now, ending);
    stacks_write_all(&spans->stacks, now, ending);
}

static uint64_t drop_all(struct spans *spans)
{
    return threads_drop_all(&spans->threads) + stacks_drop_all(&spans->stacks);
}

/* An interval that ends exactly on a multiple needs no cut, so a cut waits until time has passed
 * it. */
static bool cut_before(struct spans *spans, int64_t now)
{
    int64_t period = spans->results.options.cut;
    if (time_subtract(now, spans->next_cut) / period > CUT_LIMIT)
        return error_set(
            "--cut would make more than the limit of %d pieces of each interval between "
            "two events; give a longer time",
            CUT_LIMIT);
    for (; spans->next_cut < now && writer_ok(spans->results.holdback.out);
         spans->next_cut = time_add(spans->next_cut, period)) {
        stacks_expire(&spans->stacks, spans->next_cut);
        write_all(spans, spans->next_cut, ENDS_AT_CUT);
        reasons_release(&spans->results.holdback, spans->next_cut);
    }
    return true;
}

static inline bool advance(struct spans *spans, int64_t now)
{
    int64_t period = spans->results.options.cut;
    if (UNLIKELY(!spans->timed)) {
        spans->timed = true;
        spans->latest = now;
        spans->next_cut = period ? time_add(time_floor(now, period), period) : INT64_MAX;
    }
    spans->latest = MAX(spans->latest, now);
    if (period && now > spans->next_cut && !cut_before(spans, now))
        return false;
    if (spans->stacks.deadlines.count)
        stacks_expire(&spans->stacks, now);
    if (holdback_is_holding(&spans->results.holdback))
        reasons_release(&spans->results.holdback, now);
    return true;
}

static void see_loss(struct spans *spans, const struct record *record)
{
    struct loss loss = loss_read(record);
    spans->results.dropped[SPAN_DROP_LOSS] += drop_all(spans);
    if (loss.until.kind)
        spans->blind_until = MAX(spans->blind_until, loss.until.i);
}

static bool see(struct spans *spans, const struct binding *binding, const struct record *record)
{
    const struct dialect *dialect = &binding->dialect;
    struct holdback *holdback = &spans->results.holdback;
    int64_t now = record_int_or(record, dialect->ts, INT64_MAX);
    spans->results.shapes = binding->shapes;
    if (dialect->ts && !advance(spans, now))
        return false;
    /* Records without a time pile up too. */
    if (!dialect->ts)
        reasons_release(holdback, spans->latest);
    if (spans->results.options.pass || binding->is_marker) {
        struct copier *copier = &spans->copiers[holdback_is_holding(holdback)];
        copier->writer = holdback_writer(holdback);
        copier_put(copier, record);
    }
    processes_see(&spans->results.processes, dialect, record);
    if (dialect->event == EVENT_LOSS) {
        see_loss(spans, record);
    } else if (now >= spans->blind_until && binding->edges.source) {
        edges_see(&spans->stacks, &binding->edges, dialect, record);
        /* At once, since each small row of a frame may copy a long name. */
        return stacks_ok(&spans->stacks);
    } else if (now >= spans->blind_until) {
        threads_see(&spans->threads, dialect, record, now);
    }
    return true;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct spans *spans = (struct spans *)stage;
    for (struct record record; rows_next(rows, &record);) {
        const struct binding *binding = type_cache_get(&spans->bindings, record.type);
        if (!see(spans, binding ? binding : bind(spans, record.type), &record))
            return false;
    }
    return task_counts_ok(spans->threads.by_pid.count, spans->threads.by_cpu.count) &&
           stacks_ok(&spans->stacks) && label_store_ok(&spans->results.labels) &&
           writer_ok(spans->results.holdback.out);
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct spans *spans = (struct spans *)stage;
    if (spans->results.options.pass)
        copier_declare(&spans->copiers[0], type);
    return true;
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct spans *spans = (struct spans *)stage;
    spans->timed = false;
    spans->blind_until = INT64_MIN;
    writer_begin_trace(spans->results.holdback.out, segment);
    return true;
}

/* Ticks depend on timing, so they only release what is held: a cut made for one could lie past the
 * trace's last record. Nor may a tick overtake a held result or a cut that is still to come. */
static bool tick(struct stage *stage, int64_t now)
{
    struct spans *spans = (struct spans *)stage;
    struct holdback *holdback = &spans->results.holdback;
    reasons_release(holdback, now);
    if (spans->stacks.deadlines.count)
        now = MIN(now, spans->stacks.deadlines.entries[0].time);
    if (!holdback_is_holding(holdback))
        writer_tick(holdback->out, spans->timed ? MIN(now, spans->next_cut) : now);
    return true;
}

static bool end_trace(struct stage *stage)
{
    struct spans *spans = (struct spans *)stage;
    bool writes = spans->results.options.open && spans->timed;
    /* A complete event is stamped with its beginning, but the trace lasts until its end. */
    while (spans->stacks.deadlines.count)
        if (!advance(spans, spans->stacks.deadlines.entries[0].time))
            return false;
    if (spans->timed)
        stacks_expire(&spans->stacks, spans->latest);
    if (writes)
        write_all(spans, spans->latest, ENDS_OPEN);
    uint64_t open = drop_all(spans);
    spans->results.dropped[SPAN_DROP_OPEN] += writes ? 0 : open;
    results_end_trace(&spans->results, &stage->counters);
    type_cache_free(&spans->bindings);
    writer_end_trace(spans->results.holdback.out);
    return writer_ok(spans->results.holdback.out);
}

static bool finish(struct stage *stage)
{
    static const struct counter_kind unfit = {
        "inputs_without_intervals",
        "inputs with no scheduler, marker, track, function_graph or interrupt events, and so no "
        "intervals",
        true};
    struct spans *spans = (struct spans *)stage;
    if (!spans->has_events || spans->has_switches || stage->status == STATUS_INTERRUPTED)
        return true;
    if (spans->results.options.by_state)
        return error_set("--by-state needs sched_switch and sched_waking events, and the input has "
                         "no sched_switch");
    if (!spans->has_edges)
        counters_add(&stage->counters, &unfit, 1);
    return true;
}

static void close_spans(struct stage *stage)
{
    struct spans *spans = (struct spans *)stage;
    threads_free(&spans->threads);
    stacks_free(&spans->stacks);
    results_free(&spans->results);
    type_cache_free(&spans->bindings);
    for (size_t i = 0; i < COUNT_OF(spans->copiers); i++)
        copier_free(&spans->copiers[i]);
    free(spans);
}

struct stage *spans_new(struct writer *writer, const struct spans_options *options)
{
    struct spans *spans = NEW(struct spans);
    spans->stage = (struct stage){.begin_trace = begin_trace,
                                  .declare = declare,
                                  .take = take,
                                  .tick = tick,
                                  .end_trace = end_trace,
                                  .finish = finish,
                                  .close = close_spans};
    results_init(&spans->results, writer, options);
    stacks_init(&spans->stacks, &spans->results);
    threads_init(&spans->threads, &spans->results, &spans->stacks);
    spans->copiers[0].writer = writer;
    return &spans->stage;
}
