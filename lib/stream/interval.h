/* The one rule for when a record happened, and whether it is an interval: that is a record whose
 * `start` and `dur` add up to its `_ts`. An event's own fields may have those two names and mean
 * something else. A table may lack `_ts`; then `start` must be a point in time. */
#ifndef TK_STREAM_INTERVAL_H
#define TK_STREAM_INTERVAL_H

#include "base/counters.h"
#include "base/number.h"
#include "stream/record.h"

/* Bound once for each type. `start` and `dur` are both set or both NULL. */
struct timing {
    const struct field *ts, *start, *dur;
};

/* Of a point in time, both are the same. */
struct interval {
    int64_t start, end;
};

enum moment { MOMENT_UNKNOWN, MOMENT_POINT, MOMENT_INTERVAL };

struct timing timing_find(const struct type *type);

static inline enum moment timing_read(const struct timing *timing, const struct record *record,
                                      struct interval *when)
{
    when->start = when->end = record_int_or(record, timing->ts, 0);
    if (!timing->start)
        return timing->ts ? MOMENT_POINT : MOMENT_UNKNOWN;
    int64_t start = record_int(record, timing->start);
    int64_t end = time_add(start, record_int(record, timing->dur));
    if (timing->ts && (when->end != end || end < start))
        return MOMENT_POINT;
    *when = (struct interval){MIN(start, end), end};
    return MOMENT_INTERVAL;
}

/* The `self` of a piece that lasts `piece_dur`. Its share is known only if that is all or nothing;
 * otherwise it is absent, and counted. */
struct value piece_self(int64_t self, int64_t dur, struct value piece_dur,
                        struct counters *counters);
extern const struct counter_kind unknown_self;

#endif
