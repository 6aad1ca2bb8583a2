/* An indexed copy of the columns that a plan reads, for a table that is searched again and again.
 * SQLite makes no index for a virtual table, so without this every join would be quadratic. The
 * copy is in a database of its own, out of the user's sight. */
#ifndef TK_SQL_LOOKUP_H
#define TK_SQL_LOOKUP_H

#include "sql/batch.h"
#include "sql/plan.h"

struct lookup;

/* NULL on failure. */
struct lookup *lookup_new(const struct table_part *part, const struct sql_plan *plan);
/* Accepts NULL. Give back all searches first. */
void lookup_free(struct lookup *lookup);

/* A statement that steps through the rows with these keys, and perhaps others. Its first column is
 * the row's number. NULL on failure. */
sqlite3_stmt *lookup_search(struct lookup *lookup, sqlite3_value **keys);
void lookup_give_back(struct lookup *lookup, sqlite3_stmt *search);

/* The index, in a search's result, of that column of the table. */
int lookup_place(const struct lookup *lookup, size_t column);

#endif
