/* Reads the events that begin and end nested intervals: markers, track events, function_graph's
 * entries and exits, and interrupts. */
#ifndef TK_SPANS_EDGES_H
#define TK_SPANS_EDGES_H

#include "sched/dialect.h"
#include "spans/stacks.h"

enum edge_source {
    EDGES_NONE,
    EDGES_MARKER,
    EDGES_TRACK_EVENT,
    EDGES_CALL,
    EDGES_RETURN,
    EDGES_IRQ
};

/* Any field may be NULL. */
struct edge_fields {
    enum edge_source source;
    const struct field *phase, *name, *category, *tgid, *cookie, *track, *track_name, *depth, *dur;
};

void edges_bind(struct edge_fields *fields, const struct dialect *dialect, const struct type *type);
void edges_see(struct stacks *stacks, const struct edge_fields *fields,
               const struct dialect *dialect, const struct record *record);

#endif
