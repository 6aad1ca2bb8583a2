/* The intervals of threads: their states, and their activations. */
#ifndef TK_SPANS_THREADS_H
#define TK_SPANS_THREADS_H

#include "spans/output.h"

void threads_add_hooks(struct tracker_hooks *hooks, const struct spans_options *options);

/* Takes a record of EVENT_BLOCKED_REASON or EVENT_STACK. */
void threads_see_detail(struct spans *spans, const struct dialect *dialect,
                        const struct record *record);

/* Cuts each open state and activation at `now`. */
void threads_cut(struct spans *spans, int64_t now, enum ending ending);

#endif
