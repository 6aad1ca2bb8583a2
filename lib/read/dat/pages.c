/* The layout is that of the kernel's ring_buffer.c. libtraceevent's kbuffer is not used, because it
 * trusts every length that it reads. */
#include "read/dat/pages.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/mem.h"
#include "read/dat/order.h"

/* An event's first word holds its kind in 5 bits, and the time since the one before in 27. Kinds
 * from 1 to LONGEST_SHORT are the event's size in words. */
enum { KIND_LONG = 0, LONGEST_SHORT = 28, KIND_PADDING, KIND_TIME_EXTEND, KIND_TIME_STAMP };
enum { DELTA_BITS = 27, SMALLEST_EVENT = 8 };

#define LOW_BITS ((UINT32_C(1) << DELTA_BITS) - 1)
#define PAGE_MISSED_EVENTS (UINT32_C(1) << 31)
#define PAGE_MISSED_COUNT (UINT32_C(1) << 30)
#define STAMP_HIGH_BITS (UINT64_C(0xf8) << 56) /* which an absolute stamp has no room for */

enum {
    BATCH_TARGET = 120 * 1024,
    ALL_BATCHES_TARGET = 4 << 20,
};

struct pager pager_start(const struct dat_file *file, const struct cpu_buffer *buffer,
                         size_t batch_size)
{
    if (!batch_size)
        batch_size = MIN(BATCH_TARGET, ALL_BATCHES_TARGET / file->buffer_count);
    return (struct pager){.file = file,
                          .buffer = buffer,
                          .batch_size = batch_size,
                          .offset = buffer->extent.offset,
                          .latest = INT64_MIN};
}

static bool begin(struct pager *pager)
{
    const struct cpu_buffer *buffer = pager->buffer;
    if (pager->started)
        return true;
    pager->left = (buffer->extent.size - 1) / buffer->page_size + 1;
    pager->started =
        !buffer->extent.compressed || unpack_count(pager->file, &pager->offset, &pager->left);
    return pager->started;
}

/* Appends a block, or about a batch of plain pages. */
static bool read_pages(struct pager *pager, struct unpacker *unpacker, struct buffer *out)
{
    const struct dat_file *file = pager->file;
    const struct cpu_buffer *buffer = pager->buffer;
    size_t limit = MIN(DAT_BLOCK_LIMIT, DAT_ALL_BLOCKS_LIMIT / file->buffer_count);
    if (buffer->extent.compressed) {
        pager->left--;
        return unpack_block(unpacker, file, &pager->offset, limit, out);
    }
    if (buffer->page_size > limit)
        return dat_refuse_block(file, pager->offset, buffer->page_size, limit);
    uint64_t count = MIN(pager->left, pager->batch_size / buffer->page_size + 1);
    uint64_t size = MIN(count * buffer->page_size,
                        buffer->extent.size - (pager->offset - buffer->extent.offset));
    /* What there is of a file that is cut short comes first; the next read fails. */
    if (pager->offset < file->size)
        size = MIN(size, file->size - pager->offset);
    if (!file_read_at(file->fd, file->name, buffer_room(out, (size_t)size), (size_t)size,
                      pager->offset))
        return false;
    out->size += (size_t)size;
    pager->offset += size;
    pager->left -= count;
    return true;
}

/* Adds the events from `at` to `end`, with raw stamps. False where one does not fit. */
static ALWAYS_INLINE bool walk_events(struct batch *batch, size_t at, size_t end, uint64_t stamp,
                                      bool big_endian)
{
    const char *bytes = batch->pages.data;
    struct entry *entry = batch->entries + batch->count;
    while (at < end) {
        uint32_t word = (uint32_t)order_load(bytes + at, 4, big_endian);
        uint32_t kind = big_endian ? word >> DELTA_BITS : word & 31;
        uint32_t delta = big_endian ? word & LOW_BITS : word >> 5;
        size_t header = 4, size = kind * 4;
        if (UNLIKELY(kind == KIND_LONG || kind > LONGEST_SHORT)) {
            uint64_t extra = order_load(bytes + at + 4, 4, big_endian);
            if (kind > KIND_PADDING) {
                stamp = kind == KIND_TIME_STAMP ? stamp & STAMP_HIGH_BITS : stamp;
                stamp += (extra << DELTA_BITS) + delta;
                at += 8;
                continue;
            }
            if (kind == KIND_PADDING && !delta) { /* it fills the rest of the page */
                at = end;
                break;
            }
            if (extra > end - at || extra < (kind == KIND_LONG ? SMALLEST_EVENT : 4))
                break;
            header = 8;
            size = ((size_t)extra - 1) & ~(size_t)3;
            if (kind == KIND_PADDING) {
                stamp += delta;
                at += header + size;
                continue;
            }
        }
        if (UNLIKELY(header + size > end - at))
            break;
        stamp += delta;
        *entry++ = (struct entry){(int64_t)stamp, (uint32_t)(at + header), (uint32_t)size};
        at += header + size;
    }
    batch->count = (size_t)(entry - batch->entries);
    return at == end;
}

/* Puts the gap that is open before entry `index`, which ends it if there is one. */
static void insert_gap(struct pager *pager, struct batch *batch, size_t index)
{
    GROW(batch->entries, batch->capacity, batch->count + 1);
    struct entry *entry = batch->entries + index;
    struct loss loss = {.cpu = cpu_value(pager->buffer->cpu), .count = pager->lost};
    if (pager->latest != INT64_MIN)
        loss.ts = loss.since = value_int(pager->latest);
    if (index < batch->count)
        loss.until = value_int(entry->time);
    memmove(entry + 1, entry, (batch->count++ - index) * sizeof *entry);
    *entry = (struct entry){pager->latest, (uint32_t)batch->losses.size, 0};
    buffer_add(&batch->losses, &loss, sizeof loss);
    pager->in_gap = false;
}

/* Pages with no event between them make one gap. */
static void open_gap(struct pager *pager, struct value count)
{
    if (pager->in_gap)
        count = count.kind && pager->lost.kind ? value_uint(count.u + pager->lost.u) : NO_VALUE;
    pager->lost = count;
    pager->in_gap = true;
}

/* False, with the batch cut there, at a time that is out of range. */
static bool set_times(const struct pager *pager, struct batch *batch, size_t first)
{
    const struct dat_clock *clock = &pager->file->clock;
    bool plain = dat_clock_is_plain(clock);
    for (size_t i = first; i < batch->count; i++) {
        int64_t *time = &batch->entries[i].time;
        if (!plain)
            *time = dat_clock_time(clock, pager->buffer->cpu, (uint64_t)*time);
        if (UNLIKELY(*time >= TIME_NEVER || *time < (plain ? 0 : -TIME_NEVER))) {
            batch->count = i;
            return false;
        }
    }
    return true;
}

/* Returns what is wrong with the page, or NULL. The events before a fault are added. */
static const char *add_page(struct pager *pager, struct batch *batch, size_t start)
{
    const struct dat_file *file = pager->file;
    const char *page = batch->pages.data + start;
    size_t size = MIN(pager->buffer->page_size, batch->pages.size - start), first = batch->count;
    if (size < file->page_start)
        return "is shorter than its header";
    uint64_t stamp = order_load(page, 8, file->big_endian);
    uint32_t commit = (uint32_t)order_load(page + 8, file->long_size, file->big_endian);
    size_t used = file->page_start + (commit & LOW_BITS);
    bool has_count = commit & PAGE_MISSED_EVENTS && commit & PAGE_MISSED_COUNT;
    size_t needed = used + (has_count ? file->long_size : 0);
    if (needed > pager->buffer->page_size)
        return "says that it holds more than a page can";
    if (commit & PAGE_MISSED_EVENTS)
        open_gap(pager, has_count && needed <= size
                            ? value_uint(order_load(page + used, file->long_size, file->big_endian))
                            : NO_VALUE);
    else if (!stamp && !commit) /* zeros, where a crash kept the page from reaching the disk */
        open_gap(pager, NO_VALUE);
    size_t most = first + used / SMALLEST_EVENT;
    if (most > batch->capacity) /* not GROW, whose zeros would make unused room take memory */
        batch->entries =
            mem_resize(batch->entries, batch->capacity = 2 * most, sizeof(struct entry));
    size_t at = start + file->page_start, end = start + MIN(used, size);
    bool whole = file->big_endian ? walk_events(batch, at, end, stamp, true)
                                  : walk_events(batch, at, end, stamp, false);
    bool timely = set_times(pager, batch, first);
    if (batch->count > first) {
        if (pager->in_gap)
            insert_gap(pager, batch, first);
        pager->latest = batch->entries[batch->count - 1].time;
    }
    return !timely                   ? "has a time that is out of range"
           : !whole || needed > size ? "ends in the middle of an event"
                                     : NULL;
}

static bool fill(struct pager *pager, struct unpacker *unpacker, struct batch *batch)
{
    const struct dat_file *file = pager->file;
    const struct cpu_buffer *buffer = pager->buffer;
    if (!begin(pager))
        return false;
    while (pager->left && batch->pages.size < pager->batch_size) {
        uint64_t offset = pager->offset;
        size_t start = batch->pages.size;
        if (!read_pages(pager, unpacker, &batch->pages))
            return false;
        for (size_t at = start; at < batch->pages.size; at += buffer->page_size) {
            const char *problem = add_page(pager, batch, at);
            if (problem)
                return dat_damage(file, offset + (buffer->extent.compressed ? 0 : at - start),
                                  "a page of CPU %" PRIu32 " %s", buffer->cpu, problem);
        }
        if (!batch->count)
            batch->pages.size = 0;
    }
    return true;
}

void pager_fill(struct pager *pager, struct unpacker *unpacker, struct batch *batch)
{
    uint64_t start = pager->offset;
    batch->pages.size = batch->losses.size = batch->count = 0;
    free(batch->failure);
    batch->failure = fill(pager, unpacker, batch) ? NULL : mem_string(error_text());
    batch->is_last = batch->failure || !pager->left;
    batch->file_bytes = pager->offset - start;
    if (batch->is_last && pager->in_gap)
        insert_gap(pager, batch, batch->count);
}

static bool skip(struct pager *pager, uint64_t count)
{
    pager->left -= count;
    if (!pager->buffer->extent.compressed) {
        pager->offset += count * pager->buffer->page_size;
        return true;
    }
    for (; count; count--)
        if (!unpack_skip(pager->file, &pager->offset))
            return false;
    return true;
}

/* Whether the next page or block has an event before `time`. */
static bool starts_before(struct pager pager, struct unpacker *unpacker, struct batch *batch,
                          int64_t time)
{
    pager.left = 1;
    pager_fill(&pager, unpacker, batch);
    const struct entry *first = batch->entries;
    for (size_t i = 0; i < batch->count; i++)
        if (first[i].size)
            return first[i].time < time;
    return false;
}

/* It stops on a page with an event before the time, so a gap that reaches the time has its start.
 */
void pager_seek(struct pager *pager, struct unpacker *unpacker, int64_t time)
{
    struct batch batch = {0};
    for (uint64_t span = begin(pager) ? pager->left : 0; span > 1;) {
        struct pager probe = *pager;
        uint64_t half = span / 2;
        bool before = skip(&probe, half) && starts_before(probe, unpacker, &batch, time);
        if (before)
            *pager = probe;
        span = before ? span - half : half;
    }
    batch_release(&batch);
}

void batch_release(struct batch *batch)
{
    buffer_free(&batch->pages);
    buffer_free(&batch->losses);
    free(batch->entries);
    free(batch->failure);
}
