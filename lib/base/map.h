/* A hash map from byte strings to values of one size. It copies its keys. Values start zeroed and
 * never move. Iteration is in order of insertion, so results do not depend on the hash. */
#ifndef TK_BASE_MAP_H
#define TK_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>

struct map {
    size_t value_size, count, bucket_count;
    struct map_node **buckets, *first, *last, *spare;
};

#define MAP_OF(type) ((struct map){.value_size = sizeof(type)})

/* NULL if the key is not there. */
void *map_find(const struct map *map, const void *key, size_t size);
/* Finds the value or adds it; `added` may be NULL. */
void *map_put(struct map *map, const void *key, size_t size, bool *added);
/* A short key's memory is kept for the next map_put, so that those which come and go are cheap. */
void map_remove(struct map *map, void *value);

/* The key of a value in the map, with a NUL after it; `size` may be NULL. */
const char *map_key(const struct map *map, const void *value, size_t *size);
void *map_first(const struct map *map);
void *map_next(const void *value);

/* Leaves an empty map that can be used again. The caller first releases what values own. */
void map_free(struct map *map);

#endif
