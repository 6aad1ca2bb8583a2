/* The layout is that of the kernel's ring_buffer.c. No length in a page is trusted. */
#include "read/tracepoint/pages.h"

#include "read/tracepoint/order.h"

/* An event's first word holds its kind in 5 bits, and the time since the one before in 27. Kinds
 * from 1 to LONGEST_SHORT are the event's size in words. */
enum { KIND_LONG = 0, LONGEST_SHORT = 28, KIND_PADDING, KIND_TIME_EXTEND, KIND_TIME_STAMP };
enum { DELTA_BITS = 27, SMALLEST_EVENT = 8 };

#define LOW_BITS ((UINT32_C(1) << DELTA_BITS) - 1)
#define PAGE_MISSED_EVENTS (UINT32_C(1) << 31)
#define PAGE_MISSED_COUNT (UINT32_C(1) << 30)
#define STAMP_HIGH_BITS (UINT64_C(0xf8) << 56) /* which an absolute stamp has no room for */

uint64_t number_after(const char *text, const char *context, const char *label)
{
    const char *at = strstr(text, context);
    at = at ? strstr(at, label) : NULL;
    return at ? strtoull(at + strlen(label), NULL, 0) : 0;
}

bool page_layout_parse(struct page_layout *layout, const char *text)
{
    uint64_t long_size = number_after(text, " commit;", "size:");
    uint64_t start = number_after(text, " data;", "offset:");
    *layout = (struct page_layout){(unsigned)long_size, (unsigned)start,
                                   (size_t)(start + number_after(text, " data;", "size:"))};
    return (long_size == 4 || long_size == 8) && start >= 8 + long_size && start < SMALLEST_PAGE;
}

/* Adds the events from `at` to `end`, with raw stamps. False where one does not fit. */
static ALWAYS_INLINE bool walk_events(struct page_batch *batch, size_t at, size_t end,
                                      uint64_t stamp, bool big_endian, bool *may_step_back)
{
    const char *bytes = batch->pages.data;
    struct page_entry *entry = batch->entries + batch->count;
    while (at < end) {
        uint32_t word = (uint32_t)order_load(bytes + at, 4, big_endian);
        uint32_t kind = big_endian ? word >> DELTA_BITS : word & 31;
        uint32_t delta = big_endian ? word & LOW_BITS : word >> 5;
        size_t start = at + 4, size = kind * 4;
        if (UNLIKELY(kind == KIND_LONG || kind > LONGEST_SHORT)) {
            uint64_t extra = order_load(bytes + at + 4, 4, big_endian);
            if (kind > KIND_PADDING) {
                uint64_t before = stamp;
                stamp = kind == KIND_TIME_STAMP ? stamp & STAMP_HIGH_BITS : stamp;
                stamp += (extra << DELTA_BITS) + delta;
                *may_step_back |= stamp < before || stamp > INT64_MAX;
                at += 8;
                continue;
            }
            if (kind == KIND_PADDING && !delta) { /* it fills the rest of the page */
                at = end;
                break;
            }
            if (extra > end - at || extra < (kind == KIND_LONG ? SMALLEST_EVENT : 4))
                break;
            start = at + 8;
            size = ((size_t)extra - 1) & ~(size_t)3;
            if (kind == KIND_PADDING) {
                stamp += delta;
                at = start + size;
                continue;
            }
        }
        if (UNLIKELY((at = start + size) > end))
            break;
        stamp += delta;
        *entry++ = (struct page_entry){(int64_t)stamp, (uint32_t)start, (uint32_t)size};
    }
    batch->count = (size_t)(entry - batch->entries);
    return at == end;
}

/* Puts the gap that is open before entry `index`, which ends it if there is one. */
static void insert_gap(struct page_reader *reader, struct page_batch *batch, size_t index)
{
    GROW(batch->entries, batch->capacity, batch->count + 1);
    struct page_entry *entry = batch->entries + index;
    struct loss loss = {.cpu = cpu_value(reader->cpu), .count = reader->lost};
    if (reader->latest != INT64_MIN)
        loss.ts = loss.since = value_int(reader->latest);
    if (index < batch->count)
        loss.until = value_int(entry->time);
    memmove(entry + 1, entry, (batch->count++ - index) * sizeof *entry);
    *entry = (struct page_entry){reader->latest, (uint32_t)batch->losses.size, 0};
    buffer_add(&batch->losses, &loss, sizeof loss);
    reader->in_gap = false;
}

void page_reader_lose(struct page_reader *reader, struct value count)
{
    if (reader->in_gap)
        count = count.kind && reader->lost.kind ? value_uint(count.u + reader->lost.u) : NO_VALUE;
    reader->lost = count;
    reader->in_gap = true;
}

/* False, with the batch cut there, at a time that is out of range. */
static bool set_times(const struct page_reader *reader, struct page_batch *batch, size_t first)
{
    const struct traced_kernel *kernel = reader->kernel;
    bool plain = !kernel->time_of;
    for (size_t i = first; i < batch->count; i++) {
        int64_t *time = &batch->entries[i].time;
        if (!plain)
            *time = kernel->time_of(kernel->context, reader->cpu, (uint64_t)*time);
        if (UNLIKELY(*time >= TOURNAMENT_ENDED || *time < (plain ? 0 : -TOURNAMENT_ENDED))) {
            batch->count = i;
            return false;
        }
    }
    return true;
}

const char *page_read(struct page_reader *reader, struct page_batch *batch, size_t start)
{
    const struct traced_kernel *kernel = reader->kernel;
    const char *page = batch->pages.data + start;
    size_t size = MIN(reader->layout.size, batch->pages.size - start), first = batch->count;
    batch->cpu = reader->cpu;
    if (size < reader->layout.start)
        return "is shorter than its header";
    uint64_t stamp = order_load(page, 8, kernel->big_endian);
    uint32_t commit = (uint32_t)order_load(page + 8, kernel->long_size, kernel->big_endian);
    size_t used = reader->layout.start + (commit & LOW_BITS);
    bool has_count = commit & PAGE_MISSED_EVENTS && commit & PAGE_MISSED_COUNT;
    size_t needed = used + (has_count ? kernel->long_size : 0);
    if (needed > reader->layout.size)
        return "says that it holds more than a page can";
    if (commit & PAGE_MISSED_EVENTS)
        page_reader_lose(
            reader, has_count && needed <= size
                        ? value_uint(order_load(page + used, kernel->long_size, kernel->big_endian))
                        : NO_VALUE);
    else if (!stamp && !commit) /* zeros, where a crash kept the page from reaching the disk */
        page_reader_lose(reader, NO_VALUE);
    size_t most = first + used / SMALLEST_EVENT;
    if (most > batch->capacity) /* not GROW, whose zeros would make unused room take memory */
        batch->entries =
            mem_resize(batch->entries, batch->capacity = 2 * most, sizeof(struct page_entry));
    size_t at = start + reader->layout.start, end = start + MIN(used, size);
    bool may_step_back = stamp > INT64_MAX;
    bool whole = kernel->big_endian ? walk_events(batch, at, end, stamp, true, &may_step_back)
                                    : walk_events(batch, at, end, stamp, false, &may_step_back);
    /* Of raw stamps that only rise, none is out of range unless the last is. */
    bool is_plain = !kernel->time_of && !may_step_back &&
                    (batch->count == first ||
                     (uint64_t)batch->entries[batch->count - 1].time < TOURNAMENT_ENDED);
    bool timely = is_plain || set_times(reader, batch, first);
    if (batch->count > first) {
        if (reader->in_gap)
            insert_gap(reader, batch, first);
        reader->latest = batch->entries[batch->count - 1].time;
    }
    return !timely                   ? "has a time that is out of range"
           : !whole || needed > size ? "ends in the middle of an event"
                                     : NULL;
}

void page_reader_end(struct page_reader *reader, struct page_batch *batch)
{
    batch->cpu = reader->cpu;
    if (reader->in_gap)
        insert_gap(reader, batch, batch->count);
}

void page_batch_free(struct page_batch *batch)
{
    buffer_free(&batch->pages);
    buffer_free(&batch->losses);
    free(batch->entries);
}
