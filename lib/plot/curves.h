/* Points over time by curve, thinned as they come: of each curve's points in a slice of time it
 * keeps the first, the last, the least and the greatest, so no spike is lost. When that is still
 * too much, the slices go to a scratch file. A zeroed set of curves is empty. */
#ifndef TK_PLOT_CURVES_H
#define TK_PLOT_CURVES_H

#include "agg/spill.h"
#include "base/int_map.h"
#include "draw/chart.h"
#include "plot/ruler.h"

#define OTHER_CURVES UINT32_MAX

struct curves {
    struct ruler ruler;
    struct int_map slices; /* by curve and part of the ruler */
    struct spill earlier;
    struct peak {
        struct value value;
        bool is_kept;
    } * peaks; /* by curve */
    size_t count, capacity;
};

/* Curves are numbered in order of arrival. `ends` is that of struct point. */
bool curves_add(struct curves *curves, uint32_t curve, int64_t ts, struct value number, bool ends);

/* Ends the adding. Pools all but the `count` curves with the highest peaks, at most CURVE_LIMIT,
 * whose `is_kept` it sets. */
bool curves_keep(struct curves *curves, size_t count);

/* The slices of a kept curve, or of OTHER_CURVES, in order of time; for free(). */
struct slice *curves_slices(const struct curves *curves, uint32_t curve, size_t *count);

void curves_free(struct curves *curves);

#endif
