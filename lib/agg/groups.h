/* The groups of records that have the same values in some key fields. An absent key is a value like
 * any other. Groups are numbered from 0 in order of arrival. A zeroed set of groups is empty. */
#ifndef TK_AGG_GROUPS_H
#define TK_AGG_GROUPS_H

#include "agg/key_set.h"
#include "base/hash.h"
#include "stream/record.h"

enum { GROUP_FIELD_LIMIT = 32, RECENT_GROUP_BITS = 12 };

/* Where one type holds the keys. If they fit in 64 bits of the row, as small integers and string
 * ids do, those bits index a cache of recent groups, and no string is compared. */
struct group_plan {
    const struct column *columns;
    size_t count;
    bool is_short;
    size_t part_count;
    struct {
        uint64_t mask;
        uint16_t offset, shift;
    } parts[8];
};

struct groups {
    struct key_set keys;
    struct recent_group {
        uint64_t bytes, stamp;
        uint32_t group;
    } * recent;
    uint32_t generation;
    struct buffer scratch;
};

/* The columns must outlive the plan. */
void group_plan_init(struct group_plan *plan, const struct column *columns, size_t count);

/* Finds or adds the group of these packed values. NO_KEY, with an error, past the limit. */
uint32_t groups_put(struct groups *groups, const struct buffer *key);

uint32_t groups_look_up(struct groups *groups, const struct group_plan *plan, struct record record,
                        struct recent_group wanted);

static inline size_t recent_group_slot(struct recent_group recent)
{
    uint64_t mixed = hash_mix(recent.bytes + (recent.stamp >> 32) * UINT64_C(0x9e3779b9));
    return (size_t)(mixed >> (64 - RECENT_GROUP_BITS));
}

/* The record's group, which is added if it is new. NO_KEY, with an error, past the limit. */
static ALWAYS_INLINE uint32_t groups_find(struct groups *groups, const struct group_plan *plan,
                                          const struct record *record)
{
    if (!plan->count && groups->keys.count)
        return 0;
    /* A type's serial changes whenever string ids do. */
    struct recent_group wanted = {.stamp =
                                      (uint64_t)record->type->serial << 32 | groups->generation};
    for (size_t i = 0; i < plan->part_count; i++)
        wanted.bytes |= (load_u64(record->row + plan->parts[i].offset) & plan->parts[i].mask)
                        << plan->parts[i].shift;
    if (LIKELY(groups->recent)) {
        const struct recent_group *recent = &groups->recent[recent_group_slot(wanted)];
        if (LIKELY(recent->bytes == wanted.bytes && recent->stamp == wanted.stamp))
            return recent->group;
    }
    return groups_look_up(groups, plan, *record, wanted);
}

/* For keys of packed values. One that is the start of another comes before it. */
int keys_compare(const char *a, size_t a_size, const char *b, size_t b_size);
size_t keys_unpack(const char *key, size_t size, struct value *values);

/* Fills in one value for each key and returns how many. They last until a group is added. */
size_t groups_key(const struct groups *groups, uint32_t group, struct value *values);

/* For qsort_r: the order of the keys of two group numbers. */
int groups_compare(const void *first, const void *second, void *groups);

/* All group numbers in the order of their keys, for free(). */
uint32_t *groups_in_order(const struct groups *groups);

void groups_clear(struct groups *groups);
void groups_free(struct groups *groups);

#endif
