/* A flat hash map from integers, such as pids, to values of one size, for hot loops. Values start
 * zeroed. Adding or removing a key may move every value. */
#ifndef TK_BASE_INT_MAP_H
#define TK_BASE_INT_MAP_H

#include <stdbool.h>

#include "base/hash.h"

struct int_map_slot {
    int64_t key;
    uint32_t place; /* 1 + the index of the value; 0 in an empty slot */
};

struct int_map {
    size_t value_size, count, capacity, mask;
    int shift;
    struct int_map_slot *slots;
    int64_t *keys; /* keys[i] goes with int_map_at(i), for i below count */
    char *values;
};

#define INT_MAP_OF(type) ((struct int_map){.value_size = sizeof(type)})

/* Values are dense, in an order that depends only on the adds and removes that were made. */
static inline void *int_map_at(const struct int_map *map, size_t index)
{
    return map->values + index * map->value_size;
}

static inline size_t int_map_home(const struct int_map *map, int64_t key)
{
    /* The top bits of this product spread consecutive keys, as pids are, with few collisions. */
    return (size_t)((uint64_t)key * HASH_MULTIPLIER >> map->shift);
}

/* NULL if the key is not there. */
static inline void *int_map_find(const struct int_map *map, int64_t key)
{
    if (!map->slots)
        return NULL;
    for (size_t i = int_map_home(map, key); map->slots[i].place; i = (i + 1) & map->mask)
        if (map->slots[i].key == key)
            return int_map_at(map, map->slots[i].place - 1);
    return NULL;
}

/* The key must not be there yet. */
void *int_map_add(struct int_map *map, int64_t key);

/* Finds the value or adds it. */
static inline void *int_map_put(struct int_map *map, int64_t key)
{
    void *value = int_map_find(map, key);
    return value ? value : int_map_add(map, key);
}

/* The last value takes the removed one's index. A key that is not there is ignored. */
void int_map_remove(struct int_map *map, int64_t key);

/* Leaves an empty map that can be used again. */
void int_map_free(struct int_map *map);

#endif
