/* The tables that are worked out from a trace's events, and the analyses that make them. */
#ifndef TK_SQL_ANALYSIS_H
#define TK_SQL_ANALYSIS_H

#include "stream/stage.h"

enum analysis { ANALYSIS_NONE, ANALYSIS_LATENCY, ANALYSIS_SPANS, ANALYSIS_COUNT };

struct result_table {
    const char *name;
    enum analysis analysis;
};

/* Ends with {0}. */
extern const struct result_table result_tables[];

/* The analysis whose result this is. An event that merely has a result's name, such as a
 * trace_printk that begins "latency:", is none. */
enum analysis analysis_of(const struct type *type);

struct analysis_options {
    bool blames;
};

struct stage *analysis_new(enum analysis analysis, const struct analysis_options *options,
                           struct writer *writer) RETURNS_NONNULL;

/* Whether the statement may read a column of `latency` that only `blames` gives. */
bool analysis_needs_blame(const char *sql);

#endif
