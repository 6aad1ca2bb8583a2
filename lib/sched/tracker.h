/* Follows the tasks and CPUs of one trace: each task's phase, who woke it and where it is queued,
 * and what holds each CPU. tk-latency(1) gives the rules. An analysis hears of changes through its
 * hooks, and keeps its own state behind the tracker's in each task and CPU. */
#ifndef TK_SCHED_TRACKER_H
#define TK_SCHED_TRACKER_H

#include "sched/state.h"

/* Reads an integer field with no branch, and gives a chosen number where the type lacks it. */
struct int_reader {
    uint64_t mask, flip, bias;
    size_t offset;
};

static ALWAYS_INLINE int64_t int_read(const struct int_reader *reader, const struct record *record)
{
    return (int64_t)(((load_u64(record->row + reader->offset) & reader->mask) ^ reader->flip) -
                     reader->bias);
}

/* How the tracker takes one type. */
struct tracking {
    struct dialect dialect;
    enum kernel_event event; /* EVENT_OTHER where the dialect's is ignored */
    struct int_reader ts, cpu, pid, prio, prev_pid, prev_prio, target_cpu, current;
    bool shows_task; /* `current` is the task that is running */
    bool is_plain;   /* it has a time, and is no marker */
    /* It is plain, and has all that the kernel gives: names as strings, pids and CPUs unsigned. */
    bool is_usual;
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

/* A task's address is valid until any task is added or removed. */
static inline struct task *tracker_find(const struct tracker *tracker, int64_t pid)
{
    return int_map_find(&tracker->tasks, pid);
}

struct task *tracker_find_or_add(struct tracker *tracker, int64_t pid) RETURNS_NONNULL;

/* The same, and quicker for a task that was seen lately. */
static ALWAYS_INLINE struct task *tracker_task(struct tracker *tracker, int64_t pid)
{
    struct task *task = recent_find(&tracker->recent, pid);
    return LIKELY(task) ? task : tracker_find_or_add(tracker, pid);
}

/* Takes a record whose type `is_plain`. False if it was ignored because it lies in a gap of lost
 * events. */
bool tracker_see(struct tracker *tracker, const struct tracking *tracking,
                 const struct record *record, int64_t now);

/* Takes a `_lost` record, and ends all that is open. Fails if the loss is told so late that a wait
 * which has already ended may be false. */
bool tracker_see_loss(struct tracker *tracker, const struct record *record);

/* Ends all that is open, and forgets the tasks and what held the CPUs: after lost events, or with
 * OUTCOME_OPEN at the end of a trace. */
void tracker_end_all(struct tracker *tracker, int64_t now, enum outcome outcome);

/* Call it at the end of a trace. False if some CPUs were not recorded and tasks moved between those
 * and the recorded ones, since any wait or sleep may then hide a run. */
bool tracker_has_followed_tasks(const struct tracker *tracker);

/* Call it after each frame, to keep memory bounded. False, with an error, past a limit. */
bool tracker_tidy(struct tracker *tracker);

/* Calls only task_ends and cpu_ends. Leaves it ready for another trace. */
void tracker_clear(struct tracker *tracker);

#endif
