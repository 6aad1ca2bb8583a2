/* The stage of tk-stats: a table with a row for each group, in the order of their keys. */
#ifndef TK_STATS_STATS_H
#define TK_STATS_STATS_H

#include "agg/aggregate.h"
#include "stream/stage.h"

struct stats_settings {
    struct aggregates aggregates;
    struct list groups; /* the names of the key fields */
    int64_t every;      /* in ns, or 0 */
};

/* Fails if two columns would have one name. */
bool stats_check(const struct stats_settings *settings);

/* The settings have passed stats_check; they and the writer outlive the stage. */
struct stage *stats_new(const struct stats_settings *settings, struct writer *writer);

#endif
