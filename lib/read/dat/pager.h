/* Reads the pages of one CPU's buffer from the file, a batch at a time. */
#ifndef TK_READ_DAT_PAGER_H
#define TK_READ_DAT_PAGER_H

#include "read/dat/unpack.h"

/* A zeroed one is ready to be filled. */
struct dat_batch {
    struct page_batch events;
    uint64_t file_bytes; /* how much of the file it came from, for progress */
    char *failure;       /* why no more can be read, unless the buffer has simply ended */
};

struct pager {
    const struct dat_file *file;
    const struct cpu_buffer *buffer;
    size_t batch_size; /* the bytes of pages that make a batch */
    bool started;
    uint64_t offset, left; /* in pages or, if they are compressed, in blocks of them */
    struct page_reader reader;
};

/* A `batch_size` of 0 leaves that to the pager. */
struct pager pager_start(const struct dat_file *file, const struct cpu_buffer *buffer,
                         const struct traced_kernel *kernel, size_t batch_size);

/* Replaces what the batch holds with the next events. False if they are the last. */
bool pager_fill(struct pager *pager, struct dat_unpacker *unpacker, struct dat_batch *batch);

#endif
