/* Cuts a range that is not known in advance into at most so many equal parts. As the range grows,
 * parts get 5 and 2 times as long in turn, so that their length stays round. */
#ifndef TK_PLOT_RULER_H
#define TK_PLOT_RULER_H

#include "base/compiler.h"
#include "base/number.h"

/* A zeroed ruler has seen nothing. */
struct ruler {
    int64_t length;      /* of a part */
    int64_t least, most; /* of what it has seen */
};

static inline int64_t floor_divide(int64_t x, int64_t divisor)
{
    return x / divisor - (x % divisor < 0);
}

static inline int64_t ruler_part(const struct ruler *ruler, int64_t x)
{
    return floor_divide(x, ruler->length);
}

/* How many parts of that length the range touches, less one. */
static inline uint64_t ruler_span(const struct ruler *ruler, int64_t length)
{
    return (uint64_t)floor_divide(ruler->most, length) -
           (uint64_t)floor_divide(ruler->least, length);
}

/* Widens the range to `x`. Returns how many old parts make one new part. `limit` is 100 or more. */
static inline int64_t ruler_take(struct ruler *ruler, int64_t x, uint64_t limit)
{
    if (UNLIKELY(!ruler->length))
        *ruler = (struct ruler){1, x, x};
    ruler->least = MIN(ruler->least, x);
    ruler->most = MAX(ruler->most, x);
    /* The usual case: the range is well within the limit. */
    if (LIKELY(((uint64_t)ruler->most - (uint64_t)ruler->least) / limit <
               (uint64_t)ruler->length / 2))
        return 1;
    int64_t before = ruler->length;
    while (ruler_span(ruler, ruler->length) >= limit) {
        int64_t lead = ruler->length;
        while (lead >= 10)
            lead /= 10;
        ruler->length *= lead == 1 ? 5 : 2;
    }
    return ruler->length / before;
}

#endif
