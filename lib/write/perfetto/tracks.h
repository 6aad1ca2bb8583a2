/* Track events: the tracks under an owner, the names that its sequence interns, and its clock. */
#ifndef TK_WRITE_PERFETTO_TRACKS_H
#define TK_WRITE_PERFETTO_TRACKS_H

#include "base/int_map.h"
#include "base/sorter.h"
#include "stream/format.h"
#include "write/perfetto/owners.h"

struct tracks {
    struct owners *owners;
    struct map names;        /* text to its id, which is the same in every sequence */
    struct int_map interned; /* the ids that each sequence has been told, as bits in uint64_t */
    struct int_map described;
    struct int_map open; /* a track's uuid to a uint32_t: how many of its slices have not ended */
    struct sorter inner; /* beginnings that wait for those of the slices around them */
    struct buffer packet, entries; /* being made; the second is what it interns */
    size_t name_bytes, interned_count;
    unsigned generation;
    uint32_t sequences_then; /* how many had been given out when it began */
    uint64_t lane_serial;
};

void tracks_init(struct tracks *tracks, struct owners *owners);

struct note {
    const char *name;
    struct value value; /* may be absent */
    enum hint hint;
};

struct mark {
    enum mark_type type;
    int64_t ts;                  /* not negative */
    uint64_t track;              /* 0 for the owner's own */
    struct value name, category; /* either may be absent */
    struct value number;         /* of a counter */
    const struct note *notes;    /* they become debug annotations */
    size_t note_count;
};

void tracks_put(struct tracks *tracks, struct owner *owner, const struct mark *mark);
/* The same for a beginning or an end that comes alone, so that its slice may stay open. */
void tracks_put_edge(struct tracks *tracks, struct owner *owner, const struct mark *mark);

struct drawn_track {
    uint64_t uuid, parent; /* a parent of 0 puts it at the top */
    struct value name;
    bool is_counter, counts_time;
};

/* A uuid for what `key` names within `scope`, which is any number or another uuid. */
uint64_t track_uuid(uint64_t scope, struct value key);

/* Describes the track on the owner's sequence, unless that has been done. Returns its uuid. */
uint64_t tracks_describe(struct tracks *tracks, struct owner *owner, struct drawn_track track,
                         int64_t ts);

/* One of the owner's tracks of that name on which nothing lies after `start`. It is taken until
 * `end`. */
uint64_t tracks_lane(struct tracks *tracks, struct owner *owner, struct value name, int64_t start,
                     int64_t end);

/* Draws a slice at its depth on the owner's one track of that name. Slices come when they end, so
 * the inner ones begin only at tracks_flush. False, with nothing drawn, if it would not nest. */
bool tracks_put_nested(struct tracks *tracks, struct owner *owner, struct value name,
                       struct mark begin, int64_t end, int32_t depth);

static inline bool tracks_is_open(const struct tracks *tracks, uint64_t uuid)
{
    return int_map_find(&tracks->open, (int64_t)uuid);
}

/* Ends every slice that is open. */
void tracks_end_window(struct tracks *tracks, int64_t ts);

/* Writes all that is held back. False, with an error, if a scratch file has failed. */
bool tracks_flush(struct tracks *tracks);

/* Leaves it ready for another trace. */
void tracks_free(struct tracks *tracks);

#endif
