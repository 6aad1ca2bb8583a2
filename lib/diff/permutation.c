#include "diff/permutation.h"

#include <math.h>
#include <stdlib.h>

#include "base/mem.h"
#include "diff/ranks.h"

/* All splits are tried if there are at most SPLIT_CAP, and otherwise that many at random. A
 * difference stands out if at most one split in RARE is as strong. With few splits it is enough
 * that only the real one and its twin are, if those are fewer than one in FEWEST. */
enum { SPLIT_CAP = 1000, RARE = 40, FEWEST = 20 };

/* How many splits are sure to be equally strong: with sides of one size, each has a mirror
 * image. */
static size_t twins(size_t base_count, size_t new_count)
{
    return base_count == new_count ? 2 : 1;
}

bool permutation_can_tell(size_t base_count, size_t new_count)
{
    return binomial(base_count + new_count, new_count) >
           (double)(FEWEST * twins(base_count, new_count));
}

/* Scales to a mean of 0 and a variance of 1. Takes logarithms first if all are positive, since
 * times vary by factors. */
static void standardize(struct scored_group *group)
{
    struct run_score *end = group->scores + group->count;
    double least = INFINITY, size = 0, mean = 0, squares = 0;
    for (struct run_score *score = group->scores; score < end; score++) {
        least = MIN(least, score->x);
        size = MAX(size, fabs(score->x));
    }
    for (struct run_score *score = group->scores; score < end; score++) {
        score->x = least > 0  ? log(score->x) - log(least)
                   : size > 0 ? score->x / size - least / size
                              : 0;
        mean += score->x / (double)group->count;
    }
    for (struct run_score *score = group->scores; score < end; score++)
        squares += (score->x - mean) * (score->x - mean);
    for (struct run_score *score = group->scores; score < end; score++)
        score->x = squares > 0 ? (score->x - mean) / sqrt(squares / (double)group->count) : 0;
}

/* The square of the difference between the sides, in units of its spread over all splits. */
static double strength(const struct scored_group *group, const bool *is_new)
{
    double sum = 0, some = 0, all = (double)group->count;
    for (const struct run_score *score = group->scores; score < group->scores + group->count;
         score++) {
        sum += is_new[score->run] * score->x;
        some += is_new[score->run];
    }
    return some > 0 && some < all ? sum * sum * (all - 1) / (some * (all - some)) : 0;
}

/* Steps through the splits, from all new runs last to all new runs first. False after the last. */
static bool next_split(bool *is_new, size_t count)
{
    size_t at = count, moved = 0;
    while (at && !is_new[at - 1])
        at--;
    for (; at && is_new[at - 1]; at--, moved++)
        is_new[at - 1] = false;
    if (!at)
        return false;
    is_new[at - 1] = true;
    memset(is_new + count - (moved - 1), true, moved - 1);
    return true;
}

static void shuffle(bool *is_new, size_t count, unsigned short seed[3])
{
    for (size_t i = 1; i < count; i++) {
        size_t other = (size_t)nrand48(seed) % (i + 1);
        bool kept = is_new[i];
        is_new[i] = is_new[other];
        is_new[other] = kept;
    }
}

void permutation_test(struct scored_group *groups, size_t group_count, size_t base_count,
                      size_t new_count)
{
    size_t run_count = base_count + new_count, split_count = 0;
    bool *is_new = mem_alloc(run_count, sizeof *is_new),
         tries_all = binomial(run_count, new_count) <= SPLIT_CAP;
    double *real = mem_alloc(group_count, sizeof *real), strongest[SPLIT_CAP] = {0};
    unsigned short seed[3] = {1, 2, 3}; /* fixed, so that the same input gives the same verdicts */
    memset(is_new + base_count, true, new_count);
    for (size_t i = 0; i < group_count; i++) {
        standardize(&groups[i]);
        real[i] = strength(&groups[i], is_new);
    }
    do {
        for (size_t i = 0; i < group_count; i++)
            strongest[split_count] = fmax(strongest[split_count], strength(&groups[i], is_new));
        if (!tries_all)
            shuffle(is_new, run_count, seed);
    } while (++split_count < SPLIT_CAP && (!tries_all || next_split(is_new, run_count)));
    size_t allowed = MAX(split_count / RARE, twins(base_count, new_count));
    for (size_t i = 0; i < group_count; i++) {
        size_t matches = 0;
        for (size_t split = 0; split < split_count && matches <= allowed; split++)
            matches += strongest[split] >= real[i] * (1 - 1e-9);
        groups[i].stands_out = matches <= allowed && matches * FEWEST < split_count;
    }
    free(is_new);
    free(real);
}
