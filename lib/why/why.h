/* Explains intervals by their causes. See tk-why(1). */
#ifndef TK_WHY_WHY_H
#define TK_WHY_WHY_H

#include "expr/expr.h"
#include "stream/stage.h"

struct why_options {
    struct list events; /* empty for the waits, which it then finds itself */
    int64_t worst;      /* 0 for all */
    int64_t pid;        /* 0 for each interval's own */
    bool preempt, pass;
    const char *source; /* the one file that is read, or NULL */
};

/* Both take over `expr`. The options must outlive the stage. */
struct stage *why_new(struct writer *writer, const struct why_options *options,
                      struct expr *expr) RETURNS_NONNULL;
struct stage *why_report_new(struct output *output, const struct why_options *options,
                             struct expr *expr) RETURNS_NONNULL;

#endif
