/* One piece of work for each trace, on several threads. */
#ifndef TK_SQL_POOL_H
#define TK_SQL_POOL_H

#include <stdbool.h>
#include <stddef.h>

struct pool_task {
    /* Called once for each index below `count`; calls start in that order. */
    void (*work)(void *context, size_t index);
    void *context;
    size_t count, jobs;
    const char *progress; /* what a terminal is told meanwhile, such as "loading"; may be NULL */
};

/* After Ctrl-C no more work is started. False then, or if there can be no thread. */
bool pool_run(const struct pool_task *task);

#endif
