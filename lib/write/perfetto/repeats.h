/* Tells which intervals the viewer has drawn already from their own events, as when tk-spans has
 * passed its input through. */
#ifndef TK_WRITE_PERFETTO_REPEATS_H
#define TK_WRITE_PERFETTO_REPEATS_H

#include "stream/facts.h"
#include "write/perfetto/drawing.h"

/* The viewer's own tracks, as bits. */
enum { VIEWS_TURNS = 1, VIEWS_HARDIRQS = 2, VIEWS_SOFTIRQS = 4 };

struct repeat_binding {
    enum { REPEAT_NONE, REPEAT_BEGINS, REPEAT_SLICE, REPEAT_TURN, REPEAT_IRQ } role;
    unsigned views; /* that its events fill */
    const struct field *kind;
};

struct repeats {
    unsigned views; /* that events have filled, none of which were thinned */
    struct int_map
        begins; /* a hash of a slice's task and name to an int64_t: its latest beginning */
};

#define NO_REPEATS ((struct repeats){.begins = INT_MAP_OF(int64_t)})

void repeats_bind(struct repeat_binding *binding, const struct figure *figure,
                  const struct dialect *dialect, const struct type *type);

/* Call it for each record that has a role or views. True if it is an interval that need not be
 * drawn. */
bool repeats_see(struct repeats *repeats, const struct repeat_binding *binding,
                 const struct figure *figure, const struct dialect *dialect,
                 const struct record *record, const struct facts *facts, struct interval when);

/* Leaves it ready for another trace. */
void repeats_free(struct repeats *repeats);

#endif
