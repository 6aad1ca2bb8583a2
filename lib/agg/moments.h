/* Running sums and spreads of numbers. Both start zeroed. */
#ifndef TK_AGG_MOMENTS_H
#define TK_AGG_MOMENTS_H

#include "stream/value.h"

/* Integers add up exactly, in 128 bits; floats beside them, with what rounding took away. */
struct sum {
    uint64_t count, low;
    int64_t high;
    double floats, correction;
    bool has_floats;
};

void sum_add_float(struct sum *sum, double x);

static inline void sum_add(struct sum *sum, struct value number)
{
    sum->count++;
    if (UNLIKELY(number.kind == VALUE_FLOAT)) {
        sum_add_float(sum, number.f);
        return;
    }
    sum->low += number.u;
    sum->high += (sum->low < number.u) - (number.kind == VALUE_INT && number.i < 0);
}

/* Absent if nothing was added. False, with no error set, for an integer past 64 bits. */
bool sum_total(const struct sum *sum, struct value *total);
struct value sum_mean(const struct sum *sum);

/* Welford's method, on distances from the first number, so that times keep their last digits. */
struct spread {
    uint64_t count;
    struct value origin;
    double mean, squares;
};

void spread_add(struct spread *spread, struct value number);

/* The sample standard deviation, over n - 1; absent for fewer than two numbers. */
struct value spread_deviation(const struct spread *spread);

#endif
