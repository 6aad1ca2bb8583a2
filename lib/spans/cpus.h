/* The intervals of CPUs: each task's turn, and interrupts. */
#ifndef TK_SPANS_CPUS_H
#define TK_SPANS_CPUS_H

#include "spans/output.h"

void cpus_add_hooks(struct tracker_hooks *hooks, unsigned kinds);

/* Cuts each open turn and interrupt at `now`. */
void cpus_cut(struct spans *spans, int64_t now, enum ending ending);

/* Call it at the end of the trace. A task that has held a CPU throughout has no turn to write, but
 * counts towards the warning about long open intervals. */
void cpus_measure_unswitched(struct spans *spans);

#endif
