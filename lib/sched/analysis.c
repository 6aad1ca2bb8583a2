#include "sched/analysis.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sched/snapshot.h"

/* In a merged trace, result types are cached for at most this many source traces. */
enum { TRACE_TYPES_CAP = 256 };

enum { SHOWN_EVENTS = 12 };

bool analysis_begin_trace(struct stage *stage, struct segment segment)
{
    struct analysis *analysis = (struct analysis *)stage;
    free(analysis->trace);
    analysis->trace = mem_string(segment.name);
    analysis->is_live = segment.live;
    analysis->trace_has_events = false;
    analysis->tracker.timeline = timeline_new(&stage->facts, analysis->cut);
    analysis->tracker.ignored = analysis->unwanted;
    return true;
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct analysis *analysis = (struct analysis *)stage;
    if (analysis->passes && !results_include(&analysis->results, type))
        holdback_declare(&analysis->results.holdback, type);
    /* Every preempted task would look asleep, and its next wake like the start of a wait. */
    bool is_maimed = type->flags & TYPE_TABLE && dialect_event(type->event) == EVENT_SWITCH &&
                     !type_find(type, "prev_state") && type_find(type, "_ts");
    return !is_maimed ||
           error_set("sched_switch has lost its field prev_state; choose fields after "
                     "%s, not before it",
                     report_program());
}

void analysis_miss(struct analysis *analysis, const char *event)
{
    if (analysis->left_out.count <= SHOWN_EVENTS && !list_has(&analysis->left_out, event))
        list_add(&analysis->left_out, event, strlen(event));
}

bool analysis_learn(struct stage *stage, struct fact *fact)
{
    struct analysis *analysis = (struct analysis *)stage;
    if (fact->kind == FACT_REORDERED)
        return error_set("the records are not in the order in which they happened; put %s before "
                         "any sort or tk-why",
                         report_program());
    if (fact->kind != FACT_LACK)
        return true;
    unsigned events = *fact->text ? EVENT_BIT(dialect_event(fact->text)) : ~0U;
    events &= ~analysis->unwanted;
    if (!lack_thinning((unsigned)fact->number)) {
        if (events & analysis->used)
            analysis_miss(analysis, fact->text);
        /* Ignore what a lead-in says is open, since the events that would end it are gone. The
         * shift turns each exit into its entry. */
        analysis->tracker.ignored |=
            (events & EVENT_BIT(EVENT_SWITCH)) | (events & INTERRUPT_EXITS) >> 1;
        return true;
    }
    if (events & analysis->required)
        return error_set("the input has only some of the %s records, but all are needed; "
                         "filter after %s, not before it, or cut time with --from and --to; with "
                         "perf, record -a",
                         *fact->text ? fact->text : "scheduler's", report_program());
    /* An entry without its exit would hold the CPU for too long. */
    if (events & INTERRUPT_EVENTS && !analysis->tracker.hooks.interrupt_ends) {
        analysis->tracker.ignored |= INTERRUPT_EVENTS;
        type_cache_free(&analysis->bindings);
    }
    return true;
}

void *analysis_bind(struct analysis *analysis, const struct type *type, size_t size)
{
    if (analysis->results.types_by_trace.count > TRACE_TYPES_CAP) {
        type_cache_free(&analysis->bindings);
        results_forget_types(&analysis->results);
    }
    struct analysis_binding *binding = type_cache_add(&analysis->bindings, type, size);
    tracker_bind(&analysis->tracker, &binding->tracking, type);
    binding->types = results_types(&analysis->results, type);
    /* With --pass, results of an earlier run are dropped, since this run replaces them. */
    binding->passes = analysis->passes
                          ? !results_include(&analysis->results, type)
                          : (type->flags & (TYPE_MARKER | TYPE_LEAD_IN)) == TYPE_MARKER;
    analysis->trace_has_events |= !(type->flags & TYPE_MARKER);
    return binding;
}

bool analysis_see_other(struct analysis *analysis, const struct analysis_binding *binding,
                        const struct record *record)
{
    const struct dialect *dialect = &binding->tracking.dialect;
    if (dialect->event == EVENT_STATE)
        snapshot_read(&analysis->tracker, dialect, record);
    return dialect->event != EVENT_LOSS || tracker_see_loss(&analysis->tracker, record);
}

bool analysis_tidy(struct analysis *analysis)
{
    holdback_release(&analysis->results.holdback, analysis->tracker.timeline.latest);
    return tracker_tidy(&analysis->tracker) && writer_ok(analysis->results.holdback.out);
}

/* A tick may not overtake a result that is held, or a cut that is still to come. Ticks depend on
 * timing, so they make no cuts themselves. */
bool analysis_tick(struct stage *stage, int64_t now)
{
    struct analysis *analysis = (struct analysis *)stage;
    struct holdback *holdback = &analysis->results.holdback;
    holdback_release(holdback, now);
    if (!holdback_is_holding(holdback))
        writer_tick(holdback->out, MIN(now, analysis->tracker.timeline.next_cut));
    return true;
}

bool analysis_end_open(struct analysis *analysis)
{
    struct timeline *timeline = &analysis->tracker.timeline;
    bool has_end = timeline_reach_end(timeline);
    if (has_end)
        tracker_end_all(&analysis->tracker, timeline->latest, OUTCOME_OPEN);
    return has_end;
}

bool analysis_end_trace(struct stage *stage)
{
    struct analysis *analysis = (struct analysis *)stage;
    bool ok = analysis->ignores_phases || tracker_has_followed_tasks(&analysis->tracker) ||
              error_set("only some CPUs were recorded, and tasks ran on the others too, so their "
                        "waits and states are not known; record the scheduler on all CPUs");
    holdback_release(&analysis->results.holdback, INT64_MAX);
    tracker_clear(&analysis->tracker);
    type_cache_free(&analysis->bindings);
    results_forget_types(&analysis->results);
    return ok && writer_ok(analysis->results.holdback.out);
}

void analysis_warn(const struct analysis *analysis)
{
    struct buffer names = {0};
    for (size_t i = 0; i < analysis->left_out.count; i++)
        buffer_format(&names, "%s%s", i ? ", " : "",
                      i < SHOWN_EVENTS ? analysis->left_out.items[i] : "and more");
    if (names.size)
        report_warning("an earlier stage left out %s; the results are as if that had not been "
                       "recorded",
                       buffer_text(&names));
    buffer_free(&names);
}

void analysis_init(struct analysis *analysis, struct writer *writer,
                   const struct tracker_hooks *hooks, const struct result_kind *kinds,
                   unsigned features)
{
    analysis->stage = (struct stage){.begin_trace = analysis_begin_trace,
                                     .declare = declare,
                                     .learn = analysis_learn,
                                     .tick = analysis_tick,
                                     .end_trace = analysis_end_trace,
                                     .mirror = writer,
                                     .writes_ticks = true};
    tracker_init(&analysis->tracker, hooks, analysis);
    results_init(&analysis->results, writer, kinds, features);
}

void analysis_close(struct stage *stage)
{
    struct analysis *analysis = (struct analysis *)stage;
    tracker_clear(&analysis->tracker);
    type_cache_free(&analysis->bindings);
    results_free(&analysis->results);
    list_free(&analysis->left_out);
    free(analysis->trace);
    free(analysis);
}
