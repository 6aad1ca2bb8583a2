/* The stage of tk-diff: one aggregate in each run, and for each group a verdict on whether the new
 * runs differ from the base runs. A run is a trace: the records of one `_trace` in one segment. */
#ifndef TK_DIFF_DIFF_H
#define TK_DIFF_DIFF_H

#include "agg/aggregate.h"
#include "stream/stage.h"

struct diff_settings {
    struct aggregates aggregates; /* the user's one, and then what diff_prepare adds */
    struct list groups;           /* the names of the key fields */
    double threshold;             /* in percent: a change that is no larger counts as none */
    bool fail;
};

/* Takes the aggregate as the user wrote it. Fails if the settings do not go together. */
bool diff_prepare(struct diff_settings *settings, const char *aggregate);

/* The settings have passed diff_prepare; they and the writer outlive the stage. */
struct stage *diff_new(const struct diff_settings *settings, struct writer *writer);

/* Call it between the base runs and the new ones. */
void diff_end_base(struct stage *stage);

#endif
