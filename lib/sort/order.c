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

/* That of the integer at or below it, within the range that has ranks of its own. */
static uint64_t rank_of_number(struct value value)
{
    if (value_compare(value, value_int(RANK_OF_ZERO - 1)) >= 0)
        return INT64_MAX;
    if (value_compare(value, value_int(-RANK_OF_ZERO)) <= 0)
        return 0;
    int64_t whole = value.kind == VALUE_FLOAT ? (int64_t)floor(value.f) : value.i;
    return (uint64_t)(whole + RANK_OF_ZERO);
}

/* The first seven bytes, and the length as far as eight. */
static uint64_t rank_of_string(struct value value)
{
    uint64_t number = 0;
    for (size_t i = 0; i < 7; i++)
        number = number << 8 | (i < value.size ? (uint8_t)value.bytes[i] : 0);
    return UINT64_C(1) << 63 | number << 4 | MIN(value.size, 8);
}

struct rank order_rank_value(const struct order *order, struct value value)
{
    if (!value.kind || is_nan(value))
        return (struct rank){value.kind ? RANK_OF_NAN : RANK_OF_ABSENT, true};
    uint64_t number = value_is_number(value)       ? rank_of_number(value)
                      : value.kind == VALUE_STRING ? rank_of_string(value)
                                                   : LAST_RANK_OF_VALUES;
    return (struct rank){order->reverse ? LAST_RANK_OF_VALUES - number : number,
                         value.kind == VALUE_STRING && value.size < 8};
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
