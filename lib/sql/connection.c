#include "sql/connection.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sql/advice.h"
#include "sql/guard.h"
#include "sql/perfetto/language.h"
#include "sql/syntax.h"

/* Who wrote a statement. The library may use Perfetto's language even without --perfetto. */
enum author { BY_USER, BY_LIBRARY };

bool connection_open(struct connection *connection, struct sql_batch *batch,
                     const struct batch_trace *trace)
{
    sqlite3 *database = database_open();
    *connection =
        (struct connection){.database = database, .percentiles.interpolates = batch->is_perfetto};
    /* These let "name" be a string if no column has that name, which hides misspellings. Only
     * Perfetto's SQL gets them, since its own examples write strings so. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, batch->is_perfetto, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DDL, batch->is_perfetto, NULL);
    /* A file would be shared by all traces, in no order. */
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
    aggregates_install(database, &connection->percentiles);
    guard_install(database);
    vtables_install(&connection->vtables, database, batch, trace);
    if (!batch->is_perfetto)
        return true;
    perfetto_install(database, &trace->reuses);
    return library_add(&connection->library, "perfetto/", "tables", "file");
}

void connection_close(struct connection *connection)
{
    functions_free(&connection->functions);
    sqlite3_close(connection->database);
    vtables_free(&connection->vtables);
    library_free(&connection->library);
}

/* The library's statements mention each other, and its text bounds how deep that goes. */
/* NOLINTBEGIN(misc-no-recursion) */
static bool prepare(struct connection *connection, const char *sql, enum author author,
                    struct sql_statement *statement);

static bool run(struct connection *connection, const struct list *statements, enum author author)
{
    bool ok = true;
    for (size_t i = 0; ok && i < statements->count; i++) {
        struct sql_statement statement;
        int code = SQLITE_DONE;
        ok = prepare(connection, statements->items[i], author, &statement);
        while (ok && statement.handle && (code = sqlite3_step(statement.handle)) == SQLITE_ROW)
            continue;
        connection->failed_on_data |= code != SQLITE_DONE;
        ok = ok && (code == SQLITE_DONE || database_fail(connection->database));
        connection_finalize(connection, &statement);
    }
    return ok;
}

static bool make_mentioned(struct connection *connection, const struct sql_token *token)
{
    bool ok = true;
    for (; ok && connection->library.definitions.count && token->kind; token++) {
        if ((token->kind != SQL_WORD && token->kind != SQL_QUOTED_NAME) || sql_is(token - 1, "as"))
            continue;
        char *name = sql_unquote(token);
        struct list statements = library_take(&connection->library, name);
        ok = run(connection, &statements, BY_LIBRARY);
        list_free(&statements);
        free(name);
    }
    return ok;
}

static bool include(struct connection *connection, const struct sql_tokens *tokens)
{
    bool is_module = sql_begins(tokens->first, "include perfetto module");
    const struct sql_token *end = tokens->first + tokens->count;
    char *name = sql_source(tokens->first + (is_module ? 3 : 1), end - sql_is(end - 1, ";"));
    bool ok = library_add(&connection->library, is_module ? "perfetto/modules/" : "", name,
                          is_module ? "module" : "library");
    free(name);
    return ok;
}

/* A trace's tables get the indexes that a query needs without being asked. */
static bool indexes_trace_table(const struct connection *connection, const struct sql_token *token)
{
    if (!sql_begins(token, "create index") && !sql_begins(token, "create unique index"))
        return false;
    while (token->kind && !sql_is(token, "on"))
        token++;
    char *name = sql_unquote(token + 1);
    bool has = vtables_has(&connection->vtables, name);
    free(name);
    return has;
}

static bool prepare_plain(struct connection *connection, struct sql_tokens *tokens,
                          enum author author, struct sql_statement *statement)
{
    sqlite3_stmt *handle;
    if (sqlite3_prepare_v2(connection->database, tokens->text, -1, &handle, NULL))
        return (statement->changes_database = indexes_trace_table(connection, tokens->first)) ||
               advise(connection->database, &connection->vtables, &connection->library, tokens);
    return statement_init(statement, handle, tokens, connection->vtables.batch,
                          author == BY_USER ? &connection->has_wide : NULL);
}

static bool create_function(struct connection *connection, const struct sql_token *name,
                            enum author author)
{
    const char *body = function_body(name);
    if (!body)
        return false;
    struct sql_tokens tokens;
    struct sql_statement statement = {0};
    sql_tokenize(&tokens, body);
    bool ok = prepare_plain(connection, &tokens, author, &statement);
    if (ok) {
        ok = function_define(&connection->functions, name, statement.handle);
        statement.handle = NULL;
    }
    statement_free(&statement);
    sql_tokens_free(&tokens);
    return ok;
}

static bool has_no_parameters(sqlite3_stmt *handle)
{
    const char *name = sqlite3_bind_parameter_name(handle, 1);
    return !sqlite3_bind_parameter_count(handle) ||
           error_set("%s is a parameter, and nothing gives it a value", name ? name : "?");
}

static bool dispatch(struct connection *connection, struct sql_tokens *tokens, enum author author,
                     struct sql_statement *statement)
{
    const struct sql_token *first = tokens->first, *created = perfetto_created(first);
    bool speaks_perfetto = connection->vtables.batch->is_perfetto || author == BY_LIBRARY;
    if (!speaks_perfetto && (created || sql_begins(first, "include perfetto")))
        return error_set("this is Perfetto's SQL, which needs --perfetto");
    statement->changes_database = true;
    if (sql_is(first, "include"))
        return include(connection, tokens);
    if (!make_mentioned(connection, first))
        return false;
    if (created && sql_is(created, "function"))
        return create_function(connection, created + 1, author);
    struct list plain = {0};
    bool ok = (!speaks_perfetto || perfetto_translate(connection->database, tokens, &plain)) &&
              (plain.count ? run(connection, &plain, author)
                           : prepare_plain(connection, tokens, author, statement) &&
                                 has_no_parameters(statement->handle));
    list_free(&plain);
    return ok;
}

static bool prepare(struct connection *connection, const char *sql, enum author author,
                    struct sql_statement *statement)
{
    struct sql_tokens tokens;
    *statement = (struct sql_statement){0};
    sql_tokenize(&tokens, sql);
    bool ok = dispatch(connection, &tokens, author, statement);
    sql_tokens_free(&tokens);
    return ok;
}
/* NOLINTEND(misc-no-recursion) */

bool connection_prepare(struct connection *connection, const char *sql,
                        struct sql_statement *statement)
{
    return prepare(connection, sql, BY_USER, statement);
}

void connection_finalize(struct connection *connection, struct sql_statement *statement)
{
    statement_free(statement);
    vtables_end_statement(&connection->vtables);
}

bool connection_run(struct connection *connection, const struct list *statements)
{
    return run(connection, statements, BY_USER);
}

bool connection_list_tables(struct connection *connection, struct list *names)
{
    library_list(&connection->library, names);
    sqlite3_stmt *listing;
    sqlite3_prepare_v2(connection->database,
                       "select name from sqlite_master where type in ('table', 'view') and "
                       "name not glob '_*' and name not glob 'sqlite_*'",
                       -1, &listing, NULL);
    while (listing && sqlite3_step(listing) == SQLITE_ROW) {
        struct value name = database_value(sqlite3_column_value(listing, 0));
        char *text = mem_copy(name.bytes, name.size);
        if (!list_has(names, text))
            list_add(names, name.bytes, name.size);
        free(text);
    }
    return (listing && !sqlite3_finalize(listing)) || database_fail(connection->database);
}
