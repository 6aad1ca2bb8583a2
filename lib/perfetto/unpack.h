/* Fills the structs that protoc-c makes of trace.proto. protobuf-c's own unpacking copies every
 * string and every unknown field, and notes each field in a table first, so that a packet may take
 * a hundred times its size. Here text is borrowed and unknown fields cost nothing. */
#ifndef TK_PERFETTO_UNPACK_H
#define TK_PERFETTO_UNPACK_H

#include <protobuf-c/protobuf-c.h>

#include "perfetto/arena.h"

/* The lists and inner messages of some bytes may take the grace and so many times their size, up to
 * the limit. Two bytes can be an element of 16. */
enum { UNPACK_GRACE = 1 << 20, UNPACK_GROWTH = 8, UNPACK_LIMIT = 256 << 20 };

/* A zeroed one is ready to be reset. Free its arena. */
struct unpacker {
    struct arena arena;
    size_t room;
    bool is_full; /* since the reset, something has not been unpacked for want of room */
};

/* Gives up all that was unpacked, and allows for `size` more bytes of input. */
void unpacker_reset(struct unpacker *unpacker, size_t size);

/* Merges the bytes into a message that has been initialised, and then borrows from them and from
 * the unpacker. False if they are malformed or there is no room. The message's kind has at most 64
 * fields, and no `string`, `oneof` or zigzag; its only fixed type is `double`. */
bool unpack(struct unpacker *unpacker, ProtobufCMessage *message, ProtobufCBinaryData bytes);

#endif
