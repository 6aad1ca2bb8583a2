#include "sched/tracker.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sched/steps.h"
#include "stream/loss.h"

enum { FIRST_SWEEP = 1 << 15 };

void tracker_init(struct tracker *tracker, const struct tracker_hooks *hooks, void *user)
{
    *tracker = (struct tracker){.hooks = *hooks,
                                .user = user,
                                .tasks.value_size = MAX(hooks->task_size, sizeof(struct task)),
                                .paused = INT_MAP_OF(struct paused_softirq),
                                .processes = processes_new(&tracker->labels),
                                .sweep_at = FIRST_SWEEP};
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
        bool has_left = cpu->pid > 0 && !task_runs_on(tracker_find(tracker, cpu->pid), cpu);
        tracker->hooks.turn_ends(tracker->user, cpu, now, has_left ? OUTCOME_FALSE : outcome);
    }
    bool is_partial = lacks_a_cpu(tracker);
    for (size_t i = 0; i < tracker->tasks.count; i++) {
        struct task *task = int_map_at(&tracker->tasks, i);
        const struct cpu *cpu = task_is_waiting(task) ? tracker_bound_for(tracker, task) : NULL;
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
            cpu_forget_holder(tracker->cpus[i]);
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
