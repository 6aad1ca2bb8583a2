/* The bins of a histogram. Each holds its low edge and not its high one. */
#ifndef TK_HIST_BINS_H
#define TK_HIST_BINS_H

#include "agg/series.h"
#include "draw/axis.h"

/* The extremes of some finite numbers, as keys. Start from NO_BOUNDS. */
struct bounds {
    uint64_t least, most, least_positive;
};

#define NO_BOUNDS ((struct bounds){UINT64_MAX, 0, UINT64_MAX})

void bounds_add(struct bounds *bounds, const struct series *series, enum domain domain);

struct bins {
    enum domain domain;
    size_t count, capacity;
    uint64_t *lows; /* keys; the last bin takes all that is above its own */
    struct value top;
    uint16_t *first_bins; /* the bin to start searching at, by log_slot(key - lows[0]) */
};

/* Round bins that cover the bounds: `count` of them if that is not 0 and the numbers allow it. On a
 * log scale, the negative numbers share one bin and zero has one. */
void bins_make(struct bins *bins, struct bounds bounds, enum domain domain, enum scale scale,
               enum hint hint, size_t count);

/* `index` runs up to `count`. */
struct value bins_edge(const struct bins *bins, size_t index);

/* Sets the count of each bin. Returns the mean. */
double bins_count(const struct bins *bins, const struct series *series, uint64_t *counts);

size_t bins_find(const struct bins *bins, uint64_t key);

void bins_free(struct bins *bins);

#endif
