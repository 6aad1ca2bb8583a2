/* Intervals from a trace: sched_slice, thread_state, slice and irq_slice. See tk-spans(1). */
#ifndef TK_SPANS_SPANS_H
#define TK_SPANS_SPANS_H

#include "stream/stage.h"

struct spans_options {
    bool by_state, pass, open;
    int64_t cut; /* 0 for none */
};

/* The options are copied; the writer outlives the stage. */
struct stage *spans_new(struct writer *writer, const struct spans_options *options);

#endif
