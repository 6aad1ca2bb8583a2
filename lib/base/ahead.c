#include "base/ahead.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/signals.h"

enum { THREAD_STACK_SIZE = 256 * 1024 };

struct ahead_item {
    struct ahead_item *next;
    max_align_t bytes[];
};

struct ahead_lane {
    bool is_busy;
    int64_t position;
    struct ahead_item *ready; /* a queue */
    struct ahead_item *taken;
};

struct ahead {
    struct ahead_work work;
    pthread_t threads[AHEAD_THREAD_LIMIT - 1];
    size_t thread_count;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t has_work, has_item;
    struct ahead_lane *lanes;
    size_t open_count;
    size_t pending; /* items that are ready or being filled */
    size_t threads_numbered;
    struct ahead_item *spare;
    bool is_stopping;
};

struct ahead *ahead_new(struct ahead_work work)
{
    struct ahead *ahead = NEW(struct ahead);
    ahead->work = work;
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->has_work, NULL);
    pthread_cond_init(&ahead->has_item, NULL);
    ahead->lanes = mem_alloc(work.lane_count, sizeof *ahead->lanes);
    for (size_t i = 0; i < work.lane_count; i++)
        ahead->lanes[i].position = AHEAD_END;
    return ahead;
}

static struct ahead_lane *most_urgent(const struct ahead *ahead)
{
    struct ahead_lane *best = NULL, *end = ahead->lanes + ahead->work.lane_count;
    if (ahead->pending >= ahead->work.depth)
        return NULL;
    for (struct ahead_lane *lane = ahead->lanes; lane < end; lane++)
        if (!lane->is_busy && lane->position < (best ? best->position : AHEAD_END))
            best = lane;
    return best;
}

/* Lets go of the lock meanwhile. */
static void fill_lane(struct ahead *ahead, struct ahead_lane *lane, size_t thread)
{
    const struct ahead_work *work = &ahead->work;
    struct ahead_item *item = ahead->spare;
    if (item)
        ahead->spare = item->next;
    lane->is_busy = true;
    ahead->pending++;
    pthread_mutex_unlock(&ahead->lock);
    if (!item)
        item = mem_alloc(1, sizeof *item + work->item_size);
    int64_t position =
        work->fill(work->context, (size_t)(lane - ahead->lanes), item->bytes, thread);
    pthread_mutex_lock(&ahead->lock);
    lane->is_busy = false;
    lane->position = position;
    ahead->open_count -= position == AHEAD_END;
    struct ahead_item **end = &lane->ready;
    while (*end)
        end = &(*end)->next;
    *end = item;
    item->next = NULL;
}

static void *serve(void *context)
{
    struct ahead *ahead = context;
    /* So that waking this thread does not take the CPU from the caller, which sets the pace. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    pthread_mutex_lock(&ahead->lock);
    size_t thread = ++ahead->threads_numbered;
    while (!ahead->is_stopping) {
        struct ahead_lane *lane = most_urgent(ahead);
        if (lane) {
            fill_lane(ahead, lane, thread);
            pthread_cond_signal(&ahead->has_item);
        } else {
            pthread_cond_wait(&ahead->has_work, &ahead->lock);
        }
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

void ahead_start_threads(struct ahead *ahead, size_t jobs)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    sigset_t previous = signals_block();
    while (ahead->thread_count + 1 < MIN(jobs, AHEAD_THREAD_LIMIT) &&
           pthread_create(&ahead->threads[ahead->thread_count], &attributes, serve, ahead) == 0)
        ahead->thread_count++;
    signals_restore(&previous);
    pthread_attr_destroy(&attributes);
}

void ahead_open(struct ahead *ahead, size_t lane, int64_t position)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->lanes[lane].position = position;
    /* The caller will fill a lone item itself, sooner than a thread would wake. */
    bool has_others = ahead->open_count++ || ahead->pending;
    pthread_mutex_unlock(&ahead->lock);
    if (has_others)
        pthread_cond_signal(&ahead->has_work);
}

static void *next_item(struct ahead *ahead, struct ahead_lane *lane)
{
    pthread_mutex_lock(&ahead->lock);
    if (lane->taken) {
        lane->taken->next = ahead->spare;
        ahead->spare = lane->taken;
    }
    while (!lane->ready && lane->position != AHEAD_END) {
        struct ahead_lane *chosen = lane->is_busy ? most_urgent(ahead) : lane;
        if (chosen)
            fill_lane(ahead, chosen, 0);
        else
            pthread_cond_wait(&ahead->has_item, &ahead->lock);
    }
    struct ahead_item *item = lane->taken = lane->ready;
    if (item) {
        lane->ready = item->next;
        item->next = NULL;
        ahead->pending--;
    }
    /* Waking a thread costs more than a little waiting, so it is given several items to fill. */
    bool is_low = ahead->open_count && ahead->pending <= ahead->work.depth / 2;
    pthread_mutex_unlock(&ahead->lock);
    if (is_low)
        pthread_cond_broadcast(&ahead->has_work);
    return item ? item->bytes : NULL;
}

void *ahead_next(struct ahead *ahead, size_t lane)
{
    return next_item(ahead, &ahead->lanes[lane]);
}

static void free_items(const struct ahead *ahead, struct ahead_item *item)
{
    for (struct ahead_item *next; item; item = next) {
        next = item->next;
        if (ahead->work.release)
            ahead->work.release(item->bytes);
        free(item);
    }
}

void ahead_free(struct ahead *ahead)
{
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->is_stopping = true;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_broadcast(&ahead->has_work);
    for (size_t i = 0; i < ahead->thread_count; i++)
        pthread_join(ahead->threads[i], NULL);
    for (size_t i = 0; i < ahead->work.lane_count; i++) {
        free_items(ahead, ahead->lanes[i].ready);
        free_items(ahead, ahead->lanes[i].taken);
    }
    free_items(ahead, ahead->spare);
    pthread_cond_destroy(&ahead->has_item);
    pthread_cond_destroy(&ahead->has_work);
    pthread_mutex_destroy(&ahead->lock);
    free(ahead->lanes);
    free(ahead);
}
