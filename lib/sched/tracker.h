/* Follows the tasks and CPUs of one trace: each task's phase, who woke it and where it is queued,
 * and what holds each CPU. tk-latency(1) gives the rules. An analysis hears of changes through its
 * hooks, and keeps its own state behind the tracker's in each task and CPU. */
#ifndef TK_SCHED_TRACKER_H
#define TK_SCHED_TRACKER_H

#include "sched/state.h"

/* How the tracker takes one type. */
struct tracking {
    struct dialect dialect;
    enum kernel_event event;  /* EVENT_OTHER where the dialect's is ignored */
    const struct field *seen; /* `_pid`, if it shows which task is running */
    bool is_plain;            /* it has a time, and is no marker */
    bool names_tasks;
};

/* The tracker must not move. */
void tracker_init(struct tracker *tracker, const struct tracker_hooks *hooks, void *user);
void tracker_bind(struct tracker *tracker, struct tracking *tracking, const struct type *type);

struct cpu *tracker_add_cpu(struct tracker *tracker, int64_t number);

/* NULL for a number that no CPU has, which tracker_tidy then reports. */
static ALWAYS_INLINE struct cpu *tracker_cpu(struct tracker *tracker, int64_t number)
{
    struct cpu *cpu = (uint64_t)number < tracker->cpu_count ? tracker->cpus[number] : NULL;
    return LIKELY(cpu) ? cpu : tracker_add_cpu(tracker, number);
}

/* Both hold until a task is added or removed. */
static inline struct task *tracker_find(const struct tracker *tracker, int64_t pid)
{
    return int_map_find(&tracker->tasks, pid);
}

struct task *tracker_task(struct tracker *tracker, int64_t pid) RETURNS_NONNULL;

void tracker_see_running(struct tracker *tracker, struct cpu *cpu, int64_t pid, int64_t now);
void tracker_see_event(struct tracker *tracker, enum kernel_event event, struct cpu *cpu,
                       int64_t now);

/* Takes a plain record. False if it lies in a gap, and so was ignored. */
static ALWAYS_INLINE bool tracker_see(struct tracker *tracker, const struct tracking *tracking,
                                      const struct record *record, int64_t now)
{
    const struct dialect *dialect = &tracking->dialect;
    if (tracking->names_tasks)
        processes_see(&tracker->processes, dialect, record);
    if (UNLIKELY(timeline_is_blind(&tracker->timeline, now)))
        return false;
    struct cpu *cpu = dialect->cpu ? tracker_cpu(tracker, record_int(record, dialect->cpu)) : NULL;
    tracker->dialect = dialect;
    tracker->record = record;
    if (LIKELY(cpu)) {
        cpu->is_heard = true;
        int64_t pid = record_int_or(record, tracking->seen, cpu->pid);
        if (UNLIKELY(pid != cpu->pid))
            tracker_see_running(tracker, cpu, pid, now);
    }
    if (tracking->event)
        tracker_see_event(tracker, tracking->event, cpu, now);
    return true;
}

/* Takes a `_lost` record, and ends all that is open. Fails if the loss is told so late that a wait
 * which has already ended may be false. */
bool tracker_see_loss(struct tracker *tracker, const struct record *record);

/* Ends all that is open, and forgets the tasks and what held the CPUs: after lost events, or with
 * OUTCOME_OPEN at the end of a trace. */
void tracker_end_all(struct tracker *tracker, int64_t now, enum outcome outcome);

/* Call it after each frame, to keep memory bounded. False, with an error, past a limit. */
bool tracker_tidy(struct tracker *tracker);

/* Calls only task_ends and cpu_ends. Leaves it ready for another trace. */
void tracker_clear(struct tracker *tracker);

#endif
