/* Puts items of bytes in order of group, then time, then arrival, in bounded memory: what does not
 * fit is sorted a chunk at a time into a scratch file, and merged from there. */
#ifndef TK_BASE_SORTER_H
#define TK_BASE_SORTER_H

#include "base/buffer.h"

/* The items that have come since the last were sorted. */
struct sorter_chunk {
    struct buffer bytes;
    struct sorter_key *keys;
    size_t count, capacity;
};

/* Roughly the memory that each of `run_count` takes until it is merged. */
enum { SORTER_RUN_SIZE = 256 };

/* A zeroed one is empty. */
struct sorter {
    /* These two may be set before the first item. */
    size_t chunk_limit; /* 0 for the usual */
    bool uses_thread;   /* to sort chunks and write them */

    uint64_t total; /* of items */
    /* With a thread, these three may be one chunk behind. */
    uint64_t file_size;
    size_t run_count;
    bool has_failed; /* it sticks, and the error is set when it happens */

    struct sorter_chunk chunk;
    size_t item_start;
    struct sorter_store *store;
    struct ahead *ahead;
    size_t spill_count;
};

struct sorted {
    int64_t ts;
    uint32_t group;
    struct cursor bytes; /* valid until the next is taken */
};

/* Append the item to this, and then call sorter_end. */
static inline struct buffer *sorter_begin(struct sorter *sorter)
{
    sorter->item_start = sorter->chunk.bytes.size;
    buffer_extend(&sorter->chunk.bytes, sizeof(uint32_t));
    return &sorter->chunk.bytes;
}

/* The caller keeps an item well below 1 GB. True if that made the file grow. */
bool sorter_end(struct sorter *sorter, uint32_t group, int64_t ts);

/* After the last item. From then on it has no thread, and may be moved. */
bool sorter_seal(struct sorter *sorter);

/* False at the end, and on failure. */
bool sorter_next(struct sorter *sorter, struct sorted *item);

void sorter_free(struct sorter *sorter);

#endif
