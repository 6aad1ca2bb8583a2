#include "read/read.h"

#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "read/merge.h"

#define FLUSH_PERIOD (20 * NS_PER_MS)
#define PROGRESS_DELAY (500 * NS_PER_MS)

struct file_run {
    struct reading *reading;
    struct names names;
    struct feed feed;
    struct trace trace;
    bool live, warned;
    size_t index, count;
    int64_t started_at, flushed_at, ticked;
};

static void show_progress(const struct file_run *run)
{
    const struct input *input = run->trace.input ? input_bottom(run->trace.input) : NULL;
    uint64_t done = run->feed.progress, total = run->feed.progress_total;
    if (!total && input) {
        done = input_offset(input);
        total = input->size;
    }
    struct buffer text = {0};
    if (run->count > 1)
        buffer_format(&text, "%zu of %zu: ", run->index + 1, run->count);
    buffer_format(&text, "%.50s", run->feed.trace);
    if (total)
        buffer_format(&text, " %.0f%%", 100 * (double)MIN(done, total) / (double)total);
    report_progress(buffer_text(&text));
    buffer_free(&text);
}

static bool pause_run(void *context)
{
    struct file_run *run = context;
    const struct feed *feed = &run->feed;
    run->flushed_at = clock_now();
    if (run->live && feed->started && feed->latest > run->ticked && feed->latest <= feed->last) {
        run->ticked = feed->latest;
        writer_tick(feed->writer, feed_time(feed, feed->latest));
    }
    if (!run->live && run->flushed_at - run->started_at >= PROGRESS_DELAY)
        show_progress(run);
    if (run->live && feed->started && !run->warned &&
        run->flushed_at - run->started_at >= NS_PER_SECOND) {
        run->warned = true;
        names_warn(&run->names);
    }
    return run->reading->flush.call(run->reading->flush.context);
}

/* Live input has no end to wait for. */
static bool is_over(const struct file_run *run)
{
    return run->live && !run->trace.source->begins_traces && feed_is_well_past_window(&run->feed);
}

static bool pump(struct file_run *run)
{
    struct source *source = run->trace.source;
    if (!source->begins_traces)
        feed_next_trace(&run->feed, (struct segment){run->feed.trace, run->live});
    if (list_has(&run->feed.options->events, LOST_EVENT))
        loss_declare(run->feed.writer, run->feed.trace, true);
    /* Live input ends by itself on Ctrl-C, after what has been read. */
    while (!is_over(run) && (run->live || !interrupt_seen())) {
        enum step step = source->step(source);
        if (step == STEP_FAILED || !writer_ok(run->feed.writer))
            return false;
        if (step == STEP_DONE)
            break;
        if (clock_now() - run->flushed_at >= FLUSH_PERIOD && !pause_run(run))
            return false;
    }
    return true;
}

static bool read_one(struct file_run *run, const char *name, const struct list *merged)
{
    struct reading *reading = run->reading;
    struct idle_hook idle = {pause_run, run};
    run->feed = feed_new(reading->writer, reading->options, name, &reading->counters, &run->names);
    run->ticked = INT64_MIN;
    run->live = false;
    if (merged)
        run->trace.source = merge_open(merged, &run->feed, idle, &run->live);
    else if (trace_open(&run->trace, &run->feed, idle))
        run->live = trace_is_live(&run->trace);
    /* The wait for its first bytes may have been shown as progress. */
    if (run->live)
        report_progress(NULL);
    bool ok = run->trace.source && pump(run);
    trace_close(&run->trace);
    if (ok)
        feed_end_trace(&run->feed);
    feed_free(&run->feed);
    reading->status = status_worse(reading->status, run->feed.status);
    /* After Ctrl-C a failure is only the input being cut off. */
    if (interrupt_seen() && (!ok || !run->live || run->index + 1 < run->count)) {
        reading->status = status_worse(reading->status, STATUS_INTERRUPTED);
        return true;
    }
    return ok;
}

/* Tells later stages of a missing file now, in case they stop reading before we reach it. */
static void tell_of_missing(const struct file_run *run, const struct list *paths)
{
    for (size_t i = 1; i < paths->count; i++) {
        if (strcmp(paths->items[i], "-") != 0 && access(paths->items[i], R_OK) != 0) {
            error_store_errno("cannot open %s", paths->items[i]);
            feed_tell_failure(&(struct feed){.writer = run->reading->writer}, error_text());
            return;
        }
    }
}

static bool read_in_turn(struct file_run *run, const struct list *paths)
{
    char failure[ERROR_SIZE] = "";
    run->count = paths->count;
    tell_of_missing(run, paths);
    for (; run->index < run->count && run->reading->status != STATUS_INTERRUPTED; run->index++) {
        if (read_one(run, paths->items[run->index], NULL))
            continue;
        feed_tell_failure(&run->feed, error_text());
        if (*failure)
            report_error("%s", failure);
        snprintf(failure, sizeof failure, "%s", error_text());
        if (run->reading->writer->failure)
            break;
    }
    return !*failure || error_set("%s", failure);
}

bool read_traces(struct reading *reading, const struct list *paths)
{
    struct file_run run = {
        .reading = reading, .started_at = clock_now(), .flushed_at = clock_now()};
    for (size_t i = 0; i < reading->options->events.count; i++)
        names_want_event(&run.names, reading->options->events.items[i]);
    bool ok = reading->options->merge ? read_one(&run, "merged traces", paths)
                                      : read_in_turn(&run, paths);
    report_progress(NULL);
    if (ok && reading->status != STATUS_INTERRUPTED)
        names_check(&run.names);
    names_free(&run.names);
    return ok;
}
