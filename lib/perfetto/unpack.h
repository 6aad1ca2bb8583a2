/* Unpacks messages into protobuf-c's structs, in memory that is in proportion to their size.
 *
 * The library's own unpacker reads each message twice and copies all its bytes. That took a third
 * of the reader's time, and hid where in the file a bundle's events lie. */
#ifndef TK_PERFETTO_UNPACK_H
#define TK_PERFETTO_UNPACK_H

#include <protobuf-c/protobuf-c.h>

#include "base/int_map.h"
#include "perfetto/arena.h"

/* The structs of some bytes may take the grace and so many times their size, up to the limit. */
enum { UNPACK_GRACE = 1 << 20, UNPACK_GROWTH = 64, UNPACK_LIMIT = 256 << 20 };

/* A zeroed one is ready to be reset. */
struct proto_unpacker {
    struct arena arena;
    size_t room;
    bool is_full;           /* since the reset, something has not been unpacked for want of room */
    struct int_map layouts; /* by a descriptor's address */
    const struct message_layout *latest[64]; /* of those, by their number of fields */
};

/* Gives up all that was unpacked, and allows for `size` more bytes of input. */
void proto_unpacker_reset(struct proto_unpacker *unpacker, size_t size);
void proto_unpacker_free(struct proto_unpacker *unpacker);

/* Fills a message that has been initialised, which then borrows from the bytes and the unpacker.
 * Its `unknown_fields` are those that hold bytes, without their length. False if the bytes are
 * malformed or there is no room; the message must then not be read. */
bool unpack(struct proto_unpacker *unpacker, ProtobufCMessage *message, ProtobufCBinaryData bytes);

/* As its __INIT. For a large struct, compilers make that a string instruction, which is slow. */
void unpack_clear(ProtobufCMessage *message, const ProtobufCMessageDescriptor *descriptor);

#endif
