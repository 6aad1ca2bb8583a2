/* What a trace tells of why a task sleeps. */
#ifndef TK_SCHED_SLEEP_H
#define TK_SCHED_SLEEP_H

#include "sched/dialect.h"
#include "sched/label.h"

/* Zeroed if the reason is not known. */
struct sleep_reason {
    struct value io_wait; /* a number, or absent */
    struct label function;
};

/* From a record of EVENT_BLOCKED_REASON. */
struct sleep_reason sleep_read_reason(struct label_store *labels, const struct dialect *dialect,
                                      const struct record *record);

/* From a record of EVENT_STACK, from which it borrows: the frames, without the tracer's own. */
struct value sleep_read_stack(const struct dialect *dialect, const struct record *record);

#endif
