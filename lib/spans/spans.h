/* Intervals from a trace: time on CPUs, thread states, slices and more. See tk-spans(1). */
#ifndef TK_SPANS_SPANS_H
#define TK_SPANS_SPANS_H

#include "stream/stage.h"

struct spans_options {
    bool by_state, pass, open;
    int64_t cut; /* 0 for none */
    bool stacks;
    unsigned kinds; /* from spans_find_kinds; 0 for the usual four */
};

/* The kinds of interval that an -e pattern names; 0 if none. */
unsigned spans_find_kinds(const char *pattern);

/* The options are copied; the writer outlives the stage. */
struct stage *spans_new(struct writer *writer, const struct spans_options *options);

#endif
