/* What each CPU has lately been doing, to say who made a task wait. It is bounded: the oldest
 * entries give way to new ones. */
#ifndef TK_SCHED_HISTORY_H
#define TK_SCHED_HISTORY_H

#include "sched/dialect.h"
#include "sched/label.h"

enum { NO_PID = -1 };

struct ring {
    char *entries;
    size_t capacity, count, next;
    bool wrapped; /* some entry has been given up */
};

/* Time spent in interrupts since the history began. It wraps round, and is only subtracted. */
struct tally {
    uint64_t hardirq, softirq;
};

/* A zeroed one knows nothing. */
struct cpu_history {
    struct ring runs, interrupts;
    struct tally at_switch; /* the latest */
};

/* Shared by all CPUs. A zeroed one is ready. */
struct historian {
    size_t entry_count;
    struct share *shares;
    unsigned share_bits; /* of their number */
    uint64_t round;
};

/* The task that held the CPU from the previous switch until now; NO_PID if that is not known. */
void history_add_run(struct historian *historian, struct cpu_history *history, int64_t now,
                     int64_t pid, const struct label *comm);

/* From now on the CPU is in this context. */
void history_add_context(struct historian *historian, struct cpu_history *history, int64_t now,
                         enum context context);

struct blame {
    int64_t pid, time; /* of the task that held the CPU longest, interrupts aside */
    struct label comm;
    int64_t hardirq_time, softirq_time;
};

/* For the time from `start` to the latest run's end. Of tasks with equal times it takes the one
 * that ran last. False if the history does not cover that time. */
bool history_blame(struct historian *historian, const struct cpu_history *history, int64_t start,
                   struct blame *blame);

void history_free(struct historian *historian, struct cpu_history *history);
void historian_free(struct historian *historian);

#endif
