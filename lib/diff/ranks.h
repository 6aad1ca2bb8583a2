/* The Wilcoxon-Mann-Whitney rank test. */
#ifndef TK_DIFF_RANKS_H
#define TK_DIFF_RANKS_H

#include "stream/value.h"

/* Past this many pairs of a number from each side, the normal approximation stands in. */
enum { EXACT_PAIR_CAP = 10000 };

struct rank_test {
    double p;      /* two-sided: twice the nearer tail, given the ties that there are */
    int direction; /* above 0 if `b` ranks higher than `a`, and below if lower */
};

/* Each side is sorted, and has at least one number. */
struct rank_test rank_test(const struct value *a, size_t a_count, const struct value *b,
                           size_t b_count);

/* The ways to choose `some` of `all`; exact while it is small. */
double binomial(size_t all, size_t some);

#endif
