/* Merges the events of ring buffers by time, and puts them and their gaps into the feed. Among
 * equal times the lower buffer comes first, as in trace-cmd. */
#ifndef TK_READ_TRACEPOINT_MERGE_H
#define TK_READ_TRACEPOINT_MERGE_H

#include "read/source.h"
#include "read/tracepoint/events.h"
#include "read/tracepoint/pages.h"

/* Gives a buffer's next batch, which lasts until the next call for that buffer; or NULL if it has
 * none for now. */
typedef const struct page_batch *next_page_batch(void *context, size_t buffer);

struct ring_merge;

/* `events` and the feed outlive it. */
struct ring_merge *ring_merge_new(struct tracepoints *events, struct feed *feed,
                                  size_t buffer_count, next_page_batch *next,
                                  void *context) RETURNS_NONNULL;
/* Accepts NULL. */
void ring_merge_free(struct ring_merge *merge);

/* Asks for a batch from each buffer that has none, as all do at first. */
void ring_merge_resume(struct ring_merge *merge);

/* One step of a source. STEP_DONE means that the batches hold nothing more up to the time `until`,
 * or that the feed's window has ended. */
enum step ring_merge_step(struct ring_merge *merge, int64_t until);

#endif
