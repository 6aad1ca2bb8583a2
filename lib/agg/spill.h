/* Bytes that are appended and read back later. The latest are in memory, and the rest in a scratch
 * file, which is made only when it is needed. A zeroed spill is empty. */
#ifndef TK_AGG_SPILL_H
#define TK_AGG_SPILL_H

#include "base/buffer.h"

struct spill {
    struct buffer latest;
    uint64_t written; /* to the file, which is open unless this is 0 */
    int fd;
};

/* Keeps at most about `memory` bytes out of the file. After a failure it can only be freed. */
bool spill_add(struct spill *spill, const void *bytes, size_t size, size_t memory);

static inline uint64_t spill_size(const struct spill *spill)
{
    return spill->written + spill->latest.size;
}

/* The bytes must all have been added. */
bool spill_read(const struct spill *spill, uint64_t offset, void *into, size_t size);

/* Calls `visit` for each item of a spill whose items are all of one size. */
bool spill_replay(const struct spill *spill, size_t size, bool backwards,
                  void (*visit)(void *context, const void *item), void *context);

/* Leaves it empty. */
void spill_free(struct spill *spill);

#endif
