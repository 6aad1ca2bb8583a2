/* Gives the second pass its items in order of time and then of arrival, with the events of each run
 * among them, decoded. A thread may do this ahead, a batch at a time. */
#ifndef TK_READ_PERFETTO_MERGE_H
#define TK_READ_PERFETTO_MERGE_H

#include "base/input.h"
#include "read/perfetto/bundle.h"
#include "read/perfetto/catalog.h"

struct merged_item {
    uint32_t size; /* with all that follows it */
    uint16_t cpu;
    uint8_t kind;
    bool is_decoded; /* it is an event of a run, from `cpu` */
    union {
        int64_t ts; /* which each of these begins with */
        struct plain_event plain;
        struct compact_event compact;
        struct {
            int64_t ts;
            uint32_t group, size; /* its bytes after the kind follow; a SORTED_RUN has none */
        } sorted;
    };
};

struct merged_batch {
    struct buffer items;
    char *failure;           /* which follows them */
    struct event_run *ended; /* a list of runs that the items borrow from */
};

struct item_merge;

/* Takes over the sorter, which is sealed. The input outlives it. */
struct item_merge *item_merge_new(struct sorter *sorter, const struct input *input,
                                  bool uses_thread) RETURNS_NONNULL;

/* It lasts until the next call. NULL after the last. */
const struct merged_batch *item_merge_next(struct item_merge *merge);

/* Accepts NULL. */
void item_merge_free(struct item_merge *merge);

#endif
