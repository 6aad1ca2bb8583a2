/* The aggregates of tk-stats and tk-diff, as the user writes them. To add one, give it a function
 * here, a line in the table of aggregate.c, and a case in aggregator.c. */
#ifndef TK_AGG_AGGREGATE_H
#define TK_AGG_AGGREGATE_H

#include <stdbool.h>
#include <stddef.h>

#include "stream/format.h"

enum { AGGREGATE_LIMIT = 256 };

enum function {
    FUNCTION_COUNT,
    FUNCTION_DISTINCT,
    FUNCTION_FIRST,
    FUNCTION_LAST,
    /* These take only numbers. */
    FUNCTION_SUM,
    FUNCTION_MIN,
    FUNCTION_MAX,
    FUNCTION_MEAN,
    FUNCTION_STDDEV,
    FUNCTION_PERCENTILE,
};

struct aggregate {
    enum function function;
    char *field; /* NULL for a bare `count` */
    char *column;
    double percent;
};

struct aggregates {
    struct aggregate items[AGGREGATE_LIMIT];
    size_t count;
};

/* Adds those of "count,p99(latency),worst=max(latency)" to a list that starts zeroed. */
bool aggregates_parse(struct aggregates *aggregates, const char *text);
void aggregates_free(struct aggregates *aggregates);

/* The unit of the result, from that of the field. */
enum hint aggregate_hint(const struct aggregate *aggregate, enum hint hint);

#endif
