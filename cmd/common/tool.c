#include "common/tool.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "common/handlers.h"
#include "stream/loss.h"
#include "write/readable.h"

const bool always = true;

static struct {
    const struct command *command;
    struct time_options times;
    bool names_output; /* known before the options have been read */
    const char *output_path;
    struct output *output;
    struct writer *writer;
    struct stage_link terminal; /* prints the stream, when there is a stage in it */
    const char *upstream_cause; /* why an earlier stage failed */
    bool stored; /* some input was a file, so no earlier stage has warned of its troubles */
} tool;

/* If one of the three standard descriptors is closed, no file of ours may take its number. */
static void hold_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0)
            exit(1);
}

static bool writes_stream(void)
{
    return tool.command->writes_stream && *tool.command->writes_stream;
}

/* Writes a failed stream, since inside { a; b; } | c an empty one would look like success. */
void tool_refuse(const char *message)
{
    struct output *output =
        writes_stream() && !tool.output && !tool.names_output && !isatty(STDOUT_FILENO)
            ? output_open(NULL)
            : NULL;
    if (output) {
        struct writer *writer = writer_new(sink_to_output(output));
        char *cause = mem_format("%s: %s", report_program(), message);
        signal(SIGPIPE, SIG_IGN);
        writer_end(writer, STATUS_FAILED, cause, NULL);
        free(cause);
        writer_free(writer);
        output_close(output, true);
    }
    output_abandon_all();
    exit(2);
}

struct arguments tool_start(const struct command *command, int argc, char **argv)
{
    report_setup(command->name, false);
    mem_on_exhaustion(handlers_die_of_exhaustion);
    hold_standard_descriptors();
    tool.command = command;
    for (int i = 1; i < argc; i++)
        tool.names_output |= strncmp(argv[i], "-o", 2) == 0 || strncmp(argv[i], "--output", 8) == 0;
    options_on_misuse(tool_refuse);
    struct arguments arguments = options_parse(command, argc, argv);
    tool.times = arguments.times;
    tool.output_path = arguments.output_path;
    if (!handlers_catch_signals())
        exit(tool_fail());
    return arguments;
}

struct output *tool_output(void)
{
    if (tool.output)
        return tool.output;
    /* Opening a FIFO waits for its reader. */
    handlers_set_impatient(true);
    if (!(tool.output = output_open(tool.output_path)))
        exit(tool_fail());
    handlers_set_impatient(false);
    return tool.output;
}

struct writer *tool_writer(void)
{
    struct output *output = tool_output();
    if (!tool.writer)
        tool.writer = writer_new(output->is_terminal
                                     ? stage_link_open(&tool.terminal, readable_new(output, NULL))
                                     : sink_to_output(output));
    return tool.writer;
}

static bool flush(void *context)
{
    (void)context;
    struct stage *printer = tool.terminal.stage;
    return (!tool.writer || writer_flush(tool.writer)) && (!printer || stage_pause(printer)) &&
           (!tool.output || (output_flush(tool.output) && output_is_heard(tool.output)));
}

struct idle_hook tool_flusher(void)
{
    return (struct idle_hook){.call = flush};
}

/* Whether the output is of the kind that the file holds now. */
static bool is_replaced_in_kind(const char *path)
{
    const char *suffix = strrchr(path, '.'), *suffixes = tool.command->suffixes;
    char head[STREAM_MAGIC_SIZE];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_stream =
        fd >= 0 && read(fd, head, sizeof head) == sizeof head && is_stream_start(head, sizeof head);
    if (fd >= 0)
        close(fd);
    if (is_stream || writes_stream())
        return is_stream && writes_stream();
    const char *found = suffix && suffixes ? strstr(suffixes, suffix) : NULL;
    return found && strcspn(found, " ") == strlen(suffix);
}

void tool_spare(const char *path)
{
    struct stat output, input;
    if (tool.output_path && stat(tool.output_path, &output) == 0 && S_ISREG(output.st_mode) &&
        (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) == 0 &&
        input.st_dev == output.st_dev && input.st_ino == output.st_ino &&
        !is_replaced_in_kind(tool.output_path))
        usage_error("-o would replace %s, which is being read; name another file",
                    tool.output_path);
}

static bool read_file(struct stage *stage, const char *path)
{
    if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO))
        return error_set("standard input is a terminal; pipe a stream in, as in "
                         "'tk-read TRACE | %s', or name a stored one",
                         report_program());
    struct input *input = input_open(path);
    if (!input)
        return false;
    /* Behind a pipe, the source ends the stream on Ctrl-C and this stage finishes. */
    input->stops_on_interrupt = !input->live;
    tool.stored |= !input->live;
    bool ok = stage_read(stage, input, tool_flusher());
    input_close(input);
    return ok;
}

bool tool_is_file(const char *text)
{
    struct stat status;
    return strcmp(text, "-") == 0 || (stat(text, &status) == 0 && !S_ISDIR(status.st_mode));
}

bool tool_is_piped(void)
{
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 && !S_ISCHR(status.st_mode);
}

void tool_check_order(const struct arguments *arguments, const char *name)
{
    const char *first = arguments->operands[0], *last = arguments->operands[arguments->count - 1];
    bool has_more = arguments->count > 1;
    if (tool_is_file(first) &&
        (has_more ? !tool_is_file(last) && access(last, F_OK) != 0 : !tool_is_piped()))
        usage_error("%s is a file, but files come last; write '%s %s %s'", first, report_program(),
                    name, first);
}

int tool_run(struct stage *stage, char **files, size_t count)
{
    bool ok = true;
    stage->times = tool.times;
    stage->spare_trace = tool_spare;
    for (size_t i = 0; i < MAX(count, 1); i++)
        tool_spare(count ? files[i] : "-");
    for (size_t i = 0; ok && i < MAX(count, 1) && !stage->done; i++)
        ok = read_file(stage, count ? files[i] : "-");
    /* Finishing can take long, as in a sort, so Ctrl-C now kills. Not after live input, though: its
     * end may arrive just before the Ctrl-C that ended it. */
    handlers_set_impatient(!stage->saw_live && stage->status != STATUS_INTERRUPTED);
    if (stage->status == STATUS_MATCHED && tool.writer)
        writer_tell_match(tool.writer);
    ok = stage_finish(stage, ok);
    tool.upstream_cause = stage->upstream_cause;
    if (ok && tool.stored)
        loss_warn(&stage->upstream, false);
    int status = tool_end(ok, stage->status, &stage->counters, &stage->upstream);
    status = stage->misused ? 2 : status;
    stage_close(stage);
    return status;
}

static bool end_stream(enum status status, const char *failure, const struct counters *own,
                       const struct counters *upstream)
{
    struct counters all = {0};
    if (upstream)
        counters_merge(&all, upstream);
    if (own)
        counters_merge(&all, own);
    char *cause = mem_format("%s: %s", report_program(), failure);
    bool ok =
        writer_end(tool.writer, status, tool.upstream_cause ? tool.upstream_cause : cause, &all);
    free(cause);
    counters_free(&all);
    writer_free(tool.writer);
    if (tool.terminal.stage) {
        ok = stage_finish(tool.terminal.stage, ok);
        stage_close(tool.terminal.stage);
        stage_link_close(&tool.terminal);
    }
    return ok;
}

/* The stage that failed has said why, and the last one will. Those in between need not. */
static bool only_relays_failure(void)
{
    struct stat output;
    return tool.upstream_cause && !tool.stored && tool.writer && tool.output &&
           fstat(tool.output->fd, &output) == 0 && S_ISFIFO(output.st_mode);
}

int tool_end(bool ok, enum status status, const struct counters *own,
             const struct counters *upstream)
{
    char failure[ERROR_SIZE];
    snprintf(failure, sizeof failure, "%s", error_text());
    /* Only the write's own error is excused when the reader has left, not one that came before. */
    bool quiet =
        !ok && tool.output && tool.output->closed_pipe && strstr(failure, tool.output->failure);
    if (!ok && !quiet)
        status = STATUS_FAILED;
    /* Warnings come before the end frame, and so before what the last stage prints. */
    if (own && !quiet) {
        counters_warn(own);
        loss_warn(own, !ok);
    }
    if (status == STATUS_FAILED && !only_relays_failure())
        report_error("%s", failure);

    bool written = !tool.writer || end_stream(status, failure, own, upstream);
    if (tool.output) {
        written = written && output_flush(tool.output);
        quiet = tool.output->closed_pipe;
        snprintf(failure, sizeof failure, "%s", error_text());
        bool keep = written && (status == STATUS_OK || status == STATUS_MATCHED);
        if (!output_close(tool.output, keep) && written) {
            snprintf(failure, sizeof failure, "%s", error_text());
            written = false;
        }
    }
    if (!written && !quiet && status != STATUS_FAILED) {
        report_error("%s", failure);
        status = STATUS_FAILED;
    }
    if (status == STATUS_INTERRUPTED) {
        if (!interrupt_seen())
            report_error("the input was interrupted before its end, so the result is partial");
        handlers_die_by(SIGINT);
    }
    return status == STATUS_OK ? 0 : status == STATUS_MATCHED ? 3 : 1;
}

int tool_fail(void)
{
    return tool_end(false, STATUS_FAILED, NULL, NULL);
}

int64_t tool_default_jobs(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}
