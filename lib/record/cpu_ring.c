#include "record/cpu_ring.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { CPU_PATH_ROOM = 48 };

void cpu_ring_init(struct cpu_ring *ring, const struct tracefs *folder,
                   const struct traced_kernel *kernel, struct page_layout layout, uint32_t cpu)
{
    *ring = (struct cpu_ring){folder, -1, .reader = page_reader_start(kernel, layout, cpu)};
}

void cpu_ring_free(struct cpu_ring *ring)
{
    cpu_ring_close(ring);
    for (size_t i = 0; i < COUNT_OF(ring->batches); i++)
        page_batch_free(&ring->batches[i]);
}

static const char *path_of(const struct cpu_ring *ring, const char *file, char path[CPU_PATH_ROOM])
{
    snprintf(path, CPU_PATH_ROOM, "per_cpu/cpu%" PRIu32 "/%s", ring->reader.cpu, file);
    return path;
}

bool cpu_ring_open(struct cpu_ring *ring)
{
    char path[CPU_PATH_ROOM];
    ring->fd = tracefs_open(ring->folder, path_of(ring, "trace_pipe_raw", path));
    return ring->fd >= 0;
}

void cpu_ring_close(struct cpu_ring *ring)
{
    if (ring->fd >= 0)
        close(ring->fd);
    ring->fd = -1;
}

bool cpu_ring_statistics(const struct cpu_ring *ring, struct buffer *text)
{
    char path[CPU_PATH_ROOM];
    return tracefs_read(ring->folder, path_of(ring, "stats", path), text);
}

/* A page tells how many events were lost before it only if it has room for the number. */
static void count_gap(struct cpu_ring *ring, char *place)
{
    struct buffer text = {0};
    struct loss loss;
    memcpy(&loss, place, sizeof loss);
    uint64_t overrun = !loss.count.kind && !ring->is_shared && cpu_ring_statistics(ring, &text)
                           ? number_after(text.data, "", "overrun:")
                           : 0;
    if (overrun > ring->lost)
        loss.count = value_uint(overrun - ring->lost);
    ring->lost += loss.count.kind ? loss.count.u : 0;
    memcpy(place, &loss, sizeof loss);
    buffer_free(&text);
}

static bool decode_last_page(struct cpu_ring *ring)
{
    struct page_batch *batch = ring->batches;
    size_t gaps = batch->losses.size;
    const char *problem =
        page_read(&ring->reader, batch, batch->pages.size - ring->reader.layout.size);
    if (batch->losses.size > gaps)
        count_gap(ring, batch->losses.data + gaps);
    return !problem || error_set("%s: a page of CPU %" PRIu32 " %s", ring->folder->path,
                                 ring->reader.cpu, problem);
}

bool cpu_ring_read(struct cpu_ring *ring, const char **page)
{
    struct buffer *pages = &ring->batches->pages;
    size_t size = ring->reader.layout.size;
    ssize_t got = read(ring->fd, buffer_room(pages, size), size);
    *page = NULL;
    /* A CPU that has never been online has no buffer yet. */
    if (!got || (got < 0 && (errno == EAGAIN || errno == ENODEV)))
        return true;
    if (got < 0)
        return error_errno("%s: cannot read CPU %" PRIu32, ring->folder->path, ring->reader.cpu);
    if ((size_t)got != size)
        return error_set("%s: the size of its pages has changed", ring->folder->path);
    *page = buffer_extend(pages, size);
    return decode_last_page(ring);
}

bool cpu_ring_add(struct cpu_ring *ring, const char *page)
{
    buffer_add(&ring->batches->pages, page, ring->reader.layout.size);
    return decode_last_page(ring);
}

const struct page_batch *cpu_ring_take(struct cpu_ring *ring, int64_t time)
{
    struct page_batch filled = ring->batches[0];
    if (!filled.count) {
        ring->reader.latest = MAX(ring->reader.latest, time);
        page_batch_clear(ring->batches);
        return NULL;
    }
    ring->batches[0] = ring->batches[1];
    ring->batches[1] = filled;
    page_batch_clear(ring->batches);
    return &ring->batches[1];
}
