#include "agg/groups.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"

void group_plan_init(struct group_plan *plan, const struct column *columns, size_t count)
{
    *plan = (struct group_plan){.columns = columns, .count = count, .is_short = true};
    unsigned used = 0;
    for (size_t i = 0; i < count; i++) {
        const struct field *field = columns[i].field;
        if (!field || !field->mask)
            continue;
        unsigned bits = 64 - (unsigned)__builtin_clzll(field->mask);
        if (used + bits > 64) {
            *plan = (struct group_plan){.columns = columns, .count = count};
            return;
        }
        plan->parts[plan->part_count].mask = field->mask;
        plan->parts[plan->part_count].offset = field->offset;
        plan->parts[plan->part_count++].shift = (uint16_t)used;
        used += bits;
    }
}

uint32_t groups_put(struct groups *groups, const struct buffer *key)
{
    uint32_t group = key_set_put(&groups->keys, key->data, key->size);
    if (group == NO_KEY)
        error_store("more than the limit of %d groups, or of %d MiB of their keys; "
                    "group by fewer fields, or keep fewer records with tk-select",
                    KEY_SET_LIMIT, KEY_BYTES_LIMIT >> 20);
    return group;
}

uint32_t groups_look_up(struct groups *groups, const struct group_plan *plan, struct record record,
                        struct recent_group wanted)
{
    groups->scratch.size = 0;
    for (size_t i = 0; i < plan->count; i++)
        value_pack(&groups->scratch, value_canonical(record_column(&record, plan->columns[i])));
    wanted.group = groups_put(groups, &groups->scratch);
    if (wanted.group != NO_KEY && plan->is_short && plan->count) {
        if (!groups->recent)
            groups->recent = mem_alloc(1 << RECENT_GROUP_BITS, sizeof *groups->recent);
        groups->recent[recent_group_slot(wanted)] = wanted;
    }
    return wanted.group;
}

size_t keys_unpack(const char *key, size_t size, struct value *values)
{
    size_t count = 0;
    for (const char *end = key + size; key < end;)
        values[count++] = value_unpack(&key);
    return count;
}

size_t groups_key(const struct groups *groups, uint32_t group, struct value *values)
{
    size_t size;
    const char *key = key_set_at(&groups->keys, group, &size);
    return keys_unpack(key, size, values);
}

int keys_compare(const char *a, size_t a_size, const char *b, size_t b_size)
{
    const char *a_end = a + a_size, *b_end = b + b_size;
    int order = 0;
    while (!order && a < a_end && b < b_end)
        order = value_compare(value_unpack(&a), value_unpack(&b));
    return order ? order : (a < a_end) - (b < b_end);
}

int groups_compare(const void *first, const void *second, void *groups)
{
    const struct key_set *keys = &((const struct groups *)groups)->keys;
    size_t a_size, b_size;
    const char *a = key_set_at(keys, *(const uint32_t *)first, &a_size);
    const char *b = key_set_at(keys, *(const uint32_t *)second, &b_size);
    return keys_compare(a, a_size, b, b_size);
}

uint32_t *groups_in_order(const struct groups *groups)
{
    uint32_t *order = mem_alloc(groups->keys.count, sizeof *order);
    for (uint32_t i = 0; i < groups->keys.count; i++)
        order[i] = i;
    qsort_r(order, groups->keys.count, sizeof *order, groups_compare, (void *)groups);
    return order;
}

void groups_clear(struct groups *groups)
{
    key_set_clear(&groups->keys);
    if (!++groups->generation) {
        free(groups->recent);
        groups->recent = NULL;
    }
}

void groups_free(struct groups *groups)
{
    key_set_free(&groups->keys);
    buffer_free(&groups->scratch);
    free(groups->recent);
}
