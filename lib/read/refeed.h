/* Puts records of one stream into a feed, as if a source had read them. */
#ifndef TK_READ_REFEED_H
#define TK_READ_REFEED_H

#include "read/feed.h"
#include "stream/copier.h"

struct refeed {
    struct feed *feed;
    struct copier copier;
    struct type_cache bindings;
    bool recounts_losses;
    struct value first; /* the extent's start, held until a record shows which clock it is on */
};

void refeed_init(struct refeed *refeed, struct feed *feed);
void refeed_declare(struct refeed *refeed, const struct type *type);
void refeed_learn(struct refeed *refeed, struct fact fact);
/* A `_lost` record goes through feed_loss. With --relative every point in time moves, and with
 * --clock-rate all ticks become nanoseconds. */
void refeed_put(struct refeed *refeed, const struct record *record);
/* The record's `_ts`; false if it has none. */
bool refeed_time(struct refeed *refeed, const struct record *record, int64_t *ts);
/* Adds the stream's own counters to the feed's, after taking out of them what the feed has counted
 * afresh. */
void refeed_add_counters(const struct refeed *refeed, struct counters *counters);
void refeed_free(struct refeed *refeed);

#endif
