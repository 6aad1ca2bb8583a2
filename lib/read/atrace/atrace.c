#include "read/atrace/atrace.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"

#define MARK "TRACE:"
#define CAPTURING "capturing trace..."

enum { PREAMBLE_LIMIT = 16 * 1024 };

struct preamble {
    size_t size, lines;
    size_t returns; /* before each newline: 1 from a terminal on the device, 2 on Windows as well */
};

static bool ends_with_mark(const char *line, const char *end)
{
    size_t size = (size_t)(end - line), mark = strlen(MARK);
    return size >= mark && memcmp(end - mark, MARK, mark) == 0 &&
           (size == mark || probe_magic(line, size, CAPTURING) == PROBE_YES);
}

/* Whatever adb and atrace have to say comes before the mark; a comment or an event shows that there
 * will be none. */
static enum probe find_preamble(const char *head, size_t size, struct preamble *preamble)
{
    const char *line = head, *end = head + MIN(size, PREAMBLE_LIMIT);
    *preamble = (struct preamble){0};
    for (const char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
         line = newline + 1) {
        const char *stop = newline;
        while (stop > line && stop[-1] == '\r')
            stop--;
        *preamble = (struct preamble){(size_t)(newline + 1 - head), preamble->lines + 1,
                                      (size_t)(newline - stop)};
        if (ends_with_mark(line, stop))
            return PROBE_YES;
        if (*line == '#' || memmem(line, (size_t)(stop - line), "] ", 2))
            return PROBE_NO;
    }
    return size < PREAMBLE_LIMIT ? PROBE_UNSURE : PROBE_NO;
}

static enum probe probe(const char *head, size_t size, bool whole)
{
    static const char *const openings[] = {MARK,     CAPTURING, "* daemon ", "adb server ",
                                           "error ", "Error ",  "WARNING: "};
    struct preamble preamble;
    (void)whole;
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (probe_magic(head, size, openings[i]) != PROBE_NO)
            return find_preamble(head, size, &preamble);
    return PROBE_NO;
}

/* Exactly as many returns go as adb added, since compressed data has some of its own. */
static size_t copy_some(struct input *inner, size_t returns, char *into, size_t room)
{
    char *to = into;
    while (to < into + room && input_available(inner)) {
        size_t left = input_available(inner), size = MIN(left, (size_t)(into + room - to)), run = 0;
        while (run < MIN(left, returns) && inner->at[run] == '\r')
            run++;
        if (run == left && !inner->ended)
            break;
        if (run && run == returns && run < left && inner->at[run] == '\n') {
            inner->at += run;
            continue;
        }
        const char *next = returns ? memchr(inner->at + 1, '\r', size - 1) : NULL;
        size = next ? (size_t)(next - inner->at) : size;
        to = mempcpy(to, inner->at, size);
        inner->at += size;
    }
    return (size_t)(to - into);
}

static ssize_t pull(struct input *input, char *into, size_t room)
{
    const struct preamble *preamble = input->state;
    for (;;) {
        size_t made = copy_some(input->inner, preamble->returns, into, room);
        if (made || input->inner->ended)
            return (ssize_t)made;
        if (!input_more(input->inner))
            return -1;
    }
}

static void close_layer(struct input *input)
{
    free(input->state);
}

static struct input *unwrap(struct input *input, struct counters *counters)
{
    static const struct input_layer layer = {pull, close_layer};
    struct preamble found;
    enum probe answer;
    (void)counters;
    while ((answer = find_preamble(input->at, input_available(input), &found)) == PROBE_UNSURE &&
           !input->ended)
        if (!input_more(input))
            return NULL;
    if (answer != PROBE_YES) {
        error_store("%s: no line says " MARK ", so this is not the output of atrace", input->name);
        return NULL;
    }
    struct preamble *preamble = NEW(struct preamble);
    *preamble = found;
    input->at += found.size;
    struct input *text = input_over(input, &layer, preamble);
    text->lines_before = found.lines;
    return text;
}

const struct format atrace_format = {.name = "atrace", .probe = probe, .unwrap = unwrap};
