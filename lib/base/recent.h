/* A short cut into an int_map, for keys such as pids that a hot loop asks for again and again. The
 * map's values must begin with their key, and all adds and removes must go through here. */
#ifndef TK_BASE_RECENT_H
#define TK_BASE_RECENT_H

#include "base/compiler.h"
#include "base/int_map.h"

/* A zeroed one is empty. */
struct recent_values {
    int64_t *at[1024]; /* by the low bits of the key; or NULL */
};

static ALWAYS_INLINE int64_t **recent_slot(struct recent_values *recent, int64_t key)
{
    return &recent->at[(uint64_t)key % COUNT_OF(recent->at)];
}

/* NULL unless the key's value was put lately. */
static ALWAYS_INLINE void *recent_find(const struct recent_values *recent, int64_t key)
{
    int64_t *value = recent->at[(uint64_t)key % COUNT_OF(recent->at)];
    return LIKELY(value && *value == key) ? value : NULL;
}

/* As int_map_put. A new value has its key, and is otherwise zero. */
static inline void *recent_put(struct recent_values *recent, struct int_map *map, int64_t key)
{
    size_t capacity = map->capacity;
    int64_t *value = int_map_put(map, key);
    if (map->capacity != capacity)
        *recent = (struct recent_values){0};
    *value = key;
    return *recent_slot(recent, key) = value;
}

static inline void recent_remove(struct recent_values *recent, struct int_map *map, int64_t key)
{
    if (map->count) /* the last value is about to move */
        *recent_slot(recent, map->keys[map->count - 1]) = *recent_slot(recent, key) = NULL;
    int_map_remove(map, key);
}

static inline void recent_free(struct recent_values *recent, struct int_map *map)
{
    if (map->capacity)
        *recent = (struct recent_values){0};
    int_map_free(map);
}

#endif
