#include "read/source.h"

#include <sys/stat.h>

#include "base/error.h"

enum { WRAPPER_LIMIT = 4 };

const struct format *format_find(const char *name)
{
    const struct format *const *format = formats;
    while (*format && (!(*format)->name || strcmp((*format)->name, name) != 0))
        format++;
    return *format;
}

/* A format that was asked for by name needs no probe, but may still lie inside wrappers. */
static const struct format *probe_once(const struct input *input, const struct format *forced,
                                       bool *unsure)
{
    size_t size = MIN(input_available(input), PROBE_SIZE);
    bool whole = input->ended || size == PROBE_SIZE;
    *unsure = false;
    for (const struct format *const *format = formats; *format; format++) {
        if (!(*format)->probe || (forced && !(*format)->unwrap))
            continue;
        enum probe answer = (*format)->probe(input->at, size, whole);
        *unsure = answer == PROBE_UNSURE && !whole;
        if (answer == PROBE_YES || *unsure)
            return *format;
    }
    return forced;
}

static const struct format *identify(struct input *input, const struct format *forced)
{
    const struct format *format = NULL;
    bool ok = input_need(input, 1);
    for (bool unsure = input_available(input); ok && unsure;) {
        format = probe_once(input, forced, &unsure);
        ok = !unsure || input_more(input);
    }
    if (!ok || format)
        return ok ? format : NULL;
    /* An idle trace_pipe is a trace with no events, or with only a part of its first line. */
    if (input->live && input->interrupted)
        return format_find("ftrace");
    if (input_available(input))
        error_store("%s: not a trace in a format that tk knows; 'man tk-formats' lists them",
                    input->name);
    else
        error_store("%s: the input is empty", input->name);
    return NULL;
}

static struct source *open_file(struct trace *trace, struct feed *feed, const struct format *forced)
{
    for (int depth = 0; depth <= WRAPPER_LIMIT; depth++) {
        const struct format *format = identify(trace->input, forced);
        if (!format)
            return NULL;
        if (format->open)
            return format->open(trace->input, feed);
        if (!format->unwrap) {
            error_store("%s: a %s trace is a folder; name that", trace->input->name, format->name);
            return NULL;
        }
        struct input *layer = format->unwrap(trace->input, feed->counters);
        if (!layer)
            return NULL;
        trace->input = layer;
        if (format == forced)
            forced = NULL;
    }
    error_store("%s: packed more than the limit of %d times over", trace->input->name,
                WRAPPER_LIMIT);
    return NULL;
}

static const struct format *identify_folder(const char *path)
{
    const struct format *guess = NULL;
    for (const struct format *const *format = formats; *format; format++) {
        if (!(*format)->open_folder)
            continue;
        enum probe answer = (*format)->probe_folder ? (*format)->probe_folder(path) : PROBE_UNSURE;
        if (answer == PROBE_YES)
            return *format;
        if (answer == PROBE_UNSURE && !guess)
            guess = *format;
    }
    return guess;
}

static struct source *open_folder(struct feed *feed, const struct format *forced)
{
    const struct format *format = forced ? forced : identify_folder(feed->trace);
    if (format && format->open_folder)
        return format->open_folder(feed->trace, feed);
    error_store("%s: a folder, which only the ctf format can read", feed->trace);
    return NULL;
}

bool trace_open(struct trace *trace, struct feed *feed, struct idle_hook idle)
{
    const struct format *forced = feed->options->format ? format_find(feed->options->format) : NULL;
    struct stat status;
    *trace = (struct trace){0};
    if (strcmp(feed->trace, "-") != 0 && stat(feed->trace, &status) == 0 &&
        S_ISDIR(status.st_mode)) {
        trace->source = open_folder(feed, forced);
    } else if ((trace->input = input_open(feed->trace))) {
        trace->input->idle = idle;
        trace->input->stops_on_interrupt = true;
        trace->source = open_file(trace, feed, forced);
    }
    if (!trace->source)
        trace_close(trace);
    return trace->source;
}

void trace_close(struct trace *trace)
{
    if (trace->source)
        trace->source->close(trace->source);
    input_close(trace->input);
    *trace = (struct trace){0};
}
