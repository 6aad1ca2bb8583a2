/* The first pass: follows each sequence's state through the packets, in the order of the file, and
 * fills a catalog. */
#ifndef TK_READ_PERFETTO_SCAN_H
#define TK_READ_PERFETTO_SCAN_H

#include "perfetto/unpack.h"
#include "read/feed.h"
#include "read/perfetto/catalog.h"

enum interned_kind {
    INTERNED_CATEGORY,
    INTERNED_NAME,
    INTERNED_ARGUMENT_NAME,
    INTERNED_STRING,
    INTERNED_LOCATION,
    INTERNED_LOG,
    INTERNED_SYMBOL,
};

/* Of integers, and of floats, on one track event. */
enum { EXTRA_COUNTER_LIMIT = 16 };

struct sequence {
    bool is_valid;      /* its state has been cleared, and nothing lost since */
    bool has_reference; /* for the older microsecond deltas */
    bool has_lost, has_events;
    bool is_ftrace; /* and so never forgotten */
    uint32_t used;  /* how many sequences had begun by its latest packet */
    uint32_t drops; /* how often packets of it were lost */
    uint32_t default_clock;
    int32_t pid, tid;
    uint64_t default_track;
    int64_t reference_us;
    int64_t latest; /* the time of its latest track event */
    struct own_clocks clocks;
    struct buffer counter_tracks[2]; /* default uuids of extra integer and float values, as u64 */
    struct int_map totals;           /* an incremental counter's uuid to a struct value */
    struct int_map interned;         /* to a struct pooled, in `texts` */
    struct buffer texts;
    size_t bytes; /* its share of catalog.bytes that a clear gives back */
};

/* Zero it, then set the first three. */
struct scan {
    struct catalog *catalog;
    struct feed *feed;
    const char *name;

    uint64_t offset;     /* in the file, of the packet being read or the one that holds it */
    uint64_t size_read;  /* of the file, with that packet */
    bool has_failed;     /* with the error set */
    uint32_t unreadable; /* packets so far, any of which may have held a bundle */
    uint32_t sequences_begun;
    uint32_t sequences_swept; /* how many had begun when silent ones were last looked for */
    uint32_t machine;
    struct sequence *sequence;
    struct unpacker unpacker;         /* reset for each packet */
    struct unpacker element_unpacker; /* and for each element of an array */
    struct int_map machine_ids, sequences, cpus;
    struct sorter waiting; /* items on a clock that no snapshot has led from yet */
    struct sorter *target;
    struct stamp stamp; /* of the item being made */
    struct buffer scratch;
};

/* One packet that is not compressed. False if reading cannot go on. */
bool scan_packet(struct scan *scan, const Pf__Packet *packet);
/* In place of a packet that cannot be unpacked. */
bool scan_unreadable(struct scan *scan);
/* After the last packet: seals the catalog's sorter. */
bool scan_finish(struct scan *scan);
void scan_free(struct scan *scan);

/* Counts something that had to be left out of the current packet; with --strict, fails. */
void scan_skip(struct scan *scan, const struct counter_kind *kind);
extern const struct counter_kind perfetto_malformed;

/* The rest is for the parts of the scan. */

/* False, with the scan failed, once a limit has been passed or anything else has gone wrong. */
bool scan_check(struct scan *scan);

/* Fills a message that has been initialised. False, and counted, if it is malformed. */
bool scan_unpack(struct scan *scan, ProtobufCMessage *message, ProtobufCBinaryData bytes);

static inline struct machine *scan_machine(const struct scan *scan)
{
    return &scan->catalog->machines[scan->machine];
}

/* The trace's time if it can be told yet, else the clock's own. */
static inline int64_t scan_time(const struct scan *scan, struct stamp stamp)
{
    return clocks_convert(&scan_machine(scan)->clocks, stamp).ns;
}

struct buffer *scan_begin_elsewhere(struct scan *scan, struct stamp stamp);

/* Begins an item, to be appended to the buffer. */
static inline struct buffer *scan_begin(struct scan *scan, struct stamp stamp)
{
    if (UNLIKELY(!clocks_is_primary(&scan_machine(scan)->clocks, stamp.clock)))
        return scan_begin_elsewhere(scan, stamp);
    scan->stamp = stamp;
    return sorter_begin(scan->target = &scan->catalog->sorter);
}

static inline void scan_end(struct scan *scan, bool is_event)
{
    struct machine *machine = scan_machine(scan);
    int64_t ts = scan->stamp.ns;
    if (LIKELY(is_event && scan->target != &scan->waiting)) {
        machine->first = machine->has_events ? MIN(machine->first, ts) : ts;
        machine->latest = machine->has_events ? MAX(machine->latest, ts) : ts;
        machine->has_events = true;
    }
    /* One packet may hold millions of events, so its end is too late for the limits. */
    if (UNLIKELY(sorter_end(scan->target, scan->machine, ts)))
        scan_check(scan);
}

/* The marker stands at `loss.ts`; if that is absent, before the first event. */
void scan_put_loss(struct scan *scan, struct loss loss);

/* Absent if the sequence has not interned it. */
struct value scan_interned(const struct scan *scan, enum interned_kind kind, uint64_t id);

/* The same for one that an event needs, so that its lack is counted. */
struct value scan_needed(struct scan *scan, enum interned_kind kind, uint64_t id);

void scan_bundle(struct scan *scan, const Pf__Bundle *bundle);
/* `stamp` is the packet's, or NULL. */
void scan_track_event(struct scan *scan, const Pf__TrackEvent *event, const struct stamp *stamp);
/* Appends an event's arguments in the form of SORTED_TRACK. */
void scan_arguments(struct scan *scan, const Pf__TrackEvent *event, struct buffer *item);
/* As `function (file:line)`, in the scratch buffer. */
struct value scan_location(struct scan *scan, const Pf__SourceLocation *location);
/* A counter's value after its track's multiplier and deltas. */
struct value scan_count(struct scan *scan, uint64_t uuid, struct value number);

#endif
