#include "sql/selection.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sql/tokens.h"

static struct sql_column find_column(const struct sql_table *source, bool of_every_event,
                                     const char *field)
{
    struct sql_column column = {.field = "_event", .kinds = 1U << VALUE_INT};
    for (size_t i = 0; source && i < source->column_count; i++)
        if (strcmp(source->columns[i].name, field) == 0)
            return source->columns[i];
    if (strcmp(field, "rowid") == 0) {
        column.form = FORM_NUMBER;
        return column;
    }
    for (size_t i = 0; of_every_event && i < ENVELOPE_COUNT; i++) {
        if (strcmp(field, envelope_names[i]) == 0) {
            column.field = envelope_names[i];
            column.hint = i == ENVELOPE_TS ? HINT_TIME : HINT_NONE;
            column.kinds = i == ENVELOPE_COMM || i == ENVELOPE_CONTEXT ? 0 : column.kinds;
            return column;
        }
    }
    column.kinds = 1U << VALUE_STRING;
    if (of_every_event && strcmp(field, "_fields") == 0)
        column.form = FORM_FIELDS;
    else if (!of_every_event || strcmp(field, "_event") != 0)
        column = (struct sql_column){.field = "_event", .form = FORM_NULL};
    return column;
}

static bool add_column(struct sql_table *table, const struct sql_table *source,
                       const char *argument)
{
    struct sql_tokens tokens;
    sql_tokenize(&tokens, argument);
    bool ok = tokens.count == 1 || (tokens.count == 3 && sql_is(tokens.first + 1, "as")) ||
              error_set("tk_event() takes FIELD or FIELD AS NAME, and not %.100s", argument);
    if (ok) {
        char *field = sql_unquote(tokens.first);
        struct sql_column *column = &table->columns[table->column_count++];
        *column = find_column(source, table->is_every_event, field);
        column->name = sql_unquote(tokens.first + tokens.count - 1);
        /* The hidden sum of a start and a duration stays so, unless it is given a name. */
        column->is_hidden = column->form == FORM_END && tokens.count == 1;
        free(field);
    }
    sql_tokens_free(&tokens);
    return ok;
}

struct sql_table *selection_new(struct sql_batch *batch, const char *const *arguments, size_t count,
                                const struct sql_table **source)
{
    struct sql_token first = sql_first_token(arguments[0]);
    struct sql_table *table = NEW(struct sql_table);
    table->name = sql_unquote(&first);
    table->columns = mem_alloc(count, sizeof *table->columns);
    table->is_every_event = strcmp(table->name, "*") == 0;
    struct sql_table *found = table->is_every_event ? NULL : batch_find_table(batch, table->name);
    bool ok = !found || batch_make_table(batch, found);
    table->event = found ? found->event : table->name;
    table->analysis = found ? found->analysis : ANALYSIS_NONE;
    for (size_t i = 1; ok && i < count; i++)
        ok = add_column(table, found, arguments[i]);
    *source = found ? found : table;
    if (ok)
        return table;
    selection_free(table);
    return NULL;
}

void selection_free(struct sql_table *table)
{
    if (!table)
        return;
    sql_catalog_clear_table(table);
    free(table->name);
    free(table);
}
