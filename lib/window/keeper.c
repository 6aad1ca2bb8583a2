#include "window/keeper.h"

#include <stdlib.h>

#include "base/mem.h"
#include "slices/edges.h"
#include "stream/shape.h"

static uint32_t new_id(struct keeper *keeper)
{
    uint32_t id = keeper->first_free;
    if (id) {
        keeper->first_free = keeper->records[id - 1].next_free;
        return id;
    }
    GROW(keeper->records, keeper->capacity, keeper->count + 1);
    return (uint32_t)++keeper->count;
}

void keeper_set(struct keeper *keeper, uint32_t *id, const struct record *record, int64_t ts)
{
    enum { USUAL_ROW = 48 }; /* a fixed-size memcpy is inlined; both sides have PADDING */
    if (UNLIKELY(!*id))
        *id = new_id(keeper);
    struct kept_record *kept = &keeper->records[*id - 1];
    size_t size = record->type->row_size;
    if (UNLIKELY(!kept->is_listed))
        buffer_add_u32(&keeper->rows, *id);
    keeper->strings = record->strings;
    kept->order = keeper->order;
    kept->ts = ts;
    kept->type = record->type;
    kept->is_listed = true;
    kept->bytes.size = 0;
    char *row = buffer_room(&kept->bytes, size);
    if (LIKELY(size <= USUAL_ROW))
        memcpy(row, record->row, USUAL_ROW);
    else
        memcpy(row, record->row, size);
}

void keeper_drop(struct keeper *keeper, uint32_t *id)
{
    if (!*id)
        return;
    struct kept_record *kept = &keeper->records[*id - 1];
    kept->type = NULL;
    kept->next_free = keeper->first_free;
    keeper->first_free = *id;
    *id = 0;
}

static void copy_row(const struct keeper *keeper, struct kept_record *kept)
{
    const struct type *type = kept->type;
    struct record record = {type, kept->bytes.data, keeper->strings};
    struct field_spec *specs = type_specs(type);
    struct buffer copy = {0};
    buffer_add_u32(&copy, 0);
    type_encode(&copy, type->event, type->trace, type->flags, specs, type->field_count);
    store_u32(copy.data, (uint32_t)(copy.size - 4));
    for (size_t i = 0; i < type->field_count; i++)
        value_pack(&copy, record_value(&record, &type->fields[i]));
    free(specs);
    buffer_free(&kept->bytes);
    kept->bytes = copy;
    kept->type = NULL;
}

void keeper_copy_rows(struct keeper *keeper)
{
    for (size_t at = 0; at < keeper->rows.size; at += sizeof(uint32_t)) {
        struct kept_record *kept = &keeper->records[load_u32(keeper->rows.data + at) - 1];
        kept->is_listed = false;
        if (kept->type)
            copy_row(keeper, kept);
    }
    keeper->rows.size = 0;
}

void keeper_choose(struct keeper *keeper, struct kept_choice choice)
{
    if (!choice.id)
        return;
    choice.order = keeper->records[choice.id - 1].order;
    buffer_add(&keeper->choices, &choice, sizeof choice);
}

static void set_field(struct shape *shape, struct value *values, const char *name, enum hint hint,
                      int64_t number)
{
    ptrdiff_t index = shape_find(shape, name);
    if (index >= 0 || shape_count(shape) < FIELD_LIMIT)
        values[index >= 0 ? (size_t)index : shape_add(shape, name, hint)] = value_int(number);
}

static void write_choice(const struct keeper *keeper, struct kept_choice choice,
                         struct writer *writer)
{
    const char *bytes = keeper->records[choice.id - 1].bytes.data;
    const char *packed = bytes + 4 + load_u32(bytes);
    struct type *type = type_decode(0, bytes + 4, load_u32(bytes));
    struct value values[FIELD_LIMIT];
    if (!type) {
        writer_fail(writer);
        return;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name;
        values[i] = value_unpack(&packed);
        if (choice.has_prev != choice.has_next &&
            strncmp(name, choice.has_prev ? "next_" : "prev_", strlen("next_")) == 0)
            values[i] = NO_VALUE;
    }
    type->flags |= TYPE_MARKER | TYPE_LEAD_IN;
    struct shape *shape = shape_from_type(type);
    const struct field *ts = type_find(type, "_ts");
    if (choice.is_slice && ts) {
        set_field(shape, values, SELF_FIELD, hint_length(ts->hint), choice.self);
        set_field(shape, values, RESUMED_FIELD, hint_point(ts->hint), choice.resumed);
        set_field(shape, values, CHILDREN_FIELD, HINT_DURATION, choice.children);
    }
    shape_put(shape, writer, values);
    shape_free(shape);
    free(type);
}

static int compare_choices(const void *a, const void *b)
{
    const struct kept_choice *x = a, *y = b;
    return (x->order > y->order) - (x->order < y->order);
}

void keeper_write(struct keeper *keeper, struct writer *writer)
{
    struct kept_choice *choices = (void *)keeper->choices.data;
    size_t count = keeper->choices.size / sizeof *choices;
    keeper_copy_rows(keeper);
    if (count)
        qsort(choices, count, sizeof *choices, compare_choices);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && choices[i + 1].order == choices[i].order) {
            choices[i + 1].has_prev |= choices[i].has_prev;
            choices[i + 1].has_next |= choices[i].has_next;
        } else {
            write_choice(keeper, choices[i], writer);
        }
    }
    keeper->choices.size = 0;
}

void keeper_free(struct keeper *keeper)
{
    for (size_t i = 0; i < keeper->count; i++)
        buffer_free(&keeper->records[i].bytes);
    free(keeper->records);
    buffer_free(&keeper->rows);
    buffer_free(&keeper->choices);
    *keeper = (struct keeper){0};
}
