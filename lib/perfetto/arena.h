/* Memory for the parts of one packet, all given back at once. */
#ifndef TK_PERFETTO_ARENA_H
#define TK_PERFETTO_ARENA_H

#include <protobuf-c/protobuf-c.h>

#include "base/buffer.h"

/* What the unpacked form of one packet may take. */
enum { ARENA_LIMIT = 256 << 20 };

/* A zeroed one is empty. */
struct arena {
    struct arena_block *block;
    char *at, *end;
    size_t total;
};

/* Not zeroed. It stays where it is until the arena is cleared. */
void *arena_take(struct arena *arena, size_t size) RETURNS_NONNULL;

/* A message of that kind, or NULL if the bytes are malformed or it would pass ARENA_LIMIT. */
void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *kind, const void *bytes,
                   size_t size);

/* Keeps one block for the next packet. */
void arena_clear(struct arena *arena);
void arena_free(struct arena *arena);

#endif
