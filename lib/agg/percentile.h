/* Which value a percentile is, and how to find it without sorting. */
#ifndef TK_AGG_PERCENTILE_H
#define TK_AGG_PERCENTILE_H

#include <stddef.h>
#include <stdint.h>

/* round(percent / 100 * (count - 1)) with ties to even, in exact arithmetic: the percentile's index
 * among `count` sorted values. `percent` is from 0 to 100, and is read to seven decimal places. */
uint64_t percentile_index(double percent, uint64_t count);

/* For each of the ascending `ranks`, the place in `keys` of the key that a stable sort would put
 * there. Ranks are below `count`, which is below 2^32. */
void select_ranks(const uint64_t *keys, size_t count, const uint64_t *ranks, size_t rank_count,
                  size_t *places);

/* Numbers the ranges of a scale that cuts each power of two into 2^bits equal parts. It keeps the
 * order of `x`, and spreads out a long tail as well as an even spread. */
static inline size_t log_slot(uint64_t x, unsigned bits)
{
    unsigned shift = 63 - (unsigned)__builtin_clzll(x | UINT64_C(1) << bits) - bits;
    return ((size_t)shift << bits) + (size_t)(x >> shift);
}

#endif
