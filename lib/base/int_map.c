#include "base/int_map.h"

#include <stdlib.h>

#include "base/mem.h"

/* The key's slot, or the empty one where it belongs. */
static struct int_map_slot *slot_of(const struct int_map *map, int64_t key)
{
    size_t i = int_map_home(map, key);
    while (map->slots[i].place && map->slots[i].key != key)
        i = (i + 1) & map->mask;
    return &map->slots[i];
}

static void index_value(struct int_map *map, size_t index)
{
    *slot_of(map, map->keys[index]) = (struct int_map_slot){map->keys[index], (uint32_t)index + 1};
}

static void grow(struct int_map *map)
{
    map->capacity = MAX(map->capacity * 2, 4);
    map->keys = mem_resize(map->keys, map->capacity, sizeof *map->keys);
    map->values = mem_resize(map->values, map->capacity, map->value_size);
    free(map->slots);
    map->slots = mem_alloc(map->capacity * 2, sizeof *map->slots);
    map->mask = map->capacity * 2 - 1;
    map->shift = __builtin_clzll(map->mask);
    for (size_t i = 0; i < map->count; i++)
        index_value(map, i);
}

void *int_map_add(struct int_map *map, int64_t key)
{
    if (map->count == map->capacity)
        grow(map);
    map->keys[map->count] = key;
    index_value(map, map->count);
    return memset(int_map_at(map, map->count++), 0, map->value_size);
}

/* Moves later entries of the probe run back, so that no tombstones are needed. */
static void close_gap(struct int_map *map, size_t gap)
{
    for (size_t i = (gap + 1) & map->mask; map->slots[i].place; i = (i + 1) & map->mask) {
        size_t home = int_map_home(map, map->slots[i].key);
        if (((i - home) & map->mask) >= ((i - gap) & map->mask)) {
            map->slots[gap] = map->slots[i];
            gap = i;
        }
    }
    map->slots[gap].place = 0;
}

void int_map_remove(struct int_map *map, int64_t key)
{
    struct int_map_slot *slot = map->count ? slot_of(map, key) : NULL;
    if (!slot || !slot->place)
        return;
    size_t index = slot->place - 1, last = --map->count;
    close_gap(map, (size_t)(slot - map->slots));
    if (index != last) {
        map->keys[index] = map->keys[last];
        memcpy(int_map_at(map, index), int_map_at(map, last), map->value_size);
        index_value(map, index);
    }
}

void int_map_free(struct int_map *map)
{
    free(map->slots);
    free(map->keys);
    free(map->values);
    *map = (struct int_map){.value_size = map->value_size};
}
