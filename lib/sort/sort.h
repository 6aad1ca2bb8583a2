/* A stable sort of a stream, in bounded memory. Markers are sorted by the same keys as records. */
#ifndef TK_SORT_SORT_H
#define TK_SORT_SORT_H

#include "sort/order.h"
#include "stream/stage.h"

struct sort_options {
    struct order order;
    uint64_t head; /* how many records to keep, besides all markers */
    size_t budget; /* bytes of records to hold before they go to a temporary file; up to 2 GiB */
};

/* The options must outlive the stage. */
struct stage *sort_new(struct writer *writer, const struct sort_options *options) RETURNS_NONNULL;

/* For a stage that finds the records of a trace out of order: what is written to this one's writer
 * goes to the open segment of `out` at the finish, in order of `_ts`. */
struct time_sort;

struct time_sort *time_sort_new(struct writer *out) RETURNS_NONNULL;
struct writer *time_sort_writer(const struct time_sort *sort);
bool time_sort_finish(struct time_sort *sort);
/* Accepts NULL. */
void time_sort_free(struct time_sort *sort);

#endif
