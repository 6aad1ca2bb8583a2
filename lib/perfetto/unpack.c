#include "perfetto/unpack.h"

#include <stdlib.h>

#include "base/mem.h"
#include "perfetto/wire.h"

/* Above the number of any field in our .proto files. */
enum { INDEX_SIZE = 256 };

void proto_unpacker_reset(struct proto_unpacker *unpacker, size_t size)
{
    arena_clear(&unpacker->arena);
    unpacker->room = (size_t)MIN(UNPACK_GRACE + (uint64_t)size * UNPACK_GROWTH, UNPACK_LIMIT);
    unpacker->is_full = false;
}

void proto_unpacker_free(struct proto_unpacker *unpacker)
{
    for (size_t i = 0; i < unpacker->indexes.count; i++)
        free(*(uint8_t **)int_map_at(&unpacker->indexes, i));
    int_map_free(&unpacker->indexes);
    arena_free(&unpacker->arena);
}

static void *take(struct proto_unpacker *unpacker, size_t size)
{
    if (UNLIKELY(size > unpacker->room)) {
        unpacker->is_full = true;
        return NULL;
    }
    unpacker->room -= size;
    return arena_take(&unpacker->arena, size);
}

/* By number, 1 + the place of each field in the descriptor, or 0. */
static const uint8_t *index_of(struct proto_unpacker *unpacker,
                               const ProtobufCMessageDescriptor *message)
{
    unpacker->indexes.value_size = sizeof(uint8_t *);
    uint8_t **index = int_map_put(&unpacker->indexes, (int64_t)(uintptr_t)message);
    if (UNLIKELY(!*index)) {
        *index = mem_alloc(INDEX_SIZE, 1);
        for (size_t i = 0; i < message->n_fields; i++)
            (*index)[message->fields[i].id] = (uint8_t)(i + 1);
    }
    return *index;
}

/* The place of one more element, or NULL. An array has room up to the next power of two. */
static inline void *append(struct proto_unpacker *unpacker, void *array, size_t count, size_t size)
{
    char *elements;
    memcpy(&elements, array, sizeof elements);
    if (!count || (count >= 4 && !(count & (count - 1)))) {
        char *larger = take(unpacker, MAX(2 * count, 4) * size);
        if (!larger)
            return NULL;
        elements = count ? memcpy(larger, elements, count * size) : larger;
        memcpy(array, &elements, sizeof elements);
    }
    return elements + count * size;
}

static const struct storing {
    uint8_t wire_type, size;
} storings[] = {
    [PROTOBUF_C_TYPE_INT32] = {WIRE_VARINT, 4},
    [PROTOBUF_C_TYPE_UINT32] = {WIRE_VARINT, 4},
    [PROTOBUF_C_TYPE_BOOL] = {WIRE_VARINT, sizeof(protobuf_c_boolean)},
    [PROTOBUF_C_TYPE_INT64] = {WIRE_VARINT, 8},
    [PROTOBUF_C_TYPE_UINT64] = {WIRE_VARINT, 8},
    [PROTOBUF_C_TYPE_FLOAT] = {WIRE_FIXED32, 4},
    [PROTOBUF_C_TYPE_DOUBLE] = {WIRE_FIXED64, 8},
    [PROTOBUF_C_TYPE_FIXED64] = {WIRE_FIXED64, 8},
    [PROTOBUF_C_TYPE_BYTES] = {WIRE_BYTES, sizeof(ProtobufCBinaryData)},
    [PROTOBUF_C_TYPE_MESSAGE] = {WIRE_BYTES, sizeof(ProtobufCMessage *)},
};

/* A message that comes twice is merged, as the format says. */
static bool store_message(struct proto_unpacker *unpacker, const ProtobufCFieldDescriptor *to,
                          ProtobufCMessage **member, ProtobufCBinaryData bytes)
{
    const ProtobufCMessageDescriptor *descriptor = to->descriptor;
    if (to->label == PROTOBUF_C_LABEL_REPEATED || !*member) {
        if (!(*member = take(unpacker, descriptor->sizeof_message)))
            return false;
        memset(*member, 0, descriptor->sizeof_message); /* our fields have no defaults */
        (*member)->descriptor = descriptor;
    }
    return unpack(unpacker, *member, bytes);
}

static ALWAYS_INLINE bool store(struct proto_unpacker *unpacker, char *message,
                                const ProtobufCFieldDescriptor *to, const struct wire_field *field)
{
    size_t size = storings[to->type].size;
    void *member = message + to->offset, *quantifier = message + to->quantifier_offset;
    if (to->label == PROTOBUF_C_LABEL_REPEATED) {
        if (!(member = append(unpacker, member, *(size_t *)quantifier, size)))
            return false;
        ++*(size_t *)quantifier;
    } else if (to->quantifier_offset) {
        *(protobuf_c_boolean *)quantifier = true;
    }
    if (field->type == WIRE_BYTES) {
        ProtobufCBinaryData bytes = {(size_t)field->value, (uint8_t *)field->bytes};
        if (to->type == PROTOBUF_C_TYPE_MESSAGE)
            return store_message(unpacker, to, member, bytes);
        *(ProtobufCBinaryData *)member = bytes;
    } else if (size == 8) {
        memcpy(member, &field->value, 8);
    } else {
        memcpy(member, &(uint32_t){(uint32_t)field->value}, 4);
    }
    return true;
}

/* A list of numbers may come as one field of bytes. */
static NEVER_INLINE bool store_packed(struct proto_unpacker *unpacker, char *message,
                                      const ProtobufCFieldDescriptor *to, struct wire_field field)
{
    struct storing storing = storings[to->type];
    if (field.type != WIRE_BYTES || to->label != PROTOBUF_C_LABEL_REPEATED)
        return false;
    struct cursor cursor = wire_body(&field);
    field.type = (enum wire_type)storing.wire_type;
    while (cursor_left(&cursor)) {
        field.value =
            field.type == WIRE_VARINT ? varint_take(&cursor) : cursor_number(&cursor, storing.size);
        if (cursor.overrun || !store(unpacker, message, to, &field))
            return false;
    }
    return true;
}

static bool store_unknown(struct proto_unpacker *unpacker, ProtobufCMessage *message,
                          struct wire_field field)
{
    ProtobufCMessageUnknownField *to =
        append(unpacker, &message->unknown_fields, message->n_unknown_fields, sizeof *to);
    if (!to)
        return false;
    *to = (ProtobufCMessageUnknownField){field.number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
                                         (size_t)field.value, (uint8_t *)field.bytes};
    message->n_unknown_fields++;
    return true;
}

bool unpack(struct proto_unpacker *unpacker, ProtobufCMessage *message, ProtobufCBinaryData bytes)
{
    if (!bytes.len)
        return true;
    const ProtobufCFieldDescriptor *fields = message->descriptor->fields;
    const uint8_t *index = index_of(unpacker, message->descriptor);
    struct cursor cursor = {.at = (char *)bytes.data, .end = (char *)bytes.data + bytes.len};
    for (struct wire_field field; wire_next(&cursor, &field);) {
        size_t place = field.number < INDEX_SIZE ? index[field.number] : 0;
        bool ok;
        if (!place)
            ok = field.type != WIRE_BYTES || store_unknown(unpacker, message, field);
        else if (LIKELY(storings[fields[place - 1].type].wire_type == field.type))
            ok = store(unpacker, (char *)message, &fields[place - 1], &field);
        else
            ok = store_packed(unpacker, (char *)message, &fields[place - 1], field);
        if (UNLIKELY(!ok))
            return false;
    }
    return !cursor.overrun;
}
