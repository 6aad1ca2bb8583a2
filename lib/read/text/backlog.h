/* Pieces of a stream that have been surveyed, and wait to be read: in memory, and past a few
 * megabytes in a scratch file. */
#ifndef TK_READ_TEXT_BACKLOG_H
#define TK_READ_TEXT_BACKLOG_H

#include "base/buffer.h"
#include "read/span.h"

struct backlog {
    size_t count;
    struct buffer memory, taken;
    size_t memory_at;
    int fd; /* or -1 */
    uint64_t file_at, file_size, file_limit;
};

void backlog_init(struct backlog *backlog, uint64_t file_limit);
void backlog_free(struct backlog *backlog);

/* False if there is no room, which is no error. */
bool backlog_add(struct backlog *backlog, struct span text, int64_t arrival);

/* The oldest piece, of which there must be one. It holds until the next call. False with an error.
 */
bool backlog_take(struct backlog *backlog, struct span *text, int64_t *arrival);

#endif
