/* The order of records by some of their fields. It is that of value_compare, or its reverse, except
 * that NaN and then absent values come last both ways. */
#ifndef TK_SORT_ORDER_H
#define TK_SORT_ORDER_H

#include "base/text.h"
#include "stream/record.h"
#include "stream/type_cache.h"

enum { KEY_LIMIT = 32 };

struct order {
    const struct list *fields; /* at least one */
    bool reverse;
};

/* A value boiled down to a number. Values whose ranks differ are in that order. Those of one rank
 * are equal if both are exact, and must be compared otherwise. */
struct rank {
    uint64_t number;
    bool exact;
};

const struct column *order_bind(const struct order *order, struct type_cache *cache,
                                const struct type *type);

/* A type's column for each key. Use one cache for each stream. */
static inline const struct column *order_columns(const struct order *order,
                                                 struct type_cache *cache, const struct type *type)
{
    const struct column *columns = type_cache_get(cache, type);
    return LIKELY(columns) ? columns : order_bind(order, cache, type);
}

struct rank order_rank_value(const struct order *order, struct value value);

/* Numbers take the lower half of the ranks, with zero in its middle. */
#define RANK_OF_ZERO (INT64_C(1) << 62)
#define LAST_RANK_OF_VALUES (UINT64_MAX - 2)

static inline struct rank order_rank(const struct order *order, const struct record *record,
                                     struct column column)
{
    struct value value = record_column(record, column);
    uint64_t number = value.u + RANK_OF_ZERO;
    if (value.kind == VALUE_INT && number < INT64_MAX)
        return (struct rank){order->reverse ? LAST_RANK_OF_VALUES - number : number, true};
    return order_rank_value(order, value);
}

/* A record with its columns. */
struct keyed {
    struct record record;
    const struct column *columns;
};

/* Below, at or above zero, by the keys from `first` on. */
int order_compare(const struct order *order, const struct keyed *a, const struct keyed *b,
                  size_t first);

#endif
