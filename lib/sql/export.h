/* The tables of all traces as one ordinary SQLite database, each with a last column for the trace.
 */
#ifndef TK_SQL_EXPORT_H
#define TK_SQL_EXPORT_H

#include "sql/batch.h"

/* False, with an error, if a file is there that is neither empty nor a database. */
bool export_may_replace(const char *path);

/* The statements run first, and what they create is exported too; if the last gives rows, only
 * those are, as the table `result`. The file appears whole or not at all. */
bool export_tables(struct sql_batch *batch, const struct list *statements, const char *path);

#endif
