#include "sql/describe.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "base/number.h"
#include "sql/connection.h"
#include "sql/syntax.h"
#include "write/table.h"

static void add_text(struct table *lines, const char *text, bool right_aligned)
{
    table_cell(lines, text, strlen(text), right_aligned);
}

static void add_name(struct table *lines, const char *name)
{
    struct buffer spelt = {0}, escaped = {0};
    sql_spell(&spelt, name);
    text_escape(&escaped, spelt.data, spelt.size);
    add_text(lines, buffer_text(&escaped), false);
    buffer_free(&spelt);
    buffer_free(&escaped);
}

static void add_number(struct table *lines, uint64_t number)
{
    char text[NUMBER_ROOM];
    table_cell(lines, text, (size_t)(put_uint(text, number) - text), true);
}

/* All traces have the same tables, so the first is asked. Close the connection either way. */
static bool list_others(struct connection *connection, struct sql_batch *batch,
                        const struct list *definitions, struct list *names)
{
    return connection_open(connection, batch, batch->traces) &&
           connection_run(connection, definitions) && connection_list_tables(connection, names);
}

bool describe_tables(struct sql_batch *batch, const struct list *definitions, struct buffer *out)
{
    struct connection connection;
    struct list others = {0};
    bool ok = list_others(&connection, batch, definitions, &others);
    connection_close(&connection);
    struct table lines = {0};
    add_text(&lines, "table", false);
    add_text(&lines, "rows", true);
    add_text(&lines, "traces", true);
    table_end_row(&lines);
    for (size_t i = 0; !batch->is_perfetto && i < batch->table_count; i++) {
        const struct sql_table *table = batch->tables[i];
        add_name(&lines, table->name);
        if (table->analysis && !table->columns) {
            add_text(&lines, "-", true);
            add_text(&lines, "-", true);
            add_text(&lines, "made when first needed", false);
        } else {
            add_number(&lines, table->rows);
            add_number(&lines, table->traces);
        }
        table_end_row(&lines);
    }
    for (size_t i = 0; i < others.count; i++) {
        add_name(&lines, others.items[i]);
        add_text(&lines, "-", true);
        add_text(&lines, "-", true);
        table_end_row(&lines);
    }
    table_write(&lines, out);
    table_free(&lines);
    list_free(&others);
    return ok;
}

static void add_type(struct table *lines, const struct sql_column *column)
{
    static const char *const units[HINT_COUNT] = {"", ", a time in ns",    ", a duration in ns",
                                                  "", ", a time in ticks", ", a duration in ticks"};
    static const struct {
        unsigned kinds;
        const char *name;
    } types[] = {{1U << VALUE_INT, "integer"},
                 {1U << VALUE_FLOAT, "real"},
                 {1U << VALUE_STRING, "text"},
                 {~0U << VALUE_INT_ARRAY, "JSON array"}};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (column->kinds & types[i].kinds)
            buffer_format(&text, "%s%s", text.size ? " or " : "", types[i].name);
    buffer_add_text(&text, text.size ? units[column->hint] : "null");
    add_text(lines, buffer_text(&text), false);
    buffer_free(&text);
}

static void add_columns(const struct sql_table *table, struct buffer *out)
{
    struct table lines = {0};
    add_name(&lines, table->name);
    table_end_row(&lines);
    table_write(&lines, out);
    table_free(&lines);
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].is_hidden)
            continue;
        add_text(&lines, "", false);
        add_name(&lines, table->columns[i].name);
        if (table->event)
            add_type(&lines, &table->columns[i]);
        table_end_row(&lines);
    }
    table_write(&lines, out);
    table_free(&lines);
}

/* For what is not a trace's own table, only the names are known. */
static bool add_other_columns(struct connection *connection, char *name, struct buffer *out)
{
    struct buffer sql = {0};
    struct sql_statement statement;
    buffer_add_text(&sql, "select * from ");
    sql_quote(&sql, name);
    bool ok = connection_prepare(connection, buffer_text(&sql), &statement);
    struct sql_table table = {.name = name, .column_count = (size_t)statement.column_count};
    table.columns = mem_alloc(table.column_count, sizeof *table.columns);
    for (size_t i = 0; i < table.column_count; i++)
        table.columns[i].name = statement.columns[i].name;
    if (ok)
        add_columns(&table, out);
    free(table.columns);
    connection_finalize(connection, &statement);
    buffer_free(&sql);
    return ok;
}

static bool describe_one(struct connection *connection, const char *given, struct buffer *out)
{
    struct sql_batch *batch = connection->vtables.batch;
    struct sql_token token = sql_first_token(given);
    char *name = token.kind == SQL_QUOTED_NAME ? sql_unquote(&token) : mem_string(given);
    struct sql_table *table = batch->is_perfetto ? NULL : batch_find_table(batch, name);
    bool ok = table ? batch_make_table(batch, table) : add_other_columns(connection, name, out);
    if (ok && table)
        add_columns(table, out);
    free(name);
    return ok;
}

bool describe_schema(struct sql_batch *batch, const struct list *definitions, const char *name,
                     struct buffer *out)
{
    struct connection connection;
    struct list others = {0};
    batch_expect(batch, NULL);
    bool ok = list_others(&connection, batch, definitions, &others) &&
              (!*name || describe_one(&connection, name, out));
    /* A result that these traces cannot give is left out of the whole list. */
    for (size_t i = 0; ok && !*name && !batch->is_perfetto && i < batch->table_count; i++)
        if (batch_make_table(batch, batch->tables[i]))
            add_columns(batch->tables[i], out);
    for (size_t i = 0; ok && !*name && i < others.count; i++)
        add_other_columns(&connection, others.items[i], out);
    connection_close(&connection);
    list_free(&others);
    batch_warn(batch);
    return interrupt_seen() ? error_set("interrupted") : ok;
}
