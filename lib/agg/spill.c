#include "agg/spill.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"

enum { ITEMS_A_READ = 1024 };

bool spill_add(struct spill *spill, const void *bytes, size_t size, size_t memory)
{
    size_t held = spill->latest.size;
    if (held && held + size >= memory) {
        if (!spill->written && (spill->fd = file_scratch()) < 0)
            return false;
        spill->written += held;
        spill->latest.size = 0;
        if (!file_write(spill->fd, file_scratch_name(), spill->latest.data, held))
            return false;
    }
    buffer_add(&spill->latest, bytes, size);
    return true;
}

bool spill_read(const struct spill *spill, uint64_t offset, void *into, size_t size)
{
    size_t filed = offset < spill->written ? (size_t)MIN(spill->written - offset, size) : 0;
    if (filed < size)
        memcpy((char *)into + filed, spill->latest.data + (offset + filed - spill->written),
               size - filed);
    return !filed || file_read_at(spill->fd, file_scratch_name(), into, filed, offset);
}

bool spill_replay(const struct spill *spill, size_t size, bool backwards,
                  void (*visit)(void *context, const void *item), void *context)
{
    char *items = mem_alloc(ITEMS_A_READ, size);
    uint64_t total = spill_size(spill) / size;
    bool ok = true;
    for (uint64_t done = 0; ok && done < total; done += ITEMS_A_READ) {
        size_t count = (size_t)MIN(total - done, ITEMS_A_READ);
        ok = spill_read(spill, (backwards ? total - done - count : done) * size, items,
                        count * size);
        for (size_t i = 0; ok && i < count; i++)
            visit(context, items + (backwards ? count - 1 - i : i) * size);
    }
    free(items);
    return ok;
}

void spill_free(struct spill *spill)
{
    if (spill->written)
        close(spill->fd);
    buffer_free(&spill->latest);
    *spill = (struct spill){0};
}
