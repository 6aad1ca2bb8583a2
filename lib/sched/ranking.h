/* Tells which holder has had one CPU longest since a given time, without going over all that time.
 *
 * For each position it keeps the time of that holding's holder from there on, under a tree of
 * maxima. A new holding raises the entries of all its holder's earlier ones, so holders that come
 * often, such as the timer tick, are left out of the tree and asked one by one. */
#ifndef TK_SCHED_RANKING_H
#define TK_SCHED_RANKING_H

#include "sched/history.h"

/* A zeroed ranking is empty. */
struct ranking {
    uint64_t base, next; /* it covers the positions from the one to just before the other */
    size_t capacity;
    struct ranking_node *nodes;
    struct int_map holders;
    struct buffer frequent; /* the keys of those that are not in the tree */
};

struct ranked {
    uint64_t position; /* of the winner's latest holding */
    int64_t time, hardirq_time, softirq_time;
};

/* The same for all holdings of one task, or of one interrupt. */
static inline int64_t ranking_key(const struct holding *holding)
{
    uint64_t who = holding->holder == HOLDER_TASK ? (uint64_t)holding->pid : holding->name;
    return (int64_t)(who << 2 | holding->holder);
}

/* From `start`, in the holding at `first`, to `end`, in the latest one, which must be another. */
struct ranked ranking_ask(struct ranking *ranking, const struct holdings *holdings, uint64_t first,
                          int64_t start, int64_t end);

void ranking_free(struct ranking *ranking);

#endif
