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
    bool has_lead_in; /* a lead-in has been read, and the history must restart after it */
};

/* Sets the hooks that the history needs. An analysis that has its own task_ends keeps it, and must
 * call watch_end_task from there. */
void watch_add_hooks(struct tracker_hooks *hooks);
void watch_end_task(void *user, struct task *task, bool has_died);

/* In place of analysis_see_other. */
bool watch_see_other(struct watch *watch, const struct analysis_binding *binding,
                     const struct record *record);

/* Call it before a plain record, and at the end of the trace. After a lead-in it restarts the
 * history at the start of the window, since a lead-in has no past interrupts. */
static inline void watch_leave_lead_in(struct watch *watch, int64_t now)
{
    if (UNLIKELY(watch->has_lead_in))
        cpu_history_restart(&watch->history, MIN(watch->analysis.stage.facts.extent.first, now));
    watch->has_lead_in = false;
}

#endif
