#include "sql/describe.h"

#include <sqlite3.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/number.h"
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

void describe_tables(const struct sql_batch *batch, struct buffer *out)
{
    struct table lines = {0};
    add_text(&lines, "table", false);
    add_text(&lines, "rows", true);
    add_text(&lines, "traces", true);
    table_end_row(&lines);
    for (size_t i = 0; i < batch->table_count; i++) {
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
    table_write(&lines, out);
    table_free(&lines);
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
        add_type(&lines, &table->columns[i]);
        table_end_row(&lines);
    }
    table_write(&lines, out);
    table_free(&lines);
}

static struct sql_table *find_table(const struct sql_batch *batch, const char *name)
{
    struct nearest nearest = {.name = name};
    struct buffer text = {0};
    struct sql_table *found = NULL;
    for (size_t i = 0; !found && i < batch->table_count; i++) {
        struct sql_table *table = batch->tables[i];
        sql_quote(&text, table->name);
        if (sqlite3_stricmp(name, table->name) == 0 ||
            sqlite3_stricmp(name, buffer_text(&text)) == 0)
            found = table;
        nearest_offer(&nearest, table->name);
        text.size = 0;
    }
    if (!found && nearest_describe(&nearest, &text))
        error_store("no such table: %s; did you mean %s?", name, buffer_text(&text));
    else if (!found)
        error_store("no such table: %s; 'tables' lists them", name);
    buffer_free(&text);
    return found;
}

bool describe_schema(struct sql_batch *batch, const char *name, struct buffer *out)
{
    batch_expect(batch, NULL);
    if (*name) {
        struct sql_table *table = find_table(batch, name);
        if (!table || !batch_make_table(batch, table))
            return false;
        add_columns(table, out);
    }
    /* A result that these traces cannot give is left out of the whole list. */
    for (size_t i = 0; !*name && i < batch->table_count; i++)
        if (batch_make_table(batch, batch->tables[i]))
            add_columns(batch->tables[i], out);
    batch_warn(batch);
    return !interrupt_seen() || error_set("interrupted");
}
