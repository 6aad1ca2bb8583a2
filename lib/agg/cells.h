/* The folded form of one series of a sample. */
#ifndef TK_AGG_CELLS_H
#define TK_AGG_CELLS_H

#include "agg/sample.h"

/* Zeroed cells are empty; free `words` to release them. */
struct cells {
    uint64_t *words; /* the keys, then as many weights, then as many tags if there are any */
    size_t count;
    uint64_t total;
    struct pick least, most;
};

/* Memory that cells_add uses from call to call. A zeroed one is empty. */
struct cell_table {
    struct cell {
        uint64_t floor, key, weight, tag;
    } * cells;
    uint32_t *slots;
    size_t count, capacity, mask;
};

/* Folds in a series that has no weights and is not empty. With `sorts`, the cells end up in order
 * of their keys, and the series may be empty. */
void cells_add(struct cells *cells, const struct series *series, enum domain domain,
               struct cell_table *table, bool sorts);

void cell_table_free(struct cell_table *table);

#endif
