#include "read/feed.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

static const struct counter_kind steps_back = {
    "time_steps_back", "places where time steps back, which 'tk-sort _ts' repairs", true};

bool feed_wants(struct feed *feed, const char *event)
{
    names_see_event(feed->names, event);
    return event_is_listed(&feed->options->events, event);
}

void feed_start(struct feed *feed, int64_t ts)
{
    const struct read_options *options = feed->options;
    feed->started = true;
    feed->first = feed->latest = ts;
    feed->origin = options->relative ? ts : 0;
    feed->from = options->from.given ? time_add(options->from.ns, feed->origin) : INT64_MIN;
    feed->last =
        options->to.given ? time_add(time_add(options->to.ns, -1), feed->origin) : INT64_MAX;
    feed->admitted = INT64_MIN;
}

void feed_step_back(struct feed *feed, int64_t ts)
{
    char time[NUMBER_ROOM];
    *put_seconds(time, feed_time(feed, ts)) = '\0';
    counters_add_at(feed->counters, &steps_back, 1, "%ss in %s", time, feed->trace);
}

bool feed_admit_untimed(struct feed *feed)
{
    static const struct counter_kind kind = {
        "untimed_outside_window", "records left out of the window because they have no time", true};
    bool windowed = feed->options->from.given || feed->options->to.given;
    counters_add_at(feed->counters, &kind, windowed, "%s", feed->trace);
    return !windowed;
}

static struct value shifted(const struct feed *feed, struct value time)
{
    return time.kind == VALUE_INT ? value_int(feed_time(feed, time.i)) : NO_VALUE;
}

void feed_loss(struct feed *feed, struct loss loss)
{
    if (!loss.ts.kind)
        loss.ts = feed->started ? value_int(feed->latest) : loss.until;
    if (loss.ts.kind) {
        if (!feed->started)
            feed_start(feed, loss.ts.i);
        int64_t until = loss.until.kind ? MAX(loss.until.i, loss.ts.i) : loss.ts.i;
        int64_t since = loss.since.kind ? MIN(loss.since.i, loss.ts.i) : loss.ts.i;
        if (until < feed->from || since > feed->last)
            return;
        /* The marker stays inside the window and in order; `since` and `until` tell the truth. */
        loss.ts.i = feed->admitted =
            MAX(MIN(MAX(loss.ts.i, feed->from), feed->last), feed->admitted);
    }
    loss.ts = shifted(feed, loss.ts);
    loss.since = shifted(feed, loss.since);
    loss.until = shifted(feed, loss.until);
    loss_count(feed->counters, feed->trace, &loss);
    loss_put(feed->writer, feed->trace, &loss, list_has(&feed->options->events, LOST_EVENT));
}

void feed_uncount_steps(struct counters *counters)
{
    counters_remove(counters, &steps_back);
}

bool feed_misses_window(const struct feed *feed)
{
    return !feed->met_window &&
           (!feed->started || (feed->admitted == INT64_MIN &&
                               (feed->latest < feed->from || feed->first > feed->last)));
}

void feed_next_trace(struct feed *feed, struct segment segment)
{
    feed->met_window = !feed_misses_window(feed);
    writer_begin_trace(feed->writer, segment);
    feed->started = false;
    feed->origin = 0;
}

bool feed_skip(struct feed *feed, const struct counter_kind *kind, const char *format, ...)
{
    char place[ERROR_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    if (feed->options->strict)
        return error_set("%s: --strict allows no %s", place, kind->text);
    counters_add_at(feed->counters, kind, 1, "%s", place);
    return true;
}
