#include "join/order.h"

#include "base/number.h"
#include "stream/loss.h"

void order_count_step(struct counters *counters, const struct type *type, int64_t ts)
{
    static const struct counter_kind kind = {
        "join_out_of_order",
        "records out of time order, which may be joined wrongly unless 'tk-sort _ts' comes first",
        true};
    char time[NUMBER_ROOM];
    *put_seconds(time, ts) = '\0';
    counters_add_at(counters, &kind, 1, "%ss%s%s", time, *type->trace ? " in " : "", type->trace);
}

void order_see_loss(struct order *order, const struct record *marker)
{
    struct loss loss = loss_read(marker);
    if (loss.until.kind)
        order->blind_until = MAX(order->blind_until, loss.until.i);
}
