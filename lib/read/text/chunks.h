/* A queue of pieces of the input, which threads read and match ahead while the caller takes them in
 * order. All calls come from that one caller. */
#ifndef TK_READ_TEXT_CHUNKS_H
#define TK_READ_TEXT_CHUNKS_H

#include "read/text/match.h"

/* More would only wait for the caller, who writes all the rows. */
enum { MATCHER_LIMIT = 5 };

/* It begins and ends anywhere: before `lines` is the end of an earlier line, and after them the
 * start of a later one. With no newline in it, `lines` is NULL. */
struct chunk {
    char *text;
    size_t size;
    int error; /* errno, if reading it failed */
    struct span lines;
    struct buffer entries;
    size_t matcher;          /* which one made them */
    unsigned templates_seen; /* how many there were when it was matched */

    int fd; /* to read it from, or -1 */
    uint64_t offset;
    bool ready;
};

struct chunks;

/* The caller works too, and counts among the `jobs`. Threads start only once there is much to do.
 * Without `templates` no entries are made. */
struct chunks *chunks_new(const struct templates *templates, enum scanner scanner, int64_t jobs,
                          size_t chunk_size) RETURNS_NONNULL;
void chunks_free(struct chunks *chunks);

size_t chunks_waiting(const struct chunks *chunks);
bool chunks_have_room(const struct chunks *chunks);

/* These need room. A chunk of a file is short only at the file's end. */
void chunks_add_from_file(struct chunks *chunks, int fd, uint64_t offset);
void chunks_add_copy(struct chunks *chunks, const char *bytes, size_t size);

/* Takes the oldest, of which there must be one. It holds until the next is added. */
const struct chunk *chunks_take(struct chunks *chunks);

#endif
