#include "base/map.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/mem.h"

enum { SPARE_KEY_CAP = 127 };

/* The value follows the node, and the key follows the value. */
struct map_node {
    struct map_node *chain, *previous, *next;
    uint32_t hash, key_size;
    uint64_t value[];
};

static struct map_node *node_of(const void *value)
{
    return (struct map_node *)((char *)value - offsetof(struct map_node, value));
}

static char *key_of(const struct map *map, struct map_node *node)
{
    return (char *)node->value + map->value_size;
}

static struct map_node **bucket_of(const struct map *map, uint32_t hash)
{
    return &map->buckets[hash & (map->bucket_count - 1)];
}

static void *find(const struct map *map, const void *key, size_t size, uint32_t hash)
{
    for (struct map_node *node = map->count ? *bucket_of(map, hash) : NULL; node;
         node = node->chain)
        if (node->hash == hash && node->key_size == size &&
            (!size || memcmp(key_of(map, node), key, size) == 0))
            return node->value;
    return NULL;
}

void *map_find(const struct map *map, const void *key, size_t size)
{
    return find(map, key, size, hash_bytes(key, size));
}

static void link_node(struct map *map, struct map_node *node)
{
    struct map_node **bucket = bucket_of(map, node->hash);
    node->chain = *bucket;
    *bucket = node;
}

static void grow(struct map *map)
{
    free(map->buckets);
    map->bucket_count = MAX(map->bucket_count * 2, 16);
    map->buckets = mem_alloc(map->bucket_count, sizeof *map->buckets);
    for (struct map_node *node = map->first; node; node = node->next)
        link_node(map, node);
}

/* Rounded up, so that most keys fit a spare node. */
static size_t key_room(size_t size)
{
    return (size | 15) + 1;
}

static struct map_node *new_node(struct map *map, size_t key_size)
{
    struct map_node *node = map->spare;
    if (node) {
        map->spare = node->chain;
        if (key_room(node->key_size) >= key_room(key_size))
            return node;
    }
    return mem_resize(node, 1, sizeof *node + map->value_size + key_room(key_size));
}

void *map_put(struct map *map, const void *key, size_t size, bool *added)
{
    uint32_t hash = hash_bytes(key, size);
    void *value = find(map, key, size, hash);
    if (added)
        *added = !value;
    if (value)
        return value;
    if (map->count++ >= map->bucket_count)
        grow(map);
    struct map_node *node = new_node(map, size);
    *node = (struct map_node){.previous = map->last, .hash = hash, .key_size = (uint32_t)size};
    memset(node->value, 0, map->value_size);
    if (size)
        memcpy(key_of(map, node), key, size);
    key_of(map, node)[size] = '\0';
    *(map->last ? &map->last->next : &map->first) = node;
    map->last = node;
    link_node(map, node);
    return node->value;
}

void map_remove(struct map *map, void *value)
{
    struct map_node *node = node_of(value), **link = bucket_of(map, node->hash);
    while (*link != node)
        link = &(*link)->chain;
    *link = node->chain;
    *(node->previous ? &node->previous->next : &map->first) = node->next;
    *(node->next ? &node->next->previous : &map->last) = node->previous;
    map->count--;
    /* A long key's node is not reused: callers count memory by the size of their keys. */
    if (node->key_size > SPARE_KEY_CAP) {
        free(node);
        return;
    }
    node->chain = map->spare;
    map->spare = node;
}

const char *map_key(const struct map *map, const void *value, size_t *size)
{
    if (size)
        *size = node_of(value)->key_size;
    return key_of(map, node_of(value));
}

void *map_first(const struct map *map)
{
    return map->first ? map->first->value : NULL;
}

void *map_next(const void *value)
{
    struct map_node *next = node_of(value)->next;
    return next ? next->value : NULL;
}

void map_free(struct map *map)
{
    for (struct map_node *node = map->first, *next; node; node = next) {
        next = node->next;
        free(node);
    }
    for (struct map_node *node = map->spare, *next; node; node = next) {
        next = node->chain;
        free(node);
    }
    free(map->buckets);
    *map = (struct map){.value_size = map->value_size};
}
