#include "perfetto/arena.h"

#include <stdlib.h>

#include "base/mem.h"

enum { BLOCK_SIZE = 512 * 1024 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    uint64_t data[];
};

static void use_block(struct arena *arena, struct arena_block *block)
{
    arena->block = block;
    arena->start = arena->at = (char *)block->data;
    arena->end = arena->at + block->size;
}

void arena_grow(struct arena *arena, size_t size)
{
    size_t room = MAX(size, BLOCK_SIZE);
    struct arena_block *block = mem_resize(NULL, 1, sizeof *block + room);
    block->older = arena->block;
    block->size = room;
    arena->has_grown = true;
    use_block(arena, block);
}

void arena_shrink(struct arena *arena)
{
    struct arena_block *block = arena->block;
    while (block && (block->older || block->size > BLOCK_SIZE)) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
    *arena = (struct arena){0};
    if (block)
        use_block(arena, block);
}

void arena_free(struct arena *arena)
{
    arena_shrink(arena);
    free(arena->block);
    *arena = (struct arena){0};
}
