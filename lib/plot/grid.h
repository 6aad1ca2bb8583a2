/* Counts values by time and size for a heat map, in a fixed 2 MiB: its cells merge as the ranges
 * grow. */
#ifndef TK_PLOT_GRID_H
#define TK_PLOT_GRID_H

#include "draw/heat.h"
#include "plot/ruler.h"

struct grid {
    bool is_log;
    struct ruler times, levels;
    int power; /* a level is a value, or its logarithm, in units of ten to this power */
    double unit;
    bool has_floats;
    uint64_t *counts;
};

static inline struct grid grid_new(bool is_log)
{
    return (struct grid){.is_log = is_log};
}

void grid_add(struct grid *grid, int64_t ts, struct value number);

/* Fills in the cells of a map, at a size that suits a picture. Returns its counts, for free(). */
uint64_t *grid_to_heat(const struct grid *grid, struct heat *heat);

void grid_free(struct grid *grid);

#endif
