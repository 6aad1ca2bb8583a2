/* What the first pass over a trace leaves for the second: its events as items that depend on no
 * other packet, ready to come out in order, and tables of what holds for the whole trace. */
#ifndef TK_READ_PERFETTO_CATALOG_H
#define TK_READ_PERFETTO_CATALOG_H

#include "base/sorter.h"
#include "perfetto/wire.h"
#include "read/perfetto/clocks.h"
#include "read/perfetto/tasks.h"
#include "read/perfetto/track_table.h"

enum { PERFETTO_CPU_LIMIT = 8192, MACHINE_LIMIT = 65536, UNKNOWN_KIND_LIMIT = 1024 };
/* For all that grows with the trace: sequences, interned text, tracks, clocks and descriptors. */
enum { STATE_LIMIT = 1 << 30 };

/* The first byte of an item. Numbers are varints; "values" are as value_pack leaves them. An item's
 * group is its machine's index. */
enum item_kind {
    SORTED_FTRACE, /* CPU, pid + 1 or 0, the event's number, its message */
    SORTED_SWITCH, /* CPU, prev_state, next_pid, next_prio, next_comm */
    SORTED_WAKING, /* CPU, pid, prio, target_cpu, common_flags + 1 or 0, comm */
    SORTED_TRACK,  /* a struct track_head; values: name, category, number; then for each argument
                      its hint as a byte, and values: its name, itself */
    SORTED_TASK,   /* whether it is a process, pid, tgid, name */
    SORTED_LOSS,   /* values: CPU, count, since, until */
};

struct track_head {
    uint64_t uuid;  /* 0 if it has none */
    uint64_t async; /* a hash of a legacy async event's id and scope, or 0 */
    uint64_t cookie;
    int64_t dur;
    int32_t pid, tid; /* of its sequence or its overrides; 0 if unknown */
    char phase;
    bool has_cookie, has_dur, is_local;
};

/* A stretch of `catalog.texts`. */
struct pooled {
    uint32_t offset, size;
};

struct machine {
    struct clocks clocks;
    int version;     /* of its kernel, or 0 */
    bool has_events; /* whose times are these: */
    int64_t first, latest;
};

struct catalog {
    struct sorter sorter;
    struct machine *machines;
    size_t machine_count, machine_capacity;
    struct tasks tasks; /* the first that was said of each, so that it holds from the start */
    struct track_table tracks; /* by catalog_key of the uuid */
    struct int_map generics;   /* the same of an event's number, to a pooled MessageDescriptor */
    struct int_map unknown;    /* an ftrace event's number to a uint64_t count */
    struct buffer texts;
    size_t bytes; /* roughly what is taken by all that counts towards STATE_LIMIT */
};

void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

static inline int64_t catalog_key(uint32_t machine, uint64_t id)
{
    return (int64_t)(id ^ hash_mix(machine));
}

static inline bool catalog_track(struct catalog *catalog, uint32_t machine, uint64_t uuid,
                                 struct track_entry *entry)
{
    return track_table_find(&catalog->tracks, catalog_key(machine, uuid), entry);
}

/* Whether a scratch file has failed, which set the error. */
static inline bool catalog_has_failed(const struct catalog *catalog)
{
    return catalog->sorter.has_failed || catalog->tracks.has_failed;
}

/* Absent if it is empty. */
static inline struct value catalog_text(const struct catalog *catalog, struct pooled text)
{
    return text.size ? value_string(catalog->texts.data + text.offset, text.size) : NO_VALUE;
}

/* Makes `*text` those bytes, unless it is already. */
void catalog_keep(struct catalog *catalog, struct pooled *text, struct value bytes);

/* Past UNKNOWN_KIND_LIMIT different numbers, the rest count as number 0. */
void catalog_count_unknown(struct catalog *catalog, uint32_t number);

#endif
