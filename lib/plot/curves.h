/* Points over time by group, thinned as they come: of each group's points in a slice of time it
 * keeps the first, the last, the least and the greatest, so no spike is lost. When that is still
 * too much, the groups with the lowest peaks are pooled. A zeroed set of curves is empty. */
#ifndef TK_PLOT_CURVES_H
#define TK_PLOT_CURVES_H

#include "base/int_map.h"
#include "draw/chart.h"
#include "plot/ruler.h"

#define OTHER_GROUPS UINT32_MAX

struct curves {
    struct ruler ruler;
    struct int_map slices; /* by group and part of the ruler */
    struct peak {
        struct value value;
        bool is_kept;
    } * peaks; /* by group */
    size_t group_count, capacity;
};

/* Groups are numbered in order of arrival. */
void curves_add(struct curves *curves, uint32_t group, int64_t ts, struct value number);

/* Pools all but the `count` groups with the highest peaks, whose `is_kept` it sets. */
void curves_keep(struct curves *curves, size_t count);

/* The slices of a group, or of OTHER_GROUPS, in order of time; for free(). */
struct slice *curves_slices(const struct curves *curves, uint32_t group, size_t *count);

void curves_free(struct curves *curves);

#endif
