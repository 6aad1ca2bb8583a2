#include "agg/moments.h"

#include <math.h>

/* Neumaier's summation. */
void sum_add_float(struct sum *sum, double x)
{
    double total = sum->floats + x;
    if (isfinite(total))
        sum->correction +=
            fabs(sum->floats) >= fabs(x) ? sum->floats - total + x : x - total + sum->floats;
    sum->floats = total;
    sum->has_floats = true;
}

static double as_float(struct sum sum)
{
    sum_add_float(&sum, (double)sum.high * 0x1p64 + (double)(sum.low >> 32) * 0x1p32);
    sum_add_float(&sum, (double)(uint32_t)sum.low);
    return sum.floats + sum.correction;
}

bool sum_total(const struct sum *sum, struct value *total)
{
    *total = !sum->count       ? NO_VALUE
             : sum->has_floats ? value_float(as_float(*sum))
             : sum->high       ? value_int((int64_t)sum->low)
                               : value_uint(sum->low);
    return sum->has_floats || !sum->high || (sum->high == -1 && sum->low > INT64_MAX);
}

struct value sum_mean(const struct sum *sum)
{
    return sum->count ? value_float(as_float(*sum) / (double)sum->count) : NO_VALUE;
}

static double distance(struct value from, struct value to)
{
    bool opposite = from.kind != to.kind && (from.kind == VALUE_INT ? from.i : to.i) < 0;
    if (from.kind == VALUE_FLOAT || to.kind == VALUE_FLOAT || opposite)
        return value_to_float(to) - value_to_float(from);
    bool rises = from.kind == VALUE_INT && to.kind == VALUE_INT ? to.i >= from.i : to.u >= from.u;
    return rises ? (double)(to.u - from.u) : -(double)(from.u - to.u);
}

void spread_add(struct spread *spread, struct value number)
{
    if (!spread->count++)
        spread->origin = number;
    double x = distance(spread->origin, number), before = x - spread->mean;
    spread->mean += before / (double)spread->count;
    spread->squares += before * (x - spread->mean);
}

struct value spread_deviation(const struct spread *spread)
{
    return spread->count < 2 ? NO_VALUE
                             : value_float(sqrt(spread->squares / (double)(spread->count - 1)));
}
