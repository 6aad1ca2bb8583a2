#include "sort/order.h"

#include <math.h>

#define RANK_OF_NAN (UINT64_MAX - 1)
#define RANK_OF_ABSENT UINT64_MAX

/* How many of the first keys are `_trace` and then a rising `_ts`. */
static size_t count_time_keys(const struct order *order)
{
    const struct list *keys = order->fields;
    size_t count = strcmp(keys->items[0], "_trace") == 0;
    return count +
           (count < keys->count && !order->reverse && strcmp(keys->items[count], "_ts") == 0);
}

bool order_keeps_time(const struct order *order)
{
    for (size_t i = count_time_keys(order); i < order->fields->count; i++)
        if (strcmp(order->fields->items[i], "_trace") != 0)
            return false;
    return true;
}

const struct column *order_bind(const struct order *order, struct type_cache *cache,
                                const struct type *type)
{
    size_t count = order->fields->count;
    bool is_lead_in = type->flags & TYPE_LEAD_IN;
    size_t time_keys = count_time_keys(order);
    struct column *columns = type_cache_add(cache, type, count * sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        columns[i] = type_column(type, order->fields->items[i]);
        if (is_lead_in && (i >= time_keys || !columns[i].field))
            columns[i] = (struct column){.index = LEADING_COLUMN};
    }
    return columns;
}

/* Packs the first RANK_TEXT_SIZE bytes, and below them the length. All longer strings get one
 * length, so that their ranks tie and they are compared in full. */
static uint64_t rank_of_string(struct value value)
{
    uint64_t number = 0;
    for (size_t i = 0; i < RANK_TEXT_SIZE; i++)
        number = number << 8 | (i < value.size ? (uint8_t)value.bytes[i] : 0);
    return rank_of_float(INFINITY) + 8 + (number << 3 | MIN(value.size, RANK_TEXT_SIZE + 1));
}

struct rank order_rank_value(const struct order *order, struct value value)
{
    if (!value.kind || value_is_nan(value))
        return (struct rank){value.kind ? RANK_OF_NAN : RANK_OF_ABSENT, true};
    if (value.kind == VALUE_INT)
        return order_rank_int(order, value.i);
    if (value_is_number(value))
        return order_direct(order, rank_of_float(value_to_float(value)), value.kind == VALUE_FLOAT);
    if (value.kind == VALUE_STRING)
        return order_direct(order, rank_of_string(value), value.size <= RANK_TEXT_SIZE);
    return order_direct(order, LAST_RANK_OF_VALUES, false);
}

static int lateness(struct value value, struct column column)
{
    return value.kind ? value_is_nan(value) : column.index == LEADING_COLUMN ? -1 : 2;
}

int order_compare(const struct order *order, const struct keyed *a, const struct keyed *b,
                  size_t first)
{
    for (size_t i = first; i < order->fields->count; i++) {
        struct value x = order_value(&a->record, a->columns[i]);
        struct value y = order_value(&b->record, b->columns[i]);
        int sign = lateness(x, a->columns[i]) - lateness(y, b->columns[i]);
        if (!sign)
            sign = order->reverse ? value_compare(y, x) : value_compare(x, y);
        if (sign)
            return sign;
    }
    return 0;
}
