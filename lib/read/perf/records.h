/* The records of perf.data. <linux/perf_event.h> describes those that the kernel writes. */
#ifndef TK_READ_PERF_RECORDS_H
#define TK_READ_PERF_RECORDS_H

#include <assert.h>
#include <linux/perf_event.h>

#include "base/recent.h"
#include "base/tournament.h"
#include "read/span.h"
#include "read/tracepoint/values.h"

enum perf_type {
    PERF_DEFERRED_CHAIN = 22, /* since Linux 6.19 */
    /* perf's own. */
    PERF_ATTR = 64,
    PERF_TRACING_DATA = 66,
    PERF_FINISHED_ROUND = 68,
    PERF_ID_INDEX = 69,
    PERF_AUXTRACE = 71,
    PERF_THREAD_MAP = 73,
    PERF_STAT = 76,
    PERF_EVENT_UPDATE = 78,
    PERF_FEATURE = 80,
    PERF_COMPRESSED = 81,
    PERF_COMPRESSED2 = 83,
    /* Our own "notes", which the scan adds to the order so that the merge meets them at the right
     * time. The body is a struct loss, or that of a PERF_DEFERRED_CHAIN. */
    PERF_NOTE_LOSS = 0x10000,
    PERF_NOTE_CHAIN,
};

enum { PERF_HEAD_SIZE = 8, PERF_CPU_LIMIT = 65535 };

#define PERF_NO_TIME INT64_C(-1)
#define PERF_NO_RING INT64_MIN

/* Where the words of a sample, or those at the end of another record, lie. 0 if one is not there.
 */
struct perf_places {
    uint8_t id, ip, task, time, addr, cpu, period, end;
};

/* An event that was asked for: a struct perf_event_attr. */
struct perf_attr {
    uint32_t type;
    uint64_t config, period, sample_type, read_format;
    bool is_plain; /* a tracepoint that perf_parse_plain can take */
    bool is_inherited;
    bool is_thinned;      /* a tracepoint of which only some hits were recorded */
    bool is_overwritten;  /* its ring buffers kept only the latest records */
    bool needs_unwinding; /* its user stacks are raw memory or branch records */
    char *name;           /* NULL if the file does not tell */
    struct perf_places sample, trailer;
};

/* An event as it was opened on one CPU or thread. */
struct perf_id {
    int64_t id;
    size_t attr;
    int64_t ring;       /* a CPU, ~tid for the buffer of a thread, or PERF_NO_RING */
    int32_t plain_type; /* the id of its tracepoint, if its event `is_plain`; or else -1 */
};

struct perf_layout {
    bool big_endian;
    struct perf_attr *attrs;
    size_t attr_count, attr_capacity;
    struct int_map ids;              /* of struct perf_id */
    struct recent_values recent_ids; /* as many as fit, since ids are mostly consecutive */
    struct perf_id only_id;          /* for samples that have none */
    /* Those of every plain sample, so that reading its time need not wait for its id's look-up. */
    struct perf_places plain;
};

/* It borrows from the bytes, and from the layout until that grows. */
struct perf_record {
    struct span bytes;
    uint32_t type;
    uint16_t misc;
    const struct perf_attr *attr; /* NULL in a note, and in a record that tells of no event */
    int64_t time, ring;           /* or PERF_NO_TIME and PERF_NO_RING */
    uint32_t cpu;                 /* or CPU_UNKNOWN */
    int32_t pid, tid;             /* or -1 */
    /* Of a sample. */
    struct span counts, chain, raw;
};

static inline uint32_t perf_type_at(const struct perf_layout *layout, const char *head)
{
    return (uint32_t)order_load(head, 4, layout->big_endian);
}

static inline size_t perf_size_at(const struct perf_layout *layout, const char *head)
{
    return (size_t)order_load(head + 6, 2, layout->big_endian);
}

/* The bytes after the head, and in a note after its time too. */
static inline struct cursor perf_body(const struct perf_record *record)
{
    size_t skipped = record->type >= PERF_NOTE_LOSS ? 2 * PERF_HEAD_SIZE : PERF_HEAD_SIZE;
    return (struct cursor){record->bytes.at + skipped, record->bytes.end, false};
}

/* A string that ends with a NUL, or with the bytes. */
static inline struct span perf_text(struct cursor bytes)
{
    return (struct span){bytes.at, bytes.at + strnlen(bytes.at, cursor_left(&bytes))};
}

/* Adds an attribute of `size` bytes. It fails without naming the file, and so does the next. */
bool perf_add_attr(struct perf_layout *layout, const char *attr, size_t size);
/* Gives ids to the attribute that was added last. */
bool perf_add_ids(struct perf_layout *layout, struct cursor ids);
void perf_layout_free(struct perf_layout *layout);

/* Takes a whole record of the kernel's, or a note. Returns what is wrong with it, or NULL. */
const char *perf_parse(const struct perf_layout *layout, struct span bytes,
                       struct perf_record *record);

struct perf_plain {
    struct occurrence event;
    int32_t pid, tid;
    int64_t ring;
};

/* The quick way, for the usual sample: that of a little-endian tracepoint, which has a task, a time
 * and a CPU, and then only its data. False unless one lies whole at the start of `bytes`. */
static ALWAYS_INLINE bool perf_parse_plain(const struct perf_layout *layout, struct span bytes,
                                           struct perf_plain *plain)
{
    /* What is read before the size is checked lies in the bytes or in their padding. */
    static_assert(PADDING >= 8 * 7, "the head and the words up to an id");
    size_t size = load_u16(bytes.at + 6);
    struct perf_places at = layout->plain;
    if (UNLIKELY(!at.end || load_u32(bytes.at) != PERF_RECORD_SAMPLE || size > span_size(bytes) ||
                 size < at.end + 4U + COMMON_SIZE))
        return false;
    const struct perf_id *id = &layout->only_id;
    if (LIKELY(at.id)) {
        int64_t key = (int64_t)load_u64(bytes.at + at.id);
        if (UNLIKELY(!(id = recent_find(&layout->recent_ids, key))) &&
            !(id = int_map_find(&layout->ids, key)))
            return false;
    }
    struct occurrence event = {(int64_t)load_u64(bytes.at + at.time), bytes.at + at.end + 4,
                               load_u32(bytes.at + at.end), load_u32(bytes.at + at.cpu)};
    plain->event = event;
    plain->pid = (int32_t)load_u32(bytes.at + at.task);
    plain->tid = (int32_t)load_u32(bytes.at + at.task + 4);
    plain->ring = id->ring == PERF_NO_RING ? event.cpu : id->ring;
    return (uint64_t)event.time < TOURNAMENT_ENDED && event.cpu <= PERF_CPU_LIMIT &&
           event.size >= COMMON_SIZE && event.size <= size - at.end - 4 &&
           load_u16(event.data + COMMON_TYPE) == id->plain_type;
}

/* Takes the value and the id of a counter off the `counts` of a sample, which are not empty. */
uint64_t perf_take_count(const struct perf_layout *layout, const struct perf_attr *attr,
                         struct span *counts, uint64_t *id);

/* Makes a note in `out`. The body is cut to what a record can hold. */
struct perf_record perf_make_note(const struct perf_layout *layout, struct buffer *out,
                                  enum perf_type type, int64_t time, const void *body, size_t size);

#endif
