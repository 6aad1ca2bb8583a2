/* Where the tracker finds what it needs in the records of one type. */
#ifndef TK_SCHED_TRACKING_H
#define TK_SCHED_TRACKING_H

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

void tracker_bind(struct tracker *tracker, struct tracking *tracking, const struct type *type);

#endif
