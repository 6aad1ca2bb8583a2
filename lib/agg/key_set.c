#include "agg/key_set.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/mem.h"

enum { FIRST_SLOT_COUNT = 64, NUMBER_MASK = (1 << 23) - 1 };

/* The key's slot, or the empty one where it belongs. */
static uint32_t *find_slot(const struct key_set *set, const char *key, size_t size, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint32_t *slot = &set->slots[i & (set->slot_count - 1)];
        if (!*slot)
            return slot;
        if ((*slot ^ hash) > NUMBER_MASK)
            continue;
        size_t other_size;
        const char *other = key_set_at(set, (*slot & NUMBER_MASK) - 1, &other_size);
        if (other_size == size && (!size || memcmp(other, key, size) == 0))
            return slot;
    }
}

static uint32_t slot_value(uint32_t hash, uint32_t number)
{
    return (hash & ~(uint32_t)NUMBER_MASK) | (number + 1);
}

static void resize(struct key_set *set, size_t slot_count)
{
    free(set->slots);
    set->slots = mem_alloc(slot_count, sizeof *set->slots);
    set->ends = mem_resize(set->ends, slot_count / 2, sizeof *set->ends);
    set->slot_count = slot_count;
    for (uint32_t number = 0; number < set->count; number++) {
        size_t size;
        const char *key = key_set_at(set, number, &size);
        uint32_t hash = hash_bytes(key, size);
        *find_slot(set, key, size, hash) = slot_value(hash, number);
    }
}

uint32_t key_set_put(struct key_set *set, const char *key, size_t size)
{
    if (set->count == set->slot_count / 2)
        resize(set, MAX(set->slot_count * 2, FIRST_SLOT_COUNT));
    uint32_t hash = hash_bytes(key, size), *slot = find_slot(set, key, size, hash);
    if (*slot)
        return (*slot & NUMBER_MASK) - 1;
    if (set->count == KEY_SET_LIMIT || size > KEY_BYTES_LIMIT - set->bytes.size)
        return NO_KEY;
    buffer_room(&set->bytes, size);
    buffer_add(&set->bytes, key, size);
    set->ends[set->count] = (uint32_t)set->bytes.size;
    *slot = slot_value(hash, set->count);
    return set->count++;
}

void key_set_clear(struct key_set *set)
{
    bool roomy = set->slot_count > FIRST_SLOT_COUNT + 16 * (size_t)set->count;
    set->count = 0;
    set->bytes.size = 0;
    if (roomy)
        resize(set, FIRST_SLOT_COUNT);
    else if (set->slots)
        memset(set->slots, 0, set->slot_count * sizeof *set->slots);
}

void key_set_free(struct key_set *set)
{
    free(set->slots);
    free(set->ends);
    buffer_free(&set->bytes);
    *set = (struct key_set){0};
}
