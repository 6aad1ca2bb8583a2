#include "read/text/text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/text/reader.h"

enum { LINE_LIMIT = 1 << 20, STRAY_LIMIT = 64 };

struct text_source {
    struct source source;
    struct input *input;
    struct reader *reader;
};

static bool is_return(char c)
{
    return c == '\r';
}

/* Two lines with as many commas, semicolons or tabs. */
static bool look_like_table(struct span a, struct span b)
{
    for (const char *mark = ",;\t"; *mark; mark++) {
        size_t in_a = 0, in_b = 0;
        for (const char *at = a.at; at < a.end; at++)
            in_a += *at == *mark;
        for (const char *at = b.at; at < b.end; at++)
            in_b += *at == *mark;
        if (in_a && in_a == in_b)
            return true;
    }
    return false;
}

static enum probe probe(const char *head, size_t size, bool whole)
{
    struct span rest = {head, head + size}, stray = {head, head};
    bool is_table = false;
    for (size_t strays = 0; !span_is_empty(rest);) {
        const char *newline = memchr(rest.at, '\n', span_size(rest));
        struct span line = {rest.at, newline ? newline : rest.end};
        span_take_all_back(&line, is_return);
        if (strays > STRAY_LIMIT || memchr(line.at, '\0', span_size(line)))
            return PROBE_NO;
        if (!newline && !whole)
            break;
        rest.at = newline ? newline + 1 : rest.end;
        /* A cell of a table may quote a line of a trace. */
        if (line_is_of_trace(line) && !look_like_table(stray, line))
            return PROBE_YES;
        if (span_is_empty(line) || *line.at == '#')
            continue;
        is_table |= look_like_table(stray, line);
        stray = line;
        strays++;
    }
    return is_table ? PROBE_NO : PROBE_UNSURE;
}

static bool read_line(struct reader *reader, struct span line)
{
    span_take_all_back(&line, is_return);
    reader->line_number++;
    return reader_line(reader, line);
}

static enum step step(struct source *source)
{
    struct text_source *text = (struct text_source *)source;
    struct input *input = text->input;
    struct reader *reader = text->reader;
    for (char *newline; (newline = memchr(input->at, '\n', input_available(input)));
         input->at = newline + 1)
        if (!read_line(reader, (struct span){input->at, newline}))
            return STEP_FAILED;
    if (input_available(input) > LINE_LIMIT) {
        error_store("%s:%" PRIu64 ": the line is longer than the limit of 1 MiB", input->name,
                    reader->line_number + 1);
        return STEP_FAILED;
    }
    if (!input->ended)
        return input_more(input) ? STEP_MORE : STEP_FAILED;
    reader->is_cut = true;
    bool ok = input->interrupted || read_line(reader, (struct span){input->at, input->end});
    reader_settle(reader, NULL);
    return ok ? STEP_DONE : STEP_FAILED;
}

static void close_text(struct source *source)
{
    reader_free(((struct text_source *)source)->reader);
    free(source);
}

static struct source *open_text(struct input *input, struct feed *feed)
{
    struct text_source *text = NEW(struct text_source);
    *text = (struct text_source){{step, close_text, false}, input, reader_new(feed, input->name)};
    return &text->source;
}

const struct format ftrace_format = {.name = "ftrace", .probe = probe, .open = open_text};
