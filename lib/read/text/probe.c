#include "read/text/probe.h"

#include "read/text/lines.h"

/* Lines of something else that may come before the trace, such as a shell's. */
enum { STRAY_LIMIT = 64 };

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

enum probe text_probe(const char *head, size_t size, bool whole)
{
    struct span rest = {head, head + size}, stray = {head, head};
    bool is_table = false;
    for (size_t strays = 0; !span_is_empty(rest);) {
        const char *newline = memchr(rest.at, '\n', span_size(rest));
        struct span line = {rest.at, newline ? newline : rest.end};
        span_take_all_back(&line, is_line_end);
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
