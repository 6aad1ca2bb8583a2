#include "sched/tracker.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "sched/steps.h"
#include "stream/interval.h"
#include "stream/loss.h"

enum { FIRST_SWEEP = 1 << 15 };

/* sched_switch fires a little before the CPU changes hands, and events in between still belong
 * to the task that leaves. */
#define HANDOVER_TIME NS_PER_MS

/* cpu_idle's state when a CPU leaves idle: -1 as a u32. */
#define LEAVES_IDLE UINT32_MAX

void tracker_init(struct tracker *tracker, const struct tracker_hooks *hooks, void *user)
{
    *tracker = (struct tracker){.hooks = *hooks,
                                .user = user,
                                .tasks.value_size = MAX(hooks->task_size, sizeof(struct task)),
                                .paused = INT_MAP_OF(struct paused_softirq),
                                .processes = processes_new(&tracker->labels),
                                .sweep_at = FIRST_SWEEP};
}

static struct int_reader reader_of(const struct field *field, int64_t otherwise)
{
    return field ? (struct int_reader){field->mask, field->sign, field->sign, field->offset}
                 : (struct int_reader){.flip = (uint64_t)otherwise};
}

/* Perfetto's own records name the task that they are about, which need not be running. */
static bool names_an_owner(const struct type *type)
{
    static const char *const events[] = {"track_event", "counter", "log"};
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (strcmp(type->event, events[i]) == 0)
            return true;
    return false;
}

static bool is_small_number(const struct field *field)
{
    return field && field->storage >= STORAGE_U8 && field->storage <= STORAGE_U32;
}

static bool is_string(const struct field *field)
{
    return field && field->storage == STORAGE_STRING;
}

static bool is_whole_task(const struct task_fields *task)
{
    return is_small_number(task->pid) && is_string(task->comm) && task->prio;
}

static bool is_usual(const struct dialect *dialect, enum kernel_event event)
{
    if (!dialect->ts || dialect->ts->storage != STORAGE_I64 || !is_small_number(dialect->cpu) ||
        dialect->is_lttng)
        return false;
    if (event == EVENT_SWITCH)
        return is_whole_task(&dialect->prev) && is_whole_task(&dialect->task) &&
               is_string(dialect->prev_state);
    return is_small_number(dialect->current.pid) &&
           (!(EVENT_BIT(event) & WAKE_EVENTS) ||
            (is_whole_task(&dialect->task) && is_string(dialect->current.comm) &&
             is_small_number(dialect->target_cpu) && !dialect->success));
}

void tracker_bind(struct tracker *tracker, struct tracking *tracking, const struct type *type)
{
    const unsigned followed = EVENT_BIT(EVENT_SWITCH) | WAKE_EVENTS | INTERRUPT_EVENTS |
                              EVENT_BIT(EVENT_FORK) | EVENT_BIT(EVENT_NEW_TASK) |
                              EVENT_BIT(EVENT_IDLE) | EVENT_BIT(EVENT_MIGRATE) |
                              EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_FREE);
    /* These change the CPU's task, or may be recorded long after it has changed. */
    const unsigned unseen =
        EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_STACK);
    struct dialect *dialect = &tracking->dialect;
    dialect_bind(dialect, type);
    unsigned bit = EVENT_BIT(dialect->event) & followed & ~tracker->ignored;
    tracker->seen |= bit;
    /* Without names_holders, interrupts serve only to find a waker's context, which this format
     * gives anyway. */
    if (bit & INTERRUPT_EVENTS && !tracker->hooks.names_holders && dialect->tells_all)
        bit = 0;
    if (bit == EVENT_BIT(EVENT_IDLE) && !tracker->hooks.names_holders)
        bit = 0;
    tracking->event = bit ? dialect->event : EVENT_OTHER;
    /* LTTng's context may be numbered in a pid namespace. In an interval, `_pid` is the task that
     * it is about, which need not be running. */
    tracking->shows_task = dialect->current.pid && !dialect->is_lttng && !timing_find(type).start &&
                           !(EVENT_BIT(dialect->event) & unseen) && !names_an_owner(type);
    tracking->ts = reader_of(dialect->ts, 0);
    tracking->cpu = reader_of(dialect->cpu, NO_CPU);
    tracking->pid = reader_of(dialect->task.pid, 0);
    tracking->prio = reader_of(dialect->task.prio, NOT_KNOWN);
    tracking->prev_pid = reader_of(dialect->prev.pid, NO_PID);
    tracking->prev_prio = reader_of(dialect->prev.prio, NOT_KNOWN);
    tracking->target_cpu = reader_of(dialect->target_cpu, NO_CPU);
    tracking->current = reader_of(dialect->current.pid, NO_PID);
    tracking->is_plain =
        dialect->ts && !(type->flags & TYPE_MARKER) && dialect->event != EVENT_LOSS;
    tracking->is_usual = tracking->is_plain && is_usual(dialect, tracking->event);
    tracking->names_tasks = dialect->tells_process || EVENT_BIT(dialect->event) & TASK_EVENTS;
}

static void forget_holder(struct cpu *cpu)
{
    cpu->has_switched = cpu->keeps_breaking = false;
    cpu->pid = cpu->previous_pid = NO_PID;
    cpu->since = cpu->prio = cpu->idle_state = cpu->broken_at = NOT_KNOWN;
    cpu->comm.known = false;
}

struct cpu *tracker_add_cpu(struct tracker *tracker, int64_t number)
{
    if (number < 0 || number >= CPU_LIMIT) {
        tracker->has_bad_cpu = true;
        return NULL;
    }
    GROW(tracker->cpus, tracker->cpu_count, (size_t)number + 1);
    struct cpu *cpu = mem_alloc(1, MAX(tracker->hooks.cpu_size, sizeof *cpu));
    cpu->number = (int32_t)number;
    cpu->left_at = NOT_KNOWN;
    forget_holder(cpu);
    return tracker->cpus[number] = cpu;
}

struct task *tracker_find_or_add(struct tracker *tracker, int64_t pid)
{
    size_t count = tracker->tasks.count;
    struct task *task = recent_put(&tracker->recent, &tracker->tasks, pid);
    if (tracker->tasks.count > count)
        *task = task_unknown(pid);
    return task;
}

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

/* For a change that is no switch and no wake. */
static struct tracker_step step_at(struct tracker *tracker, int64_t now)
{
    return (struct tracker_step){tracker, &tracker->hooks, .now = now};
}

/* For a task whose phase the trace has shown to be wrong. */
static void lose_phase(struct tracker *tracker, struct task *task, int64_t now,
                       enum outcome outcome, enum phase next)
{
    step_end_phase(step_at(tracker, now), task, outcome, next);
    task->woken_early = false;
    step_report_phase(step_at(tracker, now), task);
}

void tracker_remove_task(struct tracker *tracker, struct task *task, bool has_died)
{
    if (tracker->hooks.task_ends)
        tracker->hooks.task_ends(tracker->user, task, has_died);
    recent_remove(&tracker->recent, &tracker->tasks, task->pid);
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

static bool runs_on(const struct task *task, const struct cpu *cpu)
{
    return task && (task->phase == PHASE_RUNNING || task->phase == PHASE_SEEN) &&
           task->cpu == cpu->number;
}

void tracker_lose_holder(struct tracker *tracker, const struct cpu *cpu, int64_t now)
{
    struct task *task = tracker_find(tracker, cpu->pid);
    if (runs_on(task, cpu))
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

/* The CPU on which a waiting task is queued, or else where its wake aimed it; or NULL. */
static struct cpu *bound_for(struct tracker *tracker, const struct task *task)
{
    int32_t number = task->cpu != NO_CPU ? task->cpu : task->aim;
    return number == NO_CPU ? NULL : tracker_cpu(tracker, number);
}

void tracker_see_unseen_run(struct tracker *tracker, const struct task *task)
{
    struct cpu *cpu = bound_for(tracker, task);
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
    struct cpu *other = bound_for(tracker, task);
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

static void hear(struct tracker *tracker, struct cpu *cpu)
{
    cpu->is_heard = true;
    if ((size_t)cpu->number < COUNT_OF(tracker->heard))
        tracker->heard[cpu->number] = cpu;
}

bool tracker_see(struct tracker *tracker, const struct tracking *tracking,
                 const struct record *record, int64_t now)
{
    const struct dialect *dialect = &tracking->dialect;
    if (tracking->names_tasks)
        processes_see(&tracker->processes, dialect, record);
    if (UNLIKELY(timeline_is_blind(&tracker->timeline, now))) {
        tracker->unused_count++;
        return false;
    }
    struct tracker_step step = {tracker, &tracker->hooks, tracking, record, true, now, NULL};
    tracker->dialect = dialect;
    tracker->record = record;
    if (LIKELY(tracking->is_usual && (step.cpu = step_heard_cpu(step)))) {
        step_take(step);
        return true;
    }
    step.is_usual = false;
    if (dialect->cpu && (step.cpu = tracker_cpu(tracker, int_read(&tracking->cpu, record))))
        hear(tracker, step.cpu);
    step_take(step);
    return true;
}

static void forget_tasks(struct tracker *tracker)
{
    for (size_t i = 0; tracker->hooks.task_ends && i < tracker->tasks.count; i++)
        tracker->hooks.task_ends(tracker->user, int_map_at(&tracker->tasks, i), false);
    recent_free(&tracker->recent, &tracker->tasks);
}

/* Whether some CPU ran a task but recorded nothing. Silence alone is no proof: one task may be
 * holding the CPU and starving the rest. */
static bool lacks_a_cpu(const struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->cpu_count; i++)
        if (tracker->cpus[i] && tracker->cpus[i]->has_run_unseen && !tracker->cpus[i]->is_heard)
            return true;
    return false;
}

bool tracker_has_followed_tasks(const struct tracker *tracker)
{
    return !tracker->has_roamer || !lacks_a_cpu(tracker);
}

void tracker_end_all(struct tracker *tracker, int64_t now, enum outcome outcome)
{
    tracker->record = NULL;
    for (size_t i = 0; tracker->hooks.turn_ends && i < tracker->cpu_count; i++) {
        struct cpu *cpu = tracker->cpus[i];
        if (!cpu || !cpu->has_switched)
            continue;
        bool has_left = cpu->pid > 0 && !runs_on(tracker_find(tracker, cpu->pid), cpu);
        tracker->hooks.turn_ends(tracker->user, cpu, now, has_left ? OUTCOME_FALSE : outcome);
    }
    bool is_partial = lacks_a_cpu(tracker);
    for (size_t i = 0; i < tracker->tasks.count; i++) {
        struct task *task = int_map_at(&tracker->tasks, i);
        const struct cpu *cpu = task_is_waiting(task) ? bound_for(tracker, task) : NULL;
        /* No later switch will tell whether more of them are missing. */
        bool lacks_switches = cpu && (cpu->broken_at > task->since || cpu->keeps_breaking);
        bool is_in_doubt = outcome == OUTCOME_OPEN &&
                           (task_is_waiting(task) || task->phase == PHASE_ASLEEP) &&
                           (is_partial || lacks_switches);
        step_end_phase(step_at(tracker, now), task, is_in_doubt ? OUTCOME_BROKEN : outcome,
                       PHASE_UNKNOWN);
    }
    interrupts_end_all(tracker, now, outcome);
    forget_tasks(tracker);
    for (size_t i = 0; i < tracker->cpu_count; i++)
        if (tracker->cpus[i])
            forget_holder(tracker->cpus[i]);
}

bool tracker_see_loss(struct tracker *tracker, const struct record *record)
{
    int64_t since = timeline_see_loss(&tracker->timeline, record);
    struct value number = loss_read(record).cpu;
    const struct cpu *cpu =
        number.kind && number.u < tracker->cpu_count ? tracker->cpus[number.u] : NULL;
    tracker_end_all(tracker, tracker->timeline.latest, OUTCOME_LOST);
    return !cpu || cpu->left_at <= since ||
           error_set("CPU %d lost events, but said so only after a wait had ended whose task may "
                     "have run there; save the trace to a file and read that, or record with a "
                     "larger buffer",
                     (int)cpu->number);
}

static void forget_sleepers(struct tracker *tracker)
{
    for (size_t i = tracker->tasks.count; i-- > 0;) {
        struct task *task = int_map_at(&tracker->tasks, i);
        if (task->phase == PHASE_UNKNOWN || (task->phase == PHASE_ASLEEP && !task->woken_early))
            tracker_remove_task(tracker, task, false);
    }
    tracker->sweep_at = MIN(MAX(FIRST_SWEEP, 2 * tracker->tasks.count), TASK_LIMIT);
}

bool tracker_tidy(struct tracker *tracker)
{
    if (tracker->hooks.forgets_sleepers && tracker->tasks.count > tracker->sweep_at)
        forget_sleepers(tracker);
    if (MAX(tracker->tasks.count, tracker->paused.count) > TASK_LIMIT)
        return error_set("one trace has more than the limit of %d live tasks", TASK_LIMIT);
    if (tracker->has_bad_cpu)
        return error_set("a CPU's number is negative, or past the limit of %d CPUs", CPU_LIMIT);
    return label_store_ok(&tracker->labels);
}

void tracker_clear(struct tracker *tracker)
{
    forget_tasks(tracker);
    for (size_t i = 0; i < tracker->cpu_count; i++) {
        if (tracker->cpus[i] && tracker->hooks.cpu_ends)
            tracker->hooks.cpu_ends(tracker->user, tracker->cpus[i]);
        free(tracker->cpus[i]);
    }
    free(tracker->cpus);
    int_map_free(&tracker->paused);
    processes_free(&tracker->processes);
    label_store_free(&tracker->labels);
    meanings_free(&tracker->meanings);
    struct tracker_hooks hooks = tracker->hooks;
    tracker_init(tracker, &hooks, tracker->user);
}
