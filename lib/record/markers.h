/* Takes markers from the top-level buffer, for a recorder that has borrowed it (see instance.h).
 *
 * Reading takes a page away. So each recorder has a spool in /run, and whichever reads a page adds
 * a copy to the spools of the others. */
#ifndef TK_RECORD_MARKERS_H
#define TK_RECORD_MARKERS_H

#include "record/cpu_ring.h"
#include "record/instance.h"

struct markers;

/* `rings` are the top level's, one for each CPU. They and the instance outlive it. */
struct markers *markers_new(const struct instance *instance, struct cpu_ring *rings,
                            size_t count) RETURNS_NONNULL;
/* Accepts NULL. */
void markers_free(struct markers *markers);

/* Adds to the rings' batches all that has been written so far. Once another tracer has taken the
 * buffer, it warns and adds no more. */
bool markers_collect(struct markers *markers);

#endif
