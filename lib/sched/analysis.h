/* What tk-latency, tk-spans and tk-why share as stages: a tracker, results, --pass, and the check
 * that the input still has what they need. Each puts a struct analysis first in its own struct,
 * which is the `user` of the tracker's hooks, and has its own loop over the rows. */
#ifndef TK_SCHED_ANALYSIS_H
#define TK_SCHED_ANALYSIS_H

#include "sched/results.h"
#include "stream/stage.h"

/* An analysis's own binding begins with this. */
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
    unsigned required; /* events of which thinning is an error */
    unsigned used;     /* events that get a warning if they have been left out */

    char *trace; /* the name of the open one */
    bool is_live, trace_has_events;
    bool ignores_phases; /* no result of it rests on the phases of tasks */
    struct list left_out;
};

/* Sets all calls of the stage but take, finish and close. The analysis may replace them, and call
 * those below from its own. */
void analysis_init(struct analysis *analysis, struct writer *writer,
                   const struct tracker_hooks *hooks, const struct result_kind *kinds,
                   unsigned features);

bool analysis_begin_trace(struct stage *stage, struct segment segment);
bool analysis_tick(struct stage *stage, int64_t now);
bool analysis_learn(struct stage *stage, struct fact *fact);

/* A zeroed binding of that size, with its first part filled in. */
void *analysis_bind(struct analysis *analysis, const struct type *type,
                    size_t size) RETURNS_NONNULL;

/* For each record, before the tracker sees it. */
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

/* Gives the tracker a record that is not plain. */
bool analysis_see_other(struct analysis *analysis, const struct analysis_binding *binding,
                        const struct record *record);

/* After each frame. False, with an error, past a limit. */
bool analysis_tidy(struct analysis *analysis);

/* Ends what the tracker has open, at the end of the extent. False, with nothing done, if the
 * trace has no such time. */
bool analysis_end_open(struct analysis *analysis);

/* Lets go of all that is held, and forgets the trace. */
bool analysis_end_trace(struct stage *stage);

/* Notes an event that was left out, for the warning that analysis_warn gives. */
void analysis_miss(struct analysis *analysis, const char *event);
void analysis_warn(const struct analysis *analysis);

/* Frees the struct too. */
void analysis_close(struct stage *stage);

#endif
