/* Intervals from a trace: time on CPUs, thread states, slices and more. See tk-spans(1). */
#ifndef TK_SPANS_SPANS_H
#define TK_SPANS_SPANS_H

#include "spans/options.h"
#include "stream/stage.h"

/* The kinds of interval that an -e pattern names; 0 if none. */
unsigned spans_find_kinds(const char *pattern);

/* The options are copied; the writer outlives the stage. */
struct stage *spans_new(struct writer *writer, const struct spans_options *options);

#endif
