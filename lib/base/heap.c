#include "base/heap.h"

#include <stdlib.h>

#include "base/mem.h"

void heap_push(struct heap *heap, struct heap_entry entry)
{
    GROW(heap->entries, heap->capacity, heap->count + 1);
    size_t at = heap->count++;
    for (; at && heap_is_before(entry, heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = entry;
}

void heap_free(struct heap *heap)
{
    free(heap->entries);
    *heap = (struct heap){0};
}
