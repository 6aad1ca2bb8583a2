/* What the shell says about the tables. */
#ifndef TK_SQL_DESCRIBE_H
#define TK_SQL_DESCRIBE_H

#include "sql/batch.h"

/* Both also tell of the library's tables, and of those that `definitions` make. */

/* Appends a line for each table, with its rows and the traces that have any. */
bool describe_tables(struct sql_batch *batch, const struct list *definitions, struct buffer *out);

/* Appends the columns of the table with that name, quoted or not, or of all if it is "". */
bool describe_schema(struct sql_batch *batch, const struct list *definitions, const char *name,
                     struct buffer *out);

#endif
