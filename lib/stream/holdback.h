/* Lets an analysis write a record before it knows all about it: whether it will stand, as with a
 * piece of an interval that may yet be dropped, or what some of its fields are. Such a record has a
 * ticket. It is held back until the ticket is settled, and so is all that follows it, so that the
 * output keeps its order. Failure is the output writer's. */
#ifndef TK_STREAM_HOLDBACK_H
#define TK_STREAM_HOLDBACK_H

#include "base/int_map.h"
#include "stream/copier.h"
#include "stream/queue.h"

/* A field to set in each record of a ticket, or to add to it. */
struct amendment {
    const char *name;
    enum hint hint;
    struct value value;
};

struct holdback {
    struct writer *out;
    uint64_t written, released; /* records, through the queue */

    struct queue queue;
    struct shape *note;       /* says in the queue which ticket the next record has */
    struct int_map tickets;   /* those with records in the queue */
    uint64_t latest, awaited; /* the latest given out, and the one that the queue waits for */
    struct copier copier, passed[2];
    struct type_cache shapes;
};

/* The holdback must not move. */
void holdback_init(struct holdback *holdback, struct writer *out);

static inline bool holdback_is_holding(const struct holdback *holdback)
{
    return holdback->released < holdback->written;
}

/* Where the next record goes; write exactly one there. A shape that changes writers declares its
 * type again, so keep one for each value that holdback_is_holding has after this call. */
static inline struct writer *holdback_writer(struct holdback *holdback)
{
    if (LIKELY(!holdback_is_holding(holdback)))
        return holdback->out;
    holdback->written++;
    return holdback->queue.writer;
}

/* The same for a record with a ticket. If `*ticket` is 0 it gets a new one. Once holdback_release
 * has been told of `deadline`, an unsettled ticket is kept as it is. */
struct writer *holdback_ticket_writer(struct holdback *holdback, uint64_t *ticket,
                                      int64_t deadline);

/* Passes on a record, or a declaration, of the stage's input. */
void holdback_pass(struct holdback *holdback, const struct record *record);
void holdback_declare(struct holdback *holdback, const struct type *type);

/* Adds to a ticket without settling it. */
void holdback_amend(struct holdback *holdback, uint64_t ticket, struct amendment amendment);

/* These settle a ticket, or with 0 do nothing. False if none of its records is held any more. */
bool holdback_keep(struct holdback *holdback, uint64_t ticket, const struct amendment *amendments,
                   size_t count);
bool holdback_drop(struct holdback *holdback, uint64_t ticket);

/* Lets go of what is settled, or is past its deadline at `now`. INT64_MAX lets go of all. */
void holdback_release(struct holdback *holdback, int64_t now);

void holdback_free(struct holdback *holdback);

#endif
