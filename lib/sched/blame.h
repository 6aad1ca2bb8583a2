/* Sums a wait by what held the CPUs for which it was queued, and finds the largest part. */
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
    struct int_map rankings; /* by CPU, where waits are long */
    uint64_t allowance;      /* of holdings that may yet be summed one by one */
    unsigned generation;     /* of the history that those rank */
};

struct blamer blamer_new(struct cpu_history *history);

/* For a wait that ends now. Of holders with equal times it takes the later. False if the history
 * does not cover the wait. */
bool blame_wait(struct blamer *blamer, const struct watched_task *task, int64_t now,
                struct blame *blame);

void blamer_free(struct blamer *blamer);

#endif
