/* Watches that a trace's records come in time order, which joins by time rely on. */
#ifndef TK_JOIN_ORDER_H
#define TK_JOIN_ORDER_H

#include "base/counters.h"
#include "stream/record.h"

struct order {
    int64_t previous;
    int64_t blind_until; /* the end of the latest gap: nothing starts before it */
};

#define ORDER_AT_START ((struct order){INT64_MIN, INT64_MIN})

void order_count_step(struct counters *counters, const struct type *type, int64_t ts);

static inline void order_see(struct order *order, struct counters *counters,
                             const struct type *type, int64_t ts)
{
    if (UNLIKELY(ts < order->previous))
        order_count_step(counters, type, ts);
    order->previous = ts;
}

void order_see_loss(struct order *order, const struct record *marker);

#endif
