/* Where an analysis stands in the time of one trace: how far it has come, the gaps in which it must
 * start nothing, and the multiples of --cut. */
#ifndef TK_STREAM_TIMELINE_H
#define TK_STREAM_TIMELINE_H

#include "base/number.h"
#include "stream/facts.h"
#include "stream/record.h"

struct timeline {
    const struct facts *facts; /* of the trace, as the stage learns them */
    int64_t period;            /* of --cut, or 0 */
    bool timed;                /* whether `latest` is known */
    int64_t latest;
    int64_t first_cut; /* at or before the trace's start */
    int64_t next_cut, blind_until;
};

/* The part of an interval that has yet to be written, where cuts split it. */
struct piece {
    int64_t start;
    uint64_t ticket; /* of the earlier parts, in a holdback; or 0 */
};

struct timeline timeline_new(const struct facts *facts, int64_t period);

void timeline_start(struct timeline *timeline, int64_t now);

/* For each record that has a time and is not of the lead-in. */
static inline void timeline_advance(struct timeline *timeline, int64_t now)
{
    if (UNLIKELY(!timeline->timed))
        timeline_start(timeline, now);
    timeline->latest = MAX(timeline->latest, now);
}

/* Whether time has passed `next_cut`. An interval that ends exactly there needs no cut. */
static inline bool timeline_cut_is_due(const struct timeline *timeline)
{
    return timeline->latest > timeline->next_cut;
}

/* Takes the cut that is due. Fails if so many are that the unit or a time must be wrong. */
bool timeline_take_cut(struct timeline *timeline, int64_t *cut);
/* Passes over all that are due, while nothing is open. */
void timeline_skip_cuts(struct timeline *timeline);

/* Where the first piece of an interval begins. One from the lead-in has no pieces that end before
 * the window. */
static inline int64_t timeline_piece_start(const struct timeline *timeline, int64_t start)
{
    return MAX(start, timeline->first_cut);
}

/* Takes a `_lost` record. Returns when its gap began, which is before `latest` if it is told late.
 * The caller drops what it has open. */
int64_t timeline_see_loss(struct timeline *timeline, const struct record *record);

static inline bool timeline_is_blind(const struct timeline *timeline, int64_t now)
{
    return now < timeline->blind_until;
}

/* At the end of the trace: advances to the end of its extent, where open intervals end. False if
 * there is no such time, as when a window missed the trace. */
bool timeline_reach_end(struct timeline *timeline);

#endif
