/* Follows the tasks and CPUs of one trace, and finds its waits. */
#ifndef TK_SCHED_WAITS_H
#define TK_SCHED_WAITS_H

#include "base/counters.h"
#include "sched/history.h"
#include "sched/latency.h"
#include "sched/processes.h"
#include "sched/task.h"

struct waker {
    int64_t pid; /* or NO_PID */
    struct label comm;
    enum context context;
};

struct wait {
    int64_t start;
    const struct waker *waker; /* until the next record; NULL after a preemption */
    bool blamed;
    struct blame blame;
};

enum drop {
    DROP_AT_LOSS,
    DROP_IN_GAP,
    DROP_AT_SWITCH,
    DROP_NEGATIVE,
    DROP_AT_END,
    DROP_BLAME,
    DROP_COUNT
};

struct waits {
    struct latency_options options;
    struct int_map tasks, cpus;
    struct label_store labels;
    struct processes processes;
    struct meanings meanings;
    struct historian historian;
    size_t sweep_at;
    int64_t blind_until; /* the end of the latest gap */
    bool has_switches, has_wakes, has_interrupts;
    uint64_t dropped[DROP_COUNT];
};

void waits_init(struct waits *waits, const struct latency_options *options);

/* Takes any record of the trace. True if it is a switch that ends a wait. */
bool waits_see(struct waits *waits, const struct dialect *dialect, const struct record *record,
               struct wait *wait);

/* Call it now and then, to keep memory bounded. False, with an error, past a limit. */
bool waits_tidy(struct waits *waits);

/* Counts what was dropped, and starts afresh for another trace. */
void waits_end_trace(struct waits *waits, struct counters *counters);
void waits_free(struct waits *waits);

#endif
