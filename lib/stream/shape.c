#include "stream/shape.h"

#include <stdlib.h>

#include "base/mem.h"

/* How many types a shape remembers, for fields that come and go or change their kind. */
enum { LAYOUT_COUNT = 6 };

struct member {
    char *name;
    enum hint hint;
    int64_t least, most; /* so that integers only widen, and types stay few */
    bool past_signed;
};

/* How one value goes into a row of one type. */
struct slot {
    uint64_t excess, sign; /* an integer fits if adding `sign` sets no bit of `excess` */
    enum value_kind kind;
    uint16_t offset;
    uint8_t storage;
};

struct layout {
    const struct type *type;
    struct slot slots[];
};

struct shape {
    char *event, *trace;
    unsigned flags, epoch;
    bool is_declared;
    struct member *members;
    size_t count, capacity;
    struct layout *layouts[LAYOUT_COUNT]; /* the latest used first */
};

struct shape *shape_new(const char *event, const char *trace, unsigned flags)
{
    struct shape *shape = NEW(struct shape);
    shape->event = mem_string(event);
    shape->trace = mem_string(trace ? trace : "");
    shape->flags = flags;
    return shape;
}

struct shape *shape_new_event(const char *event, const char *trace)
{
    struct shape *shape = shape_new(event, trace, 0);
    for (size_t i = 0; i < ENVELOPE_COUNT; i++)
        shape_add(shape, envelope_names[i], i == ENVELOPE_TS ? HINT_TIME : HINT_NONE);
    return shape;
}

struct shape *shape_from_type(const struct type *type)
{
    struct shape *shape = shape_new(type->event, type->trace, type->flags);
    for (size_t i = 0; i < type->field_count; i++)
        shape_add(shape, type->fields[i].name, (enum hint)type->fields[i].hint);
    return shape;
}

static void forget_layouts(struct shape *shape)
{
    for (size_t i = 0; i < LAYOUT_COUNT; i++) {
        free(shape->layouts[i]);
        shape->layouts[i] = NULL;
    }
}

void shape_free(struct shape *shape)
{
    if (!shape)
        return;
    forget_layouts(shape);
    for (size_t i = 0; i < shape->count; i++)
        free(shape->members[i].name);
    free(shape->members);
    free(shape->event);
    free(shape->trace);
    free(shape);
}

size_t shape_add(struct shape *shape, const char *name, enum hint hint)
{
    forget_layouts(shape);
    GROW(shape->members, shape->capacity, shape->count + 1);
    shape->members[shape->count] = (struct member){.name = mem_string(name), .hint = hint};
    return shape->count++;
}

ptrdiff_t shape_find(const struct shape *shape, const char *name)
{
    for (size_t i = 0; i < shape->count; i++)
        if (strcmp(shape->members[i].name, name) == 0)
            return (ptrdiff_t)i;
    return -1;
}

size_t shape_count(const struct shape *shape)
{
    return shape->count;
}

void shape_set_hint(struct shape *shape, size_t index, enum hint hint)
{
    if (shape->members[index].hint != hint)
        forget_layouts(shape);
    shape->members[index].hint = hint;
}

static enum storage choose_storage(struct member *member, struct value value)
{
    if (strcmp(member->name, "_event") == 0)
        return STORAGE_EVENT;
    if (strcmp(member->name, "_trace") == 0)
        return STORAGE_TRACE;
    if (value.kind == VALUE_ABSENT)
        return STORAGE_ABSENT;
    if (value.kind >= VALUE_FLOAT)
        return (enum storage)(STORAGE_FLOAT + (value.kind - VALUE_FLOAT));
    member->past_signed |= value.kind == VALUE_UINT;
    if (value.kind == VALUE_UINT || (member->past_signed && value.i >= 0))
        return STORAGE_U64;
    member->least = MIN(member->least, value.i);
    member->most = MAX(member->most, value.i);
    return hint_is_point(member->hint) ? STORAGE_I64
                                       : storage_for_range(member->least, member->most);
}

/* A name in a type ends at a NUL, if the value has one. */
static bool names_match(struct value value, const char *in_type, const char *otherwise)
{
    if (value.kind != VALUE_STRING)
        return strcmp(in_type, otherwise) == 0;
    size_t length = value.size ? strnlen(value.bytes, value.size) : 0;
    return strlen(in_type) == length && (!length || memcmp(in_type, value.bytes, length) == 0);
}

static char *name_from(struct value value, char *current)
{
    if (value.kind != VALUE_STRING)
        return current;
    free(current);
    return mem_copy(value.bytes, value.size);
}

/* With no values, every field is declared absent. NULL if the writer has failed. */
static struct layout *make_layout(struct shape *shape, struct writer *writer,
                                  const struct value *values)
{
    struct layout *layout = mem_alloc(1, sizeof *layout + shape->count * sizeof(struct slot));
    struct field_spec *specs = mem_alloc(shape->count, sizeof *specs);
    size_t *owners = mem_alloc(shape->count, sizeof *owners), count = 0;
    char *event = mem_string(shape->event), *trace = mem_string(shape->trace);
    for (size_t i = 0; i < shape->count; i++) {
        struct member *member = &shape->members[i];
        struct value value = values ? values[i] : NO_VALUE;
        enum storage storage = choose_storage(member, value);
        if (storage == STORAGE_EVENT)
            event = name_from(value, event);
        if (storage == STORAGE_TRACE)
            trace = name_from(value, trace);
        if (values && !storage && !(shape->flags & TYPE_TABLE) && is_envelope_name(member->name))
            continue;
        owners[count] = i;
        specs[count++] = (struct field_spec){member->name, storage, member->hint};
    }
    const struct type *type = writer_declare(writer, event, trace, shape->flags, specs, count);
    for (size_t i = 0; type && i < count; i++) {
        const struct field *field = &type->fields[i];
        layout->slots[owners[i]] = (struct slot){
            ~field->mask, field->sign, storage_kind(field->storage), field->offset, field->storage};
    }
    free(specs);
    free(owners);
    free(event);
    free(trace);
    layout->type = type;
    if (!type) {
        free(layout);
        return NULL;
    }
    return layout;
}

static bool fill_rare(const struct shape *shape, const struct type *type, const struct slot *slot,
                      struct value value, char *row)
{
    if (slot->storage == STORAGE_EVENT)
        return names_match(value, type->event, shape->event);
    if (slot->storage == STORAGE_TRACE)
        return names_match(value, type->trace, shape->trace);
    if (slot->storage == STORAGE_U64
            ? value.kind != VALUE_UINT && (value.kind != VALUE_INT || value.i < 0)
            : slot->storage != STORAGE_FLOAT || value.kind != VALUE_FLOAT)
        return false;
    store_u64(row + slot->offset, value.u);
    return true;
}

/* Writes the row if the values fit. Each store is 8 bytes wide, and the next one overwrites the
 * excess. */
static inline bool try_layout(const struct shape *shape, const struct layout *layout,
                              struct writer *writer, const struct value *values)
{
    char *row = writer->row_at;
    const struct slot *slot = layout->slots;
    for (const struct value *value = values, *end = values + shape->count; value < end;
         value++, slot++) {
        bool same = value->kind == slot->kind;
        if (same && slot->kind == VALUE_INT && slot->storage != STORAGE_U64) {
            if (UNLIKELY((value->u + slot->sign) & slot->excess))
                return false;
            store_u64(row + slot->offset, value->u);
        } else if (same && storage_is_interned(slot->storage)) {
            store_u16(row + slot->offset, writer_string(writer, value->bytes, value->size));
        } else if ((!same || slot->storage) && !fill_rare(shape, layout->type, slot, *value, row)) {
            return false;
        }
    }
    writer_row(writer, layout->type);
    return true;
}

static void put_in_other_layout(struct shape *shape, struct writer *writer,
                                const struct value *values)
{
    struct layout **layouts = shape->layouts;
    if (shape->epoch != writer_epoch(writer))
        forget_layouts(shape);
    shape->epoch = writer_epoch(writer);
    size_t found = 1;
    while (found < LAYOUT_COUNT && layouts[found] &&
           !try_layout(shape, layouts[found], writer, values))
        found++;
    struct layout *layout = found < LAYOUT_COUNT ? layouts[found] : NULL;
    if (!layout) {
        layout = writer->failure ? NULL : make_layout(shape, writer, values);
        if (!layout)
            return;
        try_layout(shape, layout, writer, values);
        found = LAYOUT_COUNT - 1;
        free(layouts[found]);
    }
    memmove(layouts + 1, layouts, found * sizeof *layouts);
    layouts[0] = layout;
}

void shape_put_prepared(struct shape *shape, struct writer *writer, const struct value *values)
{
    if (UNLIKELY(shape->epoch != writer_epoch(writer) || !shape->layouts[0] ||
                 !try_layout(shape, shape->layouts[0], writer, values)))
        put_in_other_layout(shape, writer, values);
}

void shape_put(struct shape *shape, struct writer *writer, const struct value *values)
{
    writer_prepare(writer);
    shape_put_prepared(shape, writer, values);
}

const struct type *shape_latest_type(const struct shape *shape)
{
    return shape->layouts[0]->type;
}

struct row_slot row_slot_of(const struct field *field, bool is_unsigned)
{
    struct row_slot slot = {.offset = field->offset};
    if (!storage_is_int(field->storage))
        return slot;
    slot.bias = is_unsigned ? 0 : field->sign;
    slot.excess = ~field->mask | (is_unsigned ? field->sign : 0);
    if (!is_unsigned && field->storage == STORAGE_U64)
        slot.excess = UINT64_C(1) << 63;
    return slot;
}

void shape_declare(struct shape *shape, struct writer *writer)
{
    writer_prepare(writer);
    free(make_layout(shape, writer, NULL));
}

void shape_declare_once(struct shape *shape, struct writer *writer)
{
    if (!shape->is_declared)
        shape_declare(shape, writer);
    shape->is_declared = true;
}
