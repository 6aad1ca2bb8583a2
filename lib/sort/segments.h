/* The traces of a sort's input, and the segments that they get in its output.
 *
 * Pairing state ends with a segment, so traces stay apart wherever the order allows it: when
 * `_trace` is the first key, or `_ts` is and their times do not overlap. */
#ifndef TK_SORT_SEGMENTS_H
#define TK_SORT_SEGMENTS_H

#include "sort/order.h"
#include "stream/writer.h"

enum parting { PARTING_NONE, PARTING_BY_TIME, PARTING_BY_NAME };

struct segment_span {
    char *name;
    int64_t least, most; /* the wrong way round if it has no times */
};

/* A zeroed one is empty. */
struct segments {
    struct segment_span *spans, *current; /* the current one is that being read */
    size_t count, capacity;
    bool overflowed;

    enum parting parting;
    size_t next;
    char *open_name;
    struct type_cache stamps;
};

void segments_begin(struct segments *segments, const char *name);

/* Notes the time of a record, when `_ts` is the first key. */
static inline void segments_see(struct segments *segments, int64_t ts)
{
    segments->current->least = MIN(segments->current->least, ts);
    segments->current->most = MAX(segments->current->most, ts);
}

/* After the input: decides `parting`, and warns if traces become one that is in time order. */
void segments_plan(struct segments *segments, const struct order *order, struct writer *writer,
                   struct counters *counters);
/* Unless `parting` is NONE, call it before each record of the result. */
void segments_follow(struct segments *segments, struct writer *writer, const struct record *record);
void segments_free(struct segments *segments);

#endif
