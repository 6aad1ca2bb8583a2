/* Finds the gaps of each ring buffer, as its records come in the order of the file, and adds a
 * PERF_NOTE_LOSS where each begins. */
#ifndef TK_READ_PERF_GAPS_H
#define TK_READ_PERF_GAPS_H

#include "read/perf/order.h"

/* A zeroed one is empty. */
struct perf_gaps {
    struct int_map rings;
    struct buffer note;
    uint64_t breaks; /* the caller increments it wherever any ring may be missing records */
};

/* Takes any record of the kernel's. These fail only as the order does. */
bool perf_gaps_see(struct perf_gaps *gaps, const struct perf_layout *layout,
                   struct perf_order *order, const struct perf_record *record);
/* Adds the gaps that no record has ended, and those before the start of an overwritten ring. */
bool perf_gaps_end(struct perf_gaps *gaps, const struct perf_layout *layout,
                   struct perf_order *order);

void perf_gaps_free(struct perf_gaps *gaps);

#endif
