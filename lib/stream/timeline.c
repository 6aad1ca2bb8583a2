#include "stream/timeline.h"

#include "base/error.h"
#include "stream/loss.h"

/* Multiples of --cut between two records. */
enum { CUT_LIMIT = 10000000 };

struct timeline timeline_new(const struct facts *facts, int64_t period)
{
    return (struct timeline){.facts = facts,
                             .period = period,
                             .latest = INT64_MIN,
                             .first_cut = INT64_MIN,
                             .next_cut = INT64_MAX,
                             .blind_until = INT64_MIN};
}

void timeline_start(struct timeline *timeline, int64_t now)
{
    timeline->timed = true;
    timeline->latest = now;
    if (!timeline->period)
        return;
    timeline->first_cut = time_floor(MIN(now, timeline->facts->extent.first), timeline->period);
    timeline->next_cut = time_add(timeline->first_cut, timeline->period);
}

bool timeline_take_cut(struct timeline *timeline, int64_t *cut)
{
    if (time_subtract(timeline->latest, timeline->next_cut) / timeline->period > CUT_LIMIT)
        return error_set("--cut would make more than the limit of %d pieces of an interval between "
                         "two events; give a longer time",
                         CUT_LIMIT);
    *cut = timeline->next_cut;
    timeline->next_cut = time_add(*cut, timeline->period);
    return true;
}

void timeline_skip_cuts(struct timeline *timeline)
{
    if (timeline_cut_is_due(timeline))
        timeline->next_cut =
            time_add(time_floor(timeline->latest - 1, timeline->period), timeline->period);
}

int64_t timeline_see_loss(struct timeline *timeline, const struct record *record)
{
    struct loss loss = loss_read(record);
    if (loss.until.kind)
        timeline->blind_until = MAX(timeline->blind_until, loss.until.i);
    return loss.since.kind ? loss.since.i : timeline->latest;
}

bool timeline_reach_end(struct timeline *timeline)
{
    struct extent extent = timeline->facts->extent;
    if (!extent_is_empty(extent))
        timeline_advance(timeline, extent.last);
    return timeline->timed;
}
