/* Memory for the parts of one packet, all given back at once. */
#ifndef TK_PERFETTO_ARENA_H
#define TK_PERFETTO_ARENA_H

#include "base/buffer.h"

/* A zeroed one is empty. */
struct arena {
    struct arena_block *block;
    char *at, *end;
};

/* Not zeroed. It stays where it is until the arena is cleared. */
void *arena_take(struct arena *arena, size_t size) RETURNS_NONNULL;

/* Keeps one block for the next packet. */
void arena_clear(struct arena *arena);
void arena_free(struct arena *arena);

#endif
