#include "agg/percentile.h"

#include <stdlib.h>

#include "base/mem.h"

#define BILLION UINT64_C(1000000000)

enum { FEW = 24 };

uint64_t percentile_index(double percent, uint64_t count)
{
    uint64_t share = (uint64_t)(percent * 1e7 + 0.5), last = count ? count - 1 : 0;
    uint64_t part = last % BILLION * share, rest = part % BILLION;
    uint64_t index = last / BILLION * share + part / BILLION;
    return index + (rest > BILLION / 2 || (rest == BILLION / 2 && index % 2));
}

/* Some of the keys, in their first order, and the ranks that fall among them. */
struct part {
    const uint32_t *members; /* NULL for all */
    size_t count;
    uint64_t below; /* how many keys sort before these */
    const uint64_t *ranks;
    size_t rank_count, *places;
};

static ALWAYS_INLINE uint32_t member(const uint32_t *members, size_t i)
{
    return members ? members[i] : (uint32_t)i;
}

static void select_among_few(const uint64_t *keys, struct part part)
{
    uint32_t sorted[FEW] = {0};
    for (size_t i = 0; i < part.count; i++) {
        size_t at = i;
        for (; at && keys[sorted[at - 1]] > keys[member(part.members, i)]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = member(part.members, i);
    }
    for (size_t i = 0; i < part.rank_count; i++)
        part.places[i] = sorted[part.ranks[i] - part.below];
}

static void select_part(const uint64_t *keys, struct part part);

/* Counts the keys into slots, and goes on with only the slots that hold a rank. */
static ALWAYS_INLINE void select_by_slots(const uint64_t *keys, const uint32_t *members,
                                          struct part part, uint64_t least, uint64_t most)
{
    unsigned bits = part.count < 512 ? 2 : part.count < 16384 ? 4 : 7;
    size_t slot_count = log_slot(most - least, bits) + 1, child_count = 0, wanted = 0;
    uint32_t *slots = mem_alloc(slot_count, sizeof *slots);
    struct part *children = mem_alloc(part.rank_count, sizeof *children);
    for (size_t i = 0; i < part.count; i++)
        slots[log_slot(keys[member(members, i)] - least, bits)]++;

    /* From here a slot holds 1 + where its next member goes, or 0 if it is not wanted. */
    uint64_t below = part.below;
    for (size_t slot = 0, rank = 0; slot < slot_count; slot++) {
        size_t count = slots[slot], first = rank;
        while (rank < part.rank_count && part.ranks[rank] < below + count)
            rank++;
        slots[slot] = rank > first ? (uint32_t)wanted + 1 : 0;
        if (rank > first) {
            children[child_count++] = (struct part){
                NULL, count, below, part.ranks + first, rank - first, part.places + first};
            wanted += count;
        }
        below += count;
    }
    uint32_t *chosen = mem_alloc(wanted, sizeof *chosen);
    for (size_t i = 0; i < part.count; i++) {
        uint32_t *slot = &slots[log_slot(keys[member(members, i)] - least, bits)];
        if (UNLIKELY(*slot))
            chosen[(*slot)++ - 1] = member(members, i);
    }
    free(slots);
    for (size_t i = 0, at = 0; i < child_count; at += children[i++].count) {
        children[i].members = chosen + at;
        select_part(keys, children[i]);
    }
    free(children);
    free(chosen);
}

static void select_part(const uint64_t *keys, struct part part)
{
    if (part.count <= FEW) {
        select_among_few(keys, part);
        return;
    }
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < part.count; i++) {
        least = MIN(least, keys[member(part.members, i)]);
        most = MAX(most, keys[member(part.members, i)]);
    }
    if (least == most)
        for (size_t i = 0; i < part.rank_count; i++)
            part.places[i] = member(part.members, (size_t)(part.ranks[i] - part.below));
    else if (part.members)
        select_by_slots(keys, part.members, part, least, most);
    else /* a copy of its own, since the first round is nearly all of the work */
        select_by_slots(keys, NULL, part, least, most);
}

void select_ranks(const uint64_t *keys, size_t count, const uint64_t *ranks, size_t rank_count,
                  size_t *places)
{
    select_part(keys, (struct part){NULL, count, 0, ranks, rank_count, places});
}
