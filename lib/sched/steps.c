#include "sched/steps.h"

/* sched_switch fires a little before the CPU changes hands, and events in between still belong
 * to the task that leaves. */
#define HANDOVER_TIME NS_PER_MS

/* cpu_idle's state when a CPU leaves idle: -1 as a u32. */
#define LEAVES_IDLE UINT32_MAX

void task_follow_activation(struct task *task, int64_t now, enum outcome outcome, enum phase next)
{
    struct activation *activation = &task->activation;
    if (outcome != OUTCOME_WHOLE)
        activation->start = activation->previous_start = NOT_KNOWN;
    else if (task->phase != PHASE_ASLEEP)
        *activation = task_activation(task, now);
    if (next == PHASE_WOKEN)
        *activation = (struct activation){now, activation->start, 0, 0, 0};
    else if (task->phase == PHASE_ASLEEP) /* it runs with no wake in sight */
        activation->start = activation->previous_start = NOT_KNOWN;
}

/* For a task whose phase the trace has shown to be wrong. */
static void lose_phase(struct tracker *tracker, struct task *task, int64_t now,
                       enum outcome outcome, enum phase next)
{
    step_end_phase(step_at(tracker, now), task, outcome, next);
    task->woken_early = false;
    step_report_phase(step_at(tracker, now), task);
}

/* Ends any task that had this pid, since the pid is now free or reused. */
static void bury(struct tracker *tracker, int64_t pid, int64_t now)
{
    struct task *task = tracker_task(tracker, pid);
    step_end_phase(step_at(tracker, now), task, OUTCOME_BROKEN, PHASE_UNKNOWN);
    tracker_remove_task(tracker, task, true);
    if (tracker->paused.count)
        interrupts_resume(tracker, NULL, pid, now);
}

void tracker_lose_holder(struct tracker *tracker, const struct cpu *cpu, int64_t now)
{
    struct task *task = tracker_find(tracker, cpu->pid);
    if (task_runs_on(task, cpu))
        lose_phase(tracker, task, now, OUTCOME_BROKEN, PHASE_UNKNOWN);
}

void tracker_see_running(struct tracker *tracker, struct cpu *cpu, int64_t pid, int64_t now)
{
    if (pid == cpu->previous_pid && time_subtract(now, cpu->since) < HANDOVER_TIME)
        return;
    if (!cpu->has_switched) {
        tracker_lose_holder(tracker, cpu, now);
        cpu->pid = pid;
    }
    struct task *task = pid <= 0            ? NULL
                        : cpu->has_switched ? tracker_find(tracker, pid)
                                            : tracker_task(tracker, pid);
    if (!task || !(task_is_waiting(task) || (!cpu->has_switched && task->phase == PHASE_UNKNOWN)))
        return;
    lose_phase(tracker, task, now, OUTCOME_FALSE, PHASE_SEEN);
    task->cpu = cpu->number;
    label_read(&task->comm, &tracker->labels, tracker->record, tracker->dialect->current.comm);
}

void tracker_see_unseen_run(struct tracker *tracker, const struct task *task)
{
    struct cpu *cpu = tracker_bound_for(tracker, task);
    if (cpu)
        cpu->has_run_unseen = true;
    tracker->has_roamer |= task->has_run;
}

static void see_migration(struct tracker *tracker, int64_t now)
{
    const struct dialect *dialect = tracker->dialect;
    struct task *task = tracker_find(tracker, record_int(tracker->record, dialect->task.pid));
    if (!task || !task_is_waiting(task))
        return;
    if (task->cpu == NO_CPU)
        task->cpu = as_cpu(record_int_or(tracker->record, dialect->number, NO_CPU));
    if (tracker->hooks.queue_ends)
        tracker->hooks.queue_ends(tracker->user, task, now, false);
    task->cpu = as_cpu(record_int_or(tracker->record, dialect->target_cpu, NO_CPU));
}

/* A thread that calls exec takes over the pid of its process. */
static void see_exec(struct tracker *tracker, struct cpu *cpu, int64_t now)
{
    int64_t pid = record_int(tracker->record, tracker->dialect->task.pid);
    int64_t old_pid = record_int_or(tracker->record, tracker->dialect->prev.pid, pid);
    if (old_pid == pid || !pid || !tracker_find(tracker, old_pid))
        return;
    bury(tracker, pid, now);
    struct task *task = tracker_task(tracker, pid);
    memcpy(task, tracker_find(tracker, old_pid), tracker->tasks.value_size);
    task->pid = pid;
    recent_remove(&tracker->recent, &tracker->tasks, old_pid);
    processes_forget(&tracker->processes, old_pid);
    if (cpu && cpu->pid == old_pid)
        cpu->pid = pid;
}

bool tracker_may_have_run(struct tracker *tracker, const struct task *task, const struct cpu *cpu,
                          int64_t now)
{
    struct cpu *other = tracker_bound_for(tracker, task);
    if (cpu->broken_at > task->since || !other || other == cpu)
        return cpu->broken_at > task->since;
    /* If the trace has sched_wakeup but this wait has none, it fired on an unrecorded CPU. */
    bool is_queued = task->cpu != NO_CPU || tracker->seen & EVENT_BIT(EVENT_WAKEUP);
    if (other->broken_at > task->since || (is_queued && !other->is_heard))
        return true;
    other->left_at = now;
    other->left_count++;
    return false;
}

static void see_idle(struct tracker *tracker, struct cpu *cpu, int64_t now)
{
    int64_t state = record_int(tracker->record, tracker->dialect->number);
    cpu->idle_state = state < 0 || state >= LEAVES_IDLE ? NOT_KNOWN : state;
    if (tracker->hooks.holder_changes)
        tracker->hooks.holder_changes(tracker->user, cpu, now);
}

/* A fork or a free shows that any task known by this pid has died. */
static void see_vacancy(struct tracker *tracker, int64_t now)
{
    int64_t pid = record_int(tracker->record, tracker->dialect->task.pid);
    const struct task *task = tracker_find(tracker, pid);
    /* The main thread that an exec has replaced is freed under the pid of the one that did it. */
    if (task && (tracker->dialect->event != EVENT_FREE || task->phase == PHASE_ASLEEP))
        bury(tracker, pid, now);
}

void tracker_see_event(struct tracker *tracker, enum kernel_event event, struct cpu *cpu,
                       int64_t now)
{
    if (event == EVENT_MIGRATE)
        see_migration(tracker, now);
    else if (event == EVENT_EXEC)
        see_exec(tracker, cpu, now);
    else if (EVENT_BIT(event) & TASK_EVENTS)
        see_vacancy(tracker, now);
    else if (cpu && event == EVENT_IDLE)
        see_idle(tracker, cpu, now);
    else if (cpu)
        interrupts_see(tracker, cpu, now);
}
