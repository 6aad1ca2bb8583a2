/* A series folded into buckets, each less than 0.1% wide, that keep a count and the first number
 * that fell in them. */
#ifndef TK_AGG_BUCKETS_H
#define TK_AGG_BUCKETS_H

#include "agg/series.h"

/* Zeroed buckets are empty; free `words` to release them. */
struct buckets {
    uint64_t *words;   /* the keys, then as many weights, then as many tags if there are any */
    struct series all; /* its count, total and extremes */
};

/* Memory that buckets_add uses from call to call. A zeroed one is empty. */
struct bucket_table {
    struct bucket {
        uint64_t floor, key, weight, tag;
    } * buckets;
    uint32_t *slots;
    size_t count, capacity, mask;
};

/* Folds in a series that is not empty. Returns whether a number was rounded to another. */
bool buckets_add(struct buckets *buckets, const struct series *series, enum domain domain,
                 struct bucket_table *table);

void bucket_table_free(struct bucket_table *table);

#endif
