/* Finds the task or interrupt that held the CPU for the largest part of a wait. */
#ifndef TK_SCHED_BLAME_H
#define TK_SCHED_BLAME_H

#include "sched/watch.h"

struct blame {
    struct holding culprit; /* its latest holding in the wait */
    int64_t time, hardirq_time, softirq_time;
};

struct blamer {
    struct cpu_history *history;
    struct int_map shares;   /* each holder's time in one wait */
    struct int_map rankings; /* a struct ranking for each CPU that has had long waits */
    uint64_t allowance;      /* holdings that may still be scanned before a ranking is used */
    unsigned generation;     /* the history's, when the rankings were made */
};

struct blamer blamer_new(struct cpu_history *history);

/* For a wait that ends now. A tie goes to the holder that ran last. False if the history does not
 * cover the wait. */
bool blame_wait(struct blamer *blamer, const struct watched_task *task, int64_t now,
                struct blame *blame);

void blamer_free(struct blamer *blamer);

#endif
