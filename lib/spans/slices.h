/* The intervals that nest: slices, whole or by the state of their thread, and binder's calls. */
#ifndef TK_SPANS_SLICES_H
#define TK_SPANS_SLICES_H

#include "spans/output.h"

void slices_init(struct spans *spans);

/* False, with an error, past a limit. */
bool slices_see(struct spans *spans, const struct edge_fields *fields,
                const struct dialect *dialect, const struct record *record);

/* For --by-state, as the task's phase ends. */
void slices_end_state(struct spans *spans, struct task *task, int64_t now, enum outcome outcome);

/* Cuts each open slice and binder call at `now`. */
void slices_cut(struct spans *spans, int64_t now, enum ending ending);

void slices_free(struct spans *spans);

#endif
