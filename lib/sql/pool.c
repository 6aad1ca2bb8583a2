#include "sql/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "base/number.h"

#define PROGRESS_PERIOD (100 * NS_PER_MS)

struct pool {
    const struct pool_task *task;
    atomic_size_t next, done;
};

static void *serve(void *context)
{
    struct pool *pool = context;
    for (size_t index; !interrupt_seen() && (index = pool->next++) < pool->task->count;
         pool->done++)
        pool->task->work(pool->task->context, index);
    return NULL;
}

static void join_with_progress(struct pool *pool, pthread_t thread)
{
    struct timespec until;
    do {
        char text[128];
        snprintf(text, sizeof text, "%s: %zu of %zu traces", pool->task->progress,
                 atomic_load(&pool->done), pool->task->count);
        report_progress(text);
        clock_gettime(CLOCK_REALTIME, &until);
        int64_t ns = until.tv_nsec + PROGRESS_PERIOD;
        until.tv_sec += (time_t)(ns / NS_PER_SECOND);
        until.tv_nsec = (long)(ns % NS_PER_SECOND);
    } while (pthread_timedjoin_np(thread, NULL, &until) == ETIMEDOUT);
    report_progress(NULL);
}

bool pool_run(const struct pool_task *task)
{
    struct pool pool = {.task = task};
    size_t wanted = MIN(task->jobs, task->count), started = 0;
    pthread_t *threads = mem_alloc(wanted, sizeof *threads);
    int failure = 0;
    while (started < wanted && !(failure = pthread_create(&threads[started], NULL, serve, &pool)))
        started++;
    for (size_t i = 0; i < started; i++) {
        if (task->progress)
            join_with_progress(&pool, threads[i]);
        else
            pthread_join(threads[i], NULL);
    }
    free(threads);
    errno = failure;
    if (wanted && !started)
        return error_errno("cannot start a thread");
    return !interrupt_seen() || error_set("interrupted");
}
