/* Fills the batches of all CPUs ahead of their use, on threads. What a lane gives does not depend
 * on how many threads there are. One thread makes all of these calls. */
#ifndef TK_READ_DAT_AHEAD_H
#define TK_READ_DAT_AHEAD_H

#include "read/dat/pages.h"

struct ahead;

/* One lane for each pager, which it copies. `jobs` counts the caller, who fills batches too. */
struct ahead *ahead_start(const struct pager *pagers, size_t count, size_t jobs) RETURNS_NONNULL;

/* The lane's next batch, which lasts until the one after it is asked for. NULL after the last. */
const struct batch *ahead_next(struct ahead *ahead, size_t index);

/* Accepts NULL. */
void ahead_stop(struct ahead *ahead);

#endif
