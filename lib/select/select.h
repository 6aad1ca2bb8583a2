/* The stages of tk-select: a window, then computed fields, a condition and columns, and then the
 * records around the matches. */
#ifndef TK_SELECT_SELECT_H
#define TK_SELECT_SELECT_H

#include "base/options.h"
#include "expr/expr.h"
#include "stream/stage.h"

struct select_options {
    struct list events, fields; /* empty for all */
    struct optional_time from, to;
    struct optional_time before, after;
    int64_t head; /* negative for no limit */
    bool fail;
};

/* Takes over `expr`. The options must outlive the stage. */
struct stage *select_new(struct writer *writer, const struct select_options *options,
                         struct expr *expr) RETURNS_NONNULL;

#endif
