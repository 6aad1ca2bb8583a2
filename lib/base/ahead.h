/* Reads ahead on threads. Work is divided into lanes, such as the CPUs of a trace. Each lane makes
 * its items one after another, and the caller takes them in that order, so what it gets does not
 * depend on the number of threads. The lane with the lowest position is served first.
 *
 * For a queue of independent pieces, give each piece a lane that ends after one item, open it with
 * the piece's number as its position, and open it again for a later piece once that is taken.
 *
 * One thread makes all of these calls. It fills items too, rather than wait. */
#ifndef TK_BASE_AHEAD_H
#define TK_BASE_AHEAD_H

#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

/* Threads, the caller's included. More would only wait for the caller. */
enum { AHEAD_THREAD_LIMIT = 5 };

#define AHEAD_END INT64_MAX

struct ahead_work {
    size_t lane_count;
    size_t depth;     /* how many items may be made ahead, over all lanes */
    size_t item_size; /* may be 0, if `context` has a place for each lane's result */
    void *context;
    /* Makes a lane's next item. `item` is zeroed, or is an earlier item of any lane, to be reused.
     * It never runs twice at once for one lane, nor for one `thread`, which is 0 for the caller and
     * below AHEAD_THREAD_LIMIT. Returns the lane's new position, such as the time that it has
     * reached, or AHEAD_END if this item is its last. */
    int64_t (*fill)(void *context, size_t lane, void *item, size_t thread);
    /* Frees what an item holds. May be NULL. */
    void (*release)(void *item);
};

struct ahead;

/* It has no threads yet, and every lane has ended. */
struct ahead *ahead_new(struct ahead_work work) RETURNS_NONNULL;

/* Starts threads until there are `jobs`, with the caller. One that cannot start only costs speed.
 * They take no signals, and have stacks of 256 KiB. */
void ahead_start_threads(struct ahead *ahead, size_t jobs);

/* Lets a lane that has ended be filled. `fill` sees all that the caller wrote before this. */
void ahead_open(struct ahead *ahead, size_t lane, int64_t position);

/* The lane's next item, which lasts until the next call for that lane. NULL after its last. */
void *ahead_next(struct ahead *ahead, size_t lane);

/* Waits for the fills that have begun. Accepts NULL. */
void ahead_free(struct ahead *ahead);

#endif
