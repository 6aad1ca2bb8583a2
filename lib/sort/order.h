/* The order of records by some of their fields. It is that of value_compare, or its reverse, except
 * that NaN and then absent values come last both ways, text such as 45.5 counts as a number, and a
 * window's lead-in stays at the start of its trace. */
#ifndef TK_SORT_ORDER_H
#define TK_SORT_ORDER_H

#include "base/text.h"
#include "stream/record.h"
#include "stream/type_cache.h"

enum { SORT_KEY_LIMIT = 32 };

struct order {
    const struct list *fields; /* at least one */
    bool reverse;
};

/* Whether each trace comes out in order of time, with equal times as they were. */
bool order_keeps_time(const struct order *order);

/* A value reduced to a number. Values whose ranks differ are in that order. Those of one rank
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

/* The value that a record is ordered by. */
static ALWAYS_INLINE struct value order_value(const struct record *record, struct column column)
{
    struct value value = record_column(record, column);
    bool may_be_decimal =
        value.kind == VALUE_STRING && value.size && value.bytes[0] >= '+' && value.bytes[0] <= '9';
    return may_be_decimal ? value_read_fraction(value) : value;
}

/* order_bind gives the lead-in a column with no field and this index, to put it first. */
#define LEADING_COLUMN SIZE_MAX

struct rank order_rank_value(const struct order *order, struct value value);

/* The ranks of numbers are those of floats; strings and the rest take the room of the NaNs. A
 * string's rank holds its first RANK_TEXT_SIZE bytes. */
enum { RANK_TEXT_SIZE = 6 };
#define LAST_RANK_OF_VALUES (UINT64_MAX - 2)
#define EXACT_INTEGER_LIMIT (UINT64_C(1) << 53)

static inline struct rank order_direct(const struct order *order, uint64_t number, bool exact)
{
    return (struct rank){order->reverse ? LAST_RANK_OF_VALUES - number : number, exact};
}

static inline uint64_t rank_of_float(double x)
{
    return x < 0 ? -float_bits(x) : float_bits(x) | UINT64_C(1) << 63;
}

static inline struct rank order_rank_int(const struct order *order, int64_t x)
{
    return order_direct(order, rank_of_float((double)x),
                        (uint64_t)x + EXACT_INTEGER_LIMIT <= 2 * EXACT_INTEGER_LIMIT);
}

static inline struct rank order_rank(const struct order *order, const struct record *record,
                                     struct column column)
{
    struct value value = order_value(record, column);
    if (value.kind == VALUE_INT)
        return order_rank_int(order, value.i);
    return column.index == LEADING_COLUMN ? (struct rank){0, true} : order_rank_value(order, value);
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
