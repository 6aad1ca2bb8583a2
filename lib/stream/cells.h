/* A quicker way to write the records of a shape, for a hot producer that keeps the ids of its
 * strings. Each field is a cell: a signed integer, the id of a string in the writer, or absent. */
#ifndef TK_STREAM_CELLS_H
#define TK_STREAM_CELLS_H

#include "stream/shape.h"

enum { CELL_LIMIT = 32 };

/* Start with both masks at 0. */
struct cells {
    int64_t *at; /* the caller's, and apart from the masks so that those can stay in registers */
    uint32_t numbers, strings; /* a bit a field */
};

static inline void cells_set_number(struct cells *cells, size_t index, bool known, int64_t x)
{
    cells->numbers |= known ? UINT32_C(1) << index : 0;
    cells->at[index] = x;
}

static inline void cells_set_string(struct cells *cells, size_t index, bool known, uint16_t id)
{
    cells->strings |= known ? UINT32_C(1) << index : 0;
    cells->at[index] = id;
}

/* How the cells of one record went into its row, for others like it. */
struct cell_plan {
    uint32_t numbers, strings;
    unsigned epoch;
    uint16_t id, row_size, count;
    struct row_slot slots[]; /* for each field; an absent one is stored under the next */
};

/* Like shape_put, but call writer_prepare before getting the ids. `*plan` is NULL at first, and is
 * for free(). It is made again whenever it does not fit, so keep one for each usual set of cells.
 */
void cells_put(struct cell_plan **plan, struct shape *shape, struct writer *writer,
               struct cells cells);

#endif
