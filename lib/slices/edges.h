/* Reads the events that begin and end nested intervals: markers, track events, function_graph's
 * entries and exits, and binder's transactions. */
#ifndef TK_SLICES_EDGES_H
#define TK_SLICES_EDGES_H

#include "sched/dialect.h"

/* The kinds of track on which slices nest. The first three belong to a thread. */
enum nest { NEST_MARKER, NEST_FUNCTION, NEST_THREAD_TRACK, NEST_TRACK, NEST_ASYNC, NEST_BINDER };

/* Slices nest in each other if they have the same track. On a thread's track, `id` is its pid. */
struct slice_track {
    enum nest nest;
    int64_t id, extra;
    struct value name; /* a string or absent */
};

enum edge_kind {
    EDGE_BEGIN,
    EDGE_END,
    EDGE_REPLY,   /* binder: the call on this track has been answered, by the edge's thread */
    EDGE_RECEIPT, /* binder: the track's thread has received its reply, or another's call */
};

/* Any value may be absent. */
struct edge {
    enum edge_kind kind;
    struct slice_track track;
    struct value ts, cpu, pid, tgid, comm, name, category;
    /* A function's depth or a reply's number: an end matches only a slice with the same one. */
    struct value mark;
    /* On a begin: the slice ends by itself after this long. On an end: the duration that the kernel
     * measured. */
    struct value dur;
    /* Only in a lead-in: the values that struct open_slice had reached. */
    struct value self, resumed, children;
};

enum edge_source {
    EDGES_NONE,
    EDGES_MARKER,
    EDGES_TRACK_EVENT,
    EDGES_CALL,
    EDGES_RETURN,
    EDGES_TRANSACTION,
    EDGES_RECEIPT,
};

/* Any field may be NULL. */
struct edge_fields {
    enum edge_source source;
    const struct field *phase, *name, *category, *tgid, *cookie, *track, *track_name, *mark, *dur;
    const struct field *reply, *flags, *to_thread;
    const struct field *self, *resumed, *children;
};

/* The names of the last three in a lead-in. */
#define SELF_FIELD "_self"
#define RESUMED_FIELD "_resumed"
#define CHILDREN_FIELD "_children"

enum edge_source edges_source(const char *event);
void edges_bind(struct edge_fields *fields, const struct dialect *dialect, const struct type *type);

/* False if the record is no edge. The edge borrows from it. */
bool edges_read(const struct edge_fields *fields, const struct dialect *dialect,
                const struct record *record, struct edge *edge);

#endif
