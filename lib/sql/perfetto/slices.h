/* Perfetto's table `slice`, and the tracks that its slices are on.
 *
 * It is not made from the slices of tk-spans, because Perfetto nests more on a thread's track:
 * instants, binder calls and work items are among the markers there, and change their depth. */
#ifndef TK_SQL_PERFETTO_SLICES_H
#define TK_SQL_PERFETTO_SLICES_H

#include "sql/perfetto/threads.h"

#define SLICE_EVENT "perfetto:slice"
#define TRACK_EVENT "perfetto:track"

/* Slices come in the order in which they start; one whose end is not in the trace has a dur
 * of -1. Its arg_set_id is the place of its first record among all but the lead-in, from 1. Tracks
 * get even numbers, which leaves the odd ones for counters. */
struct stage *slice_table_new(struct writer *writer,
                              const struct pid_reuses *reuses) RETURNS_NONNULL;

#endif
