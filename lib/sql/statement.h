/* One of SQLite's statements, rewritten where guard.h or sums.h needs it, and its result's columns.
 */
#ifndef TK_SQL_STATEMENT_H
#define TK_SQL_STATEMENT_H

#include "sql/batch.h"
#include "sql/database.h"
#include "sql/tokens.h"

struct sql_statement {
    sqlite3_stmt *handle; /* NULL if there is nothing to step through */
    bool changes_database;
    int column_count;
    struct statement_column {
        char *name;
        enum hint hint; /* where that is certain */
    } * columns;
};

/* Takes over `handle`, which is `tokens` prepared as they were written. `has_wide` is as in
 * guard.h, and lasts from one statement to the next; with NULL, the statement is ours and needs no
 * guard. Free the statement either way. */
bool statement_init(struct sql_statement *statement, sqlite3_stmt *handle,
                    struct sql_tokens *tokens, const struct sql_batch *batch, bool *has_wide);
/* Accepts a zeroed one. */
void statement_free(struct sql_statement *statement);

#endif
