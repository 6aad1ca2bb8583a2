/* Unpacks messages with protobuf-c, in memory that is in proportion to their size. */
#ifndef TK_PERFETTO_UNPACK_H
#define TK_PERFETTO_UNPACK_H

#include <protobuf-c/protobuf-c.h>

#include "perfetto/arena.h"

/* Some bytes may take the grace and so many times their size, up to the limit. protobuf-c notes
 * each field in 32 bytes, and a short message becomes a struct of a hundred or two. */
enum { UNPACK_GRACE = 1 << 20, UNPACK_GROWTH = 64, UNPACK_LIMIT = 256 << 20 };

/* A zeroed one is ready to be reset. Free its arena. */
struct unpacker {
    struct arena arena;
    size_t room;
    bool is_full; /* since the reset, something has not been unpacked for want of room */
};

/* Gives up all that was unpacked, and allows for `size` more bytes of input. */
void unpacker_reset(struct unpacker *unpacker, size_t size);

/* Fills a message that has been initialised, which then borrows from the unpacker. False if the
 * bytes are malformed or there is no room. */
bool unpack(struct unpacker *unpacker, ProtobufCMessage *message, ProtobufCBinaryData bytes);

#endif
