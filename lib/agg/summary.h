/* Writes a summary as a table: the period if there is one, the keys, the stage's own columns, and
 * `approximate` where the figures are. */
#ifndef TK_AGG_SUMMARY_H
#define TK_AGG_SUMMARY_H

#include "agg/intake.h"
#include "stream/shape.h"

#define APPROXIMATE_COLUMN "approximate"
#define PERIOD_COLUMNS "_ts", "start", "dur"

/* Set the first three and zero the rest. */
struct summary {
    struct writer *writer;
    const char *event;
    struct list names; /* of the stage's own columns */

    struct shape *shape;
    char *trace;
    bool is_approximate;
    struct value *values;
    size_t first_key, first_column;
};

/* Call before the rows of each batch; `hints` has one for each of the stage's columns. */
void summary_begin(struct summary *summary, const struct intake *intake, const struct batch *batch,
                   const enum hint *hints, bool is_approximate);

/* Call after them. A table of all traces passes on the facts of them all. Returns writer_ok. */
bool summary_end(struct summary *summary, const struct intake *intake);

/* Fills in the keys, unless the group is NO_KEY, and returns the places of the stage's columns. */
struct value *summary_row(struct summary *summary, const struct batch *batch, uint32_t group);

static inline void summary_put(struct summary *summary)
{
    shape_put(summary->shape, summary->writer, summary->values);
}

void summary_free(struct summary *summary);

#endif
