#include "agg/series.h"

#include "agg/percentile.h"

void series_pick(const struct series *series, const double *percents, size_t count,
                 struct tagged_key *picks)
{
    uint64_t ranks[PERCENT_LIMIT];
    size_t places[PERCENT_LIMIT], place = 0;
    for (size_t i = 0; i < count; i++)
        ranks[i] = percentile_index(percents[i], series->total);
    if (count && !series->weights)
        select_ranks(series->keys, series->count, ranks, count, places);
    for (uint64_t i = 0, below = 0; i < count; i++) {
        while (series->weights && below + series->weights[place] <= ranks[i])
            below += series->weights[place++];
        size_t at = series->weights ? place : places[i];
        picks[i] = (struct tagged_key){series->keys[at], series->tags ? series->tags[at] : 0};
        if (series->weights && (!ranks[i] || ranks[i] == series->total - 1))
            picks[i] = ranks[i] ? series->most : series->least;
    }
}
