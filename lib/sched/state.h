/* What the tracker knows of tasks and CPUs, and the hooks through which it tells of changes. */
#ifndef TK_SCHED_STATE_H
#define TK_SCHED_STATE_H

#include "sched/processes.h"
#include "stream/timeline.h"

enum { TASK_LIMIT = 1 << 20, CPU_LIMIT = 8192, INTERRUPT_DEPTH = 6, NO_PID = -1, NO_CPU = -1 };

/* Stands for an unknown time, priority or number. */
#define NOT_KNOWN INT64_MIN

/* These numbers, and those of enum departure and enum context, are stored in lead-ins. */
enum phase {
    PHASE_UNKNOWN, /* which counts as asleep */
    PHASE_SEEN,    /* running, since some time that is not known */
    PHASE_ASLEEP,
    PHASE_WOKEN,
    PHASE_RUNNING,
    PHASE_PREEMPTED,
};

#define PHASE_BIT(phase) (1U << (phase))
enum {
    WAITING_PHASES = PHASE_BIT(PHASE_WOKEN) | PHASE_BIT(PHASE_PREEMPTED),
    TIMED_PHASES = WAITING_PHASES | PHASE_BIT(PHASE_ASLEEP) | PHASE_BIT(PHASE_RUNNING),
};

/* How an interval ends. Only the first is a result. */
enum outcome {
    OUTCOME_WHOLE,
    OUTCOME_FALSE,    /* the task turns up on a CPU with no switch that leads there */
    OUTCOME_BROKEN,   /* the event that ends it is missing */
    OUTCOME_BACKWARD, /* it would end before it began */
    OUTCOME_LOST,     /* events were lost during it */
    OUTCOME_OPEN,     /* its trace, or its thread, ends first */
    OUTCOME_COUNT
};

struct waker {
    int64_t pid; /* or NO_PID */
    struct label comm;
    enum context context;
};

/* The time from a wake to the next sleep. The three totals leave out the present phase. */
struct activation {
    int64_t start, previous_start; /* or NOT_KNOWN */
    int64_t latency, run, preempted;
};

struct task {
    int64_t pid, since; /* `since` is when the phase began */
    enum phase phase;
    int32_t cpu;   /* on which it runs or is queued, or NO_CPU */
    int32_t aim;   /* its wake's target_cpu (in sched_waking, only where it last ran), or NO_CPU */
    uint8_t wakes; /* a bit for each kind of wake event of this wait */
    bool woken_early;  /* a sched_waking came during its last run, and no other wake since */
    bool has_run;      /* the tracker has seen it switch out */
    uint8_t departure; /* enum departure, of its last switch-out */
    int64_t prio;
    struct label comm;
    struct waker waker;
    struct label state;           /* with `is_detailed`: the letters of its last switch-out */
    struct activation activation; /* with `follows_activations` */
};

/* A handler that has begun. */
struct interrupt {
    enum kernel_event event; /* that began it */
    int64_t start, number;
    int64_t resumed, self; /* when it last became innermost, and its own time until then */
    struct label name;
    struct piece piece; /* for the analysis to use; its start is set on entry */
};

/* A softirq that left its CPU with its task, as it can under PREEMPT_RT. */
struct paused_softirq {
    int32_t cpu;
    struct interrupt softirq;
};

struct cpu {
    int32_t number;
    bool has_switched;   /* so that `pid`, `since`, `prio` and `comm` are known */
    bool is_heard;       /* the trace has an event from this CPU */
    bool has_run_unseen; /* a task woken for it was woken again, with no switch between */
    bool keeps_breaking; /* more than one switch did not follow from the one before */
    size_t depth;
    int64_t pid; /* before its first switch, what its events say; or NO_PID */
    int64_t since, prio;
    struct label comm;
    int64_t previous_pid; /* the task that left; its events may trail the switch */
    int64_t idle_state;   /* or NOT_KNOWN */
    int64_t broken_at;    /* the latest switch that did not follow from the one before */
    int64_t left_at;      /* when a task that waited for this CPU last ran on another instead */
    uint64_t left_count;
    struct interrupt interrupts[INTERRUPT_DEPTH];
};

/* Any may be NULL. `tracker->record` is the record that causes the change, or NULL if there is
 * none, as in tracker_end_all. A hook must not add a task. */
struct tracker_hooks {
    size_t task_size, cpu_size; /* of the analysis's structs, which begin with the tracker's */
    unsigned phases;            /* those for which phase_ends is called */
    bool is_detailed;           /* updates a task's name and state at every switch-out */
    bool follows_activations;
    bool names_holders;    /* follows interrupts, and gives them and each CPU's task their names */
    bool forgets_sleepers; /* drops sleeping tasks once there are many, to save memory */

    void (*phase_ends)(void *user, struct task *task, int64_t now, enum outcome outcome,
                       enum phase next);
    void (*phase_begins)(void *user, struct task *task);
    /* A waiting task leaves the queue of `task->cpu`. If `was_never_there`, a later wake event has
     * corrected the CPU, so discard the queues noted so far for this wait. */
    void (*queue_ends)(void *user, struct task *task, int64_t now, bool was_never_there);
    /* After the end of its phase. `has_died` is false if it is only forgotten. */
    void (*task_ends)(void *user, struct task *task, bool has_died);

    /* At a switch, before the CPU changes; also at its first, which is OUTCOME_OPEN. */
    void (*turn_ends)(void *user, struct cpu *cpu, int64_t now, enum outcome outcome);
    void (*interrupt_ends)(void *user, int32_t cpu, struct interrupt *interrupt, int64_t now,
                           enum outcome outcome);
    /* After any change of the CPU's task, interrupts or idle state. */
    void (*holder_changes)(void *user, struct cpu *cpu, int64_t now);
    void (*cpu_ends)(void *user, struct cpu *cpu); /* as it is freed */
};

struct tracker {
    struct tracker_hooks hooks;
    void *user;
    struct timeline timeline; /* the owner sets it at the start of each trace, and advances it */
    unsigned ignored;         /* events that are taken as if they had not been recorded */

    const struct dialect *dialect; /* of the record at hand */
    const struct record *record;
    int32_t cpu_at_hand; /* the CPU of the latest switch */

    struct int_map tasks, paused; /* both by pid */
    struct cpu **cpus;            /* by number; NULL until one is named */
    size_t cpu_count, sweep_at;
    struct label_store labels;
    struct processes processes;
    struct meanings meanings;
    unsigned seen;   /* the kinds of event so far, with those before a window */
    bool has_roamer; /* a task that has been seen to run has also run with no switch recorded */
    bool has_bad_cpu;
    uint64_t unused_count; /* of records in gaps of lost events */

    struct recent_values recent; /* of `tasks` */
    struct cpu *heard[1024];     /* by number, each of `cpus` that is; or NULL */
};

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

void tracker_remove_task(struct tracker *tracker, struct task *task, bool has_died);

/* The CPU on which a waiting task is queued, or else where its wake aimed it; or NULL. */
static inline struct cpu *tracker_bound_for(struct tracker *tracker, const struct task *task)
{
    int32_t number = task->cpu != NO_CPU ? task->cpu : task->aim;
    return number == NO_CPU ? NULL : tracker_cpu(tracker, number);
}

static inline void cpu_forget_holder(struct cpu *cpu)
{
    cpu->has_switched = cpu->keeps_breaking = false;
    cpu->pid = cpu->previous_pid = NO_PID;
    cpu->since = cpu->prio = cpu->idle_state = cpu->broken_at = NOT_KNOWN;
    cpu->comm.known = false;
}

static inline bool task_runs_on(const struct task *task, const struct cpu *cpu)
{
    return task && (task->phase == PHASE_RUNNING || task->phase == PHASE_SEEN) &&
           task->cpu == cpu->number;
}

static inline struct task task_unknown(int64_t pid)
{
    return (struct task){.pid = pid,
                         .since = NOT_KNOWN,
                         .cpu = NO_CPU,
                         .aim = NO_CPU,
                         .prio = NOT_KNOWN,
                         .waker.pid = NO_PID,
                         .activation = {NOT_KNOWN, NOT_KNOWN, 0, 0, 0}};
}

static inline bool task_is_waiting(const struct task *task)
{
    return PHASE_BIT(task->phase) & WAITING_PHASES;
}

/* With the present phase counted until `now`. */
static inline struct activation task_activation(const struct task *task, int64_t now)
{
    struct activation activation = task->activation;
    int64_t *total = task->phase == PHASE_WOKEN     ? &activation.latency
                     : task->phase == PHASE_RUNNING ? &activation.run
                                                    : &activation.preempted;
    *total = time_add(*total, time_subtract(now, task->since));
    return activation;
}

/* Adds the time until `now` to `self`. The handler must be the innermost. */
static inline void interrupt_settle(struct interrupt *interrupt, int64_t now)
{
    if (now > interrupt->resumed) {
        interrupt->self = time_add(interrupt->self, time_subtract(now, interrupt->resumed));
        interrupt->resumed = now;
    }
}

static inline bool interrupt_is_soft(const struct interrupt *interrupt)
{
    return interrupt->event == EVENT_SOFTIRQ_ENTRY;
}

/* NULL if none is open. */
static inline const struct interrupt *cpu_interrupt(const struct cpu *cpu)
{
    return cpu->depth ? &cpu->interrupts[cpu->depth - 1] : NULL;
}

#endif
