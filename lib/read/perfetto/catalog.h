/* What the first pass over a trace leaves for the second: its events as items that depend on no
 * other packet, ready to come out in order, and tables of what holds for the whole trace. */
#ifndef TK_READ_PERFETTO_CATALOG_H
#define TK_READ_PERFETTO_CATALOG_H

#include "base/sorter.h"
#include "perfetto/wire.h"
#include "read/perfetto/clocks.h"
#include "read/perfetto/shared_texts.h"
#include "read/perfetto/track_table.h"
#include "read/tasks.h"

enum { PERFETTO_CPU_LIMIT = 8192, MACHINE_LIMIT = 65536 };
/* For all that grows with the trace: sequences, interned text, tracks, clocks and descriptors. */
enum { STATE_LIMIT = 1 << 30 };

/* An item is its number in order of arrival, one of these as a byte, and what the comment says.
 * Numbers are varints, and "values" are as value_pack leaves them. "Fields" are any number of: a
 * hint as a byte, and values for a name and itself. An item's group is its trace's index. */
enum item_kind {
    SORTED_FTRACE,  /* CPU, pid + 1 or 0, the event's number, its message */
    SORTED_SWITCH,  /* CPU, the numbers of a struct compact_event, its name */
    SORTED_WAKING,  /* the same */
    SORTED_RUN,     /* CPU, which of those three it holds, its size, and its offset in the file + 1;
                       or 0 and its bytes */
    SORTED_TRACK,   /* see struct track_head */
    SORTED_TASK,    /* enum name_rank, whether it is a process, pid, tgid, name */
    SORTED_LOSS,    /* values: CPU, count, since, until */
    SORTED_LACK,    /* bits of enum lack, an event with a NUL */
    SORTED_RECORD,  /* a key; values: event, CPU, pid, tgid; fields */
    SORTED_OPENING, /* the same, of an interval that lasts until its key's closing */
    SORTED_CLOSING,
    SORTED_TOTAL, /* the same, whose first field is a running total for the key */
};

/* An entry of a list of processes. It is moved into the span of the events. */
#define TASK_INFO_EVENT "task_info"

static inline void item_add_field(struct buffer *item, const char *name, struct value value)
{
    if (value.kind >= VALUE_STRING)
        value.size = MIN(value.size, STRING_LIMIT);
    buffer_add_byte(item, HINT_NONE);
    value_pack(item, value_text(name));
    value_pack(item, value);
}

/* A SORTED_TRACK has the first TRACK_HEAD_SIZE bytes of this. Then, as shared_pack leaves them,
 * come its name, its category, its number and each argument. Then each argument has its hint, its
 * kind and the size of its name as bytes, and the name; or 0 and the place of a shared text. Last
 * comes the rest of this, if it `has_rest`. */
struct track_head {
    uint64_t uuid;    /* 0 if it has none */
    int32_t pid, tid; /* of its sequence or its overrides; 0 if unknown */
    int32_t writer;   /* the host's pid of the process that wrote it, or 0 */
    uint16_t names_size;
    char phase;
    bool has_rest;

    uint64_t async; /* a hash of a legacy async event's id and scope, or 0 */
    uint64_t cookie;
    int64_t dur;
    int32_t thread; /* that wrote it to a track of no thread's, or -1 */
    int32_t cpu;    /* or -1 */
    bool has_cookie, has_dur, is_local;
};

enum {
    TRACK_HEAD_SIZE = offsetof(struct track_head, async),
    TRACK_REST_SIZE = offsetof(struct track_head, is_local) + 1 - TRACK_HEAD_SIZE,
};

#define BLANK_TRACK_HEAD ((struct track_head){.thread = -1, .cpu = -1})

/* A stretch of `catalog.texts`. */
struct pooled {
    uint32_t offset, size;
};

struct machine {
    struct clocks clocks;
    uint32_t trace;     /* the latest of its traces */
    int version;        /* of its kernel, or 0 */
    uint32_t page_size; /* or 0 */
    bool has_events;    /* whose times are these: */
    int64_t first, latest;
};

struct catalog {
    struct sorter sorter;
    struct machine *machines;
    size_t machine_count, machine_capacity;
    uint32_t *traces; /* the machine of each: one for a machine, or for each of its windows */
    size_t trace_count, trace_capacity;
    struct task_table tasks; /* the first that was said of each, so that it holds from the start */
    struct track_table tracks; /* by catalog_key of the uuid */
    struct int_map generics;   /* the same of an event's number, to a pooled MessageDescriptor */
    struct int_map host_ids;   /* by catalog_host_key, to an int32_t */
    uint32_t counter_version;  /* changes when a counter is described */
    struct buffer texts;
    struct shared_texts shared;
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

static inline int64_t catalog_host_key(uint32_t machine, int32_t process, int32_t id)
{
    return catalog_key(machine, (uint64_t)(uint32_t)process << 32 | (uint32_t)id);
}

/* A process in a pid namespace knows itself and its threads by other ids than the kernel's events
 * do. This gives the host's, where the trace's process lists tell it. */
static inline int32_t catalog_host_id(const struct catalog *catalog, uint32_t machine,
                                      int32_t process, int32_t id)
{
    const int32_t *host = int_map_find(&catalog->host_ids, catalog_host_key(machine, process, id));
    return host ? *host : id;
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

/* Gives the machine its next trace. */
void catalog_add_trace(struct catalog *catalog, uint32_t machine);

/* Makes `*text` those bytes, unless it is already. */
void catalog_keep(struct catalog *catalog, struct pooled *text, struct value bytes);

#endif
