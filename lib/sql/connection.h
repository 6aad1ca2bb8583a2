/* The user's statements on one trace. Each connection is a database of its own, so no trace sees
 * another's views or tables. It belongs to one thread. */
#ifndef TK_SQL_CONNECTION_H
#define TK_SQL_CONNECTION_H

#include "sql/vtable.h"

struct connection {
    sqlite3 *database;
    struct vtables vtables;
    bool saw_fraction; /* as aggregates_install says */
    /* Of the latest statement: how many SELECTs it has, and whether it reads a user's table. */
    size_t select_count;
    bool reads_own_table;
};

/* It must not move afterwards. */
void connection_open(struct connection *connection, struct sql_batch *batch,
                     const struct batch_trace *trace);
void connection_close(struct connection *connection);

/* `*statement` may be NULL on success, when there is nothing to do. A failure is the statement's
 * fault rather than the trace's, and the error says what the user may have meant. */
bool connection_prepare(struct connection *connection, const char *sql, sqlite3_stmt **statement);
void connection_finalize(struct connection *connection, sqlite3_stmt *statement);

/* The unit of a result column of the latest statement, where that is certain. */
enum hint connection_hint(const struct connection *connection, sqlite3_stmt *statement, int column);

#endif
