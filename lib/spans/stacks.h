/* Intervals that nest: slices on their tracks, and interrupts on their CPUs. */
#ifndef TK_SPANS_STACKS_H
#define TK_SPANS_STACKS_H

#include "base/heap.h"
#include "spans/results.h"

enum nest { NEST_MARKER, NEST_FUNCTION, NEST_THREAD_TRACK, NEST_TRACK, NEST_ASYNC, NEST_IRQ };

/* Which stack an event belongs to. The first three nests are a thread's, and `id` is its pid. */
struct track {
    enum nest nest;
    int64_t id, extra;
    struct value name; /* a string or absent */
};

/* What begins or ends an interval. Any value may be absent. */
struct edge {
    struct value ts, cpu, pid, tgid, comm, name, category;
    /* Where events say so: an end matches only a begin with the same one. For NEST_FUNCTION it is
     * the depth; for NEST_IRQ the irq or vector. */
    struct value mark;
    bool is_softirq;
    /* On a begin, that it ends by itself after so long. On an end, the kernel's own measure. */
    struct value dur;
};

struct stacks {
    struct results *results;
    struct map by_track;
    struct buffer key;
    struct frame **frames; /* all that were ever made; `spare` chains those not in use */
    size_t frame_count, frame_capacity, spare, name_size;
    struct heap deadlines;
};

extern const struct label state_running;

void stacks_init(struct stacks *stacks, struct results *results);
void stacks_begin(struct stacks *stacks, struct track track, const struct edge *edge);
void stacks_end(struct stacks *stacks, struct track track, const struct edge *edge);

/* Ends the intervals that end by themselves, up to and at `now`. */
void stacks_expire(struct stacks *stacks, int64_t now);

/* For --by-state: the thread was in the state `was` until now, and is in `is` from now on. */
void stacks_change_state(struct stacks *stacks, int64_t pid, int64_t now, const struct label *was,
                         const struct label *is);

/* Writes all open intervals up to `now`. They stay open. */
void stacks_write_all(struct stacks *stacks, int64_t now, enum ending ending);
/* Returns how many were open. */
uint64_t stacks_drop_all(struct stacks *stacks);

/* False, with an error, past a limit. */
bool stacks_ok(const struct stacks *stacks);
void stacks_free(struct stacks *stacks);

#endif
