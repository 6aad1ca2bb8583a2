#include "record/markers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum {
    /* Each entry of a spool is the index of a ring, in 4 bytes, and a page. */
    SPOOL_LIMIT = 4 << 20,
    /* More than a buffer holds by default. A writer that never pauses cannot keep us reading. */
    MARKER_PAGE_LIMIT = 512,
};

struct markers {
    const struct instance *instance;
    struct cpu_ring *rings;
    size_t count;
    int spool; /* -1 without /run, where no second recorder borrows the buffer */
    bool is_taken;
    struct buffer text, entries;
};

static int open_spool(const char *name, int flags)
{
    char *path = mem_format("%s/%s", run_folder.path, name);
    int fd = open(path, flags | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    free(path);
    return fd;
}

struct markers *markers_new(const struct instance *instance, struct cpu_ring *rings, size_t count)
{
    struct markers *markers = NEW(struct markers);
    *markers = (struct markers){instance, rings, count,
                                .spool = open_spool(instance->name, O_RDWR | O_CREAT | O_TRUNC)};
    for (size_t i = 0; i < count; i++)
        rings[i].is_shared = true;
    return markers;
}

void markers_free(struct markers *markers)
{
    if (!markers)
        return;
    if (markers->spool >= 0)
        close(markers->spool);
    buffer_free(&markers->text);
    buffer_free(&markers->entries);
    free(markers);
}

static size_t size_of(int spool)
{
    struct stat status;
    return spool >= 0 && fstat(spool, &status) == 0 ? (size_t)status.st_size : 0;
}

static bool read_spool(struct markers *markers)
{
    size_t size = size_of(markers->spool), step = 4 + markers->rings->reader.layout.size;
    for (size_t at = 0; at + step <= size; at += step) {
        char *entry = buffer_room(&markers->entries, step);
        if (!file_read_at(markers->spool, "the spool of markers", entry, step, at) ||
            !cpu_ring_add(&markers->rings[load_u32(entry) % markers->count], entry + 4))
            return false;
    }
    /* A spool that is full may have missed the pages of any CPU. */
    for (size_t i = 0; size >= SPOOL_LIMIT && i < markers->count; i++) {
        page_reader_lose(&markers->rings[i].reader, NO_VALUE);
        page_reader_end(&markers->rings[i].reader, markers->rings[i].batches);
    }
    return !size || ftruncate(markers->spool, 0) == 0 ||
           error_errno("cannot empty the spool of markers");
}

static bool share_entries(struct markers *markers)
{
    struct list names = {0};
    bool ok = true;
    tracefs_list(&run_folder, ".", INSTANCE_PREFIX, &names);
    for (size_t i = 0; ok && i < names.count; i++) {
        int spool = strcmp(names.items[i], markers->instance->name) != 0
                        ? open_spool(names.items[i], O_WRONLY)
                        : -1;
        if (spool < 0)
            continue;
        ok = size_of(spool) >= SPOOL_LIMIT ||
             file_write(spool, "another recorder's spool in /run", markers->entries.data,
                        markers->entries.size);
        close(spool);
    }
    list_free(&names);
    return ok;
}

/* It is open only briefly, since no other tracer can be chosen while it is. */
static bool read_ring(struct markers *markers, uint32_t index)
{
    struct cpu_ring *ring = &markers->rings[index];
    const char *page = "";
    bool ok = cpu_ring_open(ring);
    for (size_t count = 0; ok && page && count < MARKER_PAGE_LIMIT; count++) {
        if ((ok = cpu_ring_read(ring, &page)) && page) {
            buffer_add_u32(&markers->entries, index);
            buffer_add(&markers->entries, page, ring->reader.layout.size);
        }
    }
    cpu_ring_close(ring);
    ok = ok && share_entries(markers);
    markers->entries.size = 0;
    return ok;
}

static bool read_rings(struct markers *markers)
{
    bool is_checked = false;
    for (uint32_t i = 0; i < markers->count; i++) {
        if (!cpu_ring_statistics(&markers->rings[i], &markers->text))
            return false;
        if (!number_after(markers->text.data, "", "entries:"))
            continue;
        if (!is_checked && (markers->is_taken = !instance_may_read_top(markers->instance->top))) {
            report_warning(
                "markers are left out from here on, since another tracer has taken their buffer");
            return true;
        }
        is_checked = true;
        if (!read_ring(markers, i))
            return false;
    }
    return true;
}

bool markers_collect(struct markers *markers)
{
    if (markers->is_taken)
        return true;
    /* Not the lock of the instances, which is held for long. */
    int lock = tracefs_lock(markers->instance->top, "per_cpu");
    if (lock < 0)
        return false;
    bool ok = read_spool(markers) && read_rings(markers);
    tracefs_unlock(lock);
    return ok;
}
