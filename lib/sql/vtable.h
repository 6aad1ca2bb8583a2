/* The tables of one trace as SQLite's virtual tables, which read its streams where they lie. */
#ifndef TK_SQL_VTABLE_H
#define TK_SQL_VTABLE_H

#include "sql/batch.h"
#include "sql/database.h"

struct vtables {
    struct sql_batch *batch;
    const struct batch_trace *trace;
    struct vtable_name *names;
    /* The tables that statements have named so far. */
    struct vtable **open;
    size_t count, capacity;
};

/* Initialises `vtables`, which must not move, and is freed after the database. */
void vtables_install(struct vtables *vtables, sqlite3 *database, struct sql_batch *batch,
                     const struct batch_trace *trace);
void vtables_free(struct vtables *vtables);

/* Drops the indexes made for a statement, once that is finalized. */
void vtables_end_statement(struct vtables *vtables);

/* Whether one of these tables has that name. */
bool vtables_has(const struct vtables *vtables, const char *name);

/* A column's hint, from the type that SQLite says it was declared with, which may be NULL. */
enum hint vtables_hint(const char *declared);

#endif
