/* Time on each CPU, and the states of each thread, from scheduler events. */
#ifndef TK_SPANS_THREADS_H
#define TK_SPANS_THREADS_H

#include "base/int_map.h"
#include "spans/stacks.h"

struct threads {
    struct results *results;
    struct stacks *stacks; /* told of each change of state, for --by-state */
    struct int_map by_pid, by_cpu;
    struct meanings meanings;
};

void threads_init(struct threads *threads, struct results *results, struct stacks *stacks);

/* Takes any record that has a time. */
void threads_see(struct threads *threads, const struct dialect *dialect,
                 const struct record *record, int64_t now);

/* Writes all open intervals up to `now`. They stay open. */
void threads_write_all(struct threads *threads, int64_t now, enum ending ending);
/* Returns how many were open. */
uint64_t threads_drop_all(struct threads *threads);
void threads_free(struct threads *threads);

#endif
