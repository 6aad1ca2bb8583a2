/* Writes a summary as a table: the period if there is one, the keys, the stage's own columns, and
 * `approximate` where the figures are. */
#ifndef TK_AGG_SUMMARY_H
#define TK_AGG_SUMMARY_H

#include "agg/intake.h"
#include "stream/shape.h"

#define APPROXIMATE_COLUMN "approximate"
#define PERIOD_COLUMNS "_ts", "start", "dur"

struct summary {
    const struct intake *intake;
    struct writer *writer;
    const char *event;
    struct list names; /* of the stage's own columns */

    struct shape *shape;
    char *trace;
    bool is_approximate;
    bool covers_all; /* the rows are of all traces, rather than of a period in one */
    struct value *values;
    size_t first_key, first_column;
};

/* The arguments outlive the summary. With periods, each trace stays one in the output. */
void summary_init(struct summary *summary, struct intake *intake, struct writer *writer,
                  const char *event);

static inline void summary_add_column(struct summary *summary, const char *name)
{
    list_add(&summary->names, name, strlen(name));
}

/* Call before the rows of each period; `hints` has one for each of the stage's columns. */
void summary_begin(struct summary *summary, const struct period *period, const enum hint *hints,
                   bool is_approximate);

/* Call after them. A table of all traces passes on the facts of them all. Returns writer_ok. */
bool summary_end(struct summary *summary);

/* The places of a row's keys, and after them of the stage's columns. */
static inline struct value *summary_keys(struct summary *summary)
{
    return summary->values + summary->first_key;
}

/* Fills in the keys, unless the group is NO_KEY, and returns the places of the stage's columns. */
struct value *summary_row(struct summary *summary, const struct period *period, uint32_t group);

/* Returns writer_ok. */
static inline bool summary_put(struct summary *summary)
{
    shape_put(summary->shape, summary->writer, summary->values);
    return writer_ok(summary->writer);
}

void summary_free(struct summary *summary);

#endif
