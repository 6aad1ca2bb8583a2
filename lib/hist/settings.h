/* What the user asks of a histogram. */
#ifndef TK_HIST_SETTINGS_H
#define TK_HIST_SETTINGS_H

#include "base/text.h"
#include "draw/axis.h"

enum { BIN_LIMIT = 10000 };

/* All but `field` may be zero. */
struct hist_settings {
    const char *field;
    const char *weight; /* the field that says how much each record counts */
    struct list groups; /* the names of the key fields */
    int64_t bins;       /* up to BIN_LIMIT */
    int64_t every;      /* in the trace's unit of time */
    enum scale scale;   /* by default durations get SCALE_LOG, and the rest SCALE_LINEAR */
    bool count;         /* tallies distinct values of any kind, and shows no percentiles */
    bool vertical, svg;
};

#endif
