#include "sql/export.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "base/number.h"
#include "sql/connection.h"
#include "sql/result.h"
#include "sql/syntax.h"

/* A table is created without column types, and gets them once all its values have been seen,
 * because DuckDB refuses a value that is not of its column's type. */
struct exported_table {
    struct list columns;
    unsigned *kinds; /* by column, a bit for each enum value_kind */
};

struct sql_export {
    struct sql_batch *batch;
    const char *path;
    sqlite3 *database;
    struct map tables;
};

bool export_may_replace(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic] = "";
    struct stat status;
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && !status.st_size))
        return true;
    FILE *file = S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    bool is_database =
        file && fread(head, sizeof head, 1, file) == 1 && memcmp(head, magic, sizeof magic) == 0;
    if (file)
        fclose(file);
    return is_database ||
           error_set("--export would replace %s, which is no SQLite database; name another file",
                     path);
}

static bool export_fail(const struct sql_export *export)
{
    database_checked(sqlite3_errcode(export->database));
    return error_set("cannot write %s: %s", export->path, sqlite3_errmsg(export->database));
}

/* Frees the text. */
static bool execute(const struct sql_export *export, char *sql)
{
    if (!sql)
        mem_exhausted();
    bool ok = !sqlite3_exec(export->database, sql, NULL, NULL, NULL) || export_fail(export);
    sqlite3_free(sql);
    return ok;
}

static const char *type_of(unsigned kinds)
{
    return kinds & (1U << VALUE_STRING | 1U << VALUE_UINT) ? "TEXT"
           : kinds & 1U << VALUE_FLOAT                     ? "DOUBLE"
                                                           : "BIGINT";
}

static void add_definition(struct buffer *sql, const char *name, const struct exported_table *table,
                           bool is_typed)
{
    buffer_add_text(sql, "CREATE TABLE ");
    sql_quote(sql, name);
    for (size_t i = 0; i < table->columns.count; i++) {
        buffer_add_text(sql, i ? ", " : "(");
        sql_quote(sql, table->columns.items[i]);
        buffer_format(sql, " %s", is_typed ? type_of(table->kinds[i]) : "");
    }
    buffer_add_byte(sql, ')');
}

static bool create_table(const struct sql_export *export, const char *name,
                         struct exported_table *table, const struct sql_statement *rows)
{
    struct map taken = {0};
    sql_claim_name(&taken, PATH_COLUMN);
    for (int i = 0; i < rows->column_count; i++) {
        const char *column = rows->columns[i].name;
        char *unique = sql_claim_name(&taken, column) ? mem_string(column)
                                                      : sql_claim_other_name(&taken, column);
        list_add(&table->columns, unique, strlen(unique));
        free(unique);
    }
    map_free(&taken);
    list_add(&table->columns, PATH_COLUMN, strlen(PATH_COLUMN));
    table->kinds = mem_alloc(table->columns.count, sizeof *table->kinds);
    table->kinds[rows->column_count] = 1U << VALUE_STRING;
    struct buffer sql = {0};
    add_definition(&sql, name, table, false);
    bool ok = execute(export, sqlite3_mprintf("%s", buffer_text(&sql)));
    buffer_free(&sql);
    return ok;
}

static void bind_row(struct exported_table *table, const struct sql_statement *rows,
                     sqlite3_stmt *insert)
{
    for (int i = 0; i < rows->column_count; i++) {
        struct value value = database_value(sqlite3_column_value(rows->handle, i));
        char digits[NUMBER_ROOM];
        table->kinds[i] |= 1U << value.kind;
        if (value.kind == VALUE_UINT)
            value = value_string(digits, (size_t)(put_uint(digits, value.u) - digits));
        database_bind(insert, i + 1, value);
    }
}

static bool copy_rows(struct sql_export *export, const char *name, const struct sql_statement *rows,
                      const char *trace)
{
    bool added;
    struct exported_table *table = map_put(&export->tables, name, strlen(name), &added);
    if (added && !create_table(export, name, table, rows))
        return false;
    struct buffer sql = {0};
    sqlite3_stmt *insert;
    buffer_add_text(&sql, "insert into ");
    sql_quote(&sql, name);
    buffer_add_text(&sql, " values(");
    buffer_repeat(&sql, "?,", (size_t)rows->column_count);
    buffer_add_text(&sql, "?)");
    bool ok = !sqlite3_prepare_v2(export->database, buffer_text(&sql), -1, &insert, NULL) ||
              export_fail(export);
    buffer_free(&sql);
    if (ok)
        database_bind(insert, rows->column_count + 1, value_text(trace));
    int code = SQLITE_DONE;
    while (ok && (code = sqlite3_step(rows->handle)) == SQLITE_ROW) {
        bind_row(table, rows, insert);
        sqlite3_step(insert);
        ok = !sqlite3_reset(insert) || export_fail(export);
    }
    sqlite3_finalize(insert);
    return ok && (code == SQLITE_DONE || database_fail(sqlite3_db_handle(rows->handle)));
}

static bool copy_table(struct sql_export *export, struct connection *connection, const char *name,
                       bool with_trace)
{
    struct buffer sql = {0};
    struct sql_statement rows;
    buffer_add_text(&sql, with_trace ? "select *, _trace from " : "select * from ");
    sql_quote(&sql, name);
    bool ok = connection_prepare(connection, buffer_text(&sql), &rows) &&
              copy_rows(export, name, &rows, connection->vtables.trace->path);
    connection_finalize(connection, &rows);
    buffer_free(&sql);
    return ok;
}

static bool copy_tables(struct sql_export *export, struct connection *connection)
{
    struct sql_batch *batch = export->batch;
    struct list others = {0};
    bool ok = connection_list_tables(connection, &others), with_trace = false;
    for (size_t i = 0; i < batch->count; i++)
        with_trace |= batch->traces[i].holds_several;
    /* A result that no trace has the events for is left out. */
    for (size_t i = 0; ok && !batch->is_perfetto && i < batch->table_count; i++)
        if (!list_has(&others, batch->tables[i]->name) && batch_make_table(batch, batch->tables[i]))
            ok = copy_table(export, connection, batch->tables[i]->name, with_trace);
    for (size_t i = 0; ok && i < others.count; i++)
        ok = copy_table(export, connection, others.items[i], false);
    list_free(&others);
    return ok && (!interrupt_seen() || error_set("interrupted"));
}

static bool copy_trace(struct sql_export *export, const struct list *statements,
                       const struct batch_trace *trace)
{
    struct connection connection;
    struct sql_statement last = {0};
    struct list leading = {.items = statements->items, .count = MAX(statements->count, 1) - 1};
    bool ok = connection_open(&connection, export->batch, trace) &&
              connection_run(&connection, &leading) &&
              (!statements->count ||
               connection_prepare(&connection, statements->items[leading.count], &last));
    bool has_rows = last.column_count;
    if (ok && has_rows)
        ok = copy_rows(export, "result", &last, trace->path);
    else if (ok && last.handle)
        ok = sqlite3_step(last.handle) == SQLITE_DONE || database_fail(connection.database);
    connection_finalize(&connection, &last);
    ok = ok && (has_rows || copy_tables(export, &connection));
    connection_close(&connection);
    return ok || error_wrap("%s", trace->path);
}

/* SQLite documents this way of changing a definition that leaves the rows as they are. */
static bool give_types(const struct sql_export *export, const struct exported_table *table)
{
    const char *name = map_key(&export->tables, table, NULL);
    for (size_t i = 0; i < table->columns.count; i++) {
        const char *column = table->columns.items[i];
        unsigned kinds = table->kinds[i] & ~(1U << VALUE_ABSENT);
        if (kinds & (kinds - 1) &&
            !execute(export, sqlite3_mprintf("update \"%w\" set \"%w\" = cast(\"%w\" as %s)", name,
                                             column, column, type_of(kinds))))
            return false;
    }
    struct buffer sql = {0};
    add_definition(&sql, name, table, true);
    bool ok = execute(export, sqlite3_mprintf("update sqlite_master set sql = %Q where name = %Q",
                                              buffer_text(&sql), name));
    buffer_free(&sql);
    return ok;
}

static bool fill(struct sql_export *export, const struct list *statements, const char *file)
{
    /* A relative name that begins with file: would be taken for a URI. */
    char *plain = mem_format("%s%s", *file == '/' ? "" : "./", file);
    database_configure();
    bool ok =
        (!sqlite3_open(plain, &export->database) || export_fail(export)) &&
        execute(export, sqlite3_mprintf("pragma journal_mode = off; pragma synchronous = off; "
                                        "pragma writable_schema = on; begin"));
    free(plain);
    for (size_t i = 0; ok && i < export->batch->count; i++)
        ok = copy_trace(export, statements, &export->batch->traces[i]);
    for (struct exported_table *each = map_first(&export->tables); each; each = map_next(each)) {
        ok = ok && give_types(export, each);
        list_free(&each->columns);
        free(each->kinds);
    }
    ok = ok && execute(export, sqlite3_mprintf("commit"));
    sqlite3_close(export->database);
    map_free(&export->tables);
    return ok;
}

bool export_tables(struct sql_batch *batch, const struct list *statements, const char *path)
{
    struct sql_export export = {
        .batch = batch, .path = path, .tables = MAP_OF(struct exported_table)};
    struct output *output = output_open(path);
    if (!output)
        return false;
    batch_expect(batch, NULL);
    bool ok =
        output->temporary
            ? fill(&export, statements, output->temporary)
            : error_set("cannot replace %s with a new file; name one that is not there", path);
    if (ok)
        batch_warn(batch);
    char *failure = ok ? NULL : mem_string(error_text());
    bool closed = output_close(output, ok && !batch->broken_count);
    if (failure)
        error_store("%s", failure);
    free(failure);
    return ok && closed;
}
