#include "sql/result.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/mem.h"

/* A column without AS is named by its whole expression. */
enum { HEADING_LIMIT = 1024 };

void result_init(struct sql_result *result, enum result_form form)
{
    *result = (struct sql_result){.form = form};
}

void result_add_column(struct sql_result *result, const char *name, enum hint hint)
{
    int size = (int)strnlen(name, HEADING_LIMIT);
    char *unique = mem_copy(name, (size_t)size);
    for (size_t number = 2; list_has(&result->header, unique) || strcmp(unique, PATH_COLUMN) == 0;
         number++) {
        free(unique);
        unique = mem_format("%.*s_%zu", size, name, number);
    }
    list_add(&result->header, unique, strlen(unique));
    free(unique);
    result->hints = mem_resize(result->hints, result->column_count + 1, sizeof *result->hints);
    result->hints[result->column_count++] = result->form == RESULT_TEXT ? HINT_NONE : hint;
}

void result_begin_trace(struct sql_result *result, const char *path)
{
    bool has_path = result->form != RESULT_VALUE;
    if (!result->values) {
        result->values = mem_alloc(result->column_count + 1, sizeof *result->values);
        if (has_path)
            list_add(&result->header, PATH_COLUMN, strlen(PATH_COLUMN));
    }
    shape_free(result->shape);
    /* In text, a column called _event or _trace must be empty where it is NULL. */
    result->shape = result->form == RESULT_TEXT ? shape_new("", NULL, TYPE_TABLE)
                                                : shape_new("row", path, has_path ? TYPE_TABLE : 0);
    for (size_t i = 0; i < result->header.count; i++)
        shape_add(result->shape, result->header.items[i],
                  i < result->column_count ? result->hints[i] : HINT_NONE);
    result->values[result->column_count] = value_text(path);
    writer_begin_trace(result->writer, (struct segment){.name = path});
    if (!result->path)
        shape_declare(result->shape, result->writer);
    result->path = path;
}

/* A stream has room only for text under these two names. */
static bool check_names(const struct sql_result *result, const char *name)
{
    ptrdiff_t index = shape_find(result->shape, name);
    return index < 0 || !value_is_number(result->values[index]) ||
           error_set("a column called %s must hold text; give it another name with AS", name);
}

bool result_put_packed(struct sql_result *result, struct buffer *packed)
{
    bool has_names = list_has(&result->header, "_event") || list_has(&result->header, "_trace");
    const char *at = buffer_text(packed), *end = at + packed->size;
    for (packed->size = 0; at < end; result->rows++) {
        if ((result->is_cut = result->row_limit && result->rows == result->row_limit))
            break;
        /* A terminal takes seconds to show this many rows. */
        if (interrupt_seen())
            return error_set("interrupted");
        for (size_t i = 0; i < result->column_count; i++)
            result->values[i] = value_unpack(&at);
        result->has_text |= result->values[0].kind == VALUE_STRING;
        if (has_names && !(check_names(result, "_event") && check_names(result, "_trace")))
            return false;
        shape_put(result->shape, result->writer, result->values);
    }
    return writer_ok(result->writer);
}

void result_free(struct sql_result *result)
{
    list_free(&result->header);
    shape_free(result->shape);
    free(result->hints);
    free(result->values);
}
