/* The stage of tk-join --pair: an interval from each BEGIN to the END with the same key. */
#ifndef TK_JOIN_PAIR_H
#define TK_JOIN_PAIR_H

#include "join/pair_options.h"
#include "stream/stage.h"

/* The options must outlive the stage. */
struct stage *pair_new(struct writer *writer, const struct pair_options *options) RETURNS_NONNULL;

#endif
