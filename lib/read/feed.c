#include "read/feed.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"

static const struct counter_kind steps_back = {
    "time_steps_back", "places where time steps back, which 'tk-sort _ts' repairs", true};

/* More losses than this before the first event are written without a time. */
enum { EARLY_LOSS_LIMIT = 8192 };

struct feed feed_new(struct writer *writer, const struct read_options *options, const char *trace,
                     struct counters *counters, struct names *names)
{
    return (struct feed){writer, options, trace, counters, names, .left_out = NO_FACTS};
}

bool feed_wants(struct feed *feed, const char *event)
{
    names_see_event(feed->names, event);
    bool wanted = event_is_listed(&feed->options->events, event);
    if (!wanted && strcmp(event, LOST_EVENT) != 0) {
        struct fact fact = {FACT_LACK, LACK_LEFT_OUT, event};
        facts_add(&feed->left_out, fact);
        if (feed->writer->in_segment)
            writer_tell(feed->writer, fact);
    }
    return wanted;
}

void feed_count_ticks(struct feed *feed)
{
    feed->rate = feed->options->clock_rate;
    if (!feed->rate)
        writer_count_ticks(feed->writer);
}

void feed_tell_failure(struct feed *feed, const char *message)
{
    char *cause = mem_format("%s: %s", report_program(), message);
    writer_tell(feed->writer, (struct fact){.kind = FACT_FAILURE, .text = cause});
    free(cause);
}

/* x * multiplier / divisor, rounded down or up. multiplier * divisor must be below 2^63. */
static int64_t scale(int64_t x, int64_t multiplier, int64_t divisor, bool rounds_up)
{
    int64_t whole = x / divisor - (x % divisor < 0), rest = x % divisor, result;
    rest += rest < 0 ? divisor : 0;
    if (__builtin_mul_overflow(whole, multiplier, &result))
        return x < 0 ? INT64_MIN : INT64_MAX;
    return time_add(result, (rest * multiplier + (rounds_up ? divisor - 1 : 0)) / divisor);
}

int64_t feed_convert(const struct feed *feed, int64_t ticks)
{
    return scale(ticks, NS_PER_SECOND, feed->rate, false);
}

/* The first time of the trace that feed_time turns into `time` or more. */
static int64_t trace_time(const struct feed *feed, int64_t time)
{
    if (!feed->rate)
        return time_add(time, feed->origin);
    return scale(time_add(time, feed_convert(feed, feed->origin)), feed->rate, NS_PER_SECOND, true);
}

static struct value shifted(const struct feed *feed, struct value time)
{
    return time.kind == VALUE_INT ? value_int(feed_time(feed, time.i)) : NO_VALUE;
}

static void put_loss(struct feed *feed, struct loss loss)
{
    bool is_in_window = true;
    if (loss.ts.kind) {
        if ((loss.since.kind ? MIN(loss.since.i, loss.ts.i) : loss.ts.i) > feed->last)
            return;
        is_in_window = (loss.until.kind ? MAX(loss.until.i, loss.ts.i) : loss.ts.i) >= feed->from;
        /* Move the marker's `_ts` to keep the order; `since` and `until` stay as they are. */
        loss.ts.i = feed->admitted = MAX(MIN(loss.ts.i, feed->last), feed->admitted);
    }
    loss.ts = shifted(feed, loss.ts);
    loss.since = shifted(feed, loss.since);
    loss.until = shifted(feed, loss.until);
    if (is_in_window)
        loss_count(feed->counters, feed->trace, &loss);
    loss_put(feed->writer, feed->trace, &loss, list_has(&feed->options->events, LOST_EVENT));
}

static void put_early_losses(struct feed *feed, struct value ts)
{
    for (size_t at = 0; at < feed->early_losses.size; at += sizeof(struct loss)) {
        struct loss loss;
        memcpy(&loss, feed->early_losses.data + at, sizeof loss);
        loss.ts = ts;
        put_loss(feed, loss);
    }
    feed->early_losses.size = 0;
}

void feed_start(struct feed *feed, int64_t ts)
{
    const struct read_options *options = feed->options;
    feed->started = true;
    feed->first = feed->latest = ts;
    feed->origin = options->relative ? ts : 0;
    feed->from = options->from.given ? trace_time(feed, options->from.ns) : INT64_MIN;
    feed->last = options->to.given ? time_add(trace_time(feed, options->to.ns), -1) : INT64_MAX;
    feed->admitted = INT64_MIN;
    writer_tell(feed->writer, (struct fact){FACT_FIRST, feed_time(feed, ts), NULL});
    put_early_losses(feed, value_int(ts));
}

void feed_step_back(struct feed *feed, int64_t ts)
{
    char time[NUMBER_ROOM];
    *put_seconds(time, feed_time(feed, ts)) = '\0';
    counters_add_at(feed->counters, &steps_back, ts >= feed->from, "%ss in %s", time, feed->trace);
}

bool feed_admit_untimed(struct feed *feed)
{
    if (!feed->started && !feed->has_untimed)
        put_early_losses(feed, NO_VALUE);
    return feed->has_untimed = true;
}

void feed_loss(struct feed *feed, struct loss loss)
{
    if (feed->started || feed->has_untimed) {
        loss.ts = !feed->started ? NO_VALUE : loss.ts.kind ? loss.ts : value_int(feed->latest);
        put_loss(feed, loss);
        return;
    }
    if (feed->early_losses.size == EARLY_LOSS_LIMIT * sizeof loss)
        put_early_losses(feed, NO_VALUE);
    buffer_add(&feed->early_losses, &loss, sizeof loss);
}

void feed_loss_of(struct feed *feed, const char *trace, struct loss loss)
{
    const char *own = feed->trace;
    feed->trace = trace;
    feed_loss(feed, loss);
    feed->trace = own;
}

void feed_uncount_steps(struct counters *counters)
{
    counters_remove(counters, &steps_back);
}

void feed_end_trace(struct feed *feed)
{
    put_early_losses(feed, NO_VALUE);
    if (feed->started && feed->writer->in_segment) {
        int64_t last = feed_time(feed, MAX(feed->latest, feed->admitted));
        writer_tell(feed->writer, (struct fact){FACT_LAST, last, NULL});
    }
    writer_end_trace(feed->writer);
}

void feed_next_trace(struct feed *feed, struct segment segment)
{
    if (feed->started)
        feed_end_trace(feed);
    writer_begin_trace(feed->writer, segment);
    writer_tell_facts(feed->writer, &feed->left_out);
    feed->started = feed->has_untimed = false;
    feed->origin = feed->rate = 0;
}

void feed_free(struct feed *feed)
{
    facts_free(&feed->left_out);
    buffer_free(&feed->early_losses);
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
