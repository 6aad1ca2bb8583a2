/* Lets a join search by the end of an interval, as in `start + dur > X`.
 *
 * SQLite tells a virtual table of bounds on a column, but not on a sum of two. It does tell of
 * function calls whose first argument is a column, even through views. So `a + b > X` gains `and
 * _sumN(a, X) and _sumN(b, X)`. These are always true, but a table that is told of both can infer
 * the bound. N is even for a lower bound and odd for an upper one. */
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
