/* Aligned columns for people. Rows gather until table_write, which sizes the columns; they only
 * ever widen, so that later batches line up with earlier ones. A zeroed table is empty. */
#ifndef TK_WRITE_TABLE_H
#define TK_WRITE_TABLE_H

#include "base/buffer.h"

struct table {
    struct buffer cells; /* each is an alignment letter, its text and a NUL; a newline ends a row */
    size_t *widths, capacity;
};

/* The text must already be escaped. */
void table_cell(struct table *table, const char *text, size_t size, bool right_aligned);
void table_end_row(struct table *table);

/* Appends the gathered rows and forgets them. */
void table_write(struct table *table, struct buffer *out);

/* Leaves an empty table with no widths. */
void table_free(struct table *table);

#endif
