/* Several traces interleaved by time, as one source. */
#ifndef TK_READ_MERGE_H
#define TK_READ_MERGE_H

#include "read/source.h"

/* Equal times keep the order of `paths`. `*live` is set if any of them is live. */
struct source *merge_open(const struct list *paths, struct feed *feed, struct idle_hook idle,
                          bool *live);

#endif
