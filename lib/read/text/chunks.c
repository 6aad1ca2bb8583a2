#include "read/text/chunks.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/signals.h"

enum {
    WORKER_LIMIT = MATCHER_LIMIT - 1,
    CHUNKS_PER_JOB = 3,
    QUEUE_LIMIT = CHUNKS_PER_JOB * MATCHER_LIMIT,
    CHUNKS_BEFORE_THREADS = 2,
    WORKER_STACK_SIZE = 256 * 1024,
};

struct worker {
    struct chunks *chunks;
    size_t matcher;
    pthread_t thread;
};

struct chunks {
    const struct templates *templates;
    enum scanner scanner;
    struct matcher *matchers[MATCHER_LIMIT]; /* the caller's is the first */
    struct worker workers[WORKER_LIMIT];
    size_t worker_count, workers_wanted;
    size_t chunk_size;
    uint64_t bytes;

    /* Chunk n is at n % depth. The lock guards `added`, `claimed`, `closing` and each `ready`. */
    struct chunk queue[QUEUE_LIMIT];
    size_t depth;
    uint64_t added, claimed, taken;
    bool closing;
    pthread_mutex_t lock;
    pthread_cond_t more_work, more_ready;
};

struct chunks *chunks_new(const struct templates *templates, enum scanner scanner, int64_t jobs,
                          size_t chunk_size)
{
    struct chunks *chunks = NEW(struct chunks);
    chunks->templates = templates;
    chunks->scanner = scanner;
    chunks->matchers[0] = matcher_new(templates, scanner);
    chunks->workers_wanted = (size_t)MIN(jobs - 1, WORKER_LIMIT);
    chunks->chunk_size = chunk_size;
    chunks->depth = 1;
    pthread_mutex_init(&chunks->lock, NULL);
    pthread_cond_init(&chunks->more_work, NULL);
    pthread_cond_init(&chunks->more_ready, NULL);
    return chunks;
}

void chunks_free(struct chunks *chunks)
{
    pthread_mutex_lock(&chunks->lock);
    chunks->closing = true;
    pthread_cond_broadcast(&chunks->more_work);
    pthread_mutex_unlock(&chunks->lock);
    for (size_t i = 0; i < chunks->worker_count; i++)
        pthread_join(chunks->workers[i].thread, NULL);
    for (size_t i = 0; i < MATCHER_LIMIT; i++)
        free(chunks->matchers[i]);
    for (size_t i = 0; i < QUEUE_LIMIT; i++) {
        free(chunks->queue[i].text);
        buffer_free(&chunks->queue[i].entries);
    }
    pthread_cond_destroy(&chunks->more_ready);
    pthread_cond_destroy(&chunks->more_work);
    pthread_mutex_destroy(&chunks->lock);
    free(chunks);
}

static void read_chunk(struct chunk *chunk, size_t size)
{
    for (ssize_t got = 1; got && !chunk->error && chunk->size < size;) {
        got = pread(chunk->fd, chunk->text + chunk->size, size - chunk->size,
                    (off_t)(chunk->offset + chunk->size));
        chunk->error = got < 0 && errno != EINTR ? errno : 0;
        chunk->size += (size_t)MAX(got, 0);
    }
}

static void prepare(const struct chunks *chunks, size_t matcher, struct chunk *chunk)
{
    if (chunk->fd >= 0)
        read_chunk(chunk, chunks->chunk_size);
    const char *first = memchr(chunk->text, '\n', chunk->size);
    const char *last = memrchr(chunk->text, '\n', chunk->size);
    chunk->lines = first ? (struct span){first + 1, last + 1} : (struct span){0};
    if (!chunks->templates || !first)
        return;
    chunk->templates_seen = chunks->templates->count;
    /* On a copy, which shares no cache line with the other chunks. */
    struct buffer entries = chunk->entries;
    matcher_run(chunks->matchers[matcher], chunk->lines, &entries);
    chunk->matcher = matcher;
    chunk->entries = entries;
}

/* With the lock held, and a chunk that nobody has claimed. */
static void do_next(struct chunks *chunks, size_t matcher)
{
    struct chunk *chunk = &chunks->queue[chunks->claimed++ % chunks->depth];
    pthread_mutex_unlock(&chunks->lock);
    prepare(chunks, matcher, chunk);
    pthread_mutex_lock(&chunks->lock);
    chunk->ready = true;
    pthread_cond_signal(&chunks->more_ready);
}

static void *work(void *context)
{
    struct worker *worker = context;
    struct chunks *chunks = worker->chunks;
    pthread_mutex_lock(&chunks->lock);
    while (!chunks->closing) {
        if (chunks->claimed < chunks->added)
            do_next(chunks, worker->matcher);
        else
            pthread_cond_wait(&chunks->more_work, &chunks->lock);
    }
    pthread_mutex_unlock(&chunks->lock);
    return NULL;
}

/* While the queue is empty. A thread that cannot start only costs speed. */
static void start_workers(struct chunks *chunks)
{
    pthread_attr_t attributes;
    chunks->depth = CHUNKS_PER_JOB * (chunks->workers_wanted + 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);
    sigset_t previous = signals_block();
    for (; chunks->workers_wanted; chunks->workers_wanted--) {
        struct worker *worker = &chunks->workers[chunks->worker_count];
        worker->chunks = chunks;
        worker->matcher = chunks->workers_wanted;
        chunks->matchers[worker->matcher] = matcher_new(chunks->templates, chunks->scanner);
        if (pthread_create(&worker->thread, &attributes, work, worker) == 0)
            chunks->worker_count++;
    }
    signals_restore(&previous);
    pthread_attr_destroy(&attributes);
}

size_t chunks_waiting(const struct chunks *chunks)
{
    return (size_t)(chunks->added - chunks->taken);
}

bool chunks_have_room(const struct chunks *chunks)
{
    return chunks_waiting(chunks) < chunks->depth;
}

static struct chunk *next_free(struct chunks *chunks)
{
    if (chunks->workers_wanted && chunks->bytes >= CHUNKS_BEFORE_THREADS * chunks->chunk_size)
        start_workers(chunks);
    struct chunk *chunk = &chunks->queue[chunks->added % chunks->depth];
    /* Some processors copy four times as fast to a buffer that is aligned like the file's pages. */
    char *text = chunk->text ? chunk->text : mem_alloc_aligned(chunks->chunk_size + MATCH_PADDING);
    *chunk = (struct chunk){.text = text, .entries = chunk->entries, .fd = -1};
    return chunk;
}

static void submit(struct chunks *chunks)
{
    pthread_mutex_lock(&chunks->lock);
    /* The caller will do a lone one itself, sooner than a thread would wake. */
    bool several = chunks->added++ > chunks->taken;
    pthread_mutex_unlock(&chunks->lock);
    if (several)
        pthread_cond_signal(&chunks->more_work);
}

void chunks_add_from_file(struct chunks *chunks, int fd, uint64_t offset)
{
    struct chunk *chunk = next_free(chunks);
    chunk->fd = fd;
    chunk->offset = offset;
    submit(chunks);
}

void chunks_add_copy(struct chunks *chunks, const char *bytes, size_t size)
{
    struct chunk *chunk = next_free(chunks);
    memcpy(chunk->text, bytes, chunk->size = size);
    submit(chunks);
}

const struct chunk *chunks_take(struct chunks *chunks)
{
    struct chunk *chunk = &chunks->queue[chunks->taken++ % chunks->depth];
    pthread_mutex_lock(&chunks->lock);
    while (!chunk->ready) {
        if (chunks->claimed < chunks->added)
            do_next(chunks, 0);
        else
            pthread_cond_wait(&chunks->more_ready, &chunks->lock);
    }
    pthread_mutex_unlock(&chunks->lock);
    chunks->bytes += chunk->size;
    return chunk;
}
