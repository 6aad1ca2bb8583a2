#include "harness.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "read/read.h"
#include "write/json.h"

enum {
    READ_BY_CONTENT = 1,
    READ_FROM_PIPE = 2,
    READ_STRICTLY = 4,
    READ_RELATIVE = 8,
    READ_WINDOW = 16,
    READ_SOME_EVENTS = 32,
    READ_MERGED = 64,
    READ_TINY_TABLES = 128,
};

struct trial trial_of(const uint8_t *data, size_t size)
{
    error_store("%s", "");
    if (size < CHOICES_SIZE)
        return (struct trial){.bytes = "", .jobs = 1};
    const uint8_t *choices = data + size - CHOICES_SIZE;
    if (choices[0] & READ_TINY_TABLES)
        setenv("TK_TABLE_CAP", "7", true);
    else
        unsetenv("TK_TABLE_CAP");
    return (struct trial){.bytes = (const char *)data,
                          .size = size - CHOICES_SIZE,
                          .reading = choices[0],
                          .tool = choices[1],
                          .flags = choices[2],
                          .fields = choices[3],
                          .jobs = 1};
}

struct trial trial_add_threads(struct trial *trial)
{
    struct trial alone = *trial;
    if (trial->tool % 2 == 0)
        return alone;
    trial->jobs = 3;
    trial->piece_size = 16 + 4 * (size_t)trial->fields;
    /* Past a window a reader stops at the end of a piece, so its size decides what more is seen. */
    if (trial->reading & READ_WINDOW)
        alone.piece_size = trial->piece_size;
    return alone;
}

void fault(const char *what)
{
    report_error("%s (the latest error is '%s')", what, error_text());
    abort();
}

void expect_message(void)
{
    if (!*error_text())
        fault("a failure without a message");
    report_error("%s", error_text());
}

/* A pipe in packet mode, so that each read gets one of the few pieces that it has room for. */
static int pipe_of(const char *bytes, size_t size, size_t piece)
{
    int ends[2];
    if (pipe2(ends, O_DIRECT) != 0)
        fault("cannot make a pipe");
    for (size_t at = 0; at < size; at += piece)
        file_write(ends[1], "a pipe", bytes + at, MIN(piece, size - at));
    close(ends[1]);
    return ends[0];
}

static int file_of(const char *bytes, size_t size)
{
    int fd = memfd_create("fuzz", 0);
    if (fd < 0 || !file_write(fd, "a file in memory", bytes, size) || lseek(fd, 0, SEEK_SET) != 0)
        fault("cannot make a file");
    return fd;
}

static void become_standard_input(struct trial trial)
{
    enum { PIPE_PIECES = 16 };
    size_t piece = trial.size / PIPE_PIECES + 1;
    int fd = trial.reading & READ_FROM_PIPE && piece <= PIPE_BUF
                 ? pipe_of(trial.bytes, trial.size, piece)
                 : file_of(trial.bytes, trial.size);
    dup2(fd, STDIN_FILENO);
    close(fd);
}

static bool flush_writer(void *writer)
{
    return writer_flush(writer);
}

bool trial_read(struct trial trial, const char *format, struct buffer *stream)
{
    char *paths[] = {trial.path ? (char *)trial.path : "-"};
    static char *events[] = {"sched_*", "*e", "_lost"};
    struct read_options options = {
        .format = trial.reading & READ_BY_CONTENT ? NULL : format,
        .strict = trial.reading & READ_STRICTLY,
        .relative = trial.reading & READ_RELATIVE,
        .from = {trial.reading & READ_WINDOW, 20},
        .to = {trial.reading & READ_WINDOW, 2 * NS_PER_SECOND},
        .events = {events, trial.reading & READ_SOME_EVENTS ? COUNT_OF(events) : 0, 0},
        .merge = trial.reading & READ_MERGED,
        .jobs = trial.jobs,
        .piece_size = trial.piece_size,
    };
    become_standard_input(trial);
    struct writer *writer = writer_new(sink_to_buffer(stream));
    struct reading reading = {
        .options = &options, .writer = writer, .flush = {flush_writer, writer}};
    bool ok = read_traces(&reading, &(struct list){paths, 1, 0});
    if (!ok)
        expect_message();
    counters_warn(&reading.counters);
    ok = writer_end(writer, STATUS_OK, NULL, &reading.counters) && ok;
    counters_free(&reading.counters);
    writer_free(writer);
    return ok;
}

bool run_stage(struct stage *stage, const struct buffer *stream, bool is_ours)
{
    struct input *input = input_from_memory(stream->data, stream->size, "stream");
    error_store("%s", "");
    bool ok = stage_finish(stage, stage_read(stage, input, (struct idle_hook){0}));
    if (!ok)
        expect_message();
    if (!ok && is_ours && strstr(error_text(), "stream: the stream is damaged") == error_text())
        fault("a stream of our own making is damaged");
    counters_warn(&stage->counters);
    loss_warn(&stage->upstream, false);
    input_close(input);
    stage_close(stage);
    return ok;
}

struct output *capture_open(void)
{
    return output_from_fd(file_of("", 0), "output");
}

void capture_close(struct output *output, struct buffer *text)
{
    output_flush(output);
    size_t size = (size_t)lseek(output->fd, 0, SEEK_CUR);
    if (!file_read_at(output->fd, "output", buffer_extend(text, size), size, 0))
        fault("cannot read the output back");
    output_close(output, true);
}

/* With memchr, since a loop over the text would have each comparison traced. */
void expect_no_controls(const struct buffer *text)
{
    for (int byte = 0; text->size && byte < ' '; byte++)
        if (byte != '\n' && memchr(text->data, byte, text->size))
            fault("a control character in the output");
}

void check_stream(const struct buffer *stream, struct buffer *json)
{
    static const struct print_options options = {.form = PRINT_JSON};
    struct buffer unwanted = {0}, *text = json ? json : &unwanted;
    struct output *output = capture_open();
    run_stage(json_new(output, &options), stream, true);
    capture_close(output, text);
    expect_no_controls(text);
    buffer_free(&unwanted);
}

static struct {
    struct writer *writer;
    struct buffer result;
} filter;

static bool take_until_full(void *result, const char *bytes, size_t size)
{
    enum { ROOM = 100 * 1024 };
    if (((struct buffer *)result)->size + size > ROOM)
        return error_set("no room for the result");
    buffer_add(result, bytes, size);
    return true;
}

struct writer *filter_writer(void)
{
    return filter.writer = writer_new((struct sink){take_until_full, &filter.result});
}

void check_filter(struct stage *stage, const struct buffer *stream)
{
    run_stage(stage, stream, false);
    if (writer_end(filter.writer, STATUS_OK, NULL, NULL))
        check_stream(&filter.result, NULL);
    writer_free(filter.writer);
    buffer_free(&filter.result);
}

bool trial_read_as_json(struct trial trial, const char *format, struct buffer *json)
{
    struct buffer stream = {0};
    bool ok = trial_read(trial, format, &stream);
    check_stream(&stream, json);
    buffer_free(&stream);
    return ok;
}

void trial_compare_threads(struct trial trial, const char *format)
{
    struct trial alone = trial_add_threads(&trial);
    struct buffer result = {0}, expected = {0};
    bool ok = trial_read_as_json(trial, format, &result);
    if (trial.jobs > 1 && (trial_read_as_json(alone, format, &expected) != ok ||
                           (ok && strcmp(buffer_text(&result), buffer_text(&expected)) != 0)))
        fault("threads change the result");
    buffer_free(&result);
    buffer_free(&expected);
}

int fuzz_reader(const uint8_t *data, size_t size, const char *format)
{
    trial_compare_threads(trial_of(data, size), format);
    return 0;
}
