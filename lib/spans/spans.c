#include "spans/spans.h"

#include "base/error.h"
#include "base/mem.h"
#include "spans/cpus.h"
#include "spans/slices.h"
#include "spans/threads.h"

enum {
    USUAL_KINDS = SPAN_BIT(SPAN_ACTIVATION) - 1,
    THREAD_KINDS = SPAN_BIT(SPAN_STATE) | SPAN_BIT(SPAN_ACTIVATION),
};

struct span_binding {
    struct analysis_binding common;
    struct edge_fields edges;
    bool tells_detail, has_more; /* has_more: it needs see_more besides the tracker */
};

/* The kinds of interval that are made from an event, which may be EVERY_EVENT. */
static unsigned kinds_from(const struct spans *spans, const char *event)
{
    unsigned bit = EVENT_BIT(dialect_event(event));
    enum edge_source source = edges_source(event);
    unsigned threads = THREAD_KINDS | (spans->options.by_state ? SPAN_BIT(SPAN_SLICE) : 0);
    bool is_detail = bit == EVENT_BIT(EVENT_BLOCKED_REASON) ||
                     (bit == EVENT_BIT(EVENT_STACK) && spans->options.stacks);
    return !*event  ? ~0U
           : source ? SPAN_BIT(source >= EDGES_TRANSACTION ? SPAN_BINDER : SPAN_SLICE)
           : bit == EVENT_BIT(EVENT_SWITCH) ? SPAN_BIT(SPAN_TURN) | threads
           : bit & WAKE_EVENTS              ? threads
           : bit & INTERRUPT_EVENTS         ? SPAN_BIT(SPAN_IRQ)
           : is_detail                      ? SPAN_BIT(SPAN_STATE)
                                            : 0;
}

/* The nests that become unreliable when a filter keeps only some records of such an event. A filter
 * by task leaves each thread's own slices whole. */
static unsigned nests_lost(enum edge_source source, unsigned thinning)
{
    unsigned own = source == EDGES_MARKER        ? 1U << NEST_MARKER
                   : source == EDGES_TRACK_EVENT ? 1U << NEST_THREAD_TRACK
                                                 : 1U << NEST_FUNCTION;
    unsigned shared = source == EDGES_MARKER        ? 1U << NEST_ASYNC
                      : source == EDGES_TRACK_EVENT ? 1U << NEST_ASYNC | 1U << NEST_TRACK
                                                    : 0;
    return thinning == LACK_BY_TASK ? shared : own | shared;
}

/* Later stages are told, so that a check on such intervals does not pass just because there are
 * none. */
static void leave_out(struct spans *spans, unsigned kinds, enum lack lack)
{
    for (enum span_kind kind = 0; kind < SPAN_KIND_COUNT; kind++)
        if (kinds & spans->options.kinds & SPAN_BIT(kind))
            writer_tell(spans->analysis.stage.mirror,
                        (struct fact){FACT_LACK, lack, span_kinds[kind].event});
    spans->undetermined |= kinds & spans->options.kinds;
}

static bool learn(struct stage *stage, struct fact *fact)
{
    struct spans *spans = (struct spans *)stage;
    if (!analysis_learn(stage, fact) || fact->kind != FACT_LACK)
        return fact->kind != FACT_REORDERED;
    const unsigned *known = map_find(&stage->facts.lacks, fact->text, strlen(fact->text));
    unsigned thinning = lack_thinning((unsigned)fact->number | (known ? *known : 0));
    unsigned kinds = kinds_from(spans, fact->text) & spans->options.kinds;
    enum edge_source source = edges_source(fact->text);
    if (kinds && !thinning)
        analysis_miss(&spans->analysis, fact->text);
    if (!kinds || !thinning)
        return true;
    spans->is_thinned = true;
    if (source && source < EDGES_TRANSACTION) {
        spans->lost_nests |= nests_lost(source, thinning);
        if (thinning != LACK_BY_TASK)
            leave_out(spans, kinds, LACK_LEFT_OUT);
        return true;
    }
    if (thinning == LACK_BY_CPU)
        kinds &= ~(SPAN_BIT(SPAN_TURN) | SPAN_BIT(SPAN_IRQ));
    spans->kinds &= ~kinds;
    leave_out(spans, kinds, LACK_LEFT_OUT);
    return true;
}

static const struct span_binding *bind(struct spans *spans, const struct type *type)
{
    struct span_binding *binding = analysis_bind(&spans->analysis, type, sizeof *binding);
    const struct dialect *dialect = &binding->common.tracking.dialect;
    bool is_made = kinds_from(spans, type->event) & spans->options.kinds;
    if (is_made)
        edges_bind(&binding->edges, dialect, type);
    binding->tells_detail =
        is_made && (dialect->event == EVENT_BLOCKED_REASON || dialect->event == EVENT_STACK);
    binding->has_more = binding->tells_detail || binding->edges.source;
    spans->has_sources |= is_made;
    return binding;
}

static void cut_all(struct spans *spans, int64_t now, enum ending ending)
{
    nests_expire(&spans->nests, now);
    cpus_cut(spans, now, ending);
    threads_cut(spans, now, ending);
    slices_cut(spans, now, ending);
}

static NEVER_INLINE bool make_cuts(struct spans *spans)
{
    struct timeline *timeline = &spans->analysis.tracker.timeline;
    struct holdback *holdback = &spans->analysis.results.holdback;
    if (!spans->has_cut_lead_in)
        cut_all(spans, timeline->first_cut, ENDS_BEFORE_WINDOW);
    spans->has_cut_lead_in = true;
    for (int64_t cut; timeline_cut_is_due(timeline);) {
        if (!timeline_take_cut(timeline, &cut) || !writer_ok(holdback->out))
            return false;
        uint64_t written = spans->cut_count;
        cut_all(spans, cut, ENDS_AT_CUT);
        holdback_release(holdback, cut);
        if (written == spans->cut_count)
            timeline_skip_cuts(timeline);
    }
    return true;
}

static ALWAYS_INLINE bool advance(struct spans *spans, int64_t now)
{
    struct holdback *holdback = &spans->analysis.results.holdback;
    timeline_advance(&spans->analysis.tracker.timeline, now);
    if (UNLIKELY(spans->options.cut) && !make_cuts(spans))
        return false;
    if (UNLIKELY(spans->nests.deadlines.count))
        nests_expire(&spans->nests, now);
    if (holdback_is_holding(holdback))
        holdback_release(holdback, now);
    return true;
}

static bool see_more(struct spans *spans, const struct span_binding *binding,
                     const struct record *record)
{
    const struct dialect *dialect = &binding->common.tracking.dialect;
    if (binding->tells_detail)
        threads_see_detail(spans, dialect, record);
    return !binding->edges.source || slices_see(spans, &binding->edges, dialect, record);
}

/* A marker, a part of the lead-in, or a record with no time. */
static NEVER_INLINE bool see_other(struct spans *spans, const struct span_binding *binding,
                                   const struct record *record)
{
    const struct dialect *dialect = &binding->common.tracking.dialect;
    bool is_loss = dialect->event == EVENT_LOSS;
    if (is_loss && dialect->ts && !advance(spans, record_int(record, dialect->ts)))
        return false;
    analysis_pass(&spans->analysis, &binding->common, record);
    if (is_loss)
        nests_end_all(&spans->nests, NO_VALUE, OUTCOME_LOST);
    return analysis_see_other(&spans->analysis, &binding->common, record) &&
           see_more(spans, binding, record);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct spans *spans = (struct spans *)stage;
    struct analysis *analysis = &spans->analysis;
    analysis->results.strings = rows->strings;
    bool ok = true;
    for (struct record record; ok && rows_next(rows, &record);) {
        const struct span_binding *binding = type_cache_get(&analysis->bindings, record.type);
        if (UNLIKELY(!binding))
            binding = bind(spans, record.type);
        const struct tracking *tracking = &binding->common.tracking;
        analysis->results.types = binding->common.types;
        if (UNLIKELY(!tracking->is_plain)) {
            ok = see_other(spans, binding, &record);
            continue;
        }
        int64_t now = int_read(&tracking->ts, &record);
        if (!(ok = advance(spans, now)))
            break;
        analysis_pass(analysis, &binding->common, &record);
        if (tracker_see(&analysis->tracker, tracking, &record, now) && binding->has_more)
            ok = see_more(spans, binding, &record);
    }
    analysis->tracker.record = NULL;
    return ok && analysis_tidy(analysis);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct spans *spans = (struct spans *)stage;
    spans->kinds = spans->options.kinds;
    spans->lost_nests = 0;
    spans->is_thinned = spans->has_cut_lead_in = spans->has_reasons = false;
    spans->reasonless = 0;
    return analysis_begin_trace(stage, segment);
}

/* A tick may not overtake a slice that is to end by itself. */
static bool tick(struct stage *stage, int64_t now)
{
    const struct heap *deadlines = &((struct spans *)stage)->nests.deadlines;
    return analysis_tick(stage, deadlines->count ? MIN(now, deadlines->entries[0].time) : now);
}

static bool end_trace(struct stage *stage)
{
    struct spans *spans = (struct spans *)stage;
    struct timeline *timeline = &spans->analysis.tracker.timeline;
    /* A complete event is stamped with its beginning, but the trace lasts until its end. */
    while (spans->nests.deadlines.count)
        if (!advance(spans, spans->nests.deadlines.entries[0].time))
            return false;
    bool has_end = timeline_reach_end(timeline);
    if (has_end && !advance(spans, timeline->latest))
        return false;
    stage->facts.extent.last = has_end ? timeline->latest : stage->facts.extent.last;
    cpus_measure_unswitched(spans);
    spans->stretch_ending = ENDS_OPEN;
    if (!spans->options.open)
        spans->nests.hooks.stretch_ends = NULL;
    spans->has_events |= spans->analysis.trace_has_events;
    spans->has_switches |= spans->analysis.tracker.seen & EVENT_BIT(EVENT_SWITCH);
    analysis_end_open(&spans->analysis);
    nests_end_all(&spans->nests, has_end ? value_int(timeline->latest) : NO_VALUE, OUTCOME_OPEN);
    spans_count(spans);
    spans->analysis.ignores_phases = !spans_want(spans, SPAN_STATE) &&
                                     !spans_want(spans, SPAN_ACTIVATION) &&
                                     (!spans->options.by_state || spans->is_thinned);
    slices_free(spans);
    slices_init(spans);
    return analysis_end_trace(stage);
}

/* Warns of the kinds that a filter has forced us to leave out. False, with an error, if those are
 * all that were asked for. */
static bool tell_of_thinning(const struct spans *spans)
{
    struct buffer names = {0};
    for (enum span_kind kind = 0; kind < SPAN_KIND_COUNT; kind++)
        if (spans->undetermined & SPAN_BIT(kind))
            buffer_format(&names, "%s%s", names.size ? ", " : "", span_kinds[kind].event);
    if (!names.size)
        return true;
    error_store("left out, because an earlier stage kept only some of the records that they "
                "need: %s; filter after tk-spans, not before it",
                buffer_text(&names));
    buffer_free(&names);
    bool has_some = spans->undetermined != spans->options.kinds;
    if (has_some)
        report_warning("%s", error_text());
    return has_some;
}

static bool finish(struct stage *stage)
{
    static const struct counter_kind unfit = {
        "inputs_without_intervals",
        "inputs with none of the events that such intervals are made from", true};
    struct spans *spans = (struct spans *)stage;
    if (!spans->has_events || stage->status == STATUS_INTERRUPTED)
        return true;
    if (spans->options.by_state && !spans->has_switches)
        return error_set("--by-state needs sched_switch and sched_waking events, and the input has "
                         "no sched_switch");
    counters_add(&stage->counters, &unfit, !spans->has_sources);
    analysis_warn(&spans->analysis);
    return tell_of_thinning(spans);
}

static void close_spans(struct stage *stage)
{
    struct spans *spans = (struct spans *)stage;
    slices_free(spans);
    buffer_free(&spans->scratch);
    analysis_close(stage);
}

unsigned spans_find_kinds(const char *pattern)
{
    unsigned kinds = 0;
    for (const struct result_kind *kind = span_kinds; kind->event; kind++)
        kinds |= event_matches(pattern, kind->event) ? kind->needs : 0;
    return kinds;
}

struct stage *spans_new(struct writer *writer, const struct spans_options *options)
{
    struct spans *spans = NEW(struct spans);
    struct analysis *analysis = &spans->analysis;
    struct tracker_hooks hooks = {0};
    spans->options = *options;
    spans->options.kinds = options->kinds ? options->kinds : USUAL_KINDS;
    cpus_add_hooks(&hooks, spans->options.kinds);
    threads_add_hooks(&hooks, &spans->options);
    analysis_init(analysis, writer, &hooks, span_kinds,
                  spans->options.kinds | (options->by_state ? WITH_STATE : 0) |
                      (options->open ? WITH_OPEN : 0) | (options->stacks ? WITH_STACK : 0));
    analysis->stage.begin_trace = begin_trace;
    analysis->stage.learn = learn;
    analysis->stage.take = take;
    analysis->stage.tick = tick;
    analysis->stage.end_trace = end_trace;
    analysis->stage.finish = finish;
    analysis->stage.close = close_spans;
    analysis->passes = options->pass;
    analysis->cut = options->cut;
    spans->running = (struct label)LABEL("Running");
    spans->runnable = (struct label)LABEL("R");
    spans->interrupt_kinds[0] = (struct label)LABEL("hardirq");
    spans->interrupt_kinds[1] = (struct label)LABEL("softirq");
    slices_init(spans);
    return &analysis->stage;
}
