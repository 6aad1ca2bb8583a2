#include "read/dat/ahead.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/signals.h"

/* More threads than this would only wait for the one that merges. */
enum { THREAD_LIMIT = 4, BATCHES_AHEAD = 12 };

struct lane {
    struct pager pager; /* belongs to the thread that set `busy` */
    bool busy, ended;
    int64_t horizon;             /* how far it has been filled */
    struct batch *ready, *given; /* the first is a queue */
};

struct ahead {
    pthread_mutex_t lock; /* guards everything but the threads and the unpacker */
    pthread_cond_t has_room, has_batch;
    struct lane *lanes;
    size_t count;
    size_t pending; /* batches that are ready or being filled */
    struct batch *spare;
    bool stopping;

    pthread_t threads[THREAD_LIMIT];
    size_t thread_count;
    struct unpacker unpacker; /* the caller's */
};

/* The merge goes by time, so the lane that has been filled least far will run out first. */
static struct lane *most_urgent(const struct ahead *ahead)
{
    struct lane *best = NULL;
    if (ahead->pending >= BATCHES_AHEAD)
        return NULL;
    for (struct lane *lane = ahead->lanes; lane < ahead->lanes + ahead->count; lane++)
        if (!lane->busy && !lane->ended && (!best || lane->horizon < best->horizon))
            best = lane;
    return best;
}

/* Lets go of the lock meanwhile. */
static void fill_lane(struct ahead *ahead, struct lane *lane, struct unpacker *unpacker)
{
    struct batch *batch = ahead->spare;
    if (batch)
        ahead->spare = batch->next;
    lane->busy = true;
    ahead->pending++;
    pthread_mutex_unlock(&ahead->lock);
    if (!batch)
        batch = NEW(struct batch);
    pager_fill(&lane->pager, unpacker, batch);
    pthread_mutex_lock(&ahead->lock);
    lane->busy = false;
    lane->ended = batch->is_last;
    lane->horizon = lane->pager.latest;
    struct batch **end = &lane->ready;
    while (*end)
        end = &(*end)->next;
    *end = batch;
    batch->next = NULL;
}

static void *work(void *context)
{
    struct ahead *ahead = context;
    struct unpacker unpacker = {0};
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->stopping) {
        struct lane *lane = most_urgent(ahead);
        if (lane) {
            fill_lane(ahead, lane, &unpacker);
            pthread_cond_signal(&ahead->has_batch);
        } else {
            pthread_cond_wait(&ahead->has_room, &ahead->lock);
        }
    }
    pthread_mutex_unlock(&ahead->lock);
    unpacker_free(&unpacker);
    return NULL;
}

struct ahead *ahead_start(const struct pager *pagers, size_t count, size_t jobs)
{
    struct ahead *ahead = NEW(struct ahead);
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->has_room, NULL);
    pthread_cond_init(&ahead->has_batch, NULL);
    ahead->lanes = mem_alloc(count, sizeof *ahead->lanes);
    ahead->count = count;
    for (size_t i = 0; i < count; i++)
        ahead->lanes[i] = (struct lane){.pager = pagers[i], .horizon = INT64_MIN};

    /* Signals are the caller's. If a thread cannot be had, the caller does its work. */
    sigset_t previous = signals_block();
    while (ahead->thread_count < MIN(MIN(jobs - 1, count), THREAD_LIMIT) &&
           pthread_create(&ahead->threads[ahead->thread_count], NULL, work, ahead) == 0)
        ahead->thread_count++;
    signals_restore(&previous);
    return ahead;
}

const struct batch *ahead_next(struct ahead *ahead, size_t index)
{
    struct lane *lane = &ahead->lanes[index];
    pthread_mutex_lock(&ahead->lock);
    if (lane->given) {
        lane->given->next = ahead->spare;
        ahead->spare = lane->given;
    }
    while (!lane->ready && !lane->ended) {
        struct lane *chosen = lane->busy ? most_urgent(ahead) : lane;
        if (chosen)
            fill_lane(ahead, chosen, &ahead->unpacker);
        else
            pthread_cond_wait(&ahead->has_batch, &ahead->lock);
    }
    if ((lane->given = lane->ready)) {
        lane->ready = lane->given->next;
        lane->given->next = NULL;
        ahead->pending--;
    }
    /* Waking a thread costs more than a little waiting, so it is given several batches to fill. */
    bool is_low = ahead->pending <= BATCHES_AHEAD / 2;
    pthread_mutex_unlock(&ahead->lock);
    if (is_low)
        pthread_cond_broadcast(&ahead->has_room);
    return lane->given;
}

static void free_batches(struct batch *batch)
{
    for (struct batch *next; batch; batch = next) {
        next = batch->next;
        batch_release(batch);
        free(batch);
    }
}

void ahead_stop(struct ahead *ahead)
{
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->stopping = true;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_broadcast(&ahead->has_room);
    for (size_t i = 0; i < ahead->thread_count; i++)
        pthread_join(ahead->threads[i], NULL);
    for (size_t i = 0; i < ahead->count; i++) {
        free_batches(ahead->lanes[i].ready);
        free_batches(ahead->lanes[i].given);
    }
    free_batches(ahead->spare);
    unpacker_free(&ahead->unpacker);
    pthread_cond_destroy(&ahead->has_batch);
    pthread_cond_destroy(&ahead->has_room);
    pthread_mutex_destroy(&ahead->lock);
    free(ahead->lanes);
    free(ahead);
}
