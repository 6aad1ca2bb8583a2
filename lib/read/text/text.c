#include "read/text/text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/text/fast/learn.h"
#include "read/text/fast/slots.h"
#include "read/text/lines.h"
#include "read/text/losses.h"
#include "read/text/probe.h"
#include "read/text/supply.h"

enum { TEXT_LINE_LIMIT = 1 << 20 };

static const struct counter_kind unfinished = {
    "unfinished_lines", "last lines without a newline, whose last value may be cut short", true};
static const struct counter_kind interrupted = {
    "interrupted_lines", "lines left out because Ctrl-C cut them short", false};

struct text_source {
    struct source source;
    struct input *input;
    struct text_reader *reader;
    struct supply supply;
    struct templates templates;
    struct slots *slots[AHEAD_THREAD_LIMIT]; /* of the chunks' matchers */
    struct buffer lone_entry;
    struct buffer carry; /* the start of a line whose end has not come */
};

static struct span span_of_buffer(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->data + buffer->size};
}

/* One whole line. With `retry`, a template that is newer than its chunk may fit. */
static bool read_line(struct text_source *text, struct span line, bool retry)
{
    if (retry && text->reader->templates &&
        match_alone(&text->templates, line.at, &text->lone_entry)) {
        struct span entries = span_of_buffer(&text->lone_entry);
        slots_put(text->slots[0], text->reader, &entries);
        return true;
    }
    span_take_all_back(&line, is_line_end);
    text->reader->line_number++;
    return lines_read(text->reader, line);
}

static bool read_run(struct text_source *text, const struct chunk *chunk, struct span lines)
{
    for (const char *next; lines.at < lines.end; lines.at = next) {
        next = (const char *)rawmemchr(lines.at, '\n') + 1;
        if (!read_line(text, (struct span){lines.at, next},
                       chunk->templates_seen != text->templates.count))
            return false;
    }
    return true;
}

static bool read_entries(struct text_source *text, const struct chunk *chunk)
{
    if (!text->reader->templates || span_is_empty(chunk->lines))
        return read_run(text, chunk, chunk->lines);
    struct slots **slots = &text->slots[chunk->matcher];
    if (!*slots)
        *slots = slots_new();
    for (struct span entries = span_of_buffer(&chunk->matches.entries); !span_is_empty(entries);)
        if (!read_run(text, chunk, slots_put(*slots, text->reader, &entries)))
            return false;
    return true;
}

/* A trace whose lines end with carriage returns alone would pass for one long line. */
static bool check_line_ends(const struct text_source *text)
{
    struct span line = span_of_buffer(&text->carry);
    span_take_all_back(&line, is_line_end);
    const char *at = span_find(without_line_start(line), "\r");
    return !at || error_set("%s:%" PRIu64 ": lines end with a carriage return alone; convert them "
                            "with tr '\\r' '\\n'",
                            text->input->name, text->reader->line_number + 1);
}

static bool carry(struct text_source *text, const char *at, const char *end)
{
    buffer_add(&text->carry, at, (size_t)(end - at));
    buffer_room(&text->carry, MATCH_PADDING);
    if (text->carry.size <= TEXT_LINE_LIMIT)
        return true;
    return check_line_ends(text) &&
           error_set("%s:%" PRIu64 ": the line is longer than the limit of %d MiB",
                     text->input->name, text->reader->line_number + 1, TEXT_LINE_LIMIT >> 20);
}

static struct span take_carried(struct text_source *text)
{
    struct span line = span_of_buffer(&text->carry);
    text->carry.size = 0;
    return line;
}

static bool read_chunk(struct text_source *text, const struct chunk *chunk)
{
    const char *end = chunk->text + chunk->size;
    if (!chunk->lines.at)
        return carry(text, chunk->text, end);
    return carry(text, chunk->text, chunk->lines.at) && read_line(text, take_carried(text), true) &&
           read_entries(text, chunk) && carry(text, chunk->lines.end, end);
}

static enum step finish(struct text_source *text)
{
    struct text_reader *reader = text->reader;
    bool ok = true, has_rest = text->carry.size;
    gaps_end(&reader->gaps);
    if (has_rest && text->input->interrupted) {
        counters_add(reader->feed->counters, &interrupted, 1);
    } else if (has_rest && (ok = check_line_ends(text))) {
        buffer_add_byte(&text->carry, '\n');
        struct span line = take_carried(text);
        reader->is_cut = line.end[-2] != '\r';
        ok = read_line(text, line, false);
        if (ok && reader->is_cut && *line.at != '#' && line_is_of_trace(line))
            ok = feed_skip(reader->feed, &unfinished, "%s:%" PRIu64, reader->name,
                           reader->line_number);
    }
    reader->settle(reader, NULL);
    return ok && (text->input->interrupted || lines_finish(reader)) ? STEP_DONE : STEP_FAILED;
}

static enum step step_text(struct source *source)
{
    struct text_source *text = (struct text_source *)source;
    struct text_reader *reader = text->reader;
    const struct chunk *chunk;
    enum step step = supply_next(&text->supply, &chunk);
    if (!chunk)
        return step == STEP_DONE ? finish(text) : step;
    if (text->input->seekable)
        feed_set_progress(reader->feed, chunk->origin.offset, text->input->size);
    if (!read_chunk(text, chunk))
        return STEP_FAILED;
    /* Gaps would pile up in text that has losses and no events. */
    if (gaps_are_full(&reader->gaps))
        losses_settle(reader, NULL);
    return STEP_MORE;
}

static void close_text(struct source *source)
{
    struct text_source *text = (struct text_source *)source;
    supply_free(&text->supply);
    lines_close(text->reader);
    templates_free(&text->templates);
    buffer_free(&text->carry);
    for (size_t i = 0; i < AHEAD_THREAD_LIMIT; i++)
        free(text->slots[i]);
    buffer_free(&text->lone_entry);
    free(text);
}

static struct source *open_text(struct input *input, struct feed *feed)
{
    /* For tests: `general` makes no templates; `portable` and `baseline` hold the scanner back. */
    const char *way = getenv("TK_TEXT_PATH");
    struct span asked = span_of(way ? way : "");
    enum scanner scanner = span_is(asked, "portable")   ? SCAN_PORTABLE
                           : span_is(asked, "baseline") ? SCAN_BASELINE
                                                        : scanner_best();
    struct text_source *text = NEW(struct text_source);
    struct templates *templates = span_is(asked, "general") ? NULL : &text->templates;
    text->source = (struct source){step_text, close_text, false};
    text->input = input;
    text->reader = lines_open(feed, input, templates);
    supply_init(&text->supply, input, text->reader, scanner);
    text->slots[0] = slots_new();
    return &text->source;
}

const struct format ftrace_format = {.name = "ftrace", .probe = text_probe, .open = open_text};
