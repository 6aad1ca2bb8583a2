/* Sorted runs in temporary files, and their merge. Of equal records, the earlier run's go first. */
#ifndef TK_SORT_RUNS_H
#define TK_SORT_RUNS_H

#include "sort/outlet.h"
#include "stream/spool.h"

struct runs {
    const struct order *order;
    uint64_t room; /* no run need hold more records than this */
    struct run {
        struct spool spool;
        unsigned level; /* how often its records have been merged */
        size_t cost;    /* of reading it */
    } * items;
    size_t count, capacity;
};

static inline void runs_init(struct runs *runs, const struct order *order, uint64_t room)
{
    *runs = (struct runs){.order = order, .room = room};
}

/* Begins a run, to be written through the outlet. */
bool runs_begin(struct runs *runs, struct outlet *outlet);
/* Ends it. It may merge some runs, so that few files are open; that takes memory of its own. */
bool runs_end(struct runs *runs);
/* Merges them all. */
bool runs_drain(struct runs *runs, struct outlet *outlet);
void runs_free(struct runs *runs);

#endif
