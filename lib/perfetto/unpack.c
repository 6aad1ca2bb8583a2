#include "perfetto/unpack.h"

#include <stdlib.h>

#include "base/mem.h"
#include "perfetto/wire.h"

/* Above the tag of any field in our .proto files. */
enum { TAG_LIMIT = 256 << 3 };

/* Where and how a message's struct holds its fields. */
struct message_layout {
    const ProtobufCMessageDescriptor *descriptor;
    uint8_t places[TAG_LIMIT]; /* by tag, 1 + the index of the member; or 0 */
    struct message_member {
        uint16_t offset, quantifier;
        uint8_t size, wire_type;
        bool is_list;
        bool is_number;     /* a lone varint, as most are */
        uint16_t low, high; /* where its halves go; the same place if it has only the low one */
        const struct message_layout *inner; /* of a message */
    } members[];
};

void proto_unpacker_reset(struct proto_unpacker *unpacker, size_t size)
{
    arena_clear(&unpacker->arena);
    unpacker->room = (size_t)MIN(UNPACK_GRACE + (uint64_t)size * UNPACK_GROWTH, UNPACK_LIMIT);
    unpacker->is_full = false;
}

void proto_unpacker_free(struct proto_unpacker *unpacker)
{
    for (size_t i = 0; i < unpacker->layouts.count; i++)
        free(*(struct message_layout **)int_map_at(&unpacker->layouts, i));
    int_map_free(&unpacker->layouts);
    memset(unpacker->latest, 0, sizeof unpacker->latest);
    arena_free(&unpacker->arena);
}

static inline const struct message_layout *layout_of(struct proto_unpacker *unpacker,
                                                     const ProtobufCMessageDescriptor *message);

/* No message of ours holds itself, so this ends, and so does the unpacking. */
static struct message_layout *add_layout(struct proto_unpacker *unpacker,
                                         const ProtobufCMessageDescriptor *message)
{
    static const uint8_t forms[][2] = {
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
    struct message_layout *layout =
        mem_alloc(1, sizeof *layout + message->n_fields * sizeof *layout->members);
    layout->descriptor = message;
    for (size_t i = 0; i < message->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->fields[i];
        bool is_list = field->label == PROTOBUF_C_LABEL_REPEATED;
        bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
        size_t half = forms[field->type][1] == 8 ? 4 : 0;
        layout->members[i] = (struct message_member){
            (uint16_t)field->offset,
            (uint16_t)field->quantifier_offset,
            forms[field->type][1],
            forms[field->type][0],
            is_list,
            !is_list && forms[field->type][0] == WIRE_VARINT,
            (uint16_t)(field->offset + (is_big_endian ? half : 0)),
            (uint16_t)(field->offset + (is_big_endian ? 0 : half)),
            field->type == PROTOBUF_C_TYPE_MESSAGE ? layout_of(unpacker, field->descriptor) : NULL};
        layout->places[field->id << 3 | forms[field->type][0]] = (uint8_t)(i + 1);
    }
    unpacker->layouts.value_size = sizeof(struct message_layout *);
    *(struct message_layout **)int_map_add(&unpacker->layouts, (int64_t)(uintptr_t)message) =
        layout;
    return layout;
}

static inline const struct message_layout *layout_of(struct proto_unpacker *unpacker,
                                                     const ProtobufCMessageDescriptor *message)
{
    const struct message_layout **latest =
        &unpacker->latest[message->n_fields % COUNT_OF(unpacker->latest)];
    if (LIKELY(*latest && (*latest)->descriptor == message))
        return *latest;
    struct message_layout **known = int_map_find(&unpacker->layouts, (int64_t)(uintptr_t)message);
    const struct message_layout *layout = known ? *known : add_layout(unpacker, message);
    return *latest = layout;
}

static inline void *take(struct proto_unpacker *unpacker, size_t size)
{
    if (UNLIKELY(size > unpacker->room)) {
        unpacker->is_full = true;
        return NULL;
    }
    unpacker->room -= size;
    return arena_take(&unpacker->arena, size);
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

/* Counts the field as present, and gives the place for its value; or NULL. */
static ALWAYS_INLINE void *place_in(struct proto_unpacker *unpacker, ProtobufCMessage *message,
                                    const struct message_member *member)
{
    void *place = (char *)message + member->offset,
         *quantifier = (char *)message + member->quantifier;
    if (member->is_list)
        return append(unpacker, place, (*(size_t *)quantifier)++, member->size);
    if (!member->inner)
        *(protobuf_c_boolean *)quantifier = true;
    return place;
}

static ALWAYS_INLINE void store_number(void *place, size_t size, uint64_t x)
{
    if (size == sizeof x)
        memcpy(place, &x, sizeof x);
    else
        memcpy(place, &(uint32_t){(uint32_t)x}, sizeof(uint32_t));
}

/* A field that is unknown, is a number of fixed size, or is a list of numbers packed as bytes. */
static NEVER_INLINE bool store_rare(struct proto_unpacker *unpacker, ProtobufCMessage *message,
                                    const struct message_layout *layout, struct wire_field field)
{
    size_t index = 0;
    for (size_t type = 0; !index && type < 8 && field.number < TAG_LIMIT >> 3; type++)
        index = layout->places[field.number << 3 | type];
    if (!index && field.type != WIRE_BYTES)
        return true;
    if (!index) {
        ProtobufCMessageUnknownField *to =
            append(unpacker, &message->unknown_fields, message->n_unknown_fields++, sizeof *to);
        if (to)
            *to = (ProtobufCMessageUnknownField){field.number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
                                                 (size_t)field.value, (uint8_t *)field.bytes};
        return to;
    }
    const struct message_member *member = &layout->members[index - 1];
    if (field.type != member->wire_type && (field.type != WIRE_BYTES || !member->is_list))
        return false;
    struct cursor numbers = {.at = field.bytes,
                             .end = field.bytes +
                                    (field.type == WIRE_BYTES ? field.value : member->size)};
    while (cursor_left(&numbers) && !numbers.overrun) {
        void *place = place_in(unpacker, message, member);
        if (!place)
            return false;
        store_number(place, member->size,
                     member->wire_type == WIRE_VARINT ? varint_take(&numbers)
                                                      : cursor_number(&numbers, member->size));
    }
    return !numbers.overrun;
}

void unpack_clear(ProtobufCMessage *message, const ProtobufCMessageDescriptor *descriptor)
{
    memset(message, 0, descriptor->sizeof_message);
    message->descriptor = descriptor;
}

static bool fill(struct proto_unpacker *unpacker, ProtobufCMessage *message,
                 const struct message_layout *layout, const char *bytes, size_t size);

/* A message that comes twice is merged, as the format says. Our fields have no defaults. */
static ALWAYS_INLINE bool store_message(struct proto_unpacker *unpacker,
                                        const struct message_member *member,
                                        ProtobufCMessage **place, const char *bytes, size_t size)
{
    const ProtobufCMessageDescriptor *descriptor = member->inner->descriptor;
    if (member->is_list || !*place) {
        if (!(*place = take(unpacker, descriptor->sizeof_message)))
            return false;
        unpack_clear(*place, descriptor);
    }
    return fill(unpacker, *place, member->inner, bytes, size);
}

static bool fill(struct proto_unpacker *unpacker, ProtobufCMessage *message,
                 const struct message_layout *layout, const char *bytes, size_t size)
{
    struct cursor cursor = {.at = bytes, .end = bytes + size};
    while (cursor.at < cursor.end) {
        const char *start = cursor.at;
        uint64_t tag = varint_take(&cursor);
        size_t index = LIKELY(tag < TAG_LIMIT) ? layout->places[tag] : 0;
        const struct message_member *member = &layout->members[index - !!index];
        if (LIKELY(index && member->is_number)) {
            uint64_t x = varint_take(&cursor);
            store_number((char *)message + member->high, 4, x >> 32);
            store_number((char *)message + member->low, 4, x);
            *(protobuf_c_boolean *)(void *)((char *)message + member->quantifier) = true;
            continue;
        }
        if (!index && tag - 8 < TAG_LIMIT - 8 && !(tag & 7) && !load_u64(&layout->places[tag])) {
            varint_take(&cursor); /* an unknown number */
            continue;
        }
        if (UNLIKELY(!index || tag & 1)) {
            struct cursor rest = {.at = start, .end = cursor.end};
            struct wire_field field;
            if (!wire_next(&rest, &field) || !store_rare(unpacker, message, layout, field))
                return false;
            cursor.at = rest.at;
            continue;
        }
        uint64_t x = varint_take(&cursor);
        void *place = place_in(unpacker, message, member);
        if (UNLIKELY(!place))
            return false;
        if (!(tag & WIRE_BYTES)) {
            store_number(place, member->size, x);
            continue;
        }
        if (UNLIKELY(x > cursor_left(&cursor)))
            return false;
        if (!member->inner)
            *(ProtobufCBinaryData *)place = (ProtobufCBinaryData){(size_t)x, (uint8_t *)cursor.at};
        else if (!store_message(unpacker, member, place, cursor.at, (size_t)x))
            return false;
        cursor.at += x;
    }
    return !cursor.overrun;
}

bool unpack(struct proto_unpacker *unpacker, ProtobufCMessage *message, ProtobufCBinaryData bytes)
{
    return !bytes.len || fill(unpacker, message, layout_of(unpacker, message->descriptor),
                              (const char *)bytes.data, bytes.len);
}
