/* The ring buffer pages of one CPU, as batches of events with their times. */
#ifndef TK_READ_DAT_PAGES_H
#define TK_READ_DAT_PAGES_H

#include "read/dat/unpack.h"
#include "stream/loss.h"

/* Every entry is earlier than this. */
#define TIME_NEVER (INT64_MAX - 1)

/* An event in the batch's `pages`. With a size of 0 it is a gap instead, and the offset is that of
 * a struct loss in `losses`; a gap that no event precedes has the time INT64_MIN. */
struct entry {
    int64_t time;
    uint32_t offset, size;
};

/* A zeroed one is ready to be filled. */
struct batch {
    struct buffer pages, losses;
    struct entry *entries;
    size_t count, capacity;
    uint64_t file_bytes; /* that it was made from */
    bool is_last;        /* only the last may be empty */
    char *failure;       /* why it is the last, unless the buffer has simply ended */
    struct batch *next;  /* for its owner */
};

/* How far a buffer has been read. A copy is a bookmark. */
struct pager {
    const struct dat_file *file;
    const struct cpu_buffer *buffer;
    size_t batch_size; /* the bytes of pages that make a batch */
    bool started;
    uint64_t offset, left; /* in pages or, if they are compressed, in blocks of them */
    int64_t latest;        /* the time of the previous event, or INT64_MIN */
    bool in_gap;
    struct value lost;
};

/* A `batch_size` of 0 leaves that to the pager. */
struct pager pager_start(const struct dat_file *file, const struct cpu_buffer *buffer,
                         size_t batch_size);

/* Replaces what the batch holds with the next events. */
void pager_fill(struct pager *pager, struct unpacker *unpacker, struct batch *batch);

/* Before the first fill: passes over pages that lie well before `time`. It leaves damage for
 * pager_fill to find. */
void pager_seek(struct pager *pager, struct unpacker *unpacker, int64_t time);

/* Frees what it holds. */
void batch_release(struct batch *batch);

#endif
