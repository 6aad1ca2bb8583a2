#include "sql/connection.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sql/aggregates.h"
#include "sql/syntax.h"

static const struct sql_table *find_open_table(const struct connection *connection,
                                               const char *name)
{
    for (size_t i = 0; i < connection->vtables.count; i++)
        if (strcmp(vtables_table(&connection->vtables, i)->name, name) == 0)
            return vtables_table(&connection->vtables, i);
    return NULL;
}

/* SQLite's authorizer, which forbids nothing here, but learns what a statement does. */
static int watch(void *context, int action, const char *table, const char *name,
                 const char *database, const char *view)
{
    (void)name;
    (void)database;
    (void)view;
    struct connection *connection = context;
    connection->select_count += action == SQLITE_SELECT;
    /* SQLite reads its own schema as it connects a table. */
    if (action == SQLITE_READ && strcmp(table, "sqlite_master") != 0)
        connection->reads_own_table |= !find_open_table(connection, table);
    return SQLITE_OK;
}

void connection_open(struct connection *connection, struct sql_batch *batch,
                     const struct batch_trace *trace)
{
    sqlite3 *database = database_open();
    *connection = (struct connection){.database = database};
    /* Otherwise a misspelt "name" is a string, and the answer is silently wrong. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DDL, 0, NULL);
    /* A file would be shared by all traces, in no order. */
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(database, watch, connection);
    aggregates_install(database, &connection->saw_fraction);
    vtables_install(&connection->vtables, database, batch, trace);
}

void connection_close(struct connection *connection)
{
    sqlite3_close(connection->database);
    vtables_free(&connection->vtables);
}

/* What follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *unqualified(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static void suggest(struct buffer *text, const char *name, const struct list *known)
{
    enum { SHOWN = 24 };
    struct nearest nearest = {.name = unqualified(name)};
    struct buffer names = {0};
    for (size_t i = 0; i < known->count; i++)
        nearest_offer(&nearest, known->items[i]);
    if (nearest_describe(&nearest, &names)) {
        buffer_format(text, "; did you mean %s?", buffer_text(&names));
    } else {
        for (size_t i = 0; i < MIN(known->count, SHOWN); i++)
            buffer_format(text, "%s%s", i ? ", " : "; there are ", known->items[i]);
        buffer_add_text(text, known->count > SHOWN ? " and more" : "");
    }
    buffer_free(&names);
}

static void add_spelt(struct list *known, const char *name, bool may_repeat)
{
    struct buffer spelt = {0};
    sql_spell(&spelt, name);
    if (!may_repeat || !list_has(known, buffer_text(&spelt)))
        list_add(known, spelt.data, spelt.size);
    buffer_free(&spelt);
}

static void suggest_table(const struct connection *connection, struct buffer *text,
                          const char *name)
{
    const struct sql_batch *batch = connection->vtables.batch;
    struct list known = {0};
    for (size_t i = 0; i < batch->table_count; i++)
        add_spelt(&known, batch->tables[i]->name, false);
    suggest(text, name, &known);
    list_free(&known);
}

static void suggest_column(const struct connection *connection, struct buffer *text,
                           const char *name, const char *sql)
{
    struct list known = {0};
    for (size_t i = 0; i < connection->vtables.count; i++) {
        const struct sql_table *table = vtables_table(&connection->vtables, i);
        for (size_t j = 0; j < table->column_count; j++)
            if (!table->columns[j].is_element &&
                strcmp(table->columns[j].name, unqualified(name)) != 0)
                add_spelt(&known, table->columns[j].name, true);
    }
    char *quoted = mem_format("\"%s\"", name);
    if (strstr(sql, quoted))
        buffer_add_text(text, " (a string takes single quotes)");
    suggest(text, name, &known);
    free(quoted);
    list_free(&known);
}

static bool explain(const struct connection *connection, const char *sql)
{
    struct buffer text = {0};
    database_fail(connection->database);
    const char *message = error_text(), *name;
    buffer_add_text(&text, message);
    if ((name = after(message, "no such table: ")))
        suggest_table(connection, &text, name);
    else if ((name = after(message, "no such column: ")))
        suggest_column(connection, &text, name, sql);
    else if (after(message, "near \":"))
        buffer_add_text(&text, "; put a name that has a colon in double quotes");
    else if (after(message, "incomplete input"))
        buffer_add_text(&text, ": the statement ends too soon");
    else if (after(message, "table ") && strstr(message, " may not be modified"))
        buffer_add_text(&text, "; make a copy with CREATE TABLE ... AS SELECT");
    error_store("%s", buffer_text(&text));
    buffer_free(&text);
    return false;
}

bool connection_prepare(struct connection *connection, const char *sql, sqlite3_stmt **statement)
{
    connection->select_count = 0;
    connection->reads_own_table = false;
    if (sqlite3_prepare_v2(connection->database, sql, -1, statement, NULL)) {
        /* A trace's tables get the indexes that a query needs without being asked. */
        return after(sqlite3_errmsg(connection->database), "virtual tables may not be indexed") ||
               explain(connection, sql);
    }
    if (!sqlite3_bind_parameter_count(*statement))
        return true;
    const char *name = sqlite3_bind_parameter_name(*statement, 1);
    error_store("%s is a parameter, and nothing gives it a value", name ? name : "?");
    connection_finalize(connection, *statement);
    *statement = NULL;
    return false;
}

void connection_finalize(struct connection *connection, sqlite3_stmt *statement)
{
    sqlite3_finalize(statement);
    vtables_end_statement(&connection->vtables);
}

/* The X of a heading such as max(X) or percentile(X, 99), for free(); else NULL. */
static char *aggregated_name(const char *heading)
{
    static const char *const keeping_units[] = {"min(", "max(",    "avg(",
                                                "sum(", "median(", "percentile("};
    for (size_t i = 0; i < COUNT_OF(keeping_units); i++) {
        size_t size = strlen(keeping_units[i]);
        if (sqlite3_strnicmp(heading, keeping_units[i], (int)size) != 0)
            continue;
        const char *name = heading + size, *end = name + strcspn(name, ",)");
        if (strcmp(end + strspn(end, ", .0123456789"), ")") == 0)
            return mem_copy(name, (size_t)(end - name));
    }
    return NULL;
}

static enum hint hint_of_name(const struct connection *connection, const char *name)
{
    unsigned hints = 0;
    for (size_t i = 0; i < connection->vtables.count; i++) {
        const struct sql_table *table = vtables_table(&connection->vtables, i);
        for (size_t j = 0; j < table->column_count; j++)
            if (sqlite3_stricmp(table->columns[j].name, name) == 0)
                hints |= 1U << table->columns[j].hint;
    }
    return hints == 1U << HINT_DURATION ? HINT_DURATION
           : hints == 1U << HINT_TIME   ? HINT_TIME
                                        : HINT_NONE;
}

enum hint connection_hint(const struct connection *connection, sqlite3_stmt *statement, int column)
{
    enum hint hint = vtables_hint(sqlite3_column_decltype(statement, column));
    /* In a subquery, a view or a copy, `latency` may have become latency / 1000. */
    if (hint || connection->select_count != 1 || connection->reads_own_table)
        return hint;
    char *name = aggregated_name(sqlite3_column_name(statement, column));
    hint = name ? hint_of_name(connection, name) : HINT_NONE;
    free(name);
    return hint;
}
