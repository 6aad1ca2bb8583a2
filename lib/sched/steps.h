/* How the tracker takes one record, with the rules for switches and wakes. They are inline so that
 * the compiler can leave out what a kind of record, or an analysis, never needs. Most analyses just
 * call tracker_see. */
#ifndef TK_SCHED_STEPS_H
#define TK_SCHED_STEPS_H

#include "sched/interrupts.h"
#include "sched/tracking.h"

/* The record at hand, and what is known of it. */
struct tracker_step {
    struct tracker *tracker;
    /* The tracker's, or a constant that differs from them only in `phases`. */
    const struct tracker_hooks *hooks;
    const struct tracking *tracking;
    const struct record *record;
    bool is_usual; /* a constant, which may be true only if the tracking's is */
    int64_t now;
    struct cpu *cpu; /* NULL if the record has none */
};

/* For a change that is no switch and no wake. */
static inline struct tracker_step step_at(struct tracker *tracker, int64_t now)
{
    return (struct tracker_step){tracker, &tracker->hooks, .now = now};
}

/* The rare cases. */
void tracker_see_running(struct tracker *tracker, struct cpu *cpu, int64_t pid, int64_t now);
void tracker_see_event(struct tracker *tracker, enum kernel_event event, struct cpu *cpu,
                       int64_t now);
void tracker_see_unseen_run(struct tracker *tracker, const struct task *task);
/* The CPU's task has left it, with no switch recorded. */
void tracker_lose_holder(struct tracker *tracker, const struct cpu *cpu, int64_t now);
/* Whether the task may have run unseen during its wait, on a CPU whose switches are missing. */
bool tracker_may_have_run(struct tracker *tracker, const struct task *task, const struct cpu *cpu,
                          int64_t now);
void task_follow_activation(struct task *task, int64_t now, enum outcome outcome, enum phase next);

/* A pid or a CPU. */
static ALWAYS_INLINE int64_t step_number(struct tracker_step step, const struct int_reader *reader)
{
    return step.is_usual ? (int64_t)(load_u32(step.record->row + reader->offset) & reader->mask)
                         : int_read(reader, step.record);
}

static ALWAYS_INLINE void step_label(struct tracker_step step, struct label *label,
                                     const struct field *field)
{
    if (UNLIKELY(step.is_usual ? !label_has_id(label, step.record, field)
                               : !label_is_current(label, step.record, field)))
        label_read(label, &step.tracker->labels, step.record, field);
}

static ALWAYS_INLINE bool step_has_cpu(struct tracker_step step)
{
    return step.is_usual || step.cpu;
}

static ALWAYS_INLINE int32_t as_cpu(int64_t number)
{
    return (uint64_t)number < CPU_LIMIT ? (int32_t)number : NO_CPU;
}

static ALWAYS_INLINE void step_end_phase(struct tracker_step step, struct task *task,
                                         enum outcome outcome, enum phase next)
{
    if (UNLIKELY(step.now < task->since) && outcome == OUTCOME_WHOLE)
        outcome = OUTCOME_BACKWARD;
    if (PHASE_BIT(task->phase) & step.tracker->hooks.phases)
        step.hooks->phase_ends(step.tracker->user, task, step.now, outcome, next);
    if (step.hooks->follows_activations)
        task_follow_activation(task, step.now,
                               task->phase < PHASE_ASLEEP ? OUTCOME_BROKEN : outcome, next);
    task->phase = next;
    task->since = step.now;
}

static ALWAYS_INLINE void step_report_phase(struct tracker_step step, struct task *task)
{
    if (step.hooks->phase_begins)
        step.hooks->phase_begins(step.tracker->user, task);
}

static ALWAYS_INLINE void step_name_task(struct tracker_step step, struct task *task,
                                         const struct task_fields *fields,
                                         const struct int_reader *prio)
{
    const struct dialect *dialect = &step.tracking->dialect;
    if (step.is_usual || fields->comm)
        step_label(step, &task->comm, fields->comm);
    if (step.is_usual)
        task->prio = int_read(prio, step.record);
    else if (fields->prio)
        task->prio = dialect_prio(dialect, step.record, fields->prio).i;
    else if (fields == &dialect->task)
        task->prio = NOT_KNOWN;
}

static ALWAYS_INLINE void step_find_waker(struct tracker_step step, struct waker *waker)
{
    const struct dialect *dialect = &step.tracking->dialect;
    const struct cpu *cpu = step.cpu;
    waker->pid = step_number(step, &step.tracking->current);
    step_label(step, &waker->comm, dialect->current.comm);
    waker->context = dialect_context(dialect, step.record, &step.tracker->meanings);
    if (dialect->tells_all || !step_has_cpu(step))
        return;
    /* LTTng's switches, unlike its context, are never numbered in a pid namespace. */
    if (cpu->has_switched &&
        (waker->pid == NO_PID || (dialect->is_lttng && waker->pid != cpu->pid) ||
         (waker->pid == cpu->pid && !waker->comm.known))) {
        waker->pid = cpu->pid;
        waker->comm = cpu->comm;
    }
    if (!waker->context && cpu->depth)
        waker->context = interrupt_is_soft(cpu_interrupt(cpu)) ? CONTEXT_SOFTIRQ : CONTEXT_HARDIRQ;
}

static ALWAYS_INLINE void step_wake(struct tracker_step step, enum kernel_event event)
{
    const struct tracking *tracking = step.tracking;
    int64_t pid = step_number(step, &tracking->pid);
    if (UNLIKELY(!pid || (!step.is_usual && !dialect_woke(&tracking->dialect, step.record))))
        return;
    struct task *task = tracker_task(step.tracker, pid);
    uint8_t kind = (uint8_t)(1 << (event - EVENT_WAKING));
    int32_t target = as_cpu(step_number(step, &tracking->target_cpu));
    bool is_woken = task->phase == PHASE_WOKEN;
    if (is_woken && !(task->wakes & kind)) {
        task->wakes |= kind;
        if (event == EVENT_WAKING || target == NO_CPU)
            return;
        if (step.hooks->queue_ends)
            step.hooks->queue_ends(step.tracker->user, task, step.now, true);
        task->cpu = target;
        return;
    }
    task->woken_early = event == EVENT_WAKING && task->phase == PHASE_RUNNING;
    bool starts = task->phase == PHASE_ASLEEP || is_woken || task->phase == PHASE_UNKNOWN;
    if (starts || task->woken_early)
        step_find_waker(step, &task->waker);
    if (!starts)
        return;
    /* The kernel wakes a task again only once it has run. */
    if (UNLIKELY(is_woken))
        tracker_see_unseen_run(step.tracker, task);
    step_end_phase(step, task, is_woken ? OUTCOME_FALSE : OUTCOME_WHOLE, PHASE_WOKEN);
    step_name_task(step, task, &tracking->dialect.task, &tracking->prio);
    task->wakes = kind;
    task->aim = target;
    task->cpu = event == EVENT_WAKING ? NO_CPU : target;
    step_report_phase(step, task);
}

static ALWAYS_INLINE void step_switch_out(struct tracker_step step, int64_t pid, bool follows)
{
    struct tracker *tracker = step.tracker;
    const struct dialect *dialect = &step.tracking->dialect;
    enum departure departure = dialect_departure(dialect, step.record, &tracker->meanings);
    struct task *task = tracker_task(tracker, pid);
    bool stays = departure == DEPARTS_RUNNABLE, was_running = task->phase == PHASE_RUNNING;
    task->woken_early &= was_running;
    task->departure = (uint8_t)departure;
    if (stays || step.hooks->is_detailed)
        step_name_task(step, task, &dialect->prev, &step.tracking->prev_prio);
    enum outcome outcome = OUTCOME_WHOLE;
    if (UNLIKELY(!was_running || !follows)) {
        /* A preempted task may have gone on to a CPU whose recording had not begun. */
        bool ran_unseen = task->phase == PHASE_WOKEN ||
                          (task->phase == PHASE_PREEMPTED && step.cpu && !step.cpu->has_switched);
        outcome = ran_unseen ? OUTCOME_FALSE : OUTCOME_BROKEN;
    }
    step_end_phase(step, task, outcome, stays ? PHASE_PREEMPTED : PHASE_ASLEEP);
    task->cpu = stays ? tracker->cpu_at_hand : NO_CPU;
    task->aim = NO_CPU;
    task->has_run = true;
    if (step.hooks->is_detailed)
        step_label(step, &task->state, dialect->prev_state);
    if (LIKELY(departure != DEPARTS_DEAD)) {
        step_report_phase(step, task);
        return;
    }
    tracker_remove_task(tracker, task, true);
    processes_forget(&tracker->processes, pid);
}

static ALWAYS_INLINE const struct task *step_switch_in(struct tracker_step step, int64_t pid)
{
    struct task *task = tracker_task(step.tracker, pid);
    /* It may seem to be running still, if the recording of its last CPU has ended. Otherwise that
     * CPU's next switch will count as broken. */
    enum outcome outcome = task->phase == PHASE_RUNNING ? OUTCOME_FALSE : OUTCOME_WHOLE;
    int32_t number = step.tracker->cpu_at_hand;
    /* Its only wake came before it had left the CPU, so it has been waiting ever since. */
    if (UNLIKELY(task->woken_early) && task->phase == PHASE_ASLEEP) {
        task->phase = PHASE_WOKEN;
        task->activation = (struct activation){task->since, task->activation.start, 0, 0, 0};
    }
    if (UNLIKELY(task->cpu != number ||
                 (step_has_cpu(step) && step.cpu->broken_at > task->since))) {
        if (step.cpu && task_is_waiting(task) &&
            tracker_may_have_run(step.tracker, task, step.cpu, step.now))
            outcome = OUTCOME_BROKEN;
        if (task->cpu == NO_CPU)
            task->cpu = number;
    }
    step_name_task(step, task, &step.tracking->dialect.task, &step.tracking->prio);
    step_end_phase(step, task, outcome, PHASE_RUNNING);
    task->cpu = number;
    task->woken_early = false;
    step_report_phase(step, task);
    return task;
}

/* Returns whether `prev` is the task that was known to hold the CPU. */
static ALWAYS_INLINE bool step_end_turn(struct tracker_step step, int64_t prev)
{
    struct cpu *cpu = step.cpu;
    bool follows = prev == cpu->pid && (step.is_usual || prev != NO_PID);
    if (UNLIKELY(!follows)) {
        tracker_lose_holder(step.tracker, cpu, step.now);
        if (cpu->has_switched && prev != NO_PID) {
            cpu->keeps_breaking = cpu->broken_at != NOT_KNOWN;
            cpu->broken_at = step.now;
        }
    }
    if (UNLIKELY(cpu->depth))
        interrupts_pause(step.tracker, cpu, follows || !cpu->has_switched ? prev : NO_PID,
                         step.now);
    if (step.hooks->turn_ends)
        step.hooks->turn_ends(step.tracker->user, cpu, step.now,
                              !cpu->has_switched      ? OUTCOME_OPEN
                              : !follows              ? OUTCOME_BROKEN
                              : step.now < cpu->since ? OUTCOME_BACKWARD
                                                      : OUTCOME_WHOLE);
    return follows;
}

/* `task` is NULL for the idle task. */
static ALWAYS_INLINE void step_name_holder(struct tracker_step step, const struct task *task)
{
    const struct dialect *dialect = &step.tracking->dialect;
    struct cpu *cpu = step.cpu;
    if (!step.hooks->names_holders && dialect->tells_all) {
        cpu->comm.known = false;
    } else if (step.is_usual && task) {
        cpu->prio = task->prio;
        cpu->comm = task->comm;
    } else {
        struct value prio = dialect_prio(dialect, step.record, dialect->task.prio);
        cpu->prio = prio.kind ? prio.i : NOT_KNOWN;
        label_read(&cpu->comm, &step.tracker->labels, step.record, dialect->task.comm);
    }
}

static ALWAYS_INLINE void step_switch(struct tracker_step step)
{
    struct tracker *tracker = step.tracker;
    struct cpu *cpu = step.cpu;
    int64_t prev = step_number(step, &step.tracking->prev_pid);
    int64_t next = step_number(step, &step.tracking->pid);
    tracker->cpu_at_hand = step_has_cpu(step) ? cpu->number : NO_CPU;
    bool follows = !step_has_cpu(step) || step_end_turn(step, prev);
    if (prev && (step.is_usual || prev != NO_PID))
        step_switch_out(step, prev, follows);
    const struct task *task = next ? step_switch_in(step, next) : NULL;
    if (!step_has_cpu(step))
        return;
    cpu->has_switched = true;
    cpu->previous_pid = prev;
    cpu->pid = next;
    cpu->since = step.now;
    cpu->idle_state = NOT_KNOWN;
    step_name_holder(step, task);
    if (UNLIKELY(tracker->paused.count))
        interrupts_resume(tracker, cpu, next, step.now);
    if (step.hooks->holder_changes)
        step.hooks->holder_changes(tracker->user, cpu, step.now);
}

/* Of a usual record: its CPU if that has been heard before, as is nearly always so; or else NULL.
 */
static ALWAYS_INLINE struct cpu *step_heard_cpu(struct tracker_step step)
{
    uint64_t number = (uint64_t)step_number(step, &step.tracking->cpu);
    return LIKELY(number < COUNT_OF(step.tracker->heard)) ? step.tracker->heard[number] : NULL;
}

/* The caller has told `processes` of the record, found its CPU, and set the tracker's `record` and
 * `dialect`. It lies in no gap. */
static ALWAYS_INLINE void step_take(struct tracker_step step)
{
    const struct tracking *tracking = step.tracking;
    enum kernel_event event = tracking->event;
    if (event == EVENT_SWITCH) {
        step_switch(step);
        return;
    }
    int64_t pid = step_number(step, &tracking->current);
    if (step_has_cpu(step) && UNLIKELY(pid != step.cpu->pid) && tracking->shows_task)
        tracker_see_running(step.tracker, step.cpu, pid, step.now);
    if (step.is_usual && event == EVENT_WAKING)
        step_wake(step, EVENT_WAKING);
    else if (step.is_usual && event == EVENT_WAKEUP)
        step_wake(step, EVENT_WAKEUP);
    else if (event >= EVENT_WAKING && event <= EVENT_WAKEUP_NEW)
        step_wake(step, event);
    else if (event)
        tracker_see_event(step.tracker, event, step.cpu, step.now);
}

#endif
