/* A stream as a Perfetto trace. */
#ifndef TK_WRITE_PERFETTO_PERFETTO_H
#define TK_WRITE_PERFETTO_PERFETTO_H

#include "stream/stage.h"

struct perfetto_options {
    struct list meta;       /* KEY=VALUE */
    struct list counters;   /* EVENT.FIELD */
    struct list counter_by; /* fields whose values each get a counter track of their own */
    bool compress;
};

/* False, with an error, for wrong usage. */
bool perfetto_check(const struct perfetto_options *options);

/* The options have passed that check, and outlive the stage. */
struct stage *perfetto_new(struct output *output,
                           const struct perfetto_options *options) RETURNS_NONNULL;

#endif
