#include "perfetto/unpack.h"

#include <string.h>

#include "base/compiler.h"

void unpacker_reset(struct unpacker *unpacker, size_t size)
{
    arena_clear(&unpacker->arena);
    unpacker->room = (size_t)MIN(UNPACK_GRACE + (uint64_t)size * UNPACK_GROWTH, UNPACK_LIMIT);
    unpacker->is_full = false;
}

static void *take(void *context, size_t size)
{
    struct unpacker *unpacker = context;
    if (UNLIKELY(size > unpacker->room)) {
        unpacker->is_full = true;
        return NULL;
    }
    unpacker->room -= size;
    return arena_take(&unpacker->arena, size);
}

static void keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

bool unpack(struct unpacker *unpacker, ProtobufCMessage *message, ProtobufCBinaryData bytes)
{
    const ProtobufCMessage *made = protobuf_c_message_unpack(
        message->descriptor, &(ProtobufCAllocator){take, keep, unpacker}, bytes.len, bytes.data);
    return made && memcpy(message, made, message->descriptor->sizeof_message);
}
