#include "stream/interval.h"

struct timing timing_find(const struct type *type)
{
    struct timing timing = {type_find_int(type, "_ts"), type_find_int(type, "start"),
                            type_find_int(type, "dur")};
    if (!timing.start || !timing.dur || (!timing.ts && !hint_is_point(timing.start->hint)))
        timing.start = timing.dur = NULL;
    return timing;
}

const struct counter_kind unknown_self = {
    "self_unknown", "parts of intervals whose share of the self time is not known", false};

struct value piece_self(int64_t self, int64_t dur, struct value piece_dur,
                        struct counters *counters)
{
    if (!self || self == dur)
        return self ? piece_dur : value_int(0);
    counters_add(counters, &unknown_self, 1);
    return NO_VALUE;
}
