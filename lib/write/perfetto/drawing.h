/* Records as slices, instants and counters: all that has no form of its own in Perfetto. */
#ifndef TK_WRITE_PERFETTO_DRAWING_H
#define TK_WRITE_PERFETTO_DRAWING_H

#include "stream/interval.h"
#include "stream/loss.h"
#include "write/perfetto/kernel.h"
#include "write/perfetto/tracks.h"

/* How the records of one type are drawn. Any field may be NULL. */
struct figure {
    /* How a record is drawn that is no interval. A CALL or RETURN never counts as one. */
    enum { FIGURE_INSTANT, FIGURE_PHASE, FIGURE_COUNTER, FIGURE_CALL, FIGURE_RETURN } kind;
    bool is_marker; /* from trace_marker, so its `tgid` is only what its text says */
    bool prefers_cpu;
    struct timing timing;
    const struct field *name, *category, *process;
    const struct field *phase, *tgid, *value, *cookie, *track, *track_name, *duration, *depth;
    const struct field *slice_kind; /* of a `slice`, which nests by its depth */
    struct cause_fields {
        const struct field *cause, *state, *by, *comm, *of_name, *of_pid, *of_comm;
    } why;
    const struct field **notes;
    size_t note_count;
};

void figure_bind(struct figure *figure, const struct type *type);
void figure_free(struct figure *figure);

/* The times are not negative. The bundles tell whose an event is that does not say. */
void draw_record(struct tracks *tracks, const struct bundles *bundles, const struct figure *figure,
                 const struct dialect *dialect, const struct record *record, enum moment moment,
                 struct interval when);

/* An interrupt vector's entry or exit, or an NMI, as a slice of its CPU that is no record. */
void draw_vector(struct tracks *tracks, const struct dialect *dialect, const struct record *record,
                 int64_t ts);

/* The gap as a slice, with all that the reader needs to make the marker again. */
void draw_loss(struct tracks *tracks, const struct loss *loss, int64_t ts);

/* A point on the counter track of that name, at the top of the trace. */
void draw_counter(struct tracks *tracks, struct value name, struct value number, bool counts_time,
                  int64_t ts);

#endif
