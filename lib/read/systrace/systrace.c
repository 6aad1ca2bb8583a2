#include "read/systrace/systrace.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/span.h"
#include "read/text/process_dump.h"
#include "read/text/text.h"

/* The viewer's code holds these too, but never alone on a line. */
#define SECTION_START "<script class=\"trace-data\""
#define STRING_START "var linuxPerfData = \"\\"
#define SECTION_END "</script>"
/* The oldest pages end their string with an event that never happened. */
#define DUMMY_EVENT "dummy-0000  [000] 0.0: 0: trace_event_clock_sync:"

/* Longer lines are trace text or nothing. LOOK_AHEAD is how much of the next line may matter. */
enum { MARKUP_LIMIT = 256, PAGE_LINE_LIMIT = 2 << 20, LOOK_AHEAD = 32 };

static const struct counter_kind other_sections = {
    "systrace_other_sections", "sections of a systrace page that are not ftrace text", false};

static const struct counter_kind json_sections = {
    "systrace_json_sections", "sections of a systrace page left out because their events are JSON",
    true};

enum page_part { IN_PAGE, IN_OTHER_SECTION, IN_SECTION, IN_STRING };

struct page {
    struct counters *counters;
    enum page_part place;
    uint64_t line;     /* how many have been read */
    uint64_t out_line; /* how many have been passed on, or stood in for */
    bool has_begun;    /* to pass lines on */
    bool in_dump, has_trace, has_packed_data;
    /* What is still to be passed on: blank lines, text in the inner input, and a newline. */
    uint64_t blanks;
    const char *text;
    size_t text_size;
    bool has_pending;
};

static struct span trim_end(struct span line)
{
    while (line.end > line.at && isspace((uint8_t)line.end[-1]))
        line.end--;
    return line;
}

static bool starts_with(struct span line, const char *text)
{
    while (line.at < line.end && isspace((uint8_t)*line.at))
        line.at++;
    return (size_t)(line.end - line.at) >= strlen(text) &&
           strncasecmp(line.at, text, strlen(text)) == 0;
}

/* Takes the next line, which stays valid until the input is next read. Unless it is `wanted`, only
 * the end of a long one is kept, and `*is_cut` is set. */
static bool next_line(struct input *inner, bool wanted, struct span *line, bool *is_cut)
{
    char *newline;
    *is_cut = false;
    for (size_t seen = 0;
         !(newline = memchr(inner->at + seen, '\n', input_available(inner) - seen)) &&
         !inner->ended;) {
        if (!wanted && input_available(inner) > MARKUP_LIMIT) {
            inner->at = inner->end - MARKUP_LIMIT;
            *is_cut = true;
        }
        if ((seen = input_available(inner)) > PAGE_LINE_LIMIT)
            return error_set("%s: a line of the trace is longer than the limit of %d MiB",
                             inner->name, PAGE_LINE_LIMIT >> 20);
        if (!input_more(inner))
            return false;
    }
    size_t size = (size_t)((newline ? newline : inner->end) - inner->at);
    if (!input_need(inner, size + LOOK_AHEAD))
        return false;
    *line = (struct span){inner->at, inner->at + size};
    *is_cut |= size > MARKUP_LIMIT;
    inner->at += MIN(size + 1, input_available(inner));
    return true;
}

/* A section with no last newline has its end tag on its last line. So might a marker's text, but
 * then no markup follows. */
static bool take_section_end(const struct input *inner, struct span *line, bool is_cut)
{
    struct span rest = trim_end(*line), next = {inner->at, inner->end};
    if (!is_cut && starts_with(rest, SECTION_END)) {
        line->end = line->at;
        return true;
    }
    next.end = next.at + MIN(input_available(inner), LOOK_AHEAD);
    if (!span_take_back(&rest, SECTION_END) ||
        !(trim_end(next).end == next.at || starts_with(next, "<script") ||
          starts_with(next, "<!--") || starts_with(next, "</")))
        return false;
    *line = trim_end(rest);
    return true;
}

/* Every page has a JSON section, but mostly with nothing more than the marks that align clocks. */
static bool holds_slices(struct span head)
{
    for (const char *key; (key = span_find(head, "\"ph\":"));) {
        head.at = key + strlen("\"ph\":");
        span_take_all(&head, is_blank);
        if (span_begins(head, "\"X\"") || span_begins(head, "\"b\""))
            return true;
    }
    return false;
}

static bool enter_section(struct page *page, struct input *inner)
{
    if (!input_need(inner, PROBE_SIZE))
        return false;
    size_t size = MIN(input_available(inner), PROBE_SIZE);
    const char *end = memmem(inner->at, size, SECTION_END, strlen(SECTION_END));
    struct span head = {inner->at, end ? end : inner->at + size};
    /* JSON may quote trace text. */
    bool is_ftrace = head.end > head.at && !starts_with(head, "{") && !starts_with(head, "[") &&
                     ftrace_format.probe(head.at, (size_t)(head.end - head.at), true) == PROBE_YES;
    /* The text reader takes the list of processes too. */
    page->in_dump = starts_with(head, PROCESS_DUMP_TITLE);
    counters_add_at(page->counters, holds_slices(head) ? &json_sections : &other_sections,
                    !is_ftrace, "%s:%llu", inner->name, (unsigned long long)page->line);
    page->place = is_ftrace ? IN_SECTION : IN_OTHER_SECTION;
    return true;
}

static bool read_markup(struct page *page, struct input *inner, struct span line)
{
    struct span rest = line = trim_end(line);
    page->in_dump = false;
    page->has_packed_data |= starts_with(line, "<script id=\"viewer-data\"");
    if (span_take_back(&rest, STRING_START) && trim_end(rest).end == rest.at)
        page->place = IN_STRING;
    else if (starts_with(line, SECTION_START) && span_take_back(&line, "\">"))
        return enter_section(page, inner);
    return true;
}

/* Lines keep their numbers: the input says how many came before its first, and blank ones stand in
 * for those that are left out later. */
static void pass_on(struct input *input, struct span line)
{
    struct page *page = input->state;
    if (line.at == line.end)
        return;
    if (!page->has_begun)
        input->lines_before = page->out_line = page->line - 1;
    page->has_begun = page->has_pending = true;
    page->has_trace |= !page->in_dump;
    page->blanks = page->line - 1 - page->out_line;
    page->out_line = page->line;
    page->text = line.at;
    page->text_size = (size_t)(line.end - line.at);
}

/* Each line of the string ends in \n\ and the last in "; nothing else is escaped. */
static struct span unquote(struct page *page, struct span line)
{
    line = trim_end(line);
    if (!span_take_back(&line, "\\") && span_take_back(&line, "\";"))
        page->place = IN_PAGE;
    span_take_back(&line, "\\n");
    return starts_with(line, DUMMY_EVENT) ? (struct span){0} : line;
}

static bool read_line(struct input *input)
{
    struct page *page = input->state;
    struct span line;
    bool is_cut, wanted = page->place == IN_SECTION || page->place == IN_STRING;
    if (!next_line(input->inner, wanted, &line, &is_cut))
        return false;
    page->line++;
    if (page->place == IN_PAGE)
        return is_cut || read_markup(page, input->inner, line);
    if (page->place == IN_STRING)
        line = unquote(page, line);
    else if (take_section_end(input->inner, &line, is_cut))
        page->place = IN_PAGE;
    /* A line that the end of the file cut could read as another event. */
    if (wanted && (page->place == IN_PAGE || input_available(input->inner)))
        pass_on(input, line);
    return true;
}

static bool check_end(const struct input *input)
{
    const struct page *page = input->state;
    if (page->place != IN_PAGE)
        return error_set("%s: the page is cut short inside its trace data; copy the file again",
                         input->name);
    if (!page->has_trace && page->has_packed_data)
        return error_set("%s: a trace2html page, which tk cannot read; unpack it with catapult's "
                         "html2trace and name the ftrace text",
                         input->name);
    return page->has_trace ||
           error_set("%s: an HTML page with no ftrace text in it; name one that systrace wrote",
                     input->name);
}

static char *copy_pending(struct page *page, char *to, const char *end)
{
    for (; page->blanks && to < end; page->blanks--)
        *to++ = '\n';
    size_t size = MIN(page->text_size, (size_t)(end - to));
    to = mempcpy(to, page->text, size);
    page->text += size;
    page->text_size -= size;
    if (to < end) {
        *to++ = '\n';
        page->has_pending = false;
    }
    return to;
}

static ssize_t pull(struct input *input, char *into, size_t room)
{
    struct page *page = input->state;
    struct input *inner = input->inner;
    char *to = into;
    while (to < into + room) {
        if (page->has_pending)
            to = copy_pending(page, to, into + room);
        else if (inner->ended && !input_available(inner))
            return to > into || check_end(input) ? to - into : -1;
        else if (!read_line(input))
            return -1;
    }
    return to - into;
}

static void close_page(struct input *input)
{
    free(input->state);
}

static enum probe probe(const char *head, size_t size, bool whole)
{
    static const char *const openings[] = {"<!doctype html", "<html", "<head>", "<script", "<!--"};
    struct span text = {head, head + size};
    (void)whole;
    enum probe marked = probe_magic(head, size, "\ufeff");
    text.at += marked == PROBE_NO ? 0 : MIN(size, 3);
    while (text.at < text.end && isspace((uint8_t)*text.at))
        text.at++;
    size_t left = (size_t)(text.end - text.at);
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (strncasecmp(text.at, openings[i], MIN(left, strlen(openings[i]))) == 0)
            return left < strlen(openings[i]) ? PROBE_UNSURE : PROBE_YES;
    return PROBE_NO;
}

static struct input *unwrap(struct input *input, struct counters *counters)
{
    static const struct input_layer layer = {pull, close_page};
    struct page *page = NEW(struct page);
    page->counters = counters;
    return input_over(input, &layer, page);
}

const struct format systrace_format = {.name = "systrace", .probe = probe, .unwrap = unwrap};
