/* The tables that are worked out from a trace's events, and the analyses that make them. */
#ifndef TK_SQL_ANALYSIS_H
#define TK_SQL_ANALYSIS_H

#include "sql/perfetto/threads.h"
#include "sql/scratch.h"

enum sql_analysis {
    ANALYSIS_NONE,
    ANALYSIS_LATENCY,
    ANALYSIS_SPANS,
    /* These make Perfetto's tables. ANALYSIS_THREADS runs first, since the others need its
     * utids. */
    ANALYSIS_THREADS,
    ANALYSIS_SCHED,
    ANALYSIS_STATES,
    ANALYSIS_SLICES,
    ANALYSIS_COUNT
};

struct result_table {
    const char *name;
    enum sql_analysis analysis;
};

/* Ends with {0}. */
extern const struct result_table result_tables[];

/* The analysis that writes this type. ANALYSIS_NONE for an event that merely has a result's name,
 * such as a trace_printk that begins "latency:". */
enum sql_analysis analysis_of(const struct type *type);

struct analysis_options {
    bool blames, open;
    bool uses_thread; /* it may use a second thread, since there are spare cores */
};

/* One analysis of one trace. */
struct analysis_job {
    enum sql_analysis analysis;
    struct analysis_options options;
    const struct sql_scratch *scratch;
    const struct scratch_area *events;
    struct pid_reuses *reuses;
    struct writer *writer; /* which the caller ends */

    struct counters counters; /* for the caller to free */
    bool lacks_events;        /* it failed only because it found nothing to work on */
};

bool analysis_run(struct analysis_job *job);

/* Whether the statement may read a column of `latency` that only `blames` gives. */
bool analysis_needs_blame(const char *sql);

#endif
