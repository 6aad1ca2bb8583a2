/* The stage behind --before and --after: it keeps the records around each match. Each window is a
 * trace of its own in the output, with a lead-in, so that no analysis bridges two. */
#ifndef TK_WINDOW_AROUND_H
#define TK_WINDOW_AROUND_H

#include "stream/stage.h"

/* In the input, a marker of this event follows each match. */
#define MATCH_EVENT "_match"

struct around_options {
    int64_t before, after;
    int64_t head; /* how many matches; negative for no limit */
};

/* The options are copied; the writer outlives the stage. */
struct stage *around_new(struct writer *writer, struct around_options options) RETURNS_NONNULL;

#endif
