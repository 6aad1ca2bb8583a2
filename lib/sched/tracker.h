/* Follows the tasks and CPUs of one trace: each task's phase, who woke it and where it is queued,
 * and what holds each CPU. tk-latency(1) gives the rules. An analysis hears of changes through its
 * hooks, and keeps its own state behind the tracker's in each task and CPU. */
#ifndef TK_SCHED_TRACKER_H
#define TK_SCHED_TRACKER_H

#include "sched/processes.h"
#include "stream/timeline.h"

enum { TASK_LIMIT = 1 << 20, CPU_LIMIT = 8192, INTERRUPT_DEPTH = 6, NO_PID = -1, NO_CPU = -1 };

/* Of a time, a priority or a number. */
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
    OUTCOME_FALSE,    /* the task was running after all */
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
    int64_t pid, since; /* when the phase began */
    enum phase phase;
    int32_t cpu;   /* on which it runs or is queued, or NO_CPU */
    int32_t aim;   /* what its sched_waking named, which is only where it ran before; or NO_CPU */
    uint8_t wakes; /* a bit for each kind of wake event of this wait */
    bool woken_early;  /* a sched_waking came during its last run, and no other wake since */
    bool has_run;      /* in sight of the tracker */
    uint8_t departure; /* enum departure, of its last switch-out */
    int64_t prio;
    struct label comm;
    struct waker waker;
    /* These two only with `is_detailed`. */
    struct label state; /* the letters of its last switch-out */
    struct activation activation;
};

/* A handler that has begun. */
struct interrupt {
    enum kernel_event event; /* that began it */
    int64_t start, number;
    int64_t resumed, self; /* when it last became the innermost, and its time as that before */
    struct label name;
    struct piece piece; /* the analysis's; it begins with the handler */
};

/* A softirq that left its CPU with its task, as it can under PREEMPT_RT. */
struct paused_softirq {
    int32_t cpu;
    struct interrupt softirq;
};

struct cpu {
    int32_t number;
    bool has_switched; /* so that `pid`, `since`, `prio` and `comm` are known */
    bool is_heard;     /* in this trace, of any event */
    size_t depth;
    int64_t pid; /* before its first switch, what its events say; or NO_PID */
    int64_t since, prio;
    struct label comm;
    int64_t previous_pid; /* whose events may still come just after the switch */
    int64_t idle_state;   /* or NOT_KNOWN */
    int64_t broken_at;    /* the latest switch that did not follow from the one before */
    int64_t left_at;      /* the latest end of a wait that was bound for here and ended elsewhere */
    uint64_t left_count;
    struct interrupt interrupts[INTERRUPT_DEPTH];
};

/* Any may be NULL. The record that brings the change is in the tracker. No hook adds a task. */
struct tracker_hooks {
    size_t task_size, cpu_size; /* of the analysis's structs, which begin with the tracker's */
    unsigned phases;            /* those for which phase_ends is called */
    bool is_detailed;
    bool names_holders;    /* follows interrupts, and gives them and each CPU's task their names */
    bool forgets_sleepers; /* once there are many */

    void (*phase_ends)(void *user, struct task *task, int64_t now, enum outcome outcome,
                       enum phase next);
    void (*phase_begins)(void *user, struct task *task);
    /* A waiting task leaves the queue of `task->cpu`. With `was_never_there`, all that has been
     * said of this wait's queues is void. */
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

    struct int_map tasks, paused; /* both by pid */
    struct cpu **cpus;            /* by number; NULL until one is named */
    size_t cpu_count, sweep_at;
    struct label_store labels;
    struct processes processes;
    struct meanings meanings;
    unsigned seen; /* the events that have come, also before a window */
    bool has_bad_cpu;
};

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

/* Gives an innermost handler its time until `now`. */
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
