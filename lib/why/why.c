#include "why/why.h"

#include <limits.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/heap.h"
#include "base/mem.h"
#include "sched/latency.h"
#include "stream/interval.h"
#include "why/records.h"
#include "why/report.h"

/* Sizes of the ring of phases. A small one does for waits: each is explained right after the switch
 * that ends it, and has no chain of wakers. */
enum { PHASE_LIMIT = 1 << 18, WAIT_PHASE_LIMIT = 1 << 12, USUAL_STORIES = 3 };

/* How many dead tasks are remembered, since an interval may be explained after its task has
 * died. */
enum { GRAVE_CAP = 4096 };

struct why_binding {
    struct analysis_binding common;
    struct expr_code *code; /* NULL unless its records are to be explained */
    struct timing timing;
    const struct field *name, *prio, *open;
    struct label event;
};

struct why {
    struct watch watch;
    const struct why_options *options;
    struct expr *expr;
    struct phases phases;
    unsigned generation;   /* of the history whose names the phases use */
    struct int_map graves; /* a pid to its task's last entry */
    struct explanation explanation;
    struct cause_words words;

    struct explanation *worst;
    size_t worst_limit, worst_capacity;
    struct heap least_first; /* of the worst, by length */

    struct output *output;  /* of the report, or NULL */
    struct writer *nowhere; /* with a report, discards what would have been the stream */
    struct cause_report report;
    enum hint clock;

    uint64_t count, ownerless;
    bool has_subjects, has_points;
};

static bool finds_waits(const struct why *why)
{
    return !why->options->events.count;
}

static void follow_history(struct why *why)
{
    if (why->generation != why->watch.history.generation)
        phases_forget(&why->phases);
    why->generation = why->watch.history.generation;
}

static void end_phase(void *user, struct task *task, int64_t now, enum outcome outcome,
                      enum phase next)
{
    struct why *why = user;
    struct traced_task *traced = (struct traced_task *)task;
    /* One that was seen running has no true start, but has run until its switch-out. */
    bool stands = outcome == OUTCOME_WHOLE ||
                  (task->phase == PHASE_SEEN && (next == PHASE_ASLEEP || next == PHASE_PREEMPTED));
    if (stands && task->phase == PHASE_ASLEEP && next == PHASE_WOKEN)
        phases_enter_woken(&why->phases, &why->watch.history, traced, now);
    else if (stands && (task->phase != PHASE_SEEN || next != PHASE_RUNNING))
        phases_enter(&why->phases, &why->watch.history, traced, now, true);
    traced->entered_until = INT64_MIN;
    if (next == PHASE_RUNNING) {
        traced->io_wait = 0;
        traced->function.known = false;
    }
}

static void end_task(void *user, struct task *task, bool has_died)
{
    struct why *why = user;
    if (why->graves.count == GRAVE_CAP)
        int_map_free(&why->graves);
    if (has_died)
        *(uint64_t *)int_map_put(&why->graves, task->pid) = ((struct traced_task *)task)->latest;
    watch_end_task(user, task, has_died);
}

/* The last entry of a task, with what it has done since its latest change. */
static uint64_t latest_entry(struct why *why, int64_t pid, int64_t until)
{
    struct traced_task *task =
        (struct traced_task *)tracker_find(&why->watch.analysis.tracker, pid);
    const uint64_t *grave = task ? NULL : int_map_find(&why->graves, pid);
    if (!task)
        return grave ? *grave : 0;
    if (task->watched.task.phase == PHASE_UNKNOWN || until <= task->watched.task.since)
        return task->latest;
    /* What comes after the latest record is not known yet. */
    until = MIN(until, why->watch.analysis.tracker.timeline.latest);
    return phases_enter(&why->phases, &why->watch.history, task, until, false);
}

static bool is_among_worst(const struct why *why, int64_t length)
{
    return why->least_first.count < why->worst_limit || length > why->least_first.entries[0].time;
}

static void keep_among_worst(struct why *why, const struct type *type, enum hint clock)
{
    struct heap *heap = &why->least_first;
    bool is_full = heap->count == why->worst_limit;
    struct heap_entry entry = {explanation_length(&why->explanation),
                               is_full ? heap->entries[0].index : heap->count};
    GROW(why->worst, why->worst_capacity, entry.index + 1);
    explanation_free(&why->worst[entry.index]);
    why->worst[entry.index] = explanation_copy(&why->explanation, type->trace);
    why->worst[entry.index].clock = clock;
    why->worst[entry.index].starts_at_zero = why->watch.analysis.stage.facts.extent.first == 0;
    if (is_full)
        heap_replace_top(heap, entry);
    else
        heap_push(heap, entry);
}

static struct subject read_subject(struct why *why, const struct why_binding *binding,
                                   const struct record *record, int64_t pid, struct interval when)
{
    struct tracker *tracker = &why->watch.analysis.tracker;
    const struct task_fields *own = &binding->common.tracking.dialect.current;
    const struct task *task = tracker_find(tracker, pid);
    bool is_own = record_int_or(record, own->pid, 0) == pid;
    struct label name, comm;
    label_read(&name, &tracker->labels, record, binding->name);
    label_read(&comm, &tracker->labels, record, is_own ? own->comm : NULL);
    return (struct subject){
        .number = why->count,
        .pid = pid,
        .start = when.start,
        .end = when.end,
        .name = cpu_history_number(&why->watch.history, name.known ? &name : &binding->event),
        .comm = cpu_history_number(&why->watch.history, comm.known || !task ? &comm : &task->comm),
        .prio = cpu_history_prio(
            record_int_or(record, is_own ? binding->prio : NULL, task ? task->prio : NOT_KNOWN)),
        .is_wait = value_is(label_value(&binding->event), "latency"),
        .is_open = record_int_or(record, binding->open, 0)};
}

static bool consider(struct why *why, const struct why_binding *binding,
                     const struct record *record)
{
    struct analysis *analysis = &why->watch.analysis;
    int64_t own = record_int_or(record, binding->common.tracking.dialect.current.pid, 0);
    int64_t pid = why->options->pid ? why->options->pid : own;
    struct interval when;
    if (timing_read(&binding->timing, record, &when) != MOMENT_INTERVAL) {
        why->has_points = true;
        return true;
    }
    why->has_subjects = true;
    if ((finds_waits(why) && pid != own) || !expr_test(binding->code, record))
        return true;
    if (pid <= 0) {
        why->ownerless++;
        return true;
    }
    enum hint clock = hint_point(binding->timing.start->hint);
    if (why->count++ && why->worst_limit && clock != why->clock)
        return error_set("intervals in nanoseconds and in ticks cannot be compared; " TICKS_CURE);
    why->clock = clock;
    bool is_kept = why->worst_limit && is_among_worst(why, time_subtract(when.end, when.start));
    if (why->worst_limit && !is_kept && !why->output)
        return true;
    why->explanation.subject = read_subject(why, binding, record, pid, when);
    explain(&why->explanation, &why->phases, &why->watch.history, latest_entry(why, pid, when.end));
    if (why->output)
        cause_report_add(&why->report, &why->explanation, why->generation);
    if (is_kept)
        keep_among_worst(why, record->type, clock);
    if (!why->worst_limit)
        causes_write(&analysis->results, &why->words, &why->explanation,
                     &analysis->tracker.processes);
    return true;
}

static void release(void *entry)
{
    expr_code_free(((struct why_binding *)entry)->code);
}

static bool is_subject(const struct why *why, const struct type *type)
{
    return !(type->flags & TYPE_MARKER) &&
           (finds_waits(why) ? strcmp(type->event, "latency") == 0
                             : event_is_listed(&why->options->events, type->event));
}

/* NULL, with an error, if the expression does not suit the type. */
static const struct why_binding *bind(struct why *why, const struct type *type)
{
    struct why_binding *binding = analysis_bind(&why->watch.analysis, type, sizeof *binding);
    if (!is_subject(why, type))
        return binding;
    why->report.is_merged |= *type->trace && strcmp(type->trace, why->watch.analysis.trace) != 0;
    binding->code = expr_compile(why->expr, type);
    binding->timing = timing_find(type);
    binding->name = type_find(type, "name");
    binding->prio = type_find_int(type, "prio");
    binding->open = type_find_int(type, "open");
    binding->event = label_from_value(&why->watch.analysis.tracker.labels, value_text(type->event));
    return expr_check(binding->code) ? binding : NULL;
}

static bool see(struct why *why, const struct why_binding *binding, const struct record *record)
{
    struct tracker *tracker = &why->watch.analysis.tracker;
    const struct tracking *tracking = &binding->common.tracking;
    if (UNLIKELY(!tracking->is_plain)) {
        bool ok = watch_see_other(&why->watch, &binding->common, record);
        follow_history(why);
        tracker->record = record;
        return ok && (!binding->code || consider(why, binding, record));
    }
    int64_t now = int_read(&tracking->ts, record);
    timeline_advance(&tracker->timeline, now);
    watch_leave_lead_in(&why->watch, now);
    follow_history(why);
    tracker->record = record;
    if (tracker_see(tracker, tracking, record, now) &&
        tracking->dialect.event == EVENT_BLOCKED_REASON)
        phases_see_reason(&why->phases, &why->watch.history, &tracking->dialect, record);
    return !binding->code || consider(why, binding, record);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct why *why = (struct why *)stage;
    struct analysis *analysis = &why->watch.analysis;
    analysis->results.strings = rows->strings;
    for (struct record record; rows_next(rows, &record);) {
        const struct why_binding *binding = type_cache_get(&analysis->bindings, record.type);
        if (UNLIKELY(!binding) && !(binding = bind(why, record.type)))
            return false;
        analysis_pass(analysis, &binding->common, &record);
        bool ok = see(why, binding, &record);
        analysis->tracker.record = NULL;
        if (!ok)
            return false;
    }
    cpu_history_tidy(&why->watch.history);
    return analysis_tidy(analysis);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct cause_report *report = &((struct why *)stage)->report;
    /* The windows of tk-select --before are traces of one name. */
    const char *last = ((struct analysis *)stage)->trace;
    report->trace_count += !report->trace_count || strcmp(last, segment.name) != 0;
    report->is_live |= segment.live;
    /* The causes of overlapping intervals go back and forth in time. */
    writer_tell(stage->mirror, (struct fact){.kind = FACT_REORDERED});
    return analysis_begin_trace(stage, segment);
}

static bool end_trace(struct stage *stage)
{
    struct why *why = (struct why *)stage;
    why->report.recorded |= why->watch.analysis.tracker.seen;
    bool ok = analysis_end_trace(stage);
    why->watch.has_lead_in = false;
    cpu_history_restart(&why->watch.history, INT64_MIN);
    int_map_free(&why->graves);
    return ok;
}

static int compare_explanations(const void *a, const void *b)
{
    const struct explanation *x = a, *y = b;
    if (explanation_length(x) != explanation_length(y))
        return explanation_length(x) < explanation_length(y) ? 1 : -1;
    return x->subject.number > y->subject.number ? 1 : -1;
}

static void write_worst(struct why *why)
{
    static const struct string_table no_input = {.epoch = UINT_MAX};
    struct results *results = &why->watch.analysis.results;
    struct writer *writer = results->holdback.out;
    results->strings = &no_input;
    for (size_t i = 0; i < why->least_first.count; i++) {
        const struct explanation *each = &why->worst[i];
        if (!i || strcmp(each->trace, each[-1].trace) != 0)
            writer_begin_trace(writer, (struct segment){each->trace, false});
        writer_tell(writer, (struct fact){.kind = FACT_REORDERED});
        results->types = results_types_of(results, each->trace, each->clock);
        causes_write(results, &why->words, each, NULL);
    }
}

static bool finish(struct stage *stage)
{
    static const struct counter_kind ownerless = {
        "intervals_without_task",
        "intervals left out because they have no task; name one with --pid", true};
    struct why *why = (struct why *)stage;
    size_t count = why->least_first.count;
    bool lacks_subjects =
        !finds_waits(why) && why->report.recorded && !stage->names.found_events.count;
    if (lacks_subjects || (why->has_points && !why->has_subjects))
        return error_set("-e names no intervals of the input; make those with tk-spans --pass or "
                         "tk-join --pair --pass");
    if (why->ownerless && !why->count)
        return error_set("the intervals have no task; name one with --pid");
    if (why->count && !(why->report.recorded & EVENT_BIT(EVENT_SWITCH)))
        return error_set("the input has no sched_switch events beside its intervals; record them, "
                         "and give the earlier stages --pass");
    counters_add(&stage->counters, &ownerless, why->ownerless);
    expr_add_counts(why->expr, &stage->counters);
    while (expr_next_doubt(why->expr))
        report_warning("%s", error_text());
    analysis_warn(&why->watch.analysis);
    if (count)
        qsort(why->worst, count, sizeof *why->worst, compare_explanations);
    if (why->output)
        cause_report_print(&why->report, why->output, why->worst, count, why->options->source);
    else
        write_worst(why);
    return writer_ok(stage->mirror);
}

static void close_why(struct stage *stage)
{
    struct why *why = (struct why *)stage;
    struct writer *nowhere = why->nowhere;
    tracker_clear(&why->watch.analysis.tracker);
    type_cache_free(&why->watch.analysis.bindings);
    for (size_t i = 0; i < why->least_first.count; i++)
        explanation_free(&why->worst[i]);
    free(why->worst);
    heap_free(&why->least_first);
    explanation_free(&why->explanation);
    cause_report_free(&why->report);
    int_map_free(&why->graves);
    phases_free(&why->phases);
    cpu_history_free(&why->watch.history);
    expr_free(why->expr);
    analysis_close(stage);
    writer_free(nowhere);
}

static struct why *new_why(struct writer *writer, const struct why_options *options,
                           struct expr *expr)
{
    struct why *why = NEW(struct why);
    struct analysis *analysis = &why->watch.analysis;
    why->options = options;
    struct tracker_hooks hooks = {.task_size = sizeof(struct traced_task),
                                  .phases = finds_waits(why) ? WAITING_PHASES
                                                             : TIMED_PHASES | PHASE_BIT(PHASE_SEEN),
                                  .is_detailed = !finds_waits(why),
                                  .forgets_sleepers = finds_waits(why),
                                  .phase_ends = end_phase,
                                  .task_ends = end_task};
    watch_add_hooks(&hooks);
    analysis_init(analysis, writer, &hooks, cause_kinds, 0);
    analysis->stage.begin_trace = begin_trace;
    analysis->stage.take = take;
    analysis->stage.end_trace = end_trace;
    analysis->stage.finish = finish;
    analysis->stage.close = close_why;
    analysis->bindings.release = release;
    analysis->passes = options->pass;
    analysis->used = INTERRUPT_EVENTS | EVENT_BIT(EVENT_MIGRATE);
    analysis->required = analysis->used | EVENT_BIT(EVENT_SWITCH) | WAKE_EVENTS;
    if (!finds_waits(why))
        analysis->used = analysis->required;
    cpu_history_init(&why->watch.history, &analysis->tracker);
    why->expr = expr;
    why->phases = phases_new(finds_waits(why) ? WAIT_PHASE_LIMIT : PHASE_LIMIT);
    why->graves = INT_MAP_OF(uint64_t);
    why->words = cause_words;
    why->worst_limit = (size_t)options->worst;
    why->report.is_of_waits = finds_waits(why);
    expr_want_names(expr, &analysis->stage.names);
    for (size_t i = 0; i < options->events.count; i++)
        names_want_event(&analysis->stage.names, options->events.items[i]);
    return why;
}

/* The waits come from tk-latency's stage, in this process. */
static struct stage *behind_waits(struct why *why)
{
    struct stage *stage = &why->watch.analysis.stage;
    if (!finds_waits(why))
        return stage;
    struct stage *waits =
        latency_new(stage_inlet(stage),
                    &(struct latency_options){.preempt = why->options->preempt, .pass = true});
    waits->next = stage;
    return waits;
}

struct stage *why_new(struct writer *writer, const struct why_options *options, struct expr *expr)
{
    return behind_waits(new_why(writer, options, expr));
}

static bool discard(void *context, const char *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
    return true;
}

struct stage *why_report_new(struct output *output, const struct why_options *options,
                             struct expr *expr)
{
    struct writer *nowhere = writer_new((struct sink){.take = discard});
    struct why *why = new_why(nowhere, options, expr);
    why->nowhere = nowhere;
    why->output = output;
    why->worst_limit = options->worst ? why->worst_limit : USUAL_STORIES;
    return behind_waits(why);
}
