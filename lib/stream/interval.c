#include "stream/interval.h"

struct timing timing_find(const struct type *type)
{
    struct timing timing = {type_find_int(type, "_ts"), type_find_int(type, "start"),
                            type_find_int(type, "dur")};
    if (!timing.start || !timing.dur || (!timing.ts && !hint_is_point(timing.start->hint)))
        timing.start = timing.dur = NULL;
    return timing;
}
