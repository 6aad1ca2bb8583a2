#include "stream/type.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/number.h"

const char *const envelope_names[ENVELOPE_COUNT] = {
    "_ts", "_cpu", "_pid", "_tgid", "_comm", "_context", "_irqs_off", "_preempt_count",
};

static const struct {
    uint8_t size;
    enum value_kind kind;
} storages[STORAGE_COUNT] = {
    [STORAGE_ABSENT] = {0, VALUE_ABSENT},
    [STORAGE_U8] = {1, VALUE_INT},
    [STORAGE_U16] = {2, VALUE_INT},
    [STORAGE_U32] = {4, VALUE_INT},
    [STORAGE_U64] = {8, VALUE_INT},
    [STORAGE_I8] = {1, VALUE_INT},
    [STORAGE_I16] = {2, VALUE_INT},
    [STORAGE_I32] = {4, VALUE_INT},
    [STORAGE_I64] = {8, VALUE_INT},
    [STORAGE_FLOAT] = {8, VALUE_FLOAT},
    [STORAGE_STRING] = {2, VALUE_STRING},
    [STORAGE_INT_ARRAY] = {2, VALUE_INT_ARRAY},
    [STORAGE_UINT_ARRAY] = {2, VALUE_UINT_ARRAY},
    [STORAGE_FLOAT_ARRAY] = {2, VALUE_FLOAT_ARRAY},
    [STORAGE_STRING_ARRAY] = {2, VALUE_STRING_ARRAY},
    [STORAGE_EVENT] = {0, VALUE_STRING},
    [STORAGE_TRACE] = {0, VALUE_STRING},
};

enum value_kind storage_kind(unsigned storage)
{
    return storages[storage].kind;
}

enum storage storage_for_range(int64_t least, int64_t most)
{
    for (unsigned step = 0; step < 3; step++) {
        int64_t span = INT64_C(1) << (8 << step);
        if (least >= 0 && most < span)
            return (enum storage)(STORAGE_U8 + step);
        if (least >= -span / 2 && most < span / 2)
            return (enum storage)(STORAGE_I8 + step);
    }
    return STORAGE_I64;
}

bool is_envelope_name(const char *name)
{
    if (*name != '_')
        return false;
    for (size_t i = 0; i < ENVELOPE_COUNT; i++)
        if (strcmp(name, envelope_names[i]) == 0)
            return true;
    return strcmp(name, "_event") == 0 || strcmp(name, "_trace") == 0;
}

static void add_name(struct buffer *out, const char *name)
{
    buffer_add(out, name, strlen(name) + 1);
}

void type_encode(struct buffer *out, const char *event, const char *trace, unsigned flags,
                 const struct field_spec *fields, size_t count)
{
    store_u16(buffer_extend(out, 2), (uint16_t)flags);
    store_u16(buffer_extend(out, 2), (uint16_t)MIN(count, UINT16_MAX));
    add_name(out, event);
    add_name(out, trace ? trace : "");
    for (size_t i = 0; i < count; i++) {
        buffer_add_byte(out, (int)fields[i].storage);
        buffer_add_byte(out, (int)fields[i].hint);
        add_name(out, fields[i].name);
    }
}

static const char *take_name(struct cursor *cursor)
{
    size_t length = strnlen(cursor->at, cursor_left(cursor));
    const char *name = cursor_take(cursor, length > NAME_LIMIT ? SIZE_MAX : length + 1);
    return name ? name : "";
}

static bool read_field(struct type *type, struct field *field, struct cursor *cursor)
{
    field->storage = (uint8_t)cursor_number(cursor, 1);
    field->hint = (uint8_t)cursor_number(cursor, 1);
    field->name = take_name(cursor);
    if (field->storage >= STORAGE_COUNT)
        return error_set("field %s has an unknown storage, %u", field->name, field->storage);
    if ((field->storage == STORAGE_EVENT) != (strcmp(field->name, "_event") == 0) ||
        (field->storage == STORAGE_TRACE) != (strcmp(field->name, "_trace") == 0))
        return error_set("field %s has a storage that does not go with its name", field->name);
    /* A later release may add hints; they only change how a value looks. */
    if (field->hint >= HINT_COUNT)
        field->hint = HINT_NONE;
    unsigned size = storages[field->storage].size;
    field->offset = type->row_size;
    type->row_size = (uint16_t)(type->row_size + size);
    field->mask = size ? UINT64_MAX >> (64 - 8 * size) : 0;
    if (field->storage >= STORAGE_I8 && field->storage <= STORAGE_I64)
        field->sign = field->mask ^ field->mask >> 1;
    return true;
}

static bool read_fields(struct type *type, struct cursor *cursor)
{
    struct map names = MAP_OF(char);
    bool ok = true;
    for (size_t i = 0; ok && i < type->field_count; i++) {
        struct field *field = &type->fields[i];
        bool added;
        ok = read_field(type, field, cursor);
        map_put(&names, field->name, strlen(field->name), &added);
        if (ok && !added && !cursor->overrun)
            ok = error_set("two fields are called %s", field->name);
    }
    map_free(&names);
    if (ok && (cursor->overrun || cursor_left(cursor)))
        return error_set("the declaration is malformed, or has a name of more than %d bytes",
                         NAME_LIMIT);
    return ok;
}

struct type *type_decode(uint16_t id, const char *bytes, size_t size)
{
    static atomic_uint serials;
    size_t declared = size >= 4 ? load_u16(bytes + 2) : 0, count = MIN(declared, FIELD_LIMIT);
    struct type *type = mem_alloc(1, sizeof *type + count * sizeof(struct field) + size);
    char *copy = memcpy(&type->fields[count], bytes, size);
    struct cursor cursor = {.at = copy, .end = copy + size};
    type->serial = serials++ % UINT32_MAX + 1;
    type->id = id;
    type->row_size = 2;
    type->flags = (unsigned)cursor_number(&cursor, 2);
    type->field_count = count;
    cursor_take(&cursor, 2);
    type->event = take_name(&cursor);
    type->trace = take_name(&cursor);
    if (declared > FIELD_LIMIT ? error_set("more than the limit of %d fields", FIELD_LIMIT)
                               : read_fields(type, &cursor))
        return type;
    error_store_context("event %.80s", type->event);
    free(type);
    return NULL;
}

struct field_spec *type_specs(const struct type *type)
{
    struct field_spec *specs = mem_alloc(type->field_count, sizeof *specs);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct field *field = &type->fields[i];
        specs[i] =
            (struct field_spec){field->name, (enum storage)field->storage, (enum hint)field->hint};
    }
    return specs;
}

struct type *type_copy(const struct type *type, uint16_t id, const struct field_spec *fields,
                       size_t *encoded_size)
{
    struct field_spec *own = fields ? NULL : type_specs(type);
    struct buffer encoded = {0};
    type_encode(&encoded, type->event, type->trace, type->flags, fields ? fields : own,
                type->field_count);
    struct type *copy = type_decode(id, encoded.data, encoded.size);
    if (encoded_size)
        *encoded_size = encoded.size;
    buffer_free(&encoded);
    free(own);
    return copy;
}

static const struct field *find(const struct type *type, const char *name, size_t length)
{
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++)
        if (strncmp(field->name, name, length) == 0 && !field->name[length])
            return field;
    return NULL;
}

const struct field *type_find(const struct type *type, const char *name)
{
    static const struct field implied[] = {{.name = "_event", .storage = STORAGE_EVENT},
                                           {.name = "_trace", .storage = STORAGE_TRACE}};
    const struct field *field = find(type, name, strlen(name));
    for (size_t i = 0; !field && i < COUNT_OF(implied); i++)
        if (strcmp(name, implied[i].name) == 0)
            field = &implied[i];
    return field;
}

const struct field *type_find_int(const struct type *type, const char *name)
{
    const struct field *field = type_find(type, name);
    return field && storage_is_int(field->storage) ? field : NULL;
}

/* Steps through the ways of reading `name` as an array's name and an index. Start with `*stem` at
 * 0; while it is true, the first `*stem` bytes are the array's name. */
static bool name_next_split(const char *name, size_t *stem, size_t *index)
{
    size_t length = strlen(name);
    for (size_t at = *stem ? *stem : length;
         at > 1 && name[at - 1] >= '0' && name[at - 1] <= '9';) {
        uint64_t number;
        at--;
        if ((name[at] != '0' || at + 1 == length) && parse_uint(name + at, length - at, &number) &&
            number <= UINT32_MAX) {
            *stem = at;
            *index = (size_t)number;
            return true;
        }
    }
    return false;
}

struct column type_column(const struct type *type, const char *name)
{
    struct column column = {.field = type_find(type, name)};
    for (size_t stem = 0, index; !column.field && name_next_split(name, &stem, &index);) {
        const struct field *field = find(type, name, stem);
        if (field && storage_is_array(field->storage))
            column = (struct column){field, true, index};
    }
    return column;
}

bool type_has_values(const struct type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].storage != STORAGE_ABSENT && type->fields[i].storage != STORAGE_EVENT &&
            type->fields[i].storage != STORAGE_TRACE)
            return true;
    return false;
}
