/* The state machine of one task, which tk-latency and tk-spans share; tk-latency(1) gives its
 * rules. A zeroed task is one not yet seen, and counts as asleep. */
#ifndef TK_SCHED_TASK_H
#define TK_SCHED_TASK_H

#include "sched/dialect.h"

/* The most tasks, and CPUs, that an analysis follows at once in one trace. */
enum { TASK_LIMIT = 1 << 20, CPU_LIMIT = 8192 };

enum phase { PHASE_ASLEEP, PHASE_WOKEN, PHASE_RUNNING, PHASE_PREEMPTED };

struct task {
    int64_t since; /* when the phase began */
    enum phase phase;
    /* A sched_waking came during its last run, and no sched_wakeup has followed. */
    bool woken_early;
};

enum wake_effect { WAKE_NOTHING, WAKE_STARTS_WAIT, WAKE_IS_EARLY };

static inline enum wake_effect task_wake(struct task *task, enum kernel_event event, int64_t now)
{
    task->woken_early = event == EVENT_WAKING && task->phase == PHASE_RUNNING;
    if (task->phase != PHASE_ASLEEP)
        return task->woken_early ? WAKE_IS_EARLY : WAKE_NOTHING;
    task->phase = PHASE_WOKEN;
    task->since = now;
    return WAKE_STARTS_WAIT;
}

static inline void task_switch_out(struct task *task, enum departure departure, int64_t now)
{
    task->woken_early &= task->phase == PHASE_RUNNING;
    task->phase = departure == DEPARTS_RUNNABLE ? PHASE_PREEMPTED : PHASE_ASLEEP;
    task->since = now;
}

/* The phase that a switch-in ends, which began at `since`: a task that was woken early and had no
 * other wake has been waiting ever since it left the CPU. */
static inline enum phase task_phase_before_run(const struct task *task)
{
    return task->phase == PHASE_ASLEEP && task->woken_early ? PHASE_WOKEN : task->phase;
}

static inline void task_switch_in(struct task *task, int64_t now)
{
    *task = (struct task){.since = now, .phase = PHASE_RUNNING};
}

/* False, with an error, if `tasks` or `cpus` is past its limit. */
bool task_counts_ok(size_t tasks, size_t cpus);

#endif
