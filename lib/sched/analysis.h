/* The common base of the stages of tk-latency, tk-spans and tk-why: a tracker, a writer of results,
 * --pass, and a check that earlier stages have kept the events that are needed.
 *
 * Each analysis puts a struct analysis first in its own struct, which the tracker's hooks get as
 * `user`, and has its own loop over the rows. */
#ifndef TK_SCHED_ANALYSIS_H
#define TK_SCHED_ANALYSIS_H

#include "sched/results.h"
#include "stream/stage.h"

/* What is worked out once for each input type. An analysis's own binding begins with this. */
struct analysis_binding {
    struct tracking tracking;
    struct result_types *types;
    bool passes;
};

struct analysis {
    struct stage stage;
    struct tracker tracker;
    struct results results;
    struct type_cache bindings;

    /* The analysis sets these. */
    bool passes;
    int64_t cut;
    unsigned unwanted; /* events that the tracker is to ignore */
    unsigned required; /* it is an error if a filter has kept only some of these events */
    unsigned used;     /* events that get a warning if a filter has removed them all */

    char *trace; /* the name of the current trace */
    bool is_live, trace_has_events;
    bool ignores_phases; /* so a recording of only some CPUs is no error */
    struct list left_out;
};

/* Sets all the stage's callbacks but take, finish and close. An analysis may replace any of them,
 * and call the defaults below from its own. */
void analysis_init(struct analysis *analysis, struct writer *writer,
                   const struct tracker_hooks *hooks, const struct result_kind *kinds,
                   unsigned features);

bool analysis_begin_trace(struct stage *stage, struct segment segment);
bool analysis_tick(struct stage *stage, int64_t now);
bool analysis_learn(struct stage *stage, struct fact *fact);

/* A zeroed binding of that size, with its first part filled in. */
void *analysis_bind(struct analysis *analysis, const struct type *type,
                    size_t size) RETURNS_NONNULL;

/* Copies the record to the output if it passes. Call it before the tracker sees the record. */
static ALWAYS_INLINE void analysis_pass(struct analysis *analysis,
                                        const struct analysis_binding *binding,
                                        const struct record *record)
{
    analysis->results.types = binding->types;
    if (binding->passes) {
        struct record copy = *record; /* so that the caller's can stay in registers */
        holdback_pass(&analysis->results.holdback, &copy);
    }
}

/* Gives the tracker a marker or a record with no time, such as a loss or part of a lead-in. */
bool analysis_see_other(struct analysis *analysis, const struct analysis_binding *binding,
                        const struct record *record);

/* Call it after each frame, to write the results that are due. False, with an error, past a
 * limit. */
bool analysis_tidy(struct analysis *analysis);

/* Ends all open intervals at the trace's last time. Does nothing, and returns false, if that time
 * is not known. */
bool analysis_end_open(struct analysis *analysis);

/* Writes the results that were held back, and forgets the trace. */
bool analysis_end_trace(struct stage *stage);

/* Notes an event that was left out, for the warning that analysis_warn gives. */
void analysis_miss(struct analysis *analysis, const char *event);
void analysis_warn(const struct analysis *analysis);

/* Frees the struct too. */
void analysis_close(struct stage *stage);

#endif
