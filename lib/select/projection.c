#include "select/projection.h"

#include <stdlib.h>

#include "base/mem.h"
#include "stream/shape.h"

struct field_origin {
    struct column column;
    ptrdiff_t definition; /* or -1 */
};

struct projection {
    const struct expr_code *code;
    struct shape *shape;
    bool is_table, computes;
    struct value *values;
    size_t count;
    struct field_origin origins[];
};

static void add(struct projection *projection, const struct type *type, const struct expr *expr,
                const char *name)
{
    if (shape_find(projection->shape, name) >= 0)
        return;
    struct field_origin origin = {type_column(type, name), expr_find_definition(expr, name)};
    enum hint hint = origin.column.field ? origin.column.field->hint : HINT_NONE;
    if (origin.definition >= 0) {
        hint = expr_hint(projection->code, (size_t)origin.definition);
        projection->computes = true;
    }
    shape_add(projection->shape, name, strcmp(name, "_ts") == 0 ? hint_point(hint) : hint);
    projection->origins[projection->count++] = origin;
}

struct projection *projection_new(const struct type *type, const struct list *fields,
                                  const struct expr *expr, const struct expr_code *code)
{
    size_t defined = expr_definition_count(expr);
    size_t most = fields->count ? fields->count : type->field_count + defined;
    struct projection *projection =
        mem_alloc(1, sizeof *projection + most * sizeof(struct field_origin));
    projection->code = code;
    projection->is_table = fields->count;
    projection->values = mem_alloc(most, sizeof *projection->values);
    unsigned flags = type->flags & TYPE_LEAD_IN ? type->flags : type->flags & TYPE_TABLE;
    projection->shape =
        shape_new(type->event, type->trace, flags | (fields->count ? TYPE_TABLE : 0));
    for (size_t i = 0; i < fields->count; i++)
        add(projection, type, expr, fields->items[i]);
    if (fields->count)
        return projection;
    for (size_t i = 0; i < type->field_count; i++)
        add(projection, type, expr, type->fields[i].name);
    for (size_t i = 0; i < defined; i++)
        if (expr_applies(code, i))
            add(projection, type, expr, expr_definition_name(expr, i));
    return projection;
}

void projection_free(struct projection *projection)
{
    if (!projection)
        return;
    shape_free(projection->shape);
    free(projection->values);
    free(projection);
}

bool projection_changes_nothing(const struct projection *projection)
{
    return !projection->is_table && !projection->computes;
}

void projection_declare(struct projection *projection, struct writer *writer)
{
    shape_declare(projection->shape, writer);
}

void projection_put(struct projection *projection, struct writer *writer,
                    const struct record *record)
{
    const struct value *computed =
        projection->computes ? expr_compute(projection->code, record) : NULL;
    for (size_t i = 0; i < projection->count; i++) {
        const struct field_origin *origin = &projection->origins[i];
        projection->values[i] = computed && origin->definition >= 0
                                    ? computed[origin->definition]
                                    : record_column(record, origin->column);
    }
    shape_put(projection->shape, writer, projection->values);
}
