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
    uint16_t target; /* the CPU that the wake named, or CPU_LIMIT */
    uint8_t wakes;   /* a bit for each kind of wake event since; above those, for its second time */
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

enum { NEAR_CPU_COUNT = 256 };

struct waits {
    struct latency_options options;
    struct int_map tasks, cpus;
    struct cpu
        *near_cpus[NEAR_CPU_COUNT]; /* the lowest, found without a search; NULL if not known */
    struct label_store labels;
    struct processes processes;
    struct meanings meanings;
    struct historian historian;
    size_t sweep_at;
    int64_t blind_until; /* the end of the latest gap */
    int64_t broken_at;   /* the latest switch that did not follow from the one before on its CPU */
    bool has_switches, has_wakes, has_interrupts;
    uint64_t dropped[DROP_COUNT], doubted;
};

void waits_init(struct waits *waits, const struct latency_options *options);

/* Whether records of this type can matter. */
bool waits_need(const struct waits *waits, const struct dialect *dialect);

void waits_see_wake(struct waits *waits, const struct dialect *dialect,
                    const struct record *record);
bool waits_see_switch(struct waits *waits, const struct dialect *dialect,
                      const struct record *record, struct wait *wait);
void waits_see_other(struct waits *waits, const struct dialect *dialect,
                     const struct record *record);

/* Takes a record that is needed. True if it is a switch that ends a wait. */
static inline bool waits_see(struct waits *waits, const struct dialect *dialect,
                             const struct record *record, struct wait *wait)
{
    processes_see(&waits->processes, dialect, record);
    if (dialect->event == EVENT_SWITCH)
        return waits_see_switch(waits, dialect, record, wait);
    if (dialect->event >= EVENT_WAKING && dialect->event <= EVENT_WAKEUP_NEW)
        waits_see_wake(waits, dialect, record);
    else
        waits_see_other(waits, dialect, record);
    return false;
}

/* Call it now and then, to keep memory bounded. False, with an error, past a limit. */
bool waits_tidy(struct waits *waits);

/* Counts what was dropped, and starts afresh for another trace. */
void waits_end_trace(struct waits *waits, struct counters *counters);
void waits_free(struct waits *waits);

#endif
