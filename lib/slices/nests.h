/* Follows the slices that are open on each track. Its user hears of changes through hooks, and
 * keeps its own state behind that of each slice. */
#ifndef TK_SLICES_NESTS_H
#define TK_SLICES_NESTS_H

#include "base/heap.h"
#include "sched/tracker.h"
#include "slices/edges.h"

struct open_slice {
    enum nest nest;
    struct open_slice *below;
    bool is_timed;
    int64_t start, depth;
    int64_t resumed, self; /* when it last became innermost, and its own time until then */
    int64_t children;      /* the total time of its children, as the kernel measured it */
    struct value cpu, pid, tgid, mark, deadline;
    struct buffer
        texts;       /* packed: comm, name, category; after a reply the server's pid, tgid, comm */
    bool is_serving; /* binder: its thread is answering a call of its server */

    struct open_slice **top; /* of its track; NULL while it is spare */
    size_t index, next_spare;
};

/* Any hook may be NULL. Slices are used again, so the user's part is zeroed only the first time. */
struct nest_hooks {
    size_t slice_size; /* of the user's struct, which begins with struct open_slice */
    /* The record at hand has begun the slice, or replied to it. */
    void (*slice_hears)(void *user, struct open_slice *slice, const struct edge *edge);
    /* It has been the innermost from `resumed` until `now`, which is later. */
    void (*stretch_ends)(void *user, struct open_slice *slice, int64_t now);
    void (*slice_ends)(void *user, struct open_slice *slice, const struct edge *edge,
                       enum outcome outcome);
};

struct nests {
    struct nest_hooks hooks;
    void *user;
    uint64_t unbegun; /* ends without a beginning */
    struct map tops;  /* by track */
    struct heap deadlines;

    struct buffer key;
    struct open_slice **slices; /* all that were ever made; `spare` chains those not in use */
    size_t slice_count, slice_capacity, spare, name_size;
};

void nests_init(struct nests *nests, const struct nest_hooks *hooks, void *user);

/* False, with an error, past a limit. */
bool nests_see(struct nests *nests, const struct edge *edge);

/* Ends the slices that end by themselves, up to and at `now`. */
void nests_expire(struct nests *nests, int64_t now);

/* The innermost of a thread's own slices of that kind, or NULL. */
struct open_slice *nests_top(struct nests *nests, enum nest nest, int64_t pid);

/* Adds the time until `now` to `self`. The slice must be the innermost, or NULL. */
void nests_settle(struct nests *nests, struct open_slice *slice, int64_t now);

/* These end slices that will get no end of their own. `now` may be absent. */
void nests_end_thread(struct nests *nests, int64_t pid, struct value now);
void nests_end_all(struct nests *nests, struct value now, enum outcome outcome);

/* Calls no hook. */
void nests_free(struct nests *nests);

#endif
