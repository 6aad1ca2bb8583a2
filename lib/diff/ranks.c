#include "diff/ranks.h"

#include <math.h>
#include <stdlib.h>

#include "base/mem.h"

double binomial(size_t all, size_t some)
{
    double ways = 1;
    for (size_t i = 0; i < MIN(some, all - some); i++)
        ways = ways * (double)(all - i) / (double)(i + 1);
    return ways;
}

/* The chance that `count` of the rising ranks, drawn at random, add up to at most `sum`.
 * ways[k][x] counts the choices of k ranks whose sum is x more than that of the k lowest. */
static double exact_tail(const uint64_t *ranks, size_t total, size_t count, uint64_t sum)
{
    for (size_t i = 0; i < count; i++)
        sum -= ranks[i];
    size_t width = (size_t)sum + 1;
    double *ways = mem_alloc((count + 1) * width, sizeof *ways), tail = 0;
    ways[0] = 1;
    for (size_t i = 0; i < total; i++)
        for (size_t k = MIN(i + 1, count); k; k--)
            for (size_t step = (size_t)(ranks[i] - ranks[k - 1]), x = step; x < width; x++)
                ways[k * width + x] += ways[(k - 1) * width + x - step];
    for (size_t x = 0; x < width; x++)
        tail += ways[count * width + x];
    free(ways);
    return tail / binomial(total, count);
}

static double normal_tail(const uint64_t *ranks, size_t total, size_t count, uint64_t sum)
{
    double all = (double)total, some = (double)count, mean = all + 1, squares = 0;
    for (size_t i = 0; i < total; i++)
        squares += ((double)ranks[i] - mean) * ((double)ranks[i] - mean);
    double variance = squares / all * some * (all - some) / (all - 1);
    return variance > 0 ? erfc((some * mean - (double)sum - 1) / sqrt(2 * variance)) / 2 : 1;
}

/* Ranks are doubled, so that the mean rank which equal numbers share is whole. */
struct rank_test rank_test(const struct value *a, size_t a_count, const struct value *b,
                           size_t b_count)
{
    if (b_count > a_count) {
        struct rank_test swapped = rank_test(b, b_count, a, a_count);
        return (struct rank_test){swapped.p, -swapped.direction};
    }
    size_t total = a_count + b_count;
    uint64_t *ranks = mem_alloc(total, sizeof *ranks), sum = 0,
             mean = (uint64_t)b_count * (total + 1);
    for (size_t i = 0, j = 0; i + j < total;) {
        struct value least =
            j == b_count || (i < a_count && value_compare(a[i], b[j]) < 0) ? a[i] : b[j];
        size_t first = i + j, first_b = j;
        while (i < a_count && !value_compare(a[i], least))
            i++;
        while (j < b_count && !value_compare(b[j], least))
            j++;
        for (size_t at = first; at < i + j; at++)
            ranks[at] = first + 1 + i + j;
        sum += (j - first_b) * ranks[first];
    }
    int direction = (sum > mean) - (sum < mean);
    /* The upper tail is the lower one of the mirrored ranks. */
    for (size_t i = 0; direction > 0 && i < (total + 1) / 2; i++) {
        uint64_t low = ranks[i], high = ranks[total - 1 - i];
        ranks[i] = 2 * (total + 1) - high;
        ranks[total - 1 - i] = 2 * (total + 1) - low;
    }
    bool is_exact = (uint64_t)a_count * b_count <= EXACT_PAIR_CAP;
    double tail = (is_exact ? exact_tail : normal_tail)(ranks, total, b_count,
                                                        direction > 0 ? 2 * mean - sum : sum);
    free(ranks);
    return (struct rank_test){direction ? MIN(2 * tail, 1) : 1, direction};
}
