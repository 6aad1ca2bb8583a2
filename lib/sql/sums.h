/* SQLite tells a virtual table of bounds on its columns, but not on a sum of two, such as the end
 * of an interval. It does tell of calls that have a column as their first argument, even through
 * views. So `a + b > X` gains `and _sumN(a, X) and _sumN(b, X)`, which are always true, and a table
 * that is told of both knows of the bound. N is even for a bound from below. */
#ifndef TK_SQL_SUMS_H
#define TK_SQL_SUMS_H

#include "sql/database.h"
#include "sql/tokens.h"

/* Adds those calls, around any replacements that there are. */
void sums_announce(sqlite3 *database, struct sql_tokens *tokens);

/* The method xFindFunction. The call's constraint is SQLITE_INDEX_CONSTRAINT_FUNCTION + N. */
int sums_find_function(sqlite3_vtab *table, int count, const char *name,
                       void (**call)(sqlite3_context *, int, sqlite3_value **), void **context);

#endif
