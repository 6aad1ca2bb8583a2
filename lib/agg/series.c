#include "agg/series.h"

#include <stdlib.h>

#include "agg/percentile.h"
#include "base/mem.h"

static int compare_places(const void *first, const void *second, void *keys)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    uint64_t x = ((const uint64_t *)keys)[a], y = ((const uint64_t *)keys)[b];
    return x < y || (x == y && a < b) ? -1 : 1;
}

/* Like select_ranks, where each key takes as many ranks as its weight. */
static void select_weighted(const struct series *series, const uint64_t *ranks, size_t count,
                            size_t *places)
{
    uint32_t *order = mem_alloc(series->count, sizeof *order), *next = order;
    for (uint32_t i = 0; i < series->count; i++)
        order[i] = i;
    qsort_r(order, series->count, sizeof *order, compare_places, (void *)series->keys);
    for (uint64_t i = 0, below = 0; i < count; i++) {
        while (below + series->weights[*next] <= ranks[i])
            below += series->weights[*next++];
        places[i] = *next;
    }
    free(order);
}

void series_pick(const struct series *series, const double *percents, size_t count,
                 struct tagged_key *picks)
{
    uint64_t ranks[PERCENT_LIMIT];
    size_t places[PERCENT_LIMIT];
    for (size_t i = 0; i < count; i++)
        ranks[i] = percentile_index(percents[i], series->total);
    if (count && series->weights)
        select_weighted(series, ranks, count, places);
    else if (count)
        select_ranks(series->keys, series->count, ranks, count, places);
    for (size_t i = 0; i < count; i++) {
        picks[i] = series_at(series, places[i]);
        if (series->weights && (!ranks[i] || ranks[i] == series->total - 1))
            picks[i] = ranks[i] ? series->most : series->least;
    }
}
