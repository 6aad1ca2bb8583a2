/* Follows a trace up to some moment, and then writes what is still in force: each CPU's task,
 * frequency, idle state and open interrupts; each task's state and pending wake; open slices; and
 * each counter's value. */
#ifndef TK_WINDOW_LEAD_IN_H
#define TK_WINDOW_LEAD_IN_H

#include "slices/nests.h"
#include "stream/type_cache.h"
#include "window/keeper.h"

struct lead_in {
    struct tracker tracker;
    struct nests nests;
    struct keeper keeper;
    struct map counters; /* by event and key, to the id of a kept record */
    struct type_cache bindings;
    struct buffer key;
    const struct record *record; /* at hand */
    struct facts no_facts;
    char *trace; /* the `_trace` of the scheduler's events */
    enum hint clock;
};

/* It must not move. */
void lead_in_init(struct lead_in *lead_in);

/* Takes any record, of an earlier lead-in too. False, with an error, past a limit. */
bool lead_in_see(struct lead_in *lead_in, const struct record *record);

/* Call it after each frame. False, with an error, past a limit. */
static inline bool lead_in_tidy(struct lead_in *lead_in)
{
    return tracker_tidy(&lead_in->tracker);
}

/* Call it before the input's tables are reset. */
static inline void lead_in_before_reset(struct lead_in *lead_in)
{
    keeper_copy_rows(&lead_in->keeper);
}

/* For a window that starts at `now`. It can go on following the trace afterwards. */
void lead_in_write(struct lead_in *lead_in, struct writer *writer, int64_t now);

void lead_in_free(struct lead_in *lead_in);

#endif
