/* The traces of a sort's input, and the segments and facts that they get in its output.
 *
 * An analysis starts afresh with each segment, so traces stay apart wherever the order allows it:
 * when `_trace` is the first key, or `_ts` is and their times do not overlap. */
#ifndef TK_SORT_SEGMENTS_H
#define TK_SORT_SEGMENTS_H

#include "sort/order.h"
#include "stream/writer.h"

/* The name of a segment that holds several traces. It also has FACT_REORDERED. */
#define MIXED_SEGMENT "sorted traces"

enum parting { PARTING_NONE, PARTING_BY_TIME, PARTING_BY_NAME };

struct sorted_trace {
    char *name;
    struct extent stamps; /* of its records, when `_ts` is the first key */
    struct extent extent; /* as its facts tell it */
    bool is_mixed;
};

struct segments {
    struct sorted_trace *traces, *current; /* the one being read, and later the one being written */
    size_t count, capacity;
    struct facts facts; /* what holds of any trace is told of each, but for the extent */

    enum parting parting;
    struct sorted_trace stray; /* for records that are not named after their segment */
    struct type_cache stamps;
};

void segments_init(struct segments *segments);

/* For each trace of the input. */
void segments_begin(struct segments *segments, const char *name);
void segments_end(struct segments *segments, const struct facts *facts);

/* After the input: decides `parting`, and warns if a sort by time makes several traces one. */
void segments_plan(struct segments *segments, const struct order *order, struct writer *writer,
                   struct counters *counters);
/* Unless `parting` is NONE, call it before each record of the result. */
void segments_follow(struct segments *segments, struct writer *writer, const struct record *record);
/* After the last record. */
void segments_finish(struct segments *segments, struct writer *writer);

void segments_free(struct segments *segments);

#endif
