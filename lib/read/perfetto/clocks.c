#include "read/perfetto/clocks.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"

enum { HOP_LIMIT = 8 };

struct link {
    int64_t ns;
    struct stamp to;
};

/* Its links are in order of time. */
struct clock {
    uint64_t unit;
    struct link *links;
    size_t count, capacity;
};

/* Snapshots come before the packets that use them, so the latest is enough. */
struct own_clock {
    uint32_t id;
    bool is_incremental;
    uint64_t unit;
    int64_t now;
    struct link link;
};

int64_t time_scale(int64_t time, uint64_t unit)
{
    int64_t product;
    if (__builtin_mul_overflow(time, MAX(unit, 1), &product))
        return time < 0 ? INT64_MIN : INT64_MAX;
    return product;
}

static bool is_own(uint32_t id)
{
    return id >= PF_CLOCK_SEQUENCE_FIRST && id <= PF_CLOCK_SEQUENCE_LAST;
}

static struct stamp follow(const struct link *link, int64_t ns)
{
    return (struct stamp){link->to.clock, time_add(link->to.ns, time_subtract(ns, link->ns))};
}

/* The last that is not after `ns`, or else the first. */
static const struct link *nearest_link(const struct clock *clock, int64_t ns)
{
    size_t low = 0, high = clock->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(clock->links[middle].ns <= ns ? &low : &high) = middle;
    }
    return &clock->links[low];
}

struct stamp clocks_convert(const struct clocks *clocks, struct stamp stamp)
{
    struct stamp at = stamp;
    for (int hop = 0; !clocks_is_primary(clocks, at.clock); hop++) {
        const struct clock *clock = int_map_find(&clocks->by_id, at.clock);
        if (!clock || !clock->count || hop == HOP_LIMIT)
            return stamp;
        at = follow(nearest_link(clock, at.ns), at.ns);
    }
    return (struct stamp){0, at.ns};
}

static struct clock *clock_of(struct clocks *clocks, uint32_t id, size_t *bytes)
{
    clocks->by_id.value_size = sizeof(struct clock);
    *bytes += int_map_find(&clocks->by_id, id) ? 0 : 16 * sizeof(struct clock);
    return int_map_put(&clocks->by_id, id);
}

void clocks_link(struct clocks *clocks, struct stamp from, struct stamp to, size_t *bytes)
{
    struct clock *clock = clock_of(clocks, from.clock, bytes);
    /* A clock that was set back has shown its times twice; the later meaning is taken. */
    for (; clock->count && clock->links[clock->count - 1].ns >= from.ns; clock->count--)
        *bytes -= sizeof *clock->links;
    GROW(clock->links, clock->capacity, clock->count + 1);
    clock->links[clock->count++] = (struct link){from.ns, to};
    *bytes += sizeof *clock->links;
}

static struct stamp stamp_of(const Pf__Clock *clock)
{
    return (struct stamp){clock->clock_id,
                          time_scale((int64_t)clock->timestamp, clock->unit_multiplier_ns)};
}

static struct own_clock *find_own(const struct own_clocks *own, uint32_t id)
{
    for (size_t i = 0; i < own->count; i++)
        if (own->items[i].id == id)
            return &own->items[i];
    return NULL;
}

static struct stamp leave_sequence(const struct own_clocks *own, struct stamp stamp)
{
    const struct own_clock *clock = is_own(stamp.clock) ? find_own(own, stamp.clock) : NULL;
    return clock ? follow(&clock->link, stamp.ns) : stamp;
}

/* The snapshot's clock that is nearest to the trace's: the others are linked to it. */
static const Pf__Clock *choose_anchor(const struct clocks *clocks, const struct own_clocks *own,
                                      const Pf__ClockSnapshot *snapshot)
{
    const Pf__Clock *best = NULL;
    int best_rank = -1;
    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        const Pf__Clock *clock = snapshot->clocks[i];
        uint32_t id = clock->clock_id;
        int rank = !id                                              ? -1
                   : is_own(id)                                     ? find_own(own, id) != NULL
                   : clocks_is_primary(clocks, id)                  ? 5
                   : !clocks_convert(clocks, stamp_of(clock)).clock ? 4
                   : id < PF_CLOCK_SEQUENCE_FIRST                   ? 3
                                                                    : 2;
        if (rank > best_rank) {
            best = clock;
            best_rank = rank;
        }
    }
    return best;
}

void clocks_add_snapshot(struct clocks *clocks, struct own_clocks *own,
                         const Pf__ClockSnapshot *snapshot, size_t *bytes)
{
    if (snapshot->primary_trace_clock)
        clocks->primary = snapshot->primary_trace_clock;
    const Pf__Clock *anchor = choose_anchor(clocks, own, snapshot);
    if (!anchor)
        return;
    struct stamp to = leave_sequence(own, stamp_of(anchor));
    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        const Pf__Clock *from = snapshot->clocks[i];
        struct stamp stamp = stamp_of(from);
        if (!is_own(stamp.clock)) {
            clock_of(clocks, stamp.clock, bytes)->unit = from->unit_multiplier_ns;
            if (stamp.clock != to.clock)
                clocks_link(clocks, stamp, to, bytes);
            continue;
        }
        struct own_clock *clock = find_own(own, stamp.clock);
        if (!clock) {
            own->items = mem_resize(own->items, own->count + 1, sizeof *clock);
            clock = &own->items[own->count++];
            *bytes += sizeof *clock;
        }
        *clock = (struct own_clock){
            stamp.clock, from->is_incremental, from->unit_multiplier_ns, stamp.ns, {stamp.ns, to}};
    }
}

bool clocks_read(const struct clocks *clocks, struct own_clocks *own, uint32_t id, uint64_t time,
                 struct stamp *stamp)
{
    if (!is_own(id)) {
        const struct clock *clock = int_map_find(&clocks->by_id, id);
        *stamp = (struct stamp){id, time_scale((int64_t)time, clock && id ? clock->unit : 1)};
        return true;
    }
    struct own_clock *clock = find_own(own, id);
    if (!clock)
        return false;
    int64_t ns = time_scale((int64_t)time, clock->unit);
    if (clock->is_incremental)
        ns = clock->now = time_add(clock->now, ns);
    *stamp = follow(&clock->link, ns);
    return true;
}

void clocks_free(struct clocks *clocks)
{
    for (size_t i = 0; i < clocks->by_id.count; i++)
        free(((struct clock *)int_map_at(&clocks->by_id, i))->links);
    int_map_free(&clocks->by_id);
}

void own_clocks_free(struct own_clocks *own, size_t *bytes)
{
    *bytes -= own->count * sizeof *own->items;
    free(own->items);
    *own = (struct own_clocks){0};
}
