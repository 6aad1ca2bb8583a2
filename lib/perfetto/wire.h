/* Protobuf's wire format: for reading, and for writing what there are millions of, which is ftrace
 * and track events. protobuf-c packs the rest. */
#ifndef TK_PERFETTO_WIRE_H
#define TK_PERFETTO_WIRE_H

#include "base/varint.h"

enum wire_type { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES, WIRE_FIXED32 = 5 };

/* Room for a tag and a varint. */
enum { WIRE_FIELD_ROOM = 5 + VARINT_ROOM };

/* For WIRE_BYTES, `x` is the size of what must follow. */
static inline char *wire_put_field(char *to, uint32_t number, enum wire_type type, uint64_t x)
{
    return varint_put(varint_put(to, (uint64_t)number << 3 | type), x);
}

static inline void wire_add_field(struct buffer *out, uint32_t number, enum wire_type type,
                                  uint64_t x)
{
    char *end = wire_put_field(buffer_room(out, WIRE_FIELD_ROOM), number, type, x);
    out->size = (size_t)(end - out->data);
}

static inline void wire_add_int(struct buffer *out, uint32_t number, int64_t x)
{
    wire_add_field(out, number, WIRE_VARINT, (uint64_t)x);
}

static inline void wire_add_double(struct buffer *out, uint32_t number, double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    varint_add(out, (uint64_t)number << 3 | WIRE_FIXED64);
    buffer_add_u64(out, bits);
}

static inline void wire_add_bytes(struct buffer *out, uint32_t number, const char *bytes,
                                  size_t size)
{
    wire_add_field(out, number, WIRE_BYTES, size);
    buffer_add(out, bytes, size);
}

/* Begins a message as a field. Returns what wire_end needs once its fields have been added. */
static inline size_t wire_begin(struct buffer *out, uint32_t number)
{
    wire_add_field(out, number, WIRE_BYTES, 0);
    return out->size;
}

static inline void wire_end(struct buffer *out, size_t start)
{
    size_t size = out->size - start;
    if (UNLIKELY(size >= 0x80)) {
        size_t more = varint_size(size) - 1;
        buffer_extend(out, more);
        memmove(out->data + start + more, out->data + start, size);
    }
    varint_put(out->data + start - 1, size);
}

struct wire_field {
    uint32_t number;
    enum wire_type type;
    uint64_t value; /* for WIRE_BYTES, the size */
    const char *bytes;
};

/* Takes the tag of a field below 16, if that is next. */
static ALWAYS_INLINE bool wire_take_tag(struct cursor *cursor, unsigned number, enum wire_type type)
{
    if (cursor->at == cursor->end || (uint8_t)*cursor->at != (number << 3 | type))
        return false;
    cursor->at++;
    return true;
}

/* Of a field of WIRE_BYTES. */
static inline struct cursor wire_body(const struct wire_field *field)
{
    return (struct cursor){.at = field->bytes, .end = field->bytes + field->value};
}

/* False at the end, and with `overrun` set at anything malformed. */
static ALWAYS_INLINE bool wire_next(struct cursor *cursor, struct wire_field *field)
{
    if (cursor->at == cursor->end)
        return false;
    uint64_t tag = varint_take(cursor), size = 0;
    *field = (struct wire_field){.number = (uint32_t)(tag >> 3), .type = tag & 7};
    if (field->type == WIRE_VARINT) {
        field->value = varint_take(cursor);
        cursor->overrun |= tag - 8 > UINT32_MAX - 8;
        return !cursor->overrun;
    }
    if (field->type == WIRE_BYTES)
        size = field->value = varint_take(cursor);
    else
        size = field->type == WIRE_FIXED64 ? 8 : field->type == WIRE_FIXED32 ? 4 : UINT64_MAX;
    if (UNLIKELY(cursor->overrun || size > cursor_left(cursor) || tag < 8 || tag > UINT32_MAX)) {
        cursor->overrun = true;
        return false;
    }
    field->bytes = cursor->at;
    cursor->at += size;
    if (UNLIKELY(field->type & 1))
        field->value = size == 8 ? load_u64(field->bytes) : load_u32(field->bytes);
    return true;
}

#endif
