/* What the shell says about the tables. */
#ifndef TK_SQL_DESCRIBE_H
#define TK_SQL_DESCRIBE_H

#include "sql/batch.h"

/* Appends a line for each table, with its rows and the traces that have any. */
void describe_tables(const struct sql_batch *batch, struct buffer *out);

/* Appends the columns of the table with that name, quoted or not, or of all if it is "". */
bool describe_schema(struct sql_batch *batch, const char *name, struct buffer *out);

#endif
