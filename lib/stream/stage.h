/* A consumer of streams: a filter, an analysis or a sink. Put a struct stage first in your own
 * struct and fill in the calls that you need; each fails with an error set. */
#ifndef TK_STREAM_STAGE_H
#define TK_STREAM_STAGE_H

#include "base/options.h"
#include "stream/names.h"
#include "stream/writer.h"

struct stage {
    bool (*begin_trace)(struct stage *stage, struct segment segment);
    bool (*declare)(struct stage *stage, const struct type *type);
    /* A fact has come, and goes into `facts` after this call, which may change it. */
    bool (*learn)(struct stage *stage, struct fact *fact);
    /* Takes every row with rows_next, unless it sets `done`. Markers are among them. */
    bool (*take)(struct stage *stage, struct rows *rows);
    /* Live input only: trace time has reached `now`, even if no record says so. */
    bool (*tick)(struct stage *stage, int64_t now);
    bool (*end_trace)(struct stage *stage);
    /* The output is about to be flushed: a stage that holds some back for a moment lets it go. */
    bool (*pause)(struct stage *stage);
    /* The input's types and strings are about to go, for a stage that keeps rows as they are. */
    void (*before_reset)(struct stage *stage);
    /* After all input, unless it failed or a wanted field was never declared. */
    bool (*finish)(struct stage *stage);
    /* Instead of finish when the input failed, for a stage whose partial output misleads nobody. */
    bool (*salvage)(struct stage *stage);
    /* Frees the stage itself; stage_close has freed this part. */
    void (*close)(struct stage *stage);

    /* If set, the segments, facts and ticks of the input are repeated on it: a begin before the
     * call above, and the rest after it. The end of the extent goes after end_trace, from `facts`.
     */
    struct writer *mirror;
    bool writes_ticks; /* itself, as it holds results back */

    /* Set by the stage. */
    struct names names;       /* what the user asked for */
    struct counters counters; /* what this stage dropped or noticed */
    bool done;                /* it wants no more input; the open trace is ended as usual */
    enum status status;       /* STATUS_MATCHED for --fail; the input's status is added to it */

    /* Of the trace that is open, from begin_trace to end_trace. */
    struct facts facts;
    bool is_live; /* unlike a segment's flag, false if a live trace has been stored in a file */

    /* The times among the command's options, which must suit the clock of the input. */
    struct time_options times;
    bool misused; /* it has failed because they do not */

    /* If set, it is shown the path of each trace, which the output must not replace. */
    void (*spare_trace)(const char *path);

    /* For stages that run in one process: see stage_inlet. */
    struct stage *next;
    struct inlet *inlet;

    /* The counters of earlier stages; complete by the time of finish. */
    struct counters upstream;
    bool saw_live;        /* some trace was a live one */
    char *upstream_cause; /* why one of them failed */
};

/* Reads one input, which may hold several streams. `flush` is called when it would block, and at
 * least every 20 ms while frames arrive. */
bool stage_read(struct stage *stage, struct input *input, struct idle_hook flush);

/* Also passes on what waits between it and later stages of this process. */
bool stage_pause(struct stage *stage);

/* After the last input: checks the names, then finishes or, if `ok` is false, salvages. */
bool stage_finish(struct stage *stage, bool ok);

/* Accepts NULL. */
void stage_close(struct stage *stage);

/* Runs a stage in this process, on what a writer writes. The caller still finishes and closes the
 * stage. */
struct stage_link {
    struct stage *stage;
    struct decoder decoder;
};

struct sink stage_link_open(struct stage_link *link, struct stage *stage);
void stage_link_close(struct stage_link *link);

/* The same with a writer that the stage owns. If that is the output of another stage, set this as
 * the other's `next`, and the two are paused, finished and closed as one. */
struct writer *stage_inlet(struct stage *stage) RETURNS_NONNULL;

/* Ends the inlet's stream and finishes the stage, as stage_finish does. Its own counters and its
 * status are added to the given ones. */
bool stage_end_inlet(struct stage *stage, bool ok, enum status *status, struct counters *counters);

#endif
