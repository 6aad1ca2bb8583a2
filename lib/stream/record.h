/* Records as they lie in a frame. A record, its type and its strings are valid only until the next
 * frame is decoded: whatever must last longer is copied, with value_pack for instance. */
#ifndef TK_STREAM_RECORD_H
#define TK_STREAM_RECORD_H

#include "stream/string_table.h"
#include "stream/type.h"

struct record {
    const struct type *type;
    const char *row; /* PADDING bytes past it can be read */
    const struct string_table *strings;
};

/* The rows of one frame. A hot loop is quicker on a local copy that it stores back. */
struct rows {
    const char *at, *end;
    const uint16_t
        *sizes; /* by type id, so that the walk waits for one load less; 0 if undeclared */
    struct type *const *types;
    const struct string_table *strings;
};

/* False at the end, and at a malformed row, where `at` stays short of `end`. */
static ALWAYS_INLINE bool rows_next(struct rows *rows, struct record *record)
{
    if (rows->at == rows->end)
        return false;
    uint16_t id = load_u16(rows->at);
    size_t size = rows->sizes[id];
    if (UNLIKELY(size - 1 >= (size_t)(rows->end - rows->at)))
        return false;
    *record = (struct record){rows->types[id], rows->at, rows->strings};
    rows->at += size;
    return true;
}

/* Of a field that holds integers. One above INT64_MAX keeps its bits. */
static ALWAYS_INLINE int64_t record_int(const struct record *record, const struct field *field)
{
    return (int64_t)(((load_u64(record->row + field->offset) & field->mask) ^ field->sign) -
                     field->sign);
}

/* For a field from type_find_int, which may be NULL. */
static ALWAYS_INLINE int64_t record_int_or(const struct record *record, const struct field *field,
                                           int64_t otherwise)
{
    return field ? record_int(record, field) : otherwise;
}

/* Of a field whose storage is interned. */
static ALWAYS_INLINE uint16_t record_string_id(const struct record *record,
                                               const struct field *field)
{
    return load_u16(record->row + field->offset);
}

struct value record_other_value(const struct record *record, const struct field *field);

/* Absent if `field` is NULL. A NUL follows the bytes of a string. */
static ALWAYS_INLINE struct value record_value(const struct record *record,
                                               const struct field *field)
{
    if (!field)
        return NO_VALUE;
    if (storage_is_int(field->storage)) {
        int64_t x = record_int(record, field);
        return field->storage == STORAGE_U64 ? value_uint((uint64_t)x) : value_int(x);
    }
    if (field->storage == STORAGE_STRING)
        return string_table_get(record->strings, record_string_id(record, field));
    struct record copy = *record; /* so that the caller's can stay in registers */
    return record_other_value(&copy, field);
}

/* No NUL follows an element of a string array. */
static inline struct value record_column(const struct record *record, struct column column)
{
    struct value value = record_value(record, column.field);
    return column.is_element ? value_element(value, column.index) : value;
}

/* One value for each declared field. */
void record_values(const struct record *record, struct value *values);

#endif
