#include "plot/grid.h"

#include <math.h>
#include <stdlib.h>

#include "base/mem.h"

/* A cell's index is its part's number modulo COLUMNS or ROWS. One more row holds the values of 0 or
 * less on a log scale. */
enum { COLUMNS = 1024, ROWS = 256, SHOWN_COLUMNS = 160, SHOWN_ROWS = 48 };

#define LEVEL_LIMIT 1e15

/* Where cells go: the first part, how many old parts make a new one, and how many there are. */
struct grid_layout {
    int64_t first, factor;
    size_t count;
};

static size_t place(struct grid_layout layout, int64_t part)
{
    return (size_t)(((uint64_t)floor_divide(part, layout.factor) - (uint64_t)layout.first) %
                    layout.count);
}

/* Copies the cells that lie within the two rulers of `from`. */
static uint64_t *merge_cells(const struct grid *from, struct grid_layout columns,
                             struct grid_layout rows)
{
    uint64_t *counts = mem_alloc(columns.count * (rows.count + 1), sizeof *counts);
    if (!from->times.length)
        return counts;
    const struct ruler *times = &from->times, *levels = &from->levels;
    int64_t first_column = ruler_part(times, times->least);
    int64_t first_row = levels->length ? ruler_part(levels, levels->least) : 0;
    int64_t column_count = (int64_t)ruler_span(times, times->length) + 1;
    int64_t row_count = levels->length ? (int64_t)ruler_span(levels, levels->length) + 1 : 0;
    for (int64_t row = 0; row <= row_count; row++) {
        size_t old = row < row_count ? (size_t)((uint64_t)(first_row + row) % ROWS) : ROWS;
        size_t next = row < row_count ? place(rows, first_row + row) : rows.count;
        for (int64_t i = 0; i < column_count; i++)
            counts[next * columns.count + place(columns, first_column + i)] +=
                from->counts[old * COLUMNS + (uint64_t)(first_column + i) % COLUMNS];
    }
    return counts;
}

static void coarsen(struct grid *grid, const struct grid *before, int64_t across, int64_t up)
{
    uint64_t *counts = merge_cells(before, (struct grid_layout){0, across, COLUMNS},
                                   (struct grid_layout){0, up, ROWS});
    free(grid->counts);
    grid->counts = counts;
}

/* Makes the unit ten times as large. */
static void widen_unit(struct grid *grid)
{
    struct grid before = *grid;
    struct ruler *levels = &grid->levels;
    grid->unit = times_ten_to(1, ++grid->power);
    if (!levels->length)
        return;
    if (levels->length < 10)
        coarsen(grid, &before, 1, 10 / levels->length);
    *levels = (struct ruler){MAX(levels->length / 10, 1), floor_divide(levels->least, 10),
                             floor_divide(levels->most, 10)};
}

static int64_t level_of(struct grid *grid, double y)
{
    if (grid->is_log)
        return (int64_t)floor(log10(y) / grid->unit + 1e-9);
    while (UNLIKELY(fabs(y / grid->unit) > LEVEL_LIMIT))
        widen_unit(grid);
    return (int64_t)floor(grid->power < 0 ? y / grid->unit + 1e-3 : y / grid->unit);
}

void grid_add(struct grid *grid, int64_t ts, struct value number)
{
    double y = value_to_float(number);
    if (UNLIKELY(!grid->counts)) {
        grid->counts = mem_alloc((size_t)COLUMNS * (ROWS + 1), sizeof *grid->counts);
        grid->power = grid->is_log ? -3 : -12;
        grid->unit = times_ten_to(1, grid->power);
    }
    grid->has_floats |= number.kind == VALUE_FLOAT;
    bool has_level = !grid->is_log || y > 0;
    int64_t level = has_level ? level_of(grid, y) : 0;
    struct grid before = *grid;
    int64_t across = ruler_take(&grid->times, ts, COLUMNS);
    int64_t up = has_level ? ruler_take(&grid->levels, level, ROWS) : 1;
    if (UNLIKELY(across > 1 || up > 1))
        coarsen(grid, &before, across, up);
    size_t row = has_level ? (size_t)((uint64_t)ruler_part(&grid->levels, level) % ROWS) : ROWS;
    grid->counts[row * COLUMNS + (uint64_t)ruler_part(&grid->times, ts) % COLUMNS]++;
}

/* The shortest round multiple of the ruler's parts, of at least `least`, that gives few enough. */
static struct grid_layout fit(const struct ruler *ruler, double least, uint64_t most)
{
    static const int64_t leads[] = {1, 2, 5};
    int64_t length = ruler->length;
    for (int64_t i = 0, power = 1; power <= INT64_MAX / 10; i++, power *= i % 3 ? 1 : 10) {
        if (leads[i % 3] * power % ruler->length)
            continue;
        length = leads[i % 3] * power;
        if ((double)length >= least && ruler_span(ruler, length) < most)
            break;
    }
    return (struct grid_layout){floor_divide(ruler->least, length), length / ruler->length,
                                (size_t)ruler_span(ruler, length) + 1};
}

uint64_t *grid_to_heat(const struct grid *grid, struct heat *heat)
{
    if (!grid->counts)
        return NULL;
    struct ruler levels = grid->levels.length ? grid->levels : (struct ruler){1000, 0, 0};
    /* A row narrower than 1 would leave gaps between integers. */
    bool is_whole = !grid->is_log && (!grid->has_floats || levels.least == levels.most);
    struct grid_layout columns = fit(&grid->times, 1, SHOWN_COLUMNS);
    struct grid_layout rows = fit(&levels, is_whole ? 0.99 / grid->unit : 1, SHOWN_ROWS);
    uint64_t *counts = merge_cells(grid, columns, rows);
    heat->columns = columns.count;
    heat->width = MAX(columns.factor * grid->times.length, 1);
    heat->from = time_floor(grid->times.least, heat->width);
    heat->rows = rows.count;
    heat->height = times_ten_to((double)(rows.factor * levels.length), grid->power);
    heat->low = (double)rows.first * heat->height;
    heat->is_log = grid->is_log;
    heat->counts = counts;
    return counts;
}

void grid_free(struct grid *grid)
{
    free(grid->counts);
}
