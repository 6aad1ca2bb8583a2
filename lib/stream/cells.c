#include "stream/cells.h"

#include "base/mem.h"

static void make_plan(struct cell_plan *plan, const struct type *type, size_t count)
{
    const struct field *field = type->fields + type->field_count;
    plan->id = type->id;
    plan->count = (uint16_t)count;
    plan->row_size = type->row_size;
    for (size_t i = count, next = type->row_size; i-- > 0; next = plan->slots[i].offset) {
        plan->slots[i] = (struct row_slot){.offset = next};
        if (!((plan->numbers | plan->strings) >> i & 1))
            continue;
        while (!(--field)->storage)
            continue;
        plan->slots[i] = row_slot_of(field, false);
    }
}

static NEVER_INLINE void put_by_shape(struct cell_plan **plan, struct shape *shape,
                                      struct writer *writer, struct cells cells)
{
    struct value values[CELL_LIMIT];
    size_t count = shape_count(shape);
    for (size_t i = 0; i < count; i++)
        values[i] = cells.numbers >> i & 1 ? value_int(cells.at[i])
                    : cells.strings >> i & 1
                        ? string_table_get(&writer->strings, (uint16_t)cells.at[i])
                        : NO_VALUE;
    shape_put_prepared(shape, writer, values);
    if (writer->failure)
        return;
    if (!*plan)
        *plan = mem_alloc(1, sizeof **plan + count * sizeof(struct row_slot));
    **plan = (struct cell_plan){cells.numbers, cells.strings, .epoch = writer_epoch(writer)};
    make_plan(*plan, shape_latest_type(shape), count);
}

static bool put_by_plan(const struct cell_plan *plan, struct writer *writer, struct cells cells)
{
    char *row = writer_room(writer).at;
    if (!plan || plan->numbers != cells.numbers || plan->strings != cells.strings ||
        plan->epoch != writer_epoch(writer))
        return false;
    for (size_t i = 0, count = plan->count; i < count; i++)
        if (UNLIKELY(!row_slot_put(&plan->slots[i], row, (uint64_t)cells.at[i])))
            return false;
    store_u16(row, plan->id);
    writer_add_rows(writer, row + plan->row_size);
    return true;
}

void cells_put(struct cell_plan **plan, struct shape *shape, struct writer *writer,
               struct cells cells)
{
    if (UNLIKELY(!put_by_plan(*plan, writer, cells)))
        put_by_shape(plan, shape, writer, cells);
}
