#include "write/header.h"

#include "base/error.h"

static bool too_wide(void)
{
    return error_set("more than the limit of %d columns; choose some with -f, or use --json",
                     COLUMN_LIMIT);
}

bool header_add_type(struct header *header, const struct type *type)
{
    const struct field *fields[PRINTED_LIMIT];
    size_t count = print_order(type, fields);
    header->columns.value_size = sizeof(struct header_column);
    header->has_events |= !(type->flags & TYPE_TABLE);
    for (size_t i = 0; i < count; i++) {
        struct header_column *column =
            map_put(&header->columns, fields[i]->name, strlen(fields[i]->name), NULL);
        column->is_scalar |= !storage_is_array(fields[i]->storage);
    }
    return header->columns.count <= COLUMN_LIMIT || too_wide();
}

struct header_column *header_column(const struct header *header, const struct field *field)
{
    return map_find(&header->columns, field->name, strlen(field->name));
}

static void add_once(struct map *seen, struct list *out, const char *name)
{
    bool added;
    map_put(seen, name, strlen(name), &added);
    if (added)
        list_add(out, name, strlen(name));
}

bool header_names(const struct header *header, const struct map *last, struct list *out)
{
    const struct map *columns = &header->columns;
    struct map seen = {0};
    struct buffer element = {0};
    for (int rank = 0; header->has_events && rank < ENVELOPE_COUNT + 2; rank++)
        for (const void *each = map_first(columns); each; each = map_next(each))
            if (print_rank(map_key(columns, each, NULL)) == rank)
                add_once(&seen, out, map_key(columns, each, NULL));
    for (const struct header_column *each = map_first(columns); each; each = map_next(each)) {
        const char *name = map_key(columns, each, NULL);
        if (each->is_scalar || !each->length)
            add_once(&seen, out, name);
        for (size_t i = 0; i < each->length && out->count <= COLUMN_LIMIT; i++) {
            element.size = 0;
            buffer_format(&element, "%s%zu", name, i);
            add_once(&seen, out, buffer_text(&element));
        }
    }
    for (const void *each = map_first(last); each; each = map_next(each))
        add_once(&seen, out, map_key(last, each, NULL));
    map_free(&seen);
    buffer_free(&element);
    return out->count <= COLUMN_LIMIT || too_wide();
}

void header_free(struct header *header)
{
    map_free(&header->columns);
}
