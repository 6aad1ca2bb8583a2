#include "read/text/supply.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"

enum {
    CHUNK_SIZE = 256 * 1024,
    INPUT_PIPE_SIZE = 1 << 20,
    /* Input that brings this many bytes before each deadline is taken for a finished recording that
     * is being printed, and not for a live trace. */
    FLOW_SIZE = 32 * 1024,
};

/* How long live input is waited for: by text for a silent CPU, and by a record for its last line.
 */
#define SILENT_CPU_WAIT (40 * NS_PER_MS)
#define LAST_LINE_WAIT (80 * NS_PER_MS)

#define LIVE_BACKLOG_LIMIT (UINT64_C(256) << 20)
#define FILE_BACKLOG_LIMIT (UINT64_C(4) << 30)

void supply_init(struct supply *supply, struct input *input, struct text_reader *reader,
                 enum scanner scanner)
{
    const struct read_options *options = reader->feed->options;
    size_t size = options->piece_size ? options->piece_size : CHUNK_SIZE;
    *supply = (struct supply){.input = input,
                              .reader = reader,
                              .chunks = chunks_new(reader->templates, scanner, options->jobs, size),
                              .chunk_size = size,
                              .queued_to = input_offset(input),
                              .surveyed_to = input_offset(input),
                              .end = UINT64_MAX};
    backlog_init(&supply->backlog, input->live ? LIVE_BACKLOG_LIMIT : FILE_BACKLOG_LIMIT);
    /* A larger pipe means fewer and larger reads. Failure only costs speed. */
    if (input->live && !input->inner)
        fcntl(input->fd, F_SETPIPE_SZ, INPUT_PIPE_SIZE);
}

void supply_free(struct supply *supply)
{
    chunks_free(supply->chunks);
    backlog_free(&supply->backlog);
    free(supply->failure);
}

static void keep_failure(struct supply *supply)
{
    if (supply->failure)
        return;
    supply->failure = mem_string(error_text());
    feed_tell_failure(supply->reader->feed, supply->failure);
}

static void survey(struct supply *supply, const struct chunk *chunk)
{
    struct gaps *gaps = &supply->reader->gaps;
    gaps_survey(gaps, (struct span){chunk->text, chunk->text + chunk->size}, chunk->lines,
                chunk->matches.line_count, &chunk->matches.sightings);
    supply->surveyed++;
    supply->surveyed_to += chunk->size;
    if (chunk->origin.bytes || chunk->size == supply->chunk_size)
        return;
    supply->end = supply->surveyed_to;
    gaps_end(gaps);
    if ((errno = chunk->error)) {
        error_store_errno("cannot read %s", supply->input->name);
        keep_failure(supply);
    }
}

static struct chunk_origin in_file(const struct supply *supply, uint64_t offset)
{
    return (struct chunk_origin){.fd = supply->input->fd,
                                 .offset = offset,
                                 .size = (size_t)MIN(supply->chunk_size, supply->end - offset)};
}

static void queue_file(struct supply *supply)
{
    /* The file may have grown since its size was taken. */
    for (; chunks_have_room(supply->chunks) && supply->queued_to <= supply->end &&
           supply->queued_to <= MAX(supply->input->size, supply->surveyed_to);
         supply->queued_to += supply->chunk_size)
        chunks_add(supply->chunks, in_file(supply, supply->queued_to));
}

/* Passes on what has been written, and waits for input until `waited` reaches the deadline. */
static bool await_input(struct supply *supply, int64_t deadline)
{
    const struct idle_hook *idle = &input_bottom(supply->input)->idle;
    if (supply->waited >= deadline)
        return false;
    if (input_is_ready(supply->input, 0))
        return true;
    if (idle->call && !idle->call(idle->context)) {
        keep_failure(supply);
        return false;
    }
    int64_t began = clock_now();
    bool has_come = input_is_ready(supply->input, deadline - supply->waited);
    supply->waited += clock_now() - began;
    return has_come;
}

/* What the input has, after one read if it has nothing. It is empty at the end. */
static struct chunk_origin in_stream(struct supply *supply)
{
    struct input *input = supply->input;
    if (!supply->failure && !input_need(input, 1))
        keep_failure(supply);
    if (supply->reader->gaps.is_recording && input->fetched >= supply->flow_bytes + FLOW_SIZE) {
        supply->flow_bytes = input->fetched;
        supply->flowed_at = supply->waited;
    }
    return (struct chunk_origin){.bytes = input->at,
                                 .size = MIN(input_available(input), supply->chunk_size),
                                 .arrival = supply->waited};
}

static bool queue_backlog(struct supply *supply)
{
    struct span text;
    int64_t arrival;
    while (supply->backlog.count && chunks_have_room(supply->chunks)) {
        if (!backlog_take(&supply->backlog, &text, &arrival))
            return false;
        chunks_add(
            supply->chunks,
            (struct chunk_origin){.bytes = text.at, .size = span_size(text), .arrival = arrival});
    }
    return true;
}

/* A stack trace is known to be whole only at the next event, which may be long in coming. */
static void settle_if_silent(struct supply *supply)
{
    struct text_reader *reader = supply->reader;
    struct gaps *gaps = &reader->gaps;
    bool is_holding = reader->waiting || gaps->unended_count || gaps->due != UINT64_MAX;
    if (!is_holding || gaps->partial_size || supply->input->inner ||
        await_input(supply, supply->last_arrival + LAST_LINE_WAIT))
        return;
    gaps_stop_waiting(gaps);
    reader->settle(reader, NULL);
}

/* A read that may block must wait until all that came before it has been written. */
static void queue_stream(struct supply *supply)
{
    struct input *input = supply->input;
    while (chunks_have_room(supply->chunks)) {
        bool is_empty = !input_available(input) && !input->ended && input->live;
        if (is_empty && chunks_waiting(supply->chunks) &&
            (input->inner || !input_is_ready(input, 0)))
            return;
        if (is_empty && !chunks_waiting(supply->chunks))
            settle_if_silent(supply);
        struct chunk_origin origin = in_stream(supply);
        if (!origin.size)
            return;
        chunks_add(supply->chunks, origin);
        input->at += origin.size;
    }
}

/* Surveys one piece past the queue. False if the oldest chunk must go without that. */
static bool look_further(struct supply *supply, const struct chunk *oldest)
{
    struct input *input = supply->input;
    if (input->seekable) {
        survey(supply, chunks_glance(supply->chunks, in_file(supply, supply->surveyed_to)));
        return true;
    }
    int64_t deadline = MAX(oldest->origin.arrival, supply->flowed_at) + SILENT_CPU_WAIT;
    /* A live source may be so busy that it is never waited for. Then the survey's time counts. */
    bool is_flooded =
        input->live && !supply->reader->gaps.is_recording && supply->backlog.file_size;
    if (is_flooded && supply->waited >= deadline)
        return false;
    if (!input_available(input) && !input->ended && !await_input(supply, deadline))
        return false;
    int64_t began = clock_now();
    struct chunk_origin origin = in_stream(supply);
    if (!origin.size) {
        gaps_end(&supply->reader->gaps);
        return false;
    }
    if (chunks_have_room(supply->chunks))
        return true;
    if (!backlog_add(&supply->backlog, (struct span){origin.bytes, origin.bytes + origin.size},
                     origin.arrival))
        return false;
    survey(supply, chunks_glance(supply->chunks, origin));
    input->at += origin.size;
    supply->waited += is_flooded ? clock_now() - began : 0;
    return true;
}

static bool may_go(const struct supply *supply, const struct chunk *oldest)
{
    const struct text_reader *reader = supply->reader;
    uint64_t lines = oldest->lines.at ? 1 + oldest->matches.line_count : 0;
    return supply->surveyed &&
           (gaps_are_full(&reader->gaps) ||
            gaps_are_known(&reader->gaps, reader->feed->started ? reader->line_number : 0,
                           reader->line_number + lines));
}

enum step supply_next(struct supply *supply, const struct chunk **chunk)
{
    struct chunk_queue *chunks = supply->chunks;
    *chunk = NULL;
    if (!queue_backlog(supply))
        return STEP_FAILED;
    (supply->input->seekable ? queue_file : queue_stream)(supply);
    /* Chunks past the end of a file that has shrunk or failed are not read. */
    if (!chunks_waiting(chunks) || (supply->reader->gaps.has_ended && !supply->surveyed)) {
        if (!supply->failure)
            return STEP_DONE;
        error_store("%s", supply->failure);
        return STEP_FAILED;
    }
    const struct chunk *oldest = chunks_peek(chunks, 0);
    bool goes;
    while (!(goes = may_go(supply, oldest)) && supply->surveyed < chunks_waiting(chunks))
        survey(supply, chunks_peek(chunks, supply->surveyed));
    if (!goes && look_further(supply, oldest))
        return STEP_MORE;
    supply->surveyed--;
    supply->last_arrival = oldest->origin.arrival;
    *chunk = chunks_take(chunks);
    return STEP_MORE;
}
