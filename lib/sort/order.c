#include "sort/order.h"

#include <math.h>

#define RANK_OF_NAN (UINT64_MAX - 1)
#define RANK_OF_ABSENT UINT64_MAX

const struct column *order_bind(const struct order *order, struct type_cache *cache,
                                const struct type *type)
{
    struct column *columns = type_cache_add(cache, type, order->fields->count * sizeof *columns);
    for (size_t i = 0; i < order->fields->count; i++)
        columns[i] = type_column(type, order->fields->items[i]);
    return columns;
}

static bool is_nan(struct value value)
{
    return value.kind == VALUE_FLOAT && isnan(value.f);
}

/* The first bytes, and then the length, as far as one more than those. */
static uint64_t rank_of_string(struct value value)
{
    uint64_t number = 0;
    for (size_t i = 0; i < RANK_TEXT_SIZE; i++)
        number = number << 8 | (i < value.size ? (uint8_t)value.bytes[i] : 0);
    return rank_of_float(INFINITY) + 8 + (number << 3 | MIN(value.size, RANK_TEXT_SIZE + 1));
}

struct rank order_rank_value(const struct order *order, struct value value)
{
    if (!value.kind || is_nan(value))
        return (struct rank){value.kind ? RANK_OF_NAN : RANK_OF_ABSENT, true};
    if (value.kind == VALUE_INT)
        return order_rank_int(order, value.i);
    if (value_is_number(value))
        return order_direct(order, rank_of_float(value_to_float(value)), value.kind == VALUE_FLOAT);
    if (value.kind == VALUE_STRING)
        return order_direct(order, rank_of_string(value), value.size <= RANK_TEXT_SIZE);
    return order_direct(order, LAST_RANK_OF_VALUES, false);
}

static int lateness(struct value value)
{
    return value.kind ? is_nan(value) : 2;
}

int order_compare(const struct order *order, const struct keyed *a, const struct keyed *b,
                  size_t first)
{
    for (size_t i = first; i < order->fields->count; i++) {
        struct value x = record_column(&a->record, a->columns[i]);
        struct value y = record_column(&b->record, b->columns[i]);
        if (lateness(x) != lateness(y))
            return lateness(x) - lateness(y);
        int sign = order->reverse ? value_compare(y, x) : value_compare(x, y);
        if (sign)
            return sign;
    }
    return 0;
}
