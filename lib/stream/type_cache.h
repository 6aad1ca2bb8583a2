/* What a consumer has worked out about each type of one stream, made when the type is first met:
 *
 *     struct binding *binding = type_cache_get(&cache, record.type);
 *     if (!binding)
 *         binding = bind(type_cache_add(&cache, record.type, sizeof *binding), record.type);
 *
 * An entry is dropped when another type takes its id. Its own type is gone by then, so `release`
 * must not look at that. A zeroed cache is empty. */
#ifndef TK_STREAM_TYPE_CACHE_H
#define TK_STREAM_TYPE_CACHE_H

#include "stream/type.h"

struct type_cache {
    struct type_cache_slot {
        unsigned serial;
        void *entry;
    } * slots;
    size_t capacity;
    void (*release)(void *entry); /* frees what an entry owns; may be NULL */
};

static inline void *type_cache_get(const struct type_cache *cache, const struct type *type)
{
    return LIKELY(type->id < cache->capacity && cache->slots[type->id].serial == type->serial)
               ? cache->slots[type->id].entry
               : NULL;
}

/* A zeroed entry. */
void *type_cache_add(struct type_cache *cache, const struct type *type,
                     size_t size) RETURNS_NONNULL;

/* Leaves an empty cache that can be used again. */
void type_cache_free(struct type_cache *cache);

#endif
