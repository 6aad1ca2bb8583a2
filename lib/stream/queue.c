#include "stream/queue.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/mem.h"

/* Whole frames. */
struct queue_chunk {
    struct queue_chunk *next;
    size_t size;
    bool is_in_file;
    uint64_t offset;
    char bytes[];
};

static bool spill(struct queue *queue, const char *bytes, size_t size)
{
    if (queue->fd < 0 && (queue->fd = file_scratch()) < 0)
        return false;
    queue->file_size += size;
    return file_write(queue->fd, file_scratch_name(), bytes, size);
}

static bool add_chunk(void *context, const char *bytes, size_t size)
{
    struct queue *queue = context;
    bool spills = queue->memory_size + size > queue->memory_limit;
    struct queue_chunk *chunk = mem_resize(NULL, 1, sizeof *chunk + (spills ? 0 : size));
    *chunk = (struct queue_chunk){.size = size, .is_in_file = spills, .offset = queue->file_size};
    *(queue->first ? &queue->last->next : &queue->first) = chunk;
    queue->last = chunk;
    queue->size += size;
    if (spills)
        return spill(queue, bytes, size);
    memcpy(chunk->bytes, bytes, size);
    queue->memory_size += size;
    return true;
}

void queue_init(struct queue *queue, size_t memory_limit)
{
    *queue = (struct queue){.memory_limit = memory_limit, .fd = -1};
    queue->writer = writer_new((struct sink){add_chunk, queue});
    decoder_init(&queue->decoder);
}

static bool load_chunk(struct queue *queue)
{
    if (!queue->first && !writer_flush(queue->writer))
        return false;
    struct queue_chunk *chunk = queue->first;
    if (!chunk)
        return error_set("a queue of records is empty");
    char *bytes = buffer_room(&queue->reading, chunk->size);
    bool ok = !chunk->is_in_file ||
              file_read_at(queue->fd, file_scratch_name(), bytes, chunk->size, chunk->offset);
    if (!chunk->is_in_file) {
        memcpy(bytes, chunk->bytes, chunk->size);
        queue->memory_size -= chunk->size;
    }
    queue->unread = (struct cursor){.at = bytes, .end = bytes + chunk->size};
    queue->size -= chunk->size;
    queue->first = chunk->next;
    free(chunk);
    if (!queue->first && queue->file_size)
        queue->file_size = (uint64_t)lseek(queue->fd, 0, SEEK_SET);
    return ok;
}

bool queue_take(struct queue *queue, struct record *record)
{
    while (!rows_next(&queue->decoder.rows, record)) {
        enum item item = decoder_next(&queue->decoder, &queue->unread);
        if (item == ITEM_ERROR || (item == ITEM_MORE && !load_chunk(queue)))
            return false;
    }
    return true;
}

void queue_free(struct queue *queue)
{
    for (struct queue_chunk *chunk; (chunk = queue->first); free(chunk))
        queue->first = chunk->next;
    if (queue->fd >= 0)
        close(queue->fd);
    writer_free(queue->writer);
    decoder_free(&queue->decoder);
    buffer_free(&queue->reading);
}
