#include "read/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/text/chunks.h"
#include "read/text/losses.h"
#include "read/text/probe.h"
#include "read/text/slots.h"

enum {
    CHUNK_SIZE = 256 * 1024,
    LINE_LIMIT = 1 << 20,
    PIPE_SIZE = 1 << 20,
    HOLD_MS = 80, /* how long live input may be silent before a record stops waiting for more */
};

static const struct counter_kind unfinished = {
    "unfinished_lines", "last lines without a newline, whose last value may be cut short", true};
static const struct counter_kind interrupted = {
    "interrupted_lines", "lines left out because Ctrl-C cut them short", false};

struct text_source {
    struct source source;
    struct input *input;
    struct reader *reader;
    struct chunks *chunks;
    size_t chunk_size;
    struct templates templates;
    struct slots *slots[MATCHER_LIMIT]; /* of the chunks' matchers */
    struct buffer lone_entry;
    struct buffer carry; /* the start of a line whose end has not come */
    uint64_t offset;     /* of the next chunk of a file */
    char *failure;       /* of a read, kept until the lines before it are done */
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
    return reader_line(text->reader, line);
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
    for (struct span entries = span_of_buffer(&chunk->entries); !span_is_empty(entries);)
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
    if (text->carry.size <= LINE_LIMIT)
        return true;
    return check_line_ends(text) &&
           error_set("%s:%" PRIu64 ": the line is longer than the limit of %d MiB",
                     text->input->name, text->reader->line_number + 1, LINE_LIMIT >> 20);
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
    bool ok = chunk->lines.at ? carry(text, chunk->text, chunk->lines.at) &&
                                    read_line(text, take_carried(text), true) &&
                                    read_entries(text, chunk) && carry(text, chunk->lines.end, end)
                              : carry(text, chunk->text, end);
    errno = chunk->error;
    return ok && (!chunk->error || error_errno("cannot read %s", text->input->name));
}

static enum step finish(struct text_source *text)
{
    struct reader *reader = text->reader;
    bool ok = true, has_rest = text->carry.size;
    if (has_rest && text->input->interrupted) {
        counters_add(reader->feed->counters, &interrupted, 1);
    } else if (has_rest && (ok = check_line_ends(text))) {
        buffer_add_byte(&text->carry, '\n');
        struct span line = take_carried(text);
        reader->is_cut = line.end[-2] != '\r';
        ok = read_line(text, line, false);
        if (ok && reader->is_cut && *line.at != '#' && line_is_of_trace(line))
            counters_add_at(reader->feed->counters, &unfinished, 1, "%s:%" PRIu64, reader->name,
                            reader->line_number);
    }
    reader_settle(reader, NULL);
    if (!text->input->interrupted)
        losses_check_promise(reader);
    return ok ? STEP_DONE : STEP_FAILED;
}

static enum step step_in_file(struct source *source)
{
    struct text_source *text = (struct text_source *)source;
    struct input *input = text->input;
    /* The file may have grown since its size was taken. */
    for (; chunks_have_room(text->chunks) &&
           (text->offset <= input->size || !chunks_waiting(text->chunks));
         text->offset += text->chunk_size)
        chunks_add_from_file(text->chunks, input->fd, text->offset);
    const struct chunk *chunk = chunks_take(text->chunks);
    text->reader->feed->progress = chunk->offset;
    text->reader->feed->progress_total = input->size;
    if (!read_chunk(text, chunk))
        return STEP_FAILED;
    return chunk->size == text->chunk_size ? STEP_MORE : finish(text);
}

/* Of a layer over live input there is no telling. */
static bool is_ready(const struct input *input, int timeout_ms)
{
    struct pollfd wait = {.fd = input->fd, .events = POLLIN};
    return !input->live || (!input->inner && poll(&wait, 1, timeout_ms) != 0);
}

/* A stack trace is known to be whole only at the next event, which may be long in coming. */
static bool settle_if_silent(struct text_source *text)
{
    struct input *input = text->input;
    if (!text->reader->waiting || text->carry.size || input->inner || is_ready(input, 0))
        return true;
    if (input->idle.call && !input->idle.call(input->idle.context))
        return false;
    if (!is_ready(input, HOLD_MS))
        reader_settle(text->reader, NULL);
    return true;
}

/* A read that may block must wait until all that came before it has been written. */
static void read_ahead(struct text_source *text)
{
    struct input *input = text->input;
    while (!text->failure && chunks_have_room(text->chunks)) {
        bool idle = !chunks_waiting(text->chunks);
        if (!input_available(input) && !input->ended && (idle || is_ready(input, 0)) &&
            !((!idle || settle_if_silent(text)) && input_more(input)))
            text->failure = mem_string(error_text());
        size_t size = MIN(input_available(input), text->chunk_size);
        if (!size)
            return;
        chunks_add_copy(text->chunks, input->at, size);
        input->at += size;
    }
}

static enum step step_in_stream(struct source *source)
{
    struct text_source *text = (struct text_source *)source;
    read_ahead(text);
    if (chunks_waiting(text->chunks))
        return read_chunk(text, chunks_take(text->chunks)) ? STEP_MORE : STEP_FAILED;
    if (!text->failure)
        return finish(text);
    error_store("%s", text->failure);
    return STEP_FAILED;
}

static void close_text(struct source *source)
{
    struct text_source *text = (struct text_source *)source;
    chunks_free(text->chunks);
    reader_free(text->reader);
    templates_free(&text->templates);
    buffer_free(&text->carry);
    for (size_t i = 0; i < MATCHER_LIMIT; i++)
        free(text->slots[i]);
    buffer_free(&text->lone_entry);
    free(text->failure);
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
    text->source =
        (struct source){input->seekable ? step_in_file : step_in_stream, close_text, false};
    text->input = input;
    text->offset = input_offset(input);
    text->reader = reader_new(feed, input->name, templates);
    text->reader->line_number = input->lines_before;
    text->reader->is_embedded = input->lines_before;
    text->chunk_size = feed->options->piece_size ? feed->options->piece_size : CHUNK_SIZE;
    text->chunks = chunks_new(templates, scanner, feed->options->jobs, text->chunk_size);
    text->slots[0] = slots_new();
    /* A larger pipe means fewer and larger reads. Failure only costs speed. */
    if (input->live && !input->inner)
        fcntl(input->fd, F_SETPIPE_SZ, PIPE_SIZE);
    return &text->source;
}

const struct format ftrace_format = {.name = "ftrace", .probe = text_probe, .open = open_text};
