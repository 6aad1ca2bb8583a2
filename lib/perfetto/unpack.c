#include "perfetto/unpack.h"

#include "perfetto/schema.h"
#include "perfetto/wire.h"

void unpacker_reset(struct unpacker *unpacker, size_t size)
{
    arena_clear(&unpacker->arena);
    unpacker->room = (size_t)MIN(UNPACK_GRACE + (uint64_t)size * UNPACK_GROWTH, UNPACK_LIMIT);
    unpacker->is_full = false;
}

static void *take(struct unpacker *unpacker, uint64_t size)
{
    if (UNLIKELY(size > unpacker->room)) {
        unpacker->is_full = true;
        return NULL;
    }
    unpacker->room -= (size_t)size;
    return arena_take(&unpacker->arena, (size_t)size);
}

/* How each type lies in a struct, and on the wire. */
static const struct form {
    uint8_t size, wire_type;
} forms[] = {
    [PROTOBUF_C_TYPE_INT32] = {sizeof(int32_t), WIRE_VARINT},
    [PROTOBUF_C_TYPE_UINT32] = {sizeof(uint32_t), WIRE_VARINT},
    [PROTOBUF_C_TYPE_BOOL] = {sizeof(protobuf_c_boolean), WIRE_VARINT},
    [PROTOBUF_C_TYPE_INT64] = {sizeof(int64_t), WIRE_VARINT},
    [PROTOBUF_C_TYPE_UINT64] = {sizeof(uint64_t), WIRE_VARINT},
    [PROTOBUF_C_TYPE_DOUBLE] = {sizeof(double), WIRE_FIXED64},
    [PROTOBUF_C_TYPE_BYTES] = {sizeof(ProtobufCBinaryData), WIRE_BYTES},
    [PROTOBUF_C_TYPE_MESSAGE] = {sizeof(ProtobufCMessage *), WIRE_BYTES},
};

static inline void store_number(char *to, size_t size, uint64_t x)
{
    if (size == sizeof x)
        memcpy(to, &x, sizeof x);
    else
        memcpy(to, &(uint32_t){(uint32_t)x}, sizeof(uint32_t));
}

static ALWAYS_INLINE bool store(struct unpacker *unpacker, const ProtobufCFieldDescriptor *field,
                                const struct wire_field *wire, void *member)
{
    if (UNLIKELY(wire->type != forms[field->type].wire_type))
        return false;
    if (wire->type != WIRE_BYTES) {
        store_number(member, forms[field->type].size, wire->value);
        return true;
    }
    ProtobufCBinaryData bytes = bytes_of_value(value_string(wire->bytes, (size_t)wire->value));
    if (field->type == PROTOBUF_C_TYPE_BYTES) {
        *(ProtobufCBinaryData *)member = bytes;
        return true;
    }
    const ProtobufCMessageDescriptor *kind = field->descriptor;
    ProtobufCMessage **inner = member;
    if (!*inner) {
        if (!(*inner = take(unpacker, kind->sizeof_message)))
            return false;
        kind->message_init(*inner);
    }
    return unpack(unpacker, *inner, bytes);
}

/* A repeated field of one message. */
struct repeated {
    const ProtobufCFieldDescriptor *field;
    struct form form;
    char **items;
    size_t *count;
};

static bool is_packed(const struct repeated *list, const struct wire_field *wire)
{
    return wire->type == WIRE_BYTES && list->form.wire_type != WIRE_BYTES;
}

/* A broken number at the end counts as well. */
static size_t count_packed(const struct repeated *list, const struct wire_field *wire)
{
    size_t count = 1;
    if (list->form.wire_type == WIRE_FIXED64)
        return count + (size_t)wire->value / sizeof(double);
    for (size_t i = 0; i < wire->value; i++)
        count += (uint8_t)wire->bytes[i] < 0x80;
    return count;
}

/* Makes room for all the elements that are in `rest`. */
static bool reserve(struct unpacker *unpacker, const struct repeated *list, struct cursor rest)
{
    uint64_t count = *list->count;
    for (struct wire_field wire; wire_next(&rest, &wire);)
        if (wire.number == list->field->id)
            count += is_packed(list, &wire) ? count_packed(list, &wire) : 1;
    char *items = take(unpacker, count * list->form.size);
    if (items && *list->count)
        memcpy(items, *list->items, *list->count * list->form.size);
    return (*list->items = items) != NULL;
}

static bool append(struct unpacker *unpacker, const struct repeated *list,
                   const struct wire_field *wire)
{
    size_t size = list->form.size;
    char *to = *list->items + *list->count * size;
    if (!is_packed(list, wire)) {
        ++*list->count;
        if (list->field->type == PROTOBUF_C_TYPE_MESSAGE)
            *(ProtobufCMessage **)(void *)to = NULL;
        return store(unpacker, list->field, wire, to);
    }
    struct cursor numbers = {.at = wire->bytes, .end = wire->bytes + wire->value};
    if (list->form.wire_type == WIRE_FIXED64) {
        for (; cursor_left(&numbers) >= size; numbers.at += size, to += size)
            store_number(to, size, load_u64(numbers.at));
    } else {
        for (; cursor_left(&numbers) && !numbers.overrun; to += size)
            store_number(to, size, wire_varint(&numbers));
    }
    *list->count = (size_t)(to - *list->items) / size;
    return !numbers.overrun && !cursor_left(&numbers);
}

bool unpack(struct unpacker *unpacker, ProtobufCMessage *message, ProtobufCBinaryData bytes)
{
    const ProtobufCFieldDescriptor *first = message->descriptor->fields, *field = first;
    const ProtobufCFieldDescriptor *last = first + message->descriptor->n_fields - 1;
    struct value all = value_of_bytes(bytes);
    struct cursor cursor = {.at = all.bytes, .end = all.bytes + all.size};
    uint64_t reserved = 0; /* a bit for each repeated field that has been met */
    const char *start = cursor.at;
    for (struct wire_field wire; wire_next(&cursor, &wire); start = cursor.at) {
        /* Descriptors are in order of number, as fields mostly are. */
        if (field->id > wire.number)
            field = first;
        while (field->id < wire.number && field < last)
            field++;
        if (field->id != wire.number)
            continue;
        void *member = (char *)message + field->offset;
        void *quantifier = (char *)message + field->quantifier_offset;
        if (field->label != PROTOBUF_C_LABEL_REPEATED) {
            if (field->type != PROTOBUF_C_TYPE_MESSAGE)
                *(protobuf_c_boolean *)quantifier = true;
            if (!store(unpacker, field, &wire, member))
                return false;
            continue;
        }
        struct repeated list = {field, forms[field->type], member, quantifier};
        uint64_t bit = UINT64_C(1) << (field - first);
        if (!(reserved & bit) &&
            !reserve(unpacker, &list, (struct cursor){.at = start, .end = cursor.end}))
            return false;
        reserved |= bit;
        if (!append(unpacker, &list, &wire))
            return false;
    }
    return !cursor.overrun;
}
