/* The stage behind --from and --to: it keeps what happened in a window of time, behind a lead-in of
 * what was in force at its start, and clips the trace's extent to it. */
#ifndef TK_WINDOW_WINDOW_H
#define TK_WINDOW_WINDOW_H

#include "base/options.h"
#include "stream/stage.h"

struct window_options {
    struct optional_time from, to; /* `to` is the first time outside */
    bool clips;       /* intervals that overlap it are clipped; otherwise all goes by `_ts` */
    bool is_relative; /* times count from the trace's start: no need to suggest --relative */
};

/* The options are copied; the writer outlives the stage. */
struct stage *window_new(struct writer *writer, struct window_options options) RETURNS_NONNULL;

#endif
