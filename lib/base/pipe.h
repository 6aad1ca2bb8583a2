/* Quicker writes to a pipe that one of tk's own programs reads. A plain write allocates a page for
 * every 4 KiB while it holds the pipe's lock; here the pipe borrows pages from a ring instead.
 *
 * That is sound only if the reader copies what it takes. One that splices, as pv does, would pass
 * on pages that are about to be used again. So a reader says that it copies, by holding a lock. */
#ifndef TK_BASE_PIPE_H
#define TK_BASE_PIPE_H

#include <stddef.h>
#include <stdint.h>

/* Promises that this process takes from the pipe only by read(2), until it closes it. */
void pipe_promise_to_copy(int fd);

/* A zeroed one is ready. */
struct pipe_ring {
    char *bytes;
    size_t at;
    uint64_t offered;
    int reader; /* the pid that has promised; 0 if none has yet, and -1 once that is over */
};

/* Sends as much of the start of the bytes as it can, to any kind of descriptor, and returns how
 * much that was. The caller writes the rest, and so learns of any failure. */
size_t pipe_lend(struct pipe_ring *ring, int fd, const void *bytes, size_t size);

/* What the pipe still holds stays as it is. */
void pipe_ring_free(struct pipe_ring *ring);

#endif
