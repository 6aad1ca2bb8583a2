/* Records kept in their order until they are wanted: a stream that is written at one end and read
 * at the other. What does not fit in a few megabytes waits in a scratch file. */
#ifndef TK_STREAM_QUEUE_H
#define TK_STREAM_QUEUE_H

#include "stream/writer.h"

struct queue {
    struct writer *writer;  /* records go in here */
    struct decoder decoder; /* of the other end */
    uint64_t size;          /* bytes that wait, give or take a frame */

    struct queue_chunk *first, *last;
    size_t memory_limit, memory_size;
    int fd; /* or -1 */
    uint64_t file_size;
    struct buffer reading;
    struct cursor unread;
};

/* Past `memory_limit` bytes it uses the file. The queue must not move. */
void queue_init(struct queue *queue, size_t memory_limit);

/* The oldest record, valid until the next call. The caller knows that there is one, so false is an
 * error, of the scratch file. */
bool queue_take(struct queue *queue, struct record *record);

void queue_free(struct queue *queue);

#endif
