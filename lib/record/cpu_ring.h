/* One CPU's ring buffer in tracefs, read without blocking. */
#ifndef TK_RECORD_CPU_RING_H
#define TK_RECORD_CPU_RING_H

#include "read/tracepoint/pages.h"
#include "record/tracefs.h"

struct cpu_ring {
    const struct tracefs *folder;
    int fd; /* -1 while it is closed */
    struct page_reader reader;
    bool is_shared; /* other readers use the buffer, so its count of overruns is not ours alone */
    uint64_t lost;  /* the events that its gaps have told of */
    /* The first is being filled, and the merge has the second. */
    struct page_batch batches[2];
};

/* The folder and the kernel outlive it. */
void cpu_ring_init(struct cpu_ring *ring, const struct tracefs *folder,
                   const struct traced_kernel *kernel, struct page_layout layout, uint32_t cpu);
void cpu_ring_free(struct cpu_ring *ring);

bool cpu_ring_open(struct cpu_ring *ring);
void cpu_ring_close(struct cpu_ring *ring);

/* Replaces `text` with the kernel's statistics of the buffer. */
bool cpu_ring_statistics(const struct cpu_ring *ring, struct buffer *text);

/* Takes the next page, full or not, and adds its events to the batch. `*page` is where it lies
 * until the next call, or NULL if the buffer is empty. */
bool cpu_ring_read(struct cpu_ring *ring, const char **page);
/* Adds the events of a page that another process took. */
bool cpu_ring_add(struct cpu_ring *ring, const char *page);

/* Hands over the batch, which lasts until the next call. If it is empty this is NULL, and the
 * buffer is known to have lost nothing up to `time`. */
const struct page_batch *cpu_ring_take(struct cpu_ring *ring, int64_t time);

#endif
