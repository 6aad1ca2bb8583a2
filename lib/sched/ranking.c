#include "sched/ranking.h"

#include <stdlib.h>

#include "base/mem.h"

enum { FREQUENT = 32 };

/* Sums are unsigned, so that absurd times wrap round rather than overflow. */
struct standing {
    uint64_t time, position;
};

struct ranking_node {
    struct standing best; /* a node of a Fenwick tree, for maxima from a position on */
    uint64_t hardirq_time, softirq_time; /* before this position */
};

struct visit {
    uint64_t position, time_before;
};

struct ranked_holder {
    uint64_t time;
    struct visit *visits;
    size_t count, capacity;
};

static void keep_better(struct standing *best, struct standing other)
{
    if (other.time > best->time || (other.time == best->time && other.position > best->position))
        *best = other;
}

static void raise_entry(struct ranking *ranking, uint64_t position, struct standing standing)
{
    for (size_t i = (size_t)(position - ranking->base) + 1; i; i &= i - 1)
        keep_better(&ranking->nodes[i - 1].best, standing);
}

static void add_next(struct ranking *ranking, const struct holdings *holdings)
{
    uint64_t position = ranking->next++;
    const struct holding *holding = holdings_at(holdings, position);
    uint64_t time = (uint64_t)holdings_at(holdings, position + 1)->start - (uint64_t)holding->start;
    struct ranking_node *node = &ranking->nodes[position - ranking->base];
    node[1].hardirq_time = node->hardirq_time + (holding->holder == HOLDER_HARDIRQ ? time : 0);
    node[1].softirq_time = node->softirq_time + (holding->holder == HOLDER_SOFTIRQ ? time : 0);

    int64_t key = ranking_key(holding);
    struct ranked_holder *holder = int_map_put(&ranking->holders, key);
    if (holder->count == holder->capacity) {
        holder->capacity = 2 * holder->capacity + 1;
        holder->visits = mem_resize(holder->visits, holder->capacity, sizeof *holder->visits);
    }
    holder->visits[holder->count++] = (struct visit){position, holder->time};
    holder->time += time;
    if (holder->count == FREQUENT)
        buffer_add_u64(&ranking->frequent, (uint64_t)key);
    for (size_t i = 0; holder->count < FREQUENT && i < holder->count; i++)
        raise_entry(ranking, holder->visits[i].position,
                    (struct standing){holder->time - holder->visits[i].time_before, position});
}

/* Brings the ranking up to date. A rebuilt one reaches back only twice as far as is asked, so that
 * few holders become frequent. */
static void catch_up(struct ranking *ranking, const struct holdings *holdings, uint64_t first)
{
    if (first < ranking->base || ranking->next < holdings->oldest ||
        holdings->count - ranking->base >= ranking->capacity) {
        uint64_t reach = MIN(2 * (holdings->count - first), holdings->count - holdings->oldest);
        ranking_free(ranking);
        ranking->base = ranking->next = holdings->count - reach;
        ranking->capacity = (size_t)reach * 3 / 2 + 2;
        ranking->nodes = mem_alloc(ranking->capacity, sizeof *ranking->nodes);
        ranking->holders = INT_MAP_OF(struct ranked_holder);
    }
    while (ranking->next + 1 < holdings->count)
        add_next(ranking, holdings);
}

/* One holder's time, and its latest position, among the positions after `first`. */
static struct standing standing_of(const struct ranking *ranking, int64_t key, uint64_t first)
{
    const struct ranked_holder *holder = int_map_find(&ranking->holders, key);
    size_t low = 0, high = holder ? holder->count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (holder->visits[middle].position > first)
            high = middle;
        else
            low = middle + 1;
    }
    if (!holder || low == holder->count)
        return (struct standing){0, first};
    return (struct standing){holder->time - holder->visits[low].time_before,
                             holder->visits[holder->count - 1].position};
}

struct ranked ranking_ask(struct ranking *ranking, const struct holdings *holdings, uint64_t first,
                          int64_t start, int64_t end)
{
    catch_up(ranking, holdings, first);
    size_t from = (size_t)(first + 1 - ranking->base), to = (size_t)(ranking->next - ranking->base);
    struct standing best = {0, first};
    for (size_t i = from + 1; i <= to; i += i & -i)
        keep_better(&best, ranking->nodes[i - 1].best);
    for (size_t at = 0; at < ranking->frequent.size; at += sizeof(uint64_t))
        keep_better(&best,
                    standing_of(ranking, (int64_t)load_u64(ranking->frequent.data + at), first));
    uint64_t hardirq_time = ranking->nodes[to].hardirq_time - ranking->nodes[from].hardirq_time;
    uint64_t softirq_time = ranking->nodes[to].softirq_time - ranking->nodes[from].softirq_time;

    /* The first and last holdings count only from `start` and until `end`. */
    const struct holding *ends[] = {holdings_at(holdings, first),
                                    holdings_at(holdings, ranking->next)};
    uint64_t times[] = {(uint64_t)holdings_at(holdings, first + 1)->start - (uint64_t)start,
                        (uint64_t)end - (uint64_t)ends[1]->start};
    for (size_t i = 0; i < 2; i++) {
        struct standing standing = standing_of(ranking, ranking_key(ends[i]), first);
        standing.time += times[i] + (ranking_key(ends[0]) == ranking_key(ends[1]) ? times[!i] : 0);
        standing.position = i && times[i] ? ranking->next : standing.position;
        keep_better(&best, standing);
        hardirq_time += ends[i]->holder == HOLDER_HARDIRQ ? times[i] : 0;
        softirq_time += ends[i]->holder == HOLDER_SOFTIRQ ? times[i] : 0;
    }
    return (struct ranked){best.position, (int64_t)best.time, (int64_t)hardirq_time,
                           (int64_t)softirq_time};
}

void ranking_free(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->holders.count; i++)
        free(((struct ranked_holder *)int_map_at(&ranking->holders, i))->visits);
    int_map_free(&ranking->holders);
    buffer_free(&ranking->frequent);
    free(ranking->nodes);
    *ranking = (struct ranking){0};
}
