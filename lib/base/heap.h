/* A heap for merging by time. The least entry, entries[0], has the earliest time, and the lowest
 * index among equal times. A zeroed heap is empty. */
#ifndef TK_BASE_HEAP_H
#define TK_BASE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

struct heap_entry {
    int64_t time;
    size_t index;
};

struct heap {
    struct heap_entry *entries;
    size_t count, capacity;
};

static inline bool heap_is_before(struct heap_entry a, struct heap_entry b)
{
    return UNLIKELY(a.time == b.time) ? a.index < b.index : a.time < b.time;
}

static inline void heap_replace_top(struct heap *heap, struct heap_entry entry)
{
    struct heap_entry *entries = heap->entries;
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap_is_before(entries[child + 1], entries[child]);
        if (!heap_is_before(entries[child], entry))
            break;
        entries[at] = entries[child];
    }
    entries[at] = entry;
}

static inline void heap_retime_top(struct heap *heap, int64_t time)
{
    heap_replace_top(heap, (struct heap_entry){time, heap->entries[0].index});
}

static inline void heap_pop(struct heap *heap)
{
    heap_replace_top(heap, heap->entries[--heap->count]);
}

void heap_push(struct heap *heap, struct heap_entry entry);
void heap_free(struct heap *heap);

#endif
