/* A queue of pieces of the input, which threads read and match ahead while the caller takes them in
 * order. All calls come from that one caller. */
#ifndef TK_READ_TEXT_CHUNKS_H
#define TK_READ_TEXT_CHUNKS_H

#include "base/ahead.h"
#include "read/text/fast/match.h"

/* Where a chunk's text is: in `bytes`, or if that is NULL in a file, which may end sooner. */
struct chunk_origin {
    const char *bytes;
    int fd;
    uint64_t offset;
    size_t size;
    int64_t arrival; /* the caller's own */
};

/* It begins and ends anywhere: before `lines` is the end of an earlier line, and after them the
 * start of a later one. With no newline in it, `lines` is NULL. */
struct chunk {
    struct chunk_origin origin;
    char *text;
    size_t size;
    int error; /* errno, if reading it failed */
    struct span lines;
    struct matches matches;
    size_t matcher;          /* which one made them; below AHEAD_THREAD_LIMIT */
    unsigned templates_seen; /* how many there were when it was matched */
};

struct chunk_queue;

/* The caller works too, and counts among the `jobs`. Threads start only once there is much to do.
 * Without `templates` no entries are made. */
struct chunk_queue *chunks_new(const struct templates *templates, enum scanner scanner,
                               int64_t jobs, size_t chunk_size) RETURNS_NONNULL;
void chunks_free(struct chunk_queue *chunks);

size_t chunks_waiting(const struct chunk_queue *chunks);
bool chunks_have_room(const struct chunk_queue *chunks);

/* It needs room. */
void chunks_add(struct chunk_queue *chunks, struct chunk_origin origin);

/* One of those that are waiting; 0 is the oldest. */
const struct chunk *chunks_peek(struct chunk_queue *chunks, size_t index);
/* Takes the oldest. It holds until the next is added. */
const struct chunk *chunks_take(struct chunk_queue *chunks);

/* Makes a chunk outside the queue, with sightings but no entries. It holds until the next call. */
const struct chunk *chunks_glance(struct chunk_queue *chunks, struct chunk_origin origin);

#endif
