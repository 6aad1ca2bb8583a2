/* Holds results back while one of them awaits its sched_blocked_reason, which the kernel fires just
 * after the wake that ends the state. They all go out in their order. */
#ifndef TK_SPANS_HOLDBACK_H
#define TK_SPANS_HOLDBACK_H

#include "sched/label.h"
#include "stream/copier.h"

struct reason {
    struct value io_wait; /* a number, or absent */
    struct label function;
};

struct holdback {
    struct writer *out, *held;
    struct buffer filling, draining; /* the frames that `held` writes */
    struct cursor unread;
    struct decoder decoder;
    struct copier copier;
    struct type_cache shapes;
    uint64_t written, released; /* records, through `held` */

    struct awaited *awaited; /* those from `first` to `count` are still held */
    size_t first, count, capacity;
    uint64_t base; /* the ticket of awaited[0] */
};

void reasons_init(struct holdback *holdback, struct writer *out);

static inline bool holdback_is_holding(const struct holdback *holdback)
{
    return holdback->first < holdback->count;
}

/* Where the next record goes. Write exactly one there. */
static inline struct writer *holdback_writer(struct holdback *holdback)
{
    holdback->written += holdback_is_holding(holdback);
    return holdback_is_holding(holdback) ? holdback->held : holdback->out;
}

/* The next record, a thread_state, awaits its reason. Returns its ticket, which is never 0. */
uint64_t reasons_await(struct holdback *holdback, int64_t now);

/* Gives the reason, or with NULL says that none will come. False if the record has left. */
bool reasons_settle(struct holdback *holdback, uint64_t ticket, const struct reason *reason);

/* Lets go of what is settled, or has waited long enough by `now`, or holds back too much. */
void reasons_release(struct holdback *holdback, int64_t now);
void reasons_release_all(struct holdback *holdback);

void reasons_free(struct holdback *holdback);

#endif
