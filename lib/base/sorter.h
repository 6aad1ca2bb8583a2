/* Puts items of bytes in order of group, then time, then arrival, in bounded memory: what does not
 * fit is sorted a chunk at a time into a scratch file, and merged from there. */
#ifndef TK_BASE_SORTER_H
#define TK_BASE_SORTER_H

#include "base/buffer.h"
#include "base/tournament.h"

struct sorter_key {
    int64_t ts;
    uint32_t group, offset;
};

/* Roughly the memory that each of `run_count` takes until it is merged. */
enum { SORTER_RUN_SIZE = 256 };

/* A zeroed one is empty. */
struct sorter {
    struct buffer bytes; /* append an item here, between sorter_begin and sorter_end */
    size_t chunk_limit;  /* 0 for the usual */
    uint64_t total;      /* of items */
    bool has_failed;     /* it sticks, and the error is set when it happens */

    size_t item_start;
    struct sorter_key *keys, *spare;
    size_t count, capacity;
    struct buffer out;
    bool has_file;
    int fd;
    uint64_t file_size;
    struct sorted_run *runs;
    size_t run_count, run_capacity;
    struct sorted_run *merged; /* the runs of the current group */
    size_t merged_count;
    struct tournament tournament;
    bool has_given;
};

struct sorted {
    int64_t ts;
    uint32_t group;
    struct cursor bytes; /* valid until the next is taken */
};

static inline struct buffer *sorter_begin(struct sorter *sorter)
{
    sorter->item_start = sorter->bytes.size;
    buffer_extend(&sorter->bytes, sizeof(uint32_t));
    return &sorter->bytes;
}

/* The caller keeps an item well below 1 GB. True if that made the file grow. */
bool sorter_end(struct sorter *sorter, uint32_t group, int64_t ts);

/* After the last item. */
bool sorter_seal(struct sorter *sorter);

/* False at the end, and on failure. */
bool sorter_next(struct sorter *sorter, struct sorted *item);

void sorter_free(struct sorter *sorter);

#endif
