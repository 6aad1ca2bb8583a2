/* Counts values by time and size for a heat map, in a fixed 2 MiB: its cells merge as the ranges
 * grow. Set `is_log` and zero the rest. */
#ifndef TK_AGG_GRID_H
#define TK_AGG_GRID_H

#include "agg/ruler.h"
#include "draw/heat.h"

struct grid {
    bool is_log;
    struct ruler times, levels;
    int power; /* a level is a value, or its logarithm, in units of ten to this power */
    double unit;
    bool has_floats;
    uint64_t *counts;
};

void grid_add(struct grid *grid, int64_t ts, struct value number);

/* Fills in the cells of a map, at a size that suits a picture. Returns its counts, for free(). */
uint64_t *grid_to_heat(const struct grid *grid, struct heat *heat);

void grid_free(struct grid *grid);

#endif
