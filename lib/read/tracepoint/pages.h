/* The ring buffer pages of one CPU, as batches of events with their times. */
#ifndef TK_READ_TRACEPOINT_PAGES_H
#define TK_READ_TRACEPOINT_PAGES_H

#include "base/tournament.h"
#include "read/span.h"
#include "read/tracepoint/kernel.h"
#include "stream/loss.h"

/* An event in the batch's `pages`. With a size of 0 it is a gap instead, and the offset is that of
 * a struct loss in `losses`; a gap that no event precedes has the time INT64_MIN. */
struct page_entry {
    int64_t time; /* below TOURNAMENT_ENDED */
    uint32_t offset, size;
};

/* A zeroed one is empty. */
struct page_batch {
    struct buffer pages, losses;
    struct page_entry *entries;
    size_t count, capacity;
    uint32_t cpu;
};

enum { SMALLEST_PAGE = 64 };

/* From the text of events/header_page. */
struct page_layout {
    unsigned long_size; /* the kernel's */
    unsigned start;     /* where a page's events begin */
    size_t size;
};

/* False, with no error set, if the text makes no sense. */
bool page_layout_parse(struct page_layout *layout, const char *text);

/* What is carried from one page of a CPU to the next. */
struct page_reader {
    const struct traced_kernel *kernel;
    struct page_layout layout;
    uint32_t cpu;
    int64_t latest; /* no event that has been read is later, and no gap to come is earlier */
    bool in_gap;
    struct value lost;
};

static inline struct page_reader page_reader_start(const struct traced_kernel *kernel,
                                                   struct page_layout layout, uint32_t cpu)
{
    return (struct page_reader){kernel, layout, cpu, .latest = INT64_MIN};
}

/* Adds the events of the page that begins at `start` in `batch->pages`. Returns what is wrong with
 * the page, or NULL. The events before a fault are added. */
const char *page_read(struct page_reader *reader, struct page_batch *batch, size_t start);

/* Opens a gap, which the next event ends. Gaps with no event between them are one. */
void page_reader_lose(struct page_reader *reader, struct value count);

/* After the last page: adds the gap that no event has ended, if there is one. */
void page_reader_end(struct page_reader *reader, struct page_batch *batch);

static inline void page_batch_clear(struct page_batch *batch)
{
    batch->pages.size = batch->losses.size = batch->count = 0;
}

void page_batch_free(struct page_batch *batch);

/* In text that the kernel wrote: the number after `label`, which is looked for after `context`; or
 * 0 if it is not there. */
uint64_t number_after(const char *text, const char *context, const char *label);

#endif
