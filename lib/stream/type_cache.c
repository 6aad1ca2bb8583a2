#include "stream/type_cache.h"

#include <stdlib.h>

#include "base/mem.h"

static void drop(const struct type_cache *cache, void *entry)
{
    if (entry && cache->release)
        cache->release(entry);
    free(entry);
}

void *type_cache_add(struct type_cache *cache, const struct type *type, size_t size)
{
    GROW(cache->slots, cache->capacity, (size_t)type->id + 1);
    struct type_cache_slot *slot = &cache->slots[type->id];
    drop(cache, slot->entry);
    *slot = (struct type_cache_slot){type->serial, mem_alloc(1, size)};
    return slot->entry;
}

void type_cache_free(struct type_cache *cache)
{
    for (size_t i = 0; i < cache->capacity; i++)
        drop(cache, cache->slots[i].entry);
    free(cache->slots);
    *cache = (struct type_cache){.release = cache->release};
}
