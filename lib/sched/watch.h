/* An analysis that keeps a history of the CPUs, and the queues that each waiting task has been in.
 * Its struct begins with a struct watch, and its tasks with a struct watched_task. */
#ifndef TK_SCHED_WATCH_H
#define TK_SCHED_WATCH_H

#include "sched/analysis.h"
#include "sched/history.h"

/* A part of a wait that was spent in one CPU's queue. It starts where the one before ends. */
struct leg {
    int64_t end;
    int32_t cpu; /* or NO_CPU */
};

struct watched_task {
    struct task task;
    struct leg *legs; /* those of the present wait before the one on `task.cpu` */
    uint32_t leg_count;
};

struct watch {
    struct analysis analysis;
    struct cpu_history history;
    bool has_lead_in; /* which the history has yet to start from */
};

/* Sets the hooks that it needs, among them task_ends to watch_end_task unless there is one. */
void watch_add_hooks(struct tracker_hooks *hooks);
void watch_end_task(void *user, struct task *task, bool has_died);

/* In place of analysis_see_other. */
bool watch_see_other(struct watch *watch, const struct analysis_binding *binding,
                     const struct record *record);

/* Call it before a plain record, and at the end of the trace. The history begins with the window,
 * since the interrupts before it are gone. */
static inline void watch_leave_lead_in(struct watch *watch, int64_t now)
{
    if (UNLIKELY(watch->has_lead_in))
        cpu_history_restart(&watch->history, MIN(watch->analysis.stage.facts.extent.first, now));
    watch->has_lead_in = false;
}

#endif
