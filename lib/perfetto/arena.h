/* Memory for the parts of one packet, all given back at once. */
#ifndef TK_PERFETTO_ARENA_H
#define TK_PERFETTO_ARENA_H

#include "base/buffer.h"

/* A zeroed one is empty. */
struct arena {
    struct arena_block *block;
    char *start, *at, *end;
    bool has_grown; /* since it was cleared */
};

void arena_grow(struct arena *arena, size_t size);

/* Not zeroed. It stays where it is until the arena is cleared. */
static inline RETURNS_NONNULL void *arena_take(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (UNLIKELY(size >= (size_t)(arena->end - arena->at)))
        arena_grow(arena, size);
    arena->at += size;
    return arena->at - size;
}

void arena_shrink(struct arena *arena);

/* Keeps one block for the next packet. */
static inline void arena_clear(struct arena *arena)
{
    if (UNLIKELY(arena->has_grown))
        arena_shrink(arena);
    arena->at = arena->start;
}

void arena_free(struct arena *arena);

#endif
