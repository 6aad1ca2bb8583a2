/* What a trace's stream says about itself beside its records: how far it reaches, and what it
 * lacks. tk-stream(5) specifies the frames. Two more facts are in the types: TYPE_LEAD_IN, and
 * HINT_TICK for a clock that does not count nanoseconds. */
#ifndef TK_STREAM_FACTS_H
#define TK_STREAM_FACTS_H

#include <stdint.h>

#include "base/map.h"
#include "stream/format.h"

/* As an event's name in a fact: all of them. */
#define EVERY_EVENT ""

struct fact {
    enum fact_kind kind;
    int64_t number;   /* a time, or bits of enum lack */
    const char *text; /* an event, or why the stream will fail; may be NULL for neither */
};

/* Both ends are in it. It is empty while `first` is after `last`. */
struct extent {
    int64_t first, last;
};

#define NO_EXTENT ((struct extent){INT64_MAX, INT64_MIN})

static inline void extent_add(struct extent *extent, int64_t time)
{
    extent->first = time < extent->first ? time : extent->first;
    extent->last = time > extent->last ? time : extent->last;
}

static inline bool extent_is_empty(struct extent extent)
{
    return extent.first > extent.last;
}

struct facts {
    /* `first` is told before the first row, and `last` just before the end of the trace. An end
     * that was not told, as after --head, stays as in NO_EXTENT: widen it by the records seen. */
    struct extent extent;
    bool reordered;
    struct map lacks; /* an event's name to an unsigned of enum lack */
};

#define NO_FACTS ((struct facts){.extent = NO_EXTENT, .lacks = MAP_OF(unsigned)})

/* False if it was known already. */
bool facts_add(struct facts *facts, struct fact fact);
/* For several traces that become one. */
void facts_merge(struct facts *facts, const struct facts *more);
/* Leaves NO_FACTS. */
void facts_free(struct facts *facts);

/* Whether the event is gone whole, rather than thinned or complete. */
static inline bool lack_is_whole(unsigned lack)
{
    return lack == LACK_LEFT_OUT;
}

/* Why only some of the event's records remain; 0 if all do, or none. */
static inline unsigned lack_thinning(unsigned lack)
{
    return lack & ~(unsigned)LACK_LEFT_OUT;
}

#endif
