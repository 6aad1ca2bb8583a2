/* The runs of ftrace events that are open in the second pass, merged by time and then by their
 * place in the file. */
#ifndef TK_READ_PERFETTO_RUNS_H
#define TK_READ_PERFETTO_RUNS_H

#include "base/input.h"
#include "base/tournament.h"
#include "read/perfetto/emit.h"

/* A zeroed one is empty. */
struct event_runs {
    struct event_run **open; /* in order of arrival, which settles ties; NULL where one has ended */
    size_t count, capacity;
    struct tournament tournament;
    struct event_run *spare;
};

/* An item's place in the order. */
struct item_place {
    int64_t ts;
    uint64_t serial;
};

/* Opens a SORTED_RUN. False, with an error, if the file cannot be read. */
bool runs_open(struct event_runs *runs, const struct input *input, uint64_t serial,
               struct cursor item);

/* Emits events that come before the place, until `*budget` is used up; each takes at least its size
 * off that. True if none is left before the place. */
bool runs_emit(struct event_runs *runs, struct emitter *emitter, struct item_place before,
               ptrdiff_t *budget);

void runs_close(struct event_runs *runs);

#endif
