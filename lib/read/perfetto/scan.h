/* The first pass: follows each sequence's state through the packets, in the order of the file, and
 * fills a catalog. */
#ifndef TK_READ_PERFETTO_SCAN_H
#define TK_READ_PERFETTO_SCAN_H

#include "perfetto/unpack.h"
#include "read/feed.h"
#include "read/perfetto/bundle.h"
#include "read/perfetto/catalog.h"

enum interned_kind {
    INTERNED_CATEGORY,
    INTERNED_NAME,
    INTERNED_ARGUMENT_NAME,
    INTERNED_STRING,
    INTERNED_LOCATION,
    INTERNED_LOG,
    /* Those before this are of track events, and are shared where they can be. */
    INTERNED_SYMBOL,
    INTERNED_FUNCTION,
    INTERNED_PATH,
    INTERNED_TIMEBASE, /* the name of the counter that is sampled, under id 0 */
    /* These hold messages. */
    INTERNED_FRAME,
    INTERNED_STACK,
    INTERNED_MAPPING,
    INTERNED_GPU_NAMES,
};

/* Of integers, and of floats, on one track event. */
enum { EXTRA_COUNTER_LIMIT = 16 };

/* What a sequence needs of a counter's track. */
struct track_counter {
    struct value total; /* of an incremental one */
    int64_t multiplier;
    uint32_t version; /* the catalog's + 1, when it was looked up */
    bool is_incremental;
    uint8_t name_size;
    char name[122];
    struct value shared_name; /* or absent */
};

struct interned_text {
    const char *shared; /* or NULL, if it is in its sequence's `texts` */
    struct pooled own;
};

struct sequence {
    bool is_valid;      /* its state has been cleared, and nothing lost since */
    bool has_reference; /* for the older microsecond deltas */
    bool has_lost, has_events, has_symbols;
    bool is_ftrace; /* and so never forgotten */
    uint32_t id;
    uint32_t used;  /* how many sequences had begun by its latest packet */
    uint32_t drops; /* how often packets of it were lost */
    uint32_t default_clock;
    int32_t pid, tid;
    uint64_t version; /* see scan_change_sequence */
    uint64_t default_track;
    int64_t reference_us;
    int64_t sample_period; /* 0 if it varies */
    int64_t latest;        /* the time of its latest track event */
    struct own_clocks clocks;
    struct buffer counter_tracks[2]; /* default uuids of extra integer and float values, as u64 */
    struct int_map totals;           /* a counter's uuid to a struct track_counter */
    struct int_map interned;         /* to a struct interned_text */
    struct buffer texts;
    size_t bytes; /* its share of catalog.bytes that a clear gives back */
};

/* In chunks of the recorder's buffers, mostly. */
struct recorder_losses {
    uint64_t overwritten, discarded, damaged, dropped, unflushed;
};

struct scan {
    struct catalog *catalog;
    struct feed *feed;
    const char *name;

    uint64_t offset;            /* in the file, of the packet being read or the one that holds it */
    uint64_t size_read;         /* of the file, with that packet */
    const char *packet_in_file; /* its bytes, if they can be read again at `packet_offset` */
    uint64_t packet_offset;
    const Pf__Aside *aside; /* of that packet; never NULL */
    int32_t writer;         /* the host's pid of the process that wrote it, or 0 */
    bool has_failed;        /* with the error set */
    char *damage;           /* the error to give once all events are out */
    uint32_t unreadable;    /* packets so far, any of which may have held a bundle */
    uint64_t skipped;       /* calls of scan_skip */
    uint64_t versions;      /* that sequences have had */
    uint32_t sequences_begun;
    uint32_t sequences_swept;     /* how many had begun when silent ones were last looked for */
    uint32_t machine, machine_id; /* its index, and what the latest packet called it */
    struct sequence *sequence;
    int64_t sequence_key;
    struct proto_unpacker unpacker;         /* reset for each packet */
    struct proto_unpacker element_unpacker; /* and for each element of an array */
    struct int_map machine_ids, sequences, cpus;
    struct sorter
        waiting; /* items that later packets may tell more about: their clock, or their pids */
    struct sorter *target;
    struct stamp stamp; /* of the item being made */
    struct buffer scratch, argument_names, joined;
    struct compact compact;
    struct track_repeat *repeats;
    struct map remembered; /* to a struct pooled */
    struct recorder_losses recorder_losses;
    uint32_t symbol_fields[FTRACE_NUMBER_LIMIT];
    uint64_t expected_frames[251];
};

/* The arguments outlive it. `name` is the file's. */
void scan_init(struct scan *scan, struct catalog *catalog, struct feed *feed, const char *name);

/* One packet that is not compressed. False if reading cannot go on. */
bool scan_packet(struct scan *scan, const Pf__Packet *packet);
/* Notes that a part of the current packet is no protobuf. The scan goes on. */
void scan_damage(struct scan *scan);
/* In place of packets that cannot be unpacked. `what` ends "the packet at byte N"; NULL will do. */
bool scan_unreadable(struct scan *scan, const char *what);
/* After the last packet: seals the catalog's sorter. */
bool scan_finish(struct scan *scan);
void scan_free(struct scan *scan);

/* Counts something that had to be left out of the current packet; with --strict, fails. */
void scan_skip(struct scan *scan, const struct counter_kind *kind);
extern const struct counter_kind perfetto_malformed, perfetto_untimed, perfetto_not_interned;

/* The rest is for the parts of the scan. */

/* False, with the scan failed, once a limit has been passed or anything else has gone wrong. */
bool scan_check(struct scan *scan);

/* Fills a message that has been initialised. False, and noted as damage, if it is malformed. */
bool scan_unpack(struct scan *scan, ProtobufCMessage *message, ProtobufCBinaryData bytes);

static inline struct machine *scan_machine(const struct scan *scan)
{
    return &scan->catalog->machines[scan->machine];
}

/* Call it whenever the same track event might give another item than it has before. */
static inline void scan_change_sequence(struct scan *scan, struct sequence *sequence)
{
    sequence->version = ++scan->versions;
}

/* The trace's time if it can be told yet, else the clock's own. */
static inline int64_t scan_time(const struct scan *scan, struct stamp stamp)
{
    return clocks_convert(&scan_machine(scan)->clocks, stamp).ns;
}

/* Begins an item, to be appended to the buffer. */
struct buffer *scan_begin(struct scan *scan, enum item_kind kind, struct stamp stamp);

/* The values may be absent. */
struct record_head {
    struct stamp stamp;
    struct value cpu, pid, tgid;
    int64_t key;
};

/* Begins an item in the form of SORTED_RECORD, up to its fields. */
struct buffer *scan_begin_record(struct scan *scan, enum item_kind kind, struct value event,
                                 struct record_head head);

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
    if (UNLIKELY(sorter_end(scan->target, machine->trace, ts)))
        scan_check(scan);
}

/* The marker stands at `loss.ts`; if that is absent, before the first event. */
void scan_put_loss(struct scan *scan, struct loss loss);

/* Bytes that later packets of the machine will need, by an id and a value that may be absent. What
 * is recalled is absent if it is unknown, and lasts until more is remembered. */
enum remembered_kind { REMEMBERED_DISK, REMEMBERED_RAIL, REMEMBERED_GPU_COUNTER };
void scan_remember(struct scan *scan, enum remembered_kind kind, uint64_t id, struct value key,
                   struct value bytes);
struct value scan_recall(struct scan *scan, enum remembered_kind kind, uint64_t id,
                         struct value key);

void scan_intern(struct scan *scan, enum interned_kind kind, uint64_t id, struct value text);

/* Ids are small in practice, though the format allows any. */
static inline int64_t interned_key(enum interned_kind kind, uint64_t id)
{
    return (int64_t)(id ^ hash_mix(kind));
}

/* Absent if the sequence has not interned it. */
static inline struct value scan_interned(const struct scan *scan, enum interned_kind kind,
                                         uint64_t id)
{
    const struct sequence *sequence = scan->sequence;
    const struct interned_text *text = int_map_find(&sequence->interned, interned_key(kind, id));
    return text
               ? value_string(text->shared ? text->shared : sequence->texts.data + text->own.offset,
                              text->own.size)
               : NO_VALUE;
}

/* The same for one that an event needs, so that its lack is counted. */
static inline struct value scan_needed(struct scan *scan, enum interned_kind kind, uint64_t id)
{
    struct value text = scan_interned(scan, kind, id);
    if (UNLIKELY(!text.kind))
        scan_skip(scan, &perfetto_not_interned);
    return text;
}

void scan_descriptors(struct scan *scan, const Pf__Packet *packet, struct stamp stamp);
/* Takes up a SORTED_TASK that has waited for the host's ids. */
void scan_waiting_task(struct scan *scan, int64_t ts, struct cursor item);

void scan_bundle(struct scan *scan, struct cursor bytes);
void scan_ftrace_stats(struct scan *scan, const Pf__FtraceStats *stats);
void scan_put_counted_losses(struct scan *scan);

void scan_counters(struct scan *scan, const Pf__Packet *packet, struct stamp stamp);
void scan_logs(struct scan *scan, const Pf__Logs *logs);
void scan_frame(struct scan *scan, const Pf__FrameTimeline *event, struct stamp stamp);
void scan_sample_defaults(struct scan *scan, const Pf__Timebase *timebase);
void scan_sample(struct scan *scan, const Pf__PerfSample *sample, struct stamp stamp);
void scan_thread_samples(struct scan *scan, const Pf__ThreadSamples *samples);
void scan_about(struct scan *scan, const Pf__Packet *packet);
void scan_count_recorder_losses(struct scan *scan);

/* False, with the packet noted as unreadable, if the event is malformed. */
static inline bool scan_unpack_track(struct scan *scan, Pf__TrackEvent *event, struct span bytes)
{
    unpack_clear(&event->base, &pf__track_event__descriptor);
    if (unpack(&scan->unpacker, &event->base, bytes_of_value(span_value(bytes))))
        return true;
    scan_unreadable(scan, NULL);
    return false;
}

/* `stamp` is the packet's, or NULL. */
void scan_track_event(struct scan *scan, struct span bytes, const struct stamp *stamp);
/* The same for one that has been unpacked. It gives the item from its head on, and leaves it to be
 * ended. False if the event makes none. */
bool scan_put_track(struct scan *scan, const Pf__TrackEvent *event, const struct stamp *stamp,
                    struct cursor *made);
/* scan_begin for a SORTED_TRACK, after any gap that it ends. */
struct buffer *scan_begin_track(struct scan *scan, struct stamp time);
/* Appends an event's arguments in the form of SORTED_TRACK, and tells the head of them. */
void scan_arguments(struct scan *scan, const Pf__TrackEvent *event, struct track_head *head,
                    struct buffer *item);
/* As `function (file:line)`, in the scratch buffer. */
struct value scan_location(struct scan *scan, const Pf__SourceLocation *location);
/* It lasts until the next call. */
struct track_counter *scan_counter(struct scan *scan, uint64_t uuid);
/* A counter's value after its track's multiplier and deltas. */
struct value scan_count(struct track_counter *counter, struct value number);

#endif
