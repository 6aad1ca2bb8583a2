/* The intervals of CPUs: each task's turn, and interrupts. */
#ifndef TK_SPANS_CPUS_H
#define TK_SPANS_CPUS_H

#include "spans/output.h"

void cpus_add_hooks(struct tracker_hooks *hooks, unsigned kinds);

/* Ends a piece of all that is open. */
void cpus_cut(struct spans *spans, int64_t now, enum ending ending);

/* At the end of the trace, for a task that has held a CPU throughout, and so has no turn. */
void cpus_measure_unswitched(struct spans *spans);

#endif
