/* The user's statements on one trace. Each connection is a database of its own, so no trace sees
 * another's views or tables. It belongs to one thread. */
#ifndef TK_SQL_CONNECTION_H
#define TK_SQL_CONNECTION_H

#include "sql/vtable.h"

struct connection {
    sqlite3 *database;
    struct vtables vtables;
    bool saw_fraction; /* as aggregates_install says */
    struct map wide;   /* as in guard.h: the wide columns of the user's views and tables */
};

/* It must not move afterwards. */
void connection_open(struct connection *connection, struct sql_batch *batch,
                     const struct batch_trace *trace);
void connection_close(struct connection *connection);

struct sql_statement {
    sqlite3_stmt *handle; /* NULL if there is nothing to step through */
    bool changes_database;
    int column_count;
    struct result_column {
        char *name;
        enum hint hint; /* where that is certain */
        bool is_wide;
    } * columns;
};

/* A failure is the statement's fault rather than the trace's, and the error says what the user may
 * have meant. Finalize the statement either way. */
bool connection_prepare(struct connection *connection, const char *sql,
                        struct sql_statement *statement);
void connection_finalize(struct connection *connection, struct sql_statement *statement);

/* Of the current row. It borrows as database_value does. */
static inline struct value statement_value(const struct sql_statement *statement, int column)
{
    struct value value = database_value(sqlite3_column_value(statement->handle, column));
    return statement->columns[column].is_wide && value.kind == VALUE_INT ? value_uint(value.u)
                                                                         : value;
}

#endif
