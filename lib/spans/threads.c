#include "spans/threads.h"

#include "sched/sleep.h"
#include "spans/slices.h"

/* How long a blocked state is held for its sched_blocked_reason. That comes within microseconds of
 * the wake, unless the waker is preempted. */
#define REASON_DELAY (50 * NS_PER_MS)

/* Waiting for reasons slows all results. A kernel that records them gives one for each sleep in
 * state D, so after this many with none they are awaited only once one has come. */
enum { REASONLESS_CAP = 256 };

struct span_thread {
    struct task task;
    struct piece state, activation;
    bool is_cut;                /* otherwise `activation` starts with the activation */
    struct activation cut;      /* the totals at its latest cut */
    struct sleep_reason reason; /* where that comes before the wake, as from Linux 6.1 on */
    uint64_t reason_ticket;     /* of its latest blocked state */
    struct buffer stack;        /* packed, or empty */
};

static void write_state(struct spans *spans, struct span_thread *thread, int64_t now,
                        enum ending ending, bool awaits_reason)
{
    struct task *task = &thread->task;
    bool sleeps = task->phase == PHASE_ASLEEP, has_stack = sleeps && thread->stack.size;
    struct sleep_reason *reason =
        sleeps && task->departure == DEPARTS_BLOCKED ? &thread->reason : &spans->no_reason;
    struct label *state = spans_state_of(spans, task);
    struct result_row row;
    if (!state->known || !span_begin(spans, &row, SPAN_STATE, &thread->state, now, ending,
                                     awaits_reason ? time_add(now, REASON_DELAY)
                                     : has_stack   ? INT64_MAX
                                                   : NOT_KNOWN))
        return;
    struct process process = spans_process(spans, task->pid, NO_VALUE);
    result_time(&row, now);
    result_cpu(&row, task->phase == PHASE_RUNNING ? task->cpu : NO_CPU);
    result_task(&row, task->pid, &task->comm, process.tgid);
    result_label(&row, state);
    span_times(&row, &thread->state, now);
    result_number(&row, reason->io_wait.kind, reason->io_wait.i);
    result_label(&row, &reason->function);
    result_process(&row, process);
    span_end(spans, &row, ending, true);
    if (LIKELY(!thread->state.ticket) || (ending == ENDS_AT_CUT && !spans->analysis.is_live))
        return;
    const char *stack = thread->stack.data;
    span_amend(spans, &thread->state, "state", label_value(state));
    span_amend(spans, &thread->state, "io_wait", reason->io_wait);
    span_amend(spans, &thread->state, "blocked_function", label_value(&reason->function));
    span_amend(spans, &thread->state, "stack", has_stack ? value_unpack(&stack) : NO_VALUE);
    if (awaits_reason) {
        thread->reason_ticket = thread->state.ticket;
        thread->state.ticket = 0;
    }
    span_confirm(spans, &thread->state);
}

static bool awaits_a_reason(struct spans *spans, const struct span_thread *thread)
{
    if (thread->task.departure != DEPARTS_BLOCKED || thread->reason.io_wait.kind)
        return false;
    spans->reasonless += *label_value(&thread->task.state).bytes == 'D';
    return spans->has_reasons || spans->reasonless <= REASONLESS_CAP;
}

static void end_state(struct spans *spans, struct span_thread *thread, int64_t now,
                      enum outcome outcome, enum phase next)
{
    const struct task *task = &thread->task;
    if (task_is_waiting(task))
        spans_measure(spans, SPAN_STATE, task->since, now, outcome);
    if (spans_keep(spans, SPAN_STATE, &thread->state, task->since, outcome))
        write_state(spans, thread, now, ending_of(outcome),
                    next == PHASE_WOKEN && awaits_a_reason(spans, thread));
}

static int64_t total_since(int64_t total, int64_t at_cut)
{
    return at_cut == NOT_KNOWN ? NOT_KNOWN : time_subtract(total, at_cut);
}

static void write_activation(struct spans *spans, struct span_thread *thread, int64_t now,
                             enum ending ending)
{
    struct task *task = &thread->task;
    struct activation totals = task_activation(task, now);
    struct result_row row;
    if (!thread->is_cut) {
        thread->activation.start = totals.start;
        thread->cut = (struct activation){0};
    }
    if (ending >= ENDS_AT_CUT && now <= thread->activation.start)
        return;
    if (span_begin(spans, &row, SPAN_ACTIVATION, &thread->activation, now, ending, NOT_KNOWN)) {
        struct process process = spans_process(spans, task->pid, NO_VALUE);
        bool is_first = thread->activation.start == totals.start;
        result_time(&row, now);
        result_task(&row, task->pid, &task->comm, process.tgid);
        result_if_known(&row, task->prio);
        span_times(&row, &thread->activation, now);
        result_number(&row, is_first && totals.previous_start != NOT_KNOWN,
                      time_subtract(totals.start, totals.previous_start));
        result_if_known(&row, total_since(totals.latency, thread->cut.latency));
        result_if_known(&row, total_since(totals.run, thread->cut.run));
        result_if_known(&row, total_since(totals.preempted, thread->cut.preempted));
        result_process(&row, process);
        span_end(spans, &row, ending, false);
    }
    thread->is_cut = true;
    thread->cut =
        now >= task->since ? totals : (struct activation){0, 0, NOT_KNOWN, NOT_KNOWN, NOT_KNOWN};
}

static bool is_active(const struct task *task)
{
    return task->phase > PHASE_ASLEEP && task->activation.start != NOT_KNOWN;
}

static void end_phase(void *user, struct task *task, int64_t now, enum outcome outcome,
                      enum phase next)
{
    struct spans *spans = user;
    struct span_thread *thread = (struct span_thread *)task;
    if (PHASE_BIT(task->phase) & TIMED_PHASES && spans->options.kinds & SPAN_BIT(SPAN_STATE))
        end_state(spans, thread, now, outcome, next);
    if (spans->options.by_state)
        slices_end_state(spans, task, now, outcome);
    if (spans->options.kinds & SPAN_BIT(SPAN_ACTIVATION) && is_active(task) &&
        (next == PHASE_ASLEEP || outcome != OUTCOME_WHOLE)) {
        spans_measure(spans, SPAN_ACTIVATION, task->activation.start, now, outcome);
        if (spans_keep(spans, SPAN_ACTIVATION, &thread->activation, task->activation.start,
                       outcome))
            write_activation(spans, thread, now, ending_of(outcome));
        span_confirm(spans, &thread->activation);
        thread->is_cut = false;
    }
}

static void begin_phase(void *user, struct task *task)
{
    struct spans *spans = user;
    struct span_thread *thread = (struct span_thread *)task;
    thread->state.start = task->since;
    thread->stack.size = 0;
    if (task->phase != PHASE_RUNNING)
        return;
    struct holdback *holdback = &spans->analysis.results.holdback;
    /* At once, so that the results that follow need not go through the queue. */
    if (thread->reason_ticket && holdback_keep(holdback, thread->reason_ticket, NULL, 0))
        holdback_release(holdback, task->since);
    thread->reason_ticket = 0;
    thread->reason.io_wait.kind = VALUE_ABSENT;
    thread->reason.function.known = false;
}

static void end_task(void *user, struct task *task, bool has_died)
{
    struct spans *spans = user;
    buffer_free(&((struct span_thread *)task)->stack);
    if (has_died)
        nests_end_thread(&spans->nests, task->pid, value_int(task->since));
}

void threads_add_hooks(struct tracker_hooks *hooks, const struct spans_options *options)
{
    bool needs_phases =
        options->by_state || options->kinds & (SPAN_BIT(SPAN_STATE) | SPAN_BIT(SPAN_ACTIVATION));
    hooks->task_size = sizeof(struct span_thread);
    hooks->phases = options->by_state ? ~0U : needs_phases ? TIMED_PHASES : 0;
    hooks->is_detailed = needs_phases;
    hooks->follows_activations = options->kinds & SPAN_BIT(SPAN_ACTIVATION);
    hooks->forgets_sleepers = !needs_phases;
    hooks->phase_ends = end_phase;
    hooks->phase_begins = begin_phase;
    hooks->task_ends = end_task;
}

static void see_reason(struct spans *spans, const struct dialect *dialect,
                       const struct record *record)
{
    struct tracker *tracker = &spans->analysis.tracker;
    struct span_thread *thread =
        (struct span_thread *)tracker_task(tracker, record_int(record, dialect->task.pid));
    struct sleep_reason reason = sleep_read_reason(&tracker->labels, dialect, record);
    spans->has_reasons = true;
    struct amendment told[] = {{"io_wait", HINT_NONE, reason.io_wait},
                               {"blocked_function", HINT_NONE, label_value(&reason.function)}};
    if (!holdback_keep(&spans->analysis.results.holdback, thread->reason_ticket, told,
                       COUNT_OF(told)))
        thread->reason = reason;
    thread->reason_ticket = 0;
}

void threads_see_detail(struct spans *spans, const struct dialect *dialect,
                        const struct record *record)
{
    if (dialect->event == EVENT_BLOCKED_REASON) {
        see_reason(spans, dialect, record);
        return;
    }
    struct span_thread *thread = (struct span_thread *)tracker_find(
        &spans->analysis.tracker, record_int_or(record, dialect->current.pid, 0));
    /* The first stack that a task records after its switch-out is that of the switch. */
    if (spans->options.stacks && thread && thread->task.phase == PHASE_ASLEEP &&
        !thread->stack.size)
        value_pack(&thread->stack, sleep_read_stack(dialect, record));
}

void threads_cut(struct spans *spans, int64_t now, enum ending ending)
{
    const struct int_map *tasks = &spans->analysis.tracker.tasks;
    for (size_t i = 0; i < tasks->count; i++) {
        struct span_thread *thread = int_map_at(tasks, i);
        spans->cut_count += is_active(&thread->task);
        if (PHASE_BIT(thread->task.phase) & TIMED_PHASES)
            write_state(spans, thread, now, ending, false);
        if (spans->options.kinds & SPAN_BIT(SPAN_ACTIVATION) && is_active(&thread->task))
            write_activation(spans, thread, now, ending);
    }
}
