#include "sched/latency.h"

#include "base/error.h"
#include "base/mem.h"
#include "sched/blame.h"
#include "sched/steps.h"

enum { WITH_BLAME = 1 };

/* A wait without the field `open`, and one with it. */
enum { KIND_WAIT, KIND_MARKED_WAIT };

/* clang-format off */
#define WAIT_COLUMNS                                                                               \
    {"_ts", HINT_TIME, 0}, {.name = "_cpu"}, TASK_COLUMNS, {.name = "prio"},                       \
    {"start", HINT_TIME, 0}, {"latency", HINT_DURATION, 0}, {"dur", HINT_DURATION, 0},             \
    {.name = "kind"}, {.name = "waker_pid"}, {.name = "waker_comm"}, {.name = "waker_context"},    \
    {.name = "process"},                                                                           \
    {"culprit_pid", HINT_NONE, WITH_BLAME}, {"culprit_comm", HINT_NONE, WITH_BLAME},               \
    {"culprit_time", HINT_DURATION, WITH_BLAME}, {"irq_time", HINT_DURATION, WITH_BLAME},          \
    {"softirq_time", HINT_DURATION, WITH_BLAME}, {"culprit_prio", HINT_NONE, WITH_BLAME}

static const struct result_kind kinds[] = {
    {"latency", 0, {WAIT_COLUMNS}},
    {"latency", 0, {WAIT_COLUMNS, {.name = "open"}}},
    {0},
};
/* clang-format on */

static const struct counter_kind drop_kinds[OUTCOME_COUNT] = {
    [OUTCOME_FALSE] = {"wakes_of_running", "wakes dropped because the task was running after all",
                       false},
    [OUTCOME_BROKEN] = {"waits_broken",
                        "waits dropped because switches are missing; record those of every CPU",
                        true},
    [OUTCOME_BACKWARD] = {"waits_negative",
                          "waits dropped because time steps back, which 'tk-sort _ts' repairs",
                          true},
    [OUTCOME_LOST] = {"waits_across_loss", "waits dropped because events were lost during them",
                      true},
    [OUTCOME_OPEN] = {"waits_open",
                      "waits left out because the trace ends during them; --open writes them",
                      false},
};

static const struct counter_kind unblamed_kind = {
    "waits_unblamed",
    "waits with no culprit, because events are missing or they began before the history", true};

/* A slot for each priority from SCHED_DEADLINE's -1 up, and one for all others. */
enum { PRIO_SLOTS = 142 };

struct waiter {
    struct watched_task watched;
    uint64_t ticket; /* of a wait that is held until the task's process is told */
};

struct wait_binding {
    struct analysis_binding common;
    size_t usual_size; /* of a row, if take_usual may take it; or else 0 */
};

struct latency {
    struct watch watch;
    struct latency_options options;
    /* By a type's id, the usual bindings met in this frame: a load nearer than the type cache. */
    const struct wait_binding *usual[1024];
    struct blamer blamer;
    struct label kind_names[2], context_names[CONTEXT_NMI + 1];
    struct buffer text;

    /* Of one trace. */
    int64_t longest[PRIO_SLOTS], longest_of_all; /* the longest finished wait plus 1, or 0 */
    bool tells_own_process; /* its records tell the process of their current task */
    uint64_t dropped[OUTCOME_COUNT], unblamed;

    /* Of the whole input. */
    bool has_events, has_switches, has_wakes;
    bool has_results; /* made from switches by an earlier stage, so those were recorded */
};

static size_t prio_slot(int64_t prio)
{
    return prio >= -1 && prio < PRIO_SLOTS - 2 ? (size_t)(prio + 2) : 0;
}

static ALWAYS_INLINE void add_blame(struct latency *latency, struct result_row *row,
                                    const struct waiter *waiter, int64_t now)
{
    struct blame blame;
    bool known = blame_wait(&latency->blamer, &waiter->watched, now, &blame);
    bool is_task = known && blame.culprit.holder == HOLDER_TASK;
    bool is_timed = known && latency->watch.analysis.tracker.seen & INTERRUPT_EVENTS;
    struct label *name = cpu_history_name(&latency->watch.history, known ? blame.culprit.name : 0);
    latency->unblamed += !known;
    result_number(row, is_task, blame.culprit.pid);
    if (is_task || !known) {
        result_label(row, name);
    } else {
        latency->text.size = 0;
        buffer_add_text(&latency->text,
                        blame.culprit.holder == HOLDER_SOFTIRQ ? "softirq:" : "hardirq:");
        buffer_add(&latency->text, label_value(name).bytes, name->size);
        result_text(row, value_string(latency->text.data, latency->text.size));
    }
    result_number(row, known, blame.time);
    result_number(row, is_timed, blame.hardirq_time);
    result_number(row, is_timed, blame.softirq_time);
    result_number(row, is_task && blame.culprit.prio != NO_PRIO, blame.culprit.prio);
}

/* `is_usual` is a constant, which lets the compiler lay out most of the row. */
static ALWAYS_INLINE void put_wait(struct latency *latency, struct waiter *waiter, int64_t now,
                                   bool is_open, bool is_usual)
{
    struct analysis *analysis = &latency->watch.analysis;
    struct tracker *tracker = &analysis->tracker;
    struct holdback *holdback = &analysis->results.holdback;
    struct task *task = &waiter->watched.task;
    struct process process = {0};
    if (tracker->processes.told)
        process = processes_find(&tracker->processes, task->pid);
    /* Text tells a task's process only in the lines that it writes once it runs. */
    bool awaits_process =
        latency->tells_own_process && !process.tgid.kind && !task->has_run && !is_open;
    bool is_marked = !is_usual && (is_open || latency->options.open);
    bool is_woken = is_usual || task->phase == PHASE_WOKEN;
    int64_t wait = is_usual ? now - task->since : time_subtract(now, task->since);
    struct result_row row;
    result_begin_in(&row, &analysis->results, is_marked ? KIND_MARKED_WAIT : KIND_WAIT,
                    UNLIKELY(awaits_process)
                        ? holdback_ticket_writer(holdback, &waiter->ticket, INT64_MAX)
                        : holdback_writer(holdback));
    row.is_usual = is_usual;
    result_time(&row, now);
    result_cpu(&row, is_open ? NO_CPU : tracker->cpu_at_hand);
    result_task(&row, task->pid, &task->comm, process.tgid);
    result_if_known(&row, task->prio);
    result_time(&row, task->since);
    result_number(&row, true, wait);
    result_number(&row, true, wait);
    result_label(&row, &latency->kind_names[!is_woken]);
    result_number(&row, is_woken && task->waker.pid != NO_PID, task->waker.pid);
    if (is_woken)
        result_label(&row, &task->waker.comm);
    else
        result_absent(&row);
    row.is_usual = false;
    result_label(&row, &latency->context_names[is_woken ? task->waker.context : CONTEXT_UNKNOWN]);
    result_process(&row, process);
    if (!is_usual && latency->options.blame)
        add_blame(latency, &row, waiter, now);
    if (is_marked)
        result_number(&row, true, is_open);
    result_end(&row);
}

static NEVER_INLINE void write_wait(struct latency *latency, struct waiter *waiter, int64_t now,
                                    bool is_open)
{
    put_wait(latency, waiter, now, is_open, false);
}

static ALWAYS_INLINE void write_whole_wait(struct latency *latency, struct waiter *waiter,
                                           int64_t now, int64_t wait)
{
    const struct task *task = &waiter->watched.task;
    int64_t cpu = latency->watch.analysis.tracker.cpu_at_hand;
    if (LIKELY((uint64_t)(wait | cpu | task->pid | task->prio | task->waker.pid) <= UINT32_MAX &&
               task->phase == PHASE_WOKEN && task->comm.known && task->waker.comm.known &&
               !latency->options.blame && !latency->options.open))
        put_wait(latency, waiter, now, false, true);
    else
        write_wait(latency, waiter, now, false);
}

static NEVER_INLINE void tell_process(struct latency *latency, struct waiter *waiter)
{
    struct analysis *analysis = &latency->watch.analysis;
    struct process process = processes_find(&analysis->tracker.processes, waiter->watched.task.pid);
    struct amendment told[] = {{"_tgid", HINT_NONE, process.tgid},
                               {"process", HINT_NONE, process_name(process)}};
    holdback_keep(&analysis->results.holdback, waiter->ticket, told,
                  process.tgid.kind ? COUNT_OF(told) : 0);
    waiter->ticket = 0;
}

static bool is_starved(const struct latency *latency, const struct task *task, int64_t wait)
{
    int64_t longest = latency->longest[prio_slot(task->prio)];
    return wait >= MAX(longest ? longest : latency->longest_of_all, 1);
}

static void end_phase(void *user, struct task *task, int64_t now, enum outcome outcome,
                      enum phase next)
{
    struct latency *latency = user;
    struct waiter *waiter = (struct waiter *)task;
    int64_t wait = time_subtract(now, task->since);
    (void)next;
    if (task->phase == PHASE_RUNNING) {
        if (waiter->ticket)
            tell_process(latency, waiter);
    } else if (LIKELY(outcome == OUTCOME_WHOLE)) {
        int64_t *longest = &latency->longest[prio_slot(task->prio)];
        *longest = MAX(*longest, time_add(wait, 1));
        latency->longest_of_all = MAX(latency->longest_of_all, *longest);
        write_whole_wait(latency, waiter, now, wait);
    } else if (outcome == OUTCOME_OPEN && wait >= 0 &&
               (latency->options.open || is_starved(latency, task, wait))) {
        write_wait(latency, waiter, now, true);
    } else {
        latency->dropped[outcome]++;
    }
}

static const struct wait_binding *bind(struct latency *latency, const struct type *type)
{
    struct analysis *analysis = &latency->watch.analysis;
    struct wait_binding *binding = analysis_bind(analysis, type, sizeof *binding);
    memset(latency->usual, 0, sizeof latency->usual); /* binding may have freed the others */
    const struct dialect *dialect = &binding->common.tracking.dialect;
    bool is_usual =
        binding->common.tracking.is_usual && !binding->common.passes && !latency->options.blame;
    binding->usual_size = is_usual ? type->row_size : 0;
    latency->has_results |= results_include(&analysis->results, type) ||
                            strcmp(type->event, "sched_slice") == 0 ||
                            strcmp(type->event, "thread_state") == 0;
    if (dialect->event == EVENT_SWITCH && dialect->current.tgid && !dialect->task.tgid) {
        latency->tells_own_process = true;
        analysis->tracker.hooks.phases |= PHASE_BIT(PHASE_RUNNING);
    }
    return binding;
}

/* Those of a run without --blame. */
static const struct tracker_hooks plain_hooks = {
    .task_size = sizeof(struct waiter), .forgets_sleepers = true, .phase_ends = end_phase};

/* Does what `take` would without --blame, for as long as records are usual, in order and not passed
 * on. One such must just have been taken, outside any gap. */
static NEVER_INLINE void take_usual(struct latency *latency, struct rows *rows)
{
    struct analysis *analysis = &latency->watch.analysis;
    struct tracker *tracker = &analysis->tracker;
    struct record record = {.strings = rows->strings};
    const char *at = rows->at, *end = rows->end;
    tracker->record = &record;
    while (at != end) {
        size_t id = load_u16(record.row = at);
        const struct wait_binding *binding =
            id < COUNT_OF(latency->usual) ? latency->usual[id] : NULL;
        if (UNLIKELY(!binding || binding->usual_size > (size_t)(end - at)))
            break;
        const struct tracking *tracking = &binding->common.tracking;
        struct tracker_step step = {tracker,  &plain_hooks,
                                    tracking, &record,
                                    true,     (int64_t)load_u64(at + tracking->ts.offset),
                                    NULL};
        if (UNLIKELY(step.now < tracker->timeline.latest || !(step.cpu = step_heard_cpu(step))))
            break;
        at += binding->usual_size;
        tracker->timeline.latest = step.now;
        tracker->dialect = &tracking->dialect;
        analysis->results.types = binding->common.types;
        if (UNLIKELY(tracker->processes.told) && tracking->names_tasks)
            processes_learn(&tracker->processes, &tracking->dialect, &record);
        step_take(step);
    }
    tracker->record = NULL;
    rows->at = at;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct latency *latency = (struct latency *)stage;
    struct analysis *analysis = &latency->watch.analysis;
    analysis->results.strings = rows->strings;
    memset(latency->usual, 0, sizeof latency->usual);
    for (struct record record; rows_next(rows, &record);) {
        const struct wait_binding *binding = type_cache_get(&analysis->bindings, record.type);
        if (UNLIKELY(!binding))
            binding = bind(latency, record.type);
        const struct tracking *tracking = &binding->common.tracking;
        analysis_pass(analysis, &binding->common, &record);
        if (UNLIKELY(!tracking->is_plain)) {
            if (!watch_see_other(&latency->watch, &binding->common, &record))
                return false;
            continue;
        }
        int64_t now = int_read(&tracking->ts, &record);
        timeline_advance(&analysis->tracker.timeline, now);
        watch_leave_lead_in(&latency->watch, now);
        if (tracker_see(&analysis->tracker, tracking, &record, now) && binding->usual_size &&
            record.type->id < COUNT_OF(latency->usual)) {
            latency->usual[record.type->id] = binding;
            take_usual(latency, rows);
        }
    }
    cpu_history_tidy(&latency->watch.history);
    return analysis_tidy(analysis);
}

/* On live input, write held results now rather than wait to learn their process. */
static bool pause_latency(struct stage *stage)
{
    struct analysis *analysis = (struct analysis *)stage;
    if (analysis->is_live)
        holdback_release(&analysis->results.holdback, INT64_MAX);
    return true;
}

static void count_trace(struct latency *latency)
{
    static const struct counter_kind unfit = {
        "traces_without_waits",
        "traces that lack sched_switch or wake events, and so have no waits", true};
    static const struct counter_kind elsewhere = {
        "waits_from_silent_cpus",
        "waits of tasks that had last run on a CPU of which the trace has no event", true};
    static const struct counter_kind unused = {
        "waits_events_in_gap", "events not used for waits because others were being lost", true};
    struct analysis *analysis = &latency->watch.analysis;
    struct counters *counters = &analysis->stage.counters;
    const struct tracker *tracker = &analysis->tracker;
    bool has_switches = tracker->seen & EVENT_BIT(EVENT_SWITCH);
    bool has_wakes = tracker->seen & WAKE_EVENTS || latency->options.preempt;
    if (analysis->trace_has_events && !(has_switches && has_wakes))
        counters_add_at(counters, &unfit, 1, "%s", analysis->trace);
    latency->has_events |= analysis->trace_has_events;
    latency->has_switches |= has_switches;
    latency->has_wakes |= has_wakes;
    for (size_t i = 0; i < tracker->cpu_count; i++)
        if (tracker->cpus[i] && !tracker->cpus[i]->is_heard)
            counters_add(counters, &elsewhere, tracker->cpus[i]->left_count);
    for (size_t i = OUTCOME_WHOLE + 1; i < OUTCOME_COUNT; i++)
        counters_add(counters, &drop_kinds[i], latency->dropped[i]);
    counters_add(counters, &unused, tracker->unused_count);
    counters_add(counters, &unblamed_kind, latency->unblamed);
}

static bool end_trace(struct stage *stage)
{
    struct latency *latency = (struct latency *)stage;
    struct analysis *analysis = &latency->watch.analysis;
    watch_leave_lead_in(&latency->watch, INT64_MAX);
    /* Without switches, every woken task would look starved. */
    if (analysis->tracker.seen & EVENT_BIT(EVENT_SWITCH))
        analysis_end_open(analysis);
    count_trace(latency);
    memset(latency->longest, 0, sizeof latency->longest);
    memset(latency->dropped, 0, sizeof latency->dropped);
    latency->longest_of_all = 0;
    latency->unblamed = 0;
    latency->tells_own_process = false;
    bool ok = analysis_end_trace(stage);
    cpu_history_restart(&latency->watch.history, INT64_MIN);
    return ok;
}

static bool finish(struct stage *stage)
{
    struct latency *latency = (struct latency *)stage;
    const char *trace = latency->watch.analysis.trace;
    if (!latency->has_events || (latency->has_switches && latency->has_wakes) ||
        stage->status == STATUS_INTERRUPTED) {
        analysis_warn(&latency->watch.analysis);
        return true;
    }
    bool wakeup_only = latency->options.ignores_waking;
    counters_free(&stage->counters);
    if (latency->has_results && !latency->has_switches)
        return error_set("the input has intervals, but not the sched_switch events that waits are "
                         "found from; drop the tk-latency or tk-spans before, or give it --pass");
    return error_set("%s has no %s events; record with 'trace-cmd record -e sched_switch %s-e "
                     "sched_wakeup -e sched_wakeup_new', and keep them in any filter",
                     *trace ? trace : "the input",
                     !latency->has_switches ? "sched_switch"
                     : wakeup_only          ? "sched_wakeup"
                                            : "sched_waking or sched_wakeup",
                     wakeup_only ? "" : "-e sched_waking ");
}

static void close_latency(struct stage *stage)
{
    struct latency *latency = (struct latency *)stage;
    blamer_free(&latency->blamer);
    cpu_history_free(&latency->watch.history);
    buffer_free(&latency->text);
    analysis_close(stage);
}

struct stage *latency_new(struct writer *writer, const struct latency_options *options)
{
    struct latency *latency = NEW(struct latency);
    struct analysis *analysis = &latency->watch.analysis;
    struct tracker_hooks hooks = plain_hooks;
    hooks.phases = options->preempt ? WAITING_PHASES : PHASE_BIT(PHASE_WOKEN);
    if (options->blame)
        watch_add_hooks(&hooks);
    analysis_init(analysis, writer, &hooks, kinds, options->blame ? WITH_BLAME : 0);
    analysis->stage.take = take;
    analysis->stage.pause = pause_latency;
    analysis->stage.end_trace = end_trace;
    analysis->stage.finish = finish;
    analysis->stage.close = close_latency;
    analysis->passes = options->pass;
    analysis->unwanted = options->ignores_waking ? EVENT_BIT(EVENT_WAKING) : 0;
    analysis->required = analysis->used =
        EVENT_BIT(EVENT_SWITCH) | WAKE_EVENTS |
        (options->blame ? INTERRUPT_EVENTS | EVENT_BIT(EVENT_MIGRATE) : 0);
    cpu_history_init(&latency->watch.history, &analysis->tracker);
    latency->options = *options;
    latency->blamer = blamer_new(&latency->watch.history);
    latency->kind_names[0] = (struct label)LABEL("wakeup");
    latency->kind_names[1] = (struct label)LABEL("preempt");
    for (size_t i = 0; i <= CONTEXT_NMI; i++)
        latency->context_names[i] = label_from_value(&analysis->tracker.labels, context_names[i]);
    return &analysis->stage;
}
