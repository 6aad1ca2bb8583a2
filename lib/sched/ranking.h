/* Finds the holder that has had one CPU longest since a given time, without scanning its history.
 *
 * For each position in the history it keeps the total time of that position's holder from there to
 * now, in a tree that gives the maximum from any position on. A new holding must update all its
 * holder's earlier positions. That is too slow for frequent holders, such as the timer tick, so
 * they are left out of the tree and each is checked at every query. */
#ifndef TK_SCHED_RANKING_H
#define TK_SCHED_RANKING_H

#include "sched/history.h"

/* A zeroed ranking is empty. */
struct ranking {
    uint64_t base, next; /* it covers the positions in [base, next) */
    size_t capacity;
    struct ranking_node *nodes;
    struct int_map holders;
    struct buffer frequent; /* the keys of the holders that are not in the tree */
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

/* The winner for the time from `start`, which lies in the holding at position `first`, to `end`,
 * which lies in the latest holding. The two holdings must differ. */
struct ranked ranking_ask(struct ranking *ranking, const struct holdings *holdings, uint64_t first,
                          int64_t start, int64_t end);

void ranking_free(struct ranking *ranking);

#endif
