#include "stream/copier.h"

#include <stdlib.h>

/* Most rows are within these. They are all copied as if they had just this size and this many
 * strings, so the loop has no branch on a row's type. */
enum { USUAL_SIZE = 48, USUAL_STRINGS = 5 };

struct plan {
    const struct type *to;
    bool is_usual; /* then it has USUAL_STRINGS offsets, some of them twice */
    size_t string_count;
    uint16_t string_offsets[];
};

static struct plan *make_plan(struct copier *copier, const struct type *type)
{
    struct plan *plan = type_cache_add(&copier->plans, type,
                                       sizeof *plan + (type->field_count + USUAL_STRINGS) *
                                                          sizeof *plan->string_offsets);
    for (size_t i = 0; i < type->field_count; i++)
        if (storage_is_interned(type->fields[i].storage))
            plan->string_offsets[plan->string_count++] = type->fields[i].offset;
    struct field_spec *specs = type_specs(type);
    bool unmarks = copier->unmarks && !(type->flags & TYPE_LEAD_IN);
    unsigned flags = unmarks ? type->flags & ~(unsigned)TYPE_MARKER : type->flags;
    plan->to =
        writer_declare(copier->writer, type->event, type->trace, flags, specs, type->field_count);
    free(specs);
    plan->is_usual = plan->to && type->row_size <= USUAL_SIZE && plan->string_count &&
                     plan->string_count <= USUAL_STRINGS;
    for (size_t i = plan->string_count; i < USUAL_STRINGS; i++)
        plan->string_offsets[i] = plan->string_offsets[0];
    return plan;
}

void copier_restart(struct copier *copier)
{
    copier->epoch = writer_epoch(copier->writer);
    type_cache_free(&copier->plans);
    copier->ids.epoch = 0;
}

uint16_t copier_new_string(struct copier *copier, const struct string_table *strings, uint16_t id)
{
    struct value text = string_table_get(strings, id);
    /* The high bit tells a known id of 0 from an unknown one. */
    return (uint16_t)string_memo_set(
        &copier->ids, id, ID_COUNT | writer_string(copier->writer, text.bytes, text.size));
}

static inline const struct plan *prepare(struct copier *copier, const struct type *type)
{
    copier_prepare(copier);
    const struct plan *plan = type_cache_get(&copier->plans, type);
    return LIKELY(plan) ? plan : make_plan(copier, type);
}

void copier_declare(struct copier *copier, const struct type *type)
{
    prepare(copier, type);
}

/* False, with the row half made, if one of its strings is new to the writer. */
static ALWAYS_INLINE bool copy_usual(char *to, const char *from, const struct plan *plan,
                                     const uint32_t *notes)
{
    uint32_t known = ID_COUNT;
    memcpy(to, from, USUAL_SIZE);
    store_u16(to, plan->to->id);
#pragma GCC unroll 8
    for (size_t i = 0; i < USUAL_STRINGS; i++) {
        size_t offset = plan->string_offsets[i];
        uint32_t note = notes[load_u16(from + offset)];
        known &= note;
        store_u16(to + offset, (uint16_t)note);
    }
    return known;
}

char *copier_put(struct copier *copier, const struct record *record)
{
    const struct plan *plan = prepare(copier, record->type);
    if (UNLIKELY(!plan->to))
        return NULL;
    char *row = writer_row(copier->writer, plan->to);
    if (LIKELY(plan->is_usual && copier->ids.epoch == record->strings->epoch) &&
        copy_usual(row, record->row, plan, copier->ids.notes))
        return row;
    /* A copy of fixed size is inlined. It may overrun, since both rows have PADDING. */
    memcpy(row + 2, record->row + 2, 48);
    if (UNLIKELY(plan->to->row_size > 50))
        memcpy(row + 50, record->row + 50, plan->to->row_size - 50U);
    for (size_t i = 0; i < plan->string_count; i++) {
        uint16_t id = load_u16(record->row + plan->string_offsets[i]);
        store_u16(row + plan->string_offsets[i], copier_string(copier, record->strings, id));
    }
    return row;
}

/* Copies rows for as long as nothing about them is new; returns how many. */
static size_t put_usual(struct copier *copier, const struct rows *frame, const char *const *rows,
                        size_t count)
{
    const struct type_cache plans = copier->plans;
    struct type *const *types = frame->types;
    const uint32_t *notes = copier->ids.notes;
    struct row_room room = writer_room(copier->writer);
    char *to = room.at, *limit = room.limit;
    size_t done = 0;
    for (; done < count && to < limit; done++) {
        const char *from = rows[done];
        const struct plan *plan = type_cache_get(&plans, types[load_u16(from)]);
        if (UNLIKELY(!plan || !plan->is_usual || !copy_usual(to, from, plan, notes)))
            break;
        to += plan->to->row_size;
    }
    writer_add_rows(copier->writer, to);
    return done;
}

void copier_put_rows(struct copier *copier, const struct rows *frame, const char *const *rows,
                     size_t count)
{
    for (size_t i = 0; i < count;) {
        const char *row = rows[i++];
        copier_put(copier, &(struct record){frame->types[load_u16(row)], row, frame->strings});
        if (copier->ids.epoch == frame->strings->epoch)
            i += put_usual(copier, frame, rows + i, count - i);
    }
}

void copier_free(struct copier *copier)
{
    type_cache_free(&copier->plans);
    string_memo_free(&copier->ids);
}
