/* CREATE PERFETTO FUNCTION name(argument TYPE, ...) RETURNS TYPE AS query, and the same with
 * RETURNS TABLE(column TYPE, ...). The query has the arguments as $argument. Types are not checked.
 */
#ifndef TK_SQL_PERFETTO_FUNCTION_H
#define TK_SQL_PERFETTO_FUNCTION_H

#include "sql/database.h"
#include "sql/tokens.h"

/* Those of one database. A zeroed one is empty. */
struct sql_functions {
    struct sql_function *first;
    int depth; /* of calls */
};

/* The query of the statement in which `name` follows FUNCTION; NULL, with an error, if that is
 * malformed. */
const char *function_body(const struct sql_token *name);

/* Takes over `body`, which is that query prepared. */
bool function_define(struct sql_functions *functions, const struct sql_token *name,
                     sqlite3_stmt *body);

/* Just before the database is closed. */
void functions_free(struct sql_functions *functions);

#endif
