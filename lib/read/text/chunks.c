#include "read/text/chunks.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"

enum {
    CHUNKS_PER_JOB = 3,
    CHUNK_QUEUE_LIMIT = CHUNKS_PER_JOB * AHEAD_THREAD_LIMIT,
    CHUNKS_BEFORE_THREADS = 2,
};

struct chunk_queue {
    const struct templates *templates;
    enum scanner scanner;
    size_t chunk_size, jobs;
    struct ahead *ahead;
    struct matcher *matchers[AHEAD_THREAD_LIMIT], *glance_matcher;

    /* Chunk n is at n % depth, which is also its lane. */
    struct chunk queue[CHUNK_QUEUE_LIMIT], glance;
    size_t depth;
    uint64_t added, ready, taken;
    uint64_t bytes_taken;
};

static void begin_chunk(const struct chunk_queue *chunks, struct chunk *chunk,
                        struct chunk_origin origin)
{
    /* Some processors copy four times as fast to a buffer that is aligned like the file's pages. */
    char *text = chunk->text ? chunk->text : mem_alloc_aligned(chunks->chunk_size + MATCH_PADDING);
    *chunk = (struct chunk){.origin = origin, .text = text, .matches = chunk->matches};
    if (origin.bytes)
        memcpy(text, origin.bytes, chunk->size = origin.size);
}

static void read_chunk(struct chunk *chunk)
{
    const struct chunk_origin *origin = &chunk->origin;
    for (ssize_t got = 1; got && !chunk->error && chunk->size < origin->size;) {
        got = pread(origin->fd, chunk->text + chunk->size, origin->size - chunk->size,
                    (off_t)(origin->offset + chunk->size));
        chunk->error = got < 0 && errno != EINTR ? errno : 0;
        chunk->size += (size_t)MAX(got, 0);
    }
}

static void finish_chunk(const struct chunk_queue *chunks, struct chunk *chunk,
                         struct matcher **matcher, const struct templates *templates)
{
    read_chunk(chunk);
    const char *first = memchr(chunk->text, '\n', chunk->size);
    const char *last = memrchr(chunk->text, '\n', chunk->size);
    chunk->lines = first ? (struct span){first + 1, last + 1} : (struct span){0};
    chunk->templates_seen = templates ? templates->count : 0;
    if (!*matcher)
        *matcher = matcher_new(templates, chunks->scanner);
    /* Works on a local copy, which shares no cache line with the other chunks. */
    struct matches matches = chunk->matches;
    matcher_run(*matcher, chunk->lines, &matches);
    chunk->matches = matches;
}

static int64_t fill_chunk(void *context, size_t lane, void *item, size_t thread)
{
    struct chunk_queue *chunks = context;
    (void)item;
    chunks->queue[lane].matcher = thread;
    finish_chunk(chunks, &chunks->queue[lane], &chunks->matchers[thread], chunks->templates);
    return AHEAD_END;
}

struct chunk_queue *chunks_new(const struct templates *templates, enum scanner scanner,
                               int64_t jobs, size_t chunk_size)
{
    struct chunk_queue *chunks = NEW(struct chunk_queue);
    chunks->templates = templates;
    chunks->scanner = scanner;
    chunks->chunk_size = chunk_size;
    chunks->jobs = (size_t)MIN(jobs, AHEAD_THREAD_LIMIT);
    chunks->depth = CHUNKS_PER_JOB * chunks->jobs;
    chunks->ahead = ahead_new((struct ahead_work){.lane_count = chunks->depth,
                                                  .depth = 2 * chunks->depth,
                                                  .context = chunks,
                                                  .fill = fill_chunk});
    return chunks;
}

static void free_chunk(struct chunk *chunk)
{
    free(chunk->text);
    buffer_free(&chunk->matches.entries);
    buffer_free(&chunk->matches.sightings);
}

void chunks_free(struct chunk_queue *chunks)
{
    ahead_free(chunks->ahead);
    for (size_t i = 0; i < AHEAD_THREAD_LIMIT; i++)
        free(chunks->matchers[i]);
    for (size_t i = 0; i < chunks->depth; i++)
        free_chunk(&chunks->queue[i]);
    free(chunks->glance_matcher);
    free_chunk(&chunks->glance);
    free(chunks);
}

size_t chunks_waiting(const struct chunk_queue *chunks)
{
    return (size_t)(chunks->added - chunks->taken);
}

bool chunks_have_room(const struct chunk_queue *chunks)
{
    return chunks_waiting(chunks) < chunks->depth;
}

void chunks_add(struct chunk_queue *chunks, struct chunk_origin origin)
{
    size_t lane = (size_t)(chunks->added % chunks->depth);
    if (chunks->jobs > 1 && chunks->bytes_taken >= CHUNKS_BEFORE_THREADS * chunks->chunk_size) {
        ahead_start_threads(chunks->ahead, chunks->jobs);
        chunks->jobs = 1;
    }
    begin_chunk(chunks, &chunks->queue[lane], origin);
    ahead_open(chunks->ahead, lane, (int64_t)chunks->added++);
}

const struct chunk *chunks_peek(struct chunk_queue *chunks, size_t index)
{
    while (chunks->ready <= chunks->taken + index)
        ahead_next(chunks->ahead, (size_t)(chunks->ready++ % chunks->depth));
    return &chunks->queue[(chunks->taken + index) % chunks->depth];
}

const struct chunk *chunks_take(struct chunk_queue *chunks)
{
    const struct chunk *chunk = chunks_peek(chunks, 0);
    chunks->taken++;
    chunks->bytes_taken += chunk->size;
    return chunk;
}

const struct chunk *chunks_glance(struct chunk_queue *chunks, struct chunk_origin origin)
{
    begin_chunk(chunks, &chunks->glance, origin);
    finish_chunk(chunks, &chunks->glance, &chunks->glance_matcher, NULL);
    return &chunks->glance;
}
