/* The user's statements on one trace. Each connection is a database of its own, so no trace sees
 * another's views or tables. It belongs to one thread. */
#ifndef TK_SQL_CONNECTION_H
#define TK_SQL_CONNECTION_H

#include "sql/aggregates.h"
#include "sql/library.h"
#include "sql/perfetto/function.h"
#include "sql/statement.h"
#include "sql/vtable.h"

struct connection {
    sqlite3 *database;
    struct vtables vtables;
    struct percentile_rule percentiles;
    struct sql_library library;
    struct sql_functions functions;
    bool has_wide; /* as in guard.h */
    /* A statement failed as it ran, so the fault may be this trace's and not the statement's. */
    bool failed_on_data;
};

/* It must not move afterwards. Close it either way. */
bool connection_open(struct connection *connection, struct sql_batch *batch,
                     const struct batch_trace *trace);
/* Accepts a zeroed one. */
void connection_close(struct connection *connection);

/* First makes what the statement needs of the library. A statement that is not SQLite's own, such
 * as INCLUDE, is done by the time this returns. The error says what the user may have meant.
 * Finalize the statement either way. */
bool connection_prepare(struct connection *connection, const char *sql,
                        struct sql_statement *statement);
void connection_finalize(struct connection *connection, struct sql_statement *statement);

/* Runs the user's statements, and ignores their rows. */
bool connection_run(struct connection *connection, const struct list *statements);

/* Adds the tables and views that are not the traces' own: the library's, then the user's. */
bool connection_list_tables(struct connection *connection, struct list *names);

#endif
