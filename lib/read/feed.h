/* Where a source puts its events. The feed applies -e, --relative and --clock-rate, lets the source
 * stop at the end of the window, and keeps count. A later stage cuts the window out, since it needs
 * what comes before for the lead-in.
 *
 * For each event in time order, a source calls feed_observe if the event is not wanted. Otherwise
 * it calls feed_admit and, if that is true, writes the record to `writer`; if it is false, it
 * declares the record's type, so that an empty window is no error in later stages. */
#ifndef TK_READ_FEED_H
#define TK_READ_FEED_H

#include "base/number.h"
#include "base/options.h"
#include "stream/loss.h"
#include "stream/names.h"

#define CLOCK_RATE_LIMIT (9 * NS_PER_SECOND)

struct read_options {
    struct list events;
    struct optional_time from, to; /* from is in the window, to is not */
    bool relative, strict, merge;
    bool tasks;         /* lists of tasks become records */
    int64_t clock_rate; /* ticks a second, for a trace whose clock counts them; or 0 */
    int64_t jobs;       /* threads or processes that may work at once; at least 1 */
    const char *format; /* NULL to tell by content */
    size_t piece_size;  /* for tests: unless 0, threads share any input, in pieces of this size */
};

struct feed {
    struct writer *writer;
    const struct read_options *options;
    const char *trace; /* for `_trace`: the path as it was given */
    struct counters *counters;
    struct names *names;

    /* In the trace's own time. `origin`, `from` and `last` are final once `started`. */
    bool started;
    int64_t rate;          /* if ticks are converted; else 0 */
    int64_t first, latest; /* the first event of any kind, and the one most lately seen */
    int64_t origin;        /* what is taken off every time */
    int64_t from, last;    /* the window, with both ends in it */
    int64_t admitted;      /* the time of the previous record */
    bool has_untimed;      /* a record without a time has been written */

    uint64_t progress, progress_total;
    enum status status; /* the worst that the source has noted */

    struct facts left_out;      /* by -e, in all traces of the file */
    struct buffer early_losses; /* losses that wait for the first event */
};

struct feed feed_new(struct writer *writer, const struct read_options *options, const char *trace,
                     struct counters *counters, struct names *names);

/* Whether -e takes the event. Ask once for each name, and only when such an event occurs: this also
 * notes that the name was seen. */
bool feed_wants(struct feed *feed, const char *event);

/* Before the first event of a trace: its clock counts ticks, such as cycles, and not nanoseconds.
 */
void feed_count_ticks(struct feed *feed);

/* Says at once that the source is going to fail, though it has more events to give. */
void feed_tell_failure(struct feed *feed, const char *message);

/* For a source that does not read its input from start to end: how far it is, in any unit. */
static inline void feed_set_progress(struct feed *feed, uint64_t done, uint64_t total)
{
    feed->progress = done;
    feed->progress_total = total;
}

static inline void feed_add_progress(struct feed *feed, uint64_t done)
{
    feed->progress += done;
}

/* Passes on how a stored stream ended, or that Ctrl-C cut the source short. */
static inline void feed_note_status(struct feed *feed, enum status status)
{
    feed->status = status_worse(feed->status, status);
}

void feed_start(struct feed *feed, int64_t ts);
void feed_step_back(struct feed *feed, int64_t ts);

static inline void feed_observe(struct feed *feed, int64_t ts)
{
    if (UNLIKELY(!feed->started))
        feed_start(feed, ts);
    feed->latest = ts;
}

int64_t feed_convert(const struct feed *feed, int64_t ticks);

/* A time of the trace as it goes into the stream. Use it on every field hinted as a time. */
static inline int64_t feed_time(const struct feed *feed, int64_t ts)
{
    if (UNLIKELY(feed->rate))
        return time_subtract(feed_convert(feed, ts), feed_convert(feed, feed->origin));
    return time_subtract(ts, feed->origin);
}

/* Lets a source's hot loop skip feed_admit. For events that come in order between `least` and
 * `most`, feed_admit would only subtract `origin`, which cannot overflow, so the source may do that
 * itself. Afterwards it calls feed_admit_run with the time of the last one. */
struct plain_times {
    int64_t least, most, origin;
};

static inline struct plain_times feed_plain_times(const struct feed *feed)
{
    if (!feed->started || feed->rate || feed->origin < 0)
        return (struct plain_times){INT64_MAX, INT64_MIN, 0};
    return (struct plain_times){MAX(feed->admitted, 0), feed->last, feed->origin};
}

static inline void feed_admit_run(struct feed *feed, int64_t last_ts)
{
    feed->latest = feed->admitted = last_ts;
}

/* False if the event is after the window. Otherwise `*ts` becomes its `_ts`. */
static inline bool feed_admit(struct feed *feed, int64_t *ts)
{
    feed_observe(feed, *ts);
    if (*ts > feed->last)
        return false;
    if (UNLIKELY(*ts < feed->admitted))
        feed_step_back(feed, *ts);
    feed->admitted = *ts;
    *ts = feed_time(feed, *ts);
    return true;
}

/* The same for a record that has no time. */
bool feed_admit_untimed(struct feed *feed);

/* Whether a source that knows its events to be in order may stop. After an empty window it reads
 * on, to declare the names that later stages may ask for. */
static inline bool feed_is_past_window(const struct feed *feed)
{
    return feed->started && feed->latest > feed->last && feed->admitted != INT64_MIN;
}

/* For a source whose events may come a little out of order: whether it has gone so far past the
 * window that no more will fall in it. */
static inline bool feed_is_well_past_window(const struct feed *feed)
{
    return feed->started && feed->latest > time_add(feed->last, NS_PER_SECOND);
}

/* Writes a `_lost` marker, and counts it if its gap reaches into the window. Its times are the
 * trace's own. If `ts` is absent, it is stamped with the latest time seen. One that comes before
 * the first event waits for that, and is stamped with its time. */
void feed_loss(struct feed *feed, struct loss loss);
/* The same for a marker that keeps its own `_trace`, as one from a stored stream does. */
void feed_loss_of(struct feed *feed, const char *trace, struct loss loss);

/* Removes the count of steps back in time, for when the records pass through a feed again. */
void feed_uncount_steps(struct counters *counters);

/* For a file that holds several traces: begins the next, in which time starts afresh. */
void feed_next_trace(struct feed *feed, struct segment segment);

/* Tells the end of the trace's extent, and ends it. feed_next_trace and the feed's owner call it.
 */
void feed_end_trace(struct feed *feed);

void feed_free(struct feed *feed);

/* Counts something that the source had to skip, at a place such as "trace.txt:12". With --strict it
 * is an error instead, and this returns false. */
bool feed_skip(struct feed *feed, const struct counter_kind *kind, const char *format, ...)
    PRINTF_LIKE(3);

#endif
