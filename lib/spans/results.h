/* The four kinds of record that tk-spans writes, and what its parts share. */
#ifndef TK_SPANS_RESULTS_H
#define TK_SPANS_RESULTS_H

#include "sched/processes.h"
#include "spans/holdback.h"
#include "spans/spans.h"
#include "stream/shape.h"

enum span_kind { SPAN_SCHED, SPAN_THREAD_STATE, SPAN_SLICE, SPAN_IRQ, SPAN_KIND_COUNT };

/* How an interval comes to be written. */
enum ending {
    ENDS_WHOLE,
    ENDS_AT_CUT, /* and goes on from there */
    ENDS_OPEN,   /* with its trace */
};

enum span_field {
    SPAN_TS,
    SPAN_CPU,
    SPAN_PID,
    SPAN_TGID,
    SPAN_COMM,
    SPAN_START,
    SPAN_DUR,
    SPAN_PROCESS,
    SPAN_OPEN,
    SPAN_PRIO,
    SPAN_STATE,
    SPAN_IO_WAIT,
    SPAN_FUNCTION,
    SPAN_NAME,
    SPAN_SORT,
    SPAN_CATEGORY,
    SPAN_DEPTH,
    SPAN_SELF,
    SPAN_NUMBER,
    SPAN_FIELD_COUNT
};

struct span {
    struct value at[SPAN_FIELD_COUNT];
};

enum span_drop {
    SPAN_DROP_OPEN,
    SPAN_DROP_LOSS,
    SPAN_DROP_BROKEN,
    SPAN_DROP_NEGATIVE,
    SPAN_DROP_UNBEGUN,
    SPAN_DROP_UNTIMED,
    SPAN_DROP_COUNT
};

struct results {
    struct spans_options options;
    struct holdback holdback;
    struct map shapes_by_trace;
    struct trace_shapes *shapes; /* of the trace that the latest record came from */

    struct label_store labels;
    struct processes processes;
    uint64_t dropped[SPAN_DROP_COUNT];
};

/* Also declares the four types. */
void results_init(struct results *results, struct writer *writer,
                  const struct spans_options *options);

/* For `shapes`; it lasts until the trace ends or results_forget_shapes. */
struct trace_shapes *results_shapes(struct results *results, const char *trace);
void results_forget_shapes(struct results *results);

/* Sets the times of a span. False if there is nothing to write: it is an empty piece, or it ends
 * before it starts, which is counted. */
bool results_time(struct results *results, struct span *span, int64_t start, int64_t end,
                  enum ending ending);

/* Adds the task's process, and writes the span. */
void results_put(struct results *results, enum span_kind kind, struct span *span);

/* Lets go of all that is held, and counts what was dropped. */
void results_end_trace(struct results *results, struct counters *counters);
void results_free(struct results *results);

#endif
