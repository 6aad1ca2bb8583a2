/* What --pair and --asof share in one trace: the checks that its records come in an order that
 * gives right results, and the way by which those go out. */
#ifndef TK_JOIN_FLOW_H
#define TK_JOIN_FLOW_H

#include "base/int_map.h"
#include "join/side.h"
#include "stream/copier.h"
#include "stream/stage.h"
#include "stream/timeline.h"

/* The latest time of each key, by its hash. */
struct key_times {
    struct int_map times;
    int64_t latest;
};

struct flow {
    struct copier out; /* its writer is where results go */
    struct timeline timeline;
    bool is_windowed;
    int64_t answered_until; /* the latest time of a result that a lost event could have changed */

    struct writer *writer;
    struct time_sort *sort;
    bool is_per_cpu;
    struct key_times recent, older; /* when the first is full, the second is forgotten */
    int64_t forgotten_until;
};

void flow_init(struct flow *flow, struct writer *writer, const struct name_pairs *keys);

/* With `sorts`, the results are put in order of time and come out at the end, unless the input is
 * live. Fails on traces that tk-sort has mixed. */
bool flow_begin(struct flow *flow, struct stage *stage, struct segment segment, int64_t cut,
                bool sorts);
bool flow_end(struct flow *flow);

/* Notes a record's time. False if one with the same key had a later time. */
bool flow_key_is_in_order(struct flow *flow, const struct buffer *key, int64_t ts);
/* Sets the error for a record that came too late, and is false. */
bool flow_refuse_order(const struct record *record, int64_t ts);

/* Takes a `_lost` marker. Fails if its gap began before a result that is written already. */
bool flow_see_loss(struct flow *flow, const struct record *marker);

void flow_free(struct flow *flow);

#endif
