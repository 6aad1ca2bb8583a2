/* The easy way to write records: name the fields once, then put values. The shape picks the
 * narrowest type that holds them, and declares another when one does not fit, is of another kind
 * or is absent. It owns its names, and lives through resets and across writers. */
#ifndef TK_STREAM_SHAPE_H
#define TK_STREAM_SHAPE_H

#include "stream/writer.h"

struct shape;

/* `trace` may be NULL; `flags` are of enum type_flag. */
struct shape *shape_new(const char *event, const char *trace, unsigned flags) RETURNS_NONNULL;
/* Starts with the envelope, so the first ENVELOPE_COUNT values are indexed by enum envelope. */
struct shape *shape_new_event(const char *event, const char *trace) RETURNS_NONNULL;
/* Has the type's names, hints, flags and fields, so it takes what record_values gives. */
struct shape *shape_from_type(const struct type *type) RETURNS_NONNULL;
/* Accepts NULL. */
void shape_free(struct shape *shape);

/* Returns the field's index. Names must differ: see shape_find. A field called `_event` or `_trace`
 * takes no room in a row; a string put there replaces the shape's own name for that record. */
size_t shape_add(struct shape *shape, const char *name, enum hint hint);
/* The field's index, or -1. */
ptrdiff_t shape_find(const struct shape *shape, const char *name);
size_t shape_count(const struct shape *shape);
void shape_set_hint(struct shape *shape, size_t index, enum hint hint);

/* Writes a record, from one value for each field. An absent envelope field is left out of its type,
 * except in a TYPE_TABLE; any other stays declared. Failure is the writer's. */
void shape_put(struct shape *shape, struct writer *writer, const struct value *values);

/* The same after writer_prepare, so the values may borrow from the writer's strings. */
void shape_put_prepared(struct shape *shape, struct writer *writer, const struct value *values);

/* The type of the record that was just put, for a producer that goes on to lay out such rows
 * itself. Call it only if the writer has not failed. */
const struct type *shape_latest_type(const struct shape *shape);

/* Where such a producer stores a number or a string's id. */
struct row_slot {
    uint64_t bias, excess; /* it fits if adding `bias` sets no bit of `excess` */
    size_t offset;
};

/* An integer is taken as an int64_t, unless `is_unsigned`. */
struct row_slot row_slot_of(const struct field *field, bool is_unsigned);

/* False if it does not fit. The store is 8 bytes wide, so fill a row in the order of its fields. */
static ALWAYS_INLINE bool row_slot_put(const struct row_slot *slot, char *row, uint64_t x)
{
    bool fits = !((x + slot->bias) & slot->excess);
    store_u64(row + slot->offset, x);
    return fits;
}

/* Declares all the fields without a record, so that later stages know the names even if there are
 * no results. */
void shape_declare(struct shape *shape, struct writer *writer);
/* The same, cheap enough to call for each record that is left out. */
void shape_declare_once(struct shape *shape, struct writer *writer);

#endif
