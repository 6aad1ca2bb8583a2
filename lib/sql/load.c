#include "sql/load.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "base/number.h"
#include "base/program.h"

enum { MESSAGES_SIZE = 16 * 1024 };

char *load_find_reader(void)
{
    char *reader = program_path(0, "tk-read");
    if (!reader || access(reader, X_OK) == 0)
        return reader;
    error_store_errno("cannot run %s, which belongs beside this program", reader);
    free(reader);
    return NULL;
}

/* Returns the end of a pipe from the child, or -1. */
static int spawn(const struct load *load, int messages, pid_t *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_store_errno("%s: cannot make a pipe", load->path);
        return -1;
    }
    char *jobs = mem_format("--jobs=%zu", load->jobs);
    char *words[] = {"tk-read", jobs, "--tasks", NULL, NULL, NULL};
    words[2 + load->tasks] = "--";
    words[3 + load->tasks] = (char *)load->path;
    bool ok = program_start(child, load->reader, words, ends[1], messages) ||
              error_errno("%s: cannot run %s", load->path, load->reader);
    free(jobs);
    close(ends[1]);
    if (ok)
        return ends[0];
    close(ends[0]);
    return -1;
}

struct reception {
    const struct load *load;
    pid_t child;
    int64_t relay_at; /* 0 until an interrupt is seen */
};

/* Ctrl-C reaches tk-read too, and a second SIGINT would kill it. But a signal from kill(1) reaches
 * only us. So pass it on only if tk-read is still running a second later. */
static bool relay_interrupt(void *context)
{
    struct reception *reception = context;
    if (!interrupt_seen())
        return true;
    if (!reception->relay_at) {
        reception->relay_at = clock_now() + NS_PER_SECOND;
    } else if (clock_now() >= reception->relay_at) {
        kill(reception->child, SIGINT);
        reception->relay_at = INT64_MAX;
    }
    return true;
}

static ssize_t pull_and_keep(struct input *input, char *into, size_t room)
{
    struct reception *reception = input->state;
    const struct load *load = reception->load;
    struct input *pipe = input->inner;
    relay_interrupt(reception);
    if (!input_need(pipe, 1))
        return -1;
    size_t size = MIN(room, input_available(pipe));
    if (size && !scratch_append(load->scratch, load->area, pipe->at, size))
        return -1;
    memcpy(into, pipe->at, size);
    pipe->at += size;
    return (ssize_t)size;
}

static void close_nothing(struct input *input)
{
    (void)input;
}

/* A pipe, a device or a tracefs file, whose stream tk-read ends properly on Ctrl-C. */
static bool is_live(const char *path)
{
    struct stat status;
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
           !S_ISDIR(status.st_mode) && (!S_ISREG(status.st_mode) || !status.st_size);
}

/* `*whole` says whether the child got to the end of what it had to write. */
static bool receive(const struct load *load, pid_t child, int fd, bool *whole)
{
    static const struct input_layer layer = {pull_and_keep, close_nothing};
    struct input *pipe = input_from_fd(fd, load->path);
    struct reception reception = {.load = load, .child = child};
    struct input *input = input_over(pipe, &layer, &reception);
    pipe->stops_on_interrupt = !is_live(load->path);
    bool ok = stage_read(load->stage, input, (struct idle_hook){relay_interrupt, &reception});
    *whole = pipe->ended && !(pipe->interrupted && pipe->stops_on_interrupt);
    input_close(input);
    return ok && (load->stage->status != STATUS_INTERRUPTED ||
                  error_set("%s: reading it was interrupted", load->path));
}

static bool skip_prefix(char **text, const char *prefix)
{
    bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

/* Takes what the child said. If that has an error, it replaces the current one. */
static void relay(const struct load *load, int messages, bool failed)
{
    char text[MESSAGES_SIZE], *rest;
    ssize_t size = pread(messages, text, sizeof text - 1, 0);
    text[MAX(size, 0)] = '\0';
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        bool is_error = skip_prefix(&line, "tk-read: ") && !skip_prefix(&line, "warning: ");
        char *named =
            strstr(line, load->path) ? mem_string(line) : mem_format("%s: %s", load->path, line);
        if (is_error && failed)
            error_store("%s", named);
        else
            list_add(load->warnings, named, strlen(named));
        free(named);
    }
}

static bool run(const struct load *load, int messages)
{
    pid_t child;
    int fd = spawn(load, messages, &child);
    if (fd < 0)
        return false;
    bool whole, ok = receive(load, child, fd, &whole);
    /* tk-read has said why before it writes a failed end frame, so nothing is lost by this. */
    if (!whole)
        kill(child, SIGTERM);
    int status = program_wait(child);
    if (!ok && whole && WIFSIGNALED(status))
        error_store("%s: tk-read died while reading it: %s", load->path,
                    strsignal(WTERMSIG(status)));
    else if (!ok && !strstr(error_text(), load->path))
        error_store_context("%s", load->path);
    relay(load, messages, !ok);
    return ok;
}

bool load_trace(const struct load *load)
{
    int messages = file_scratch();
    if (messages < 0)
        return error_wrap("%s", load->path);
    bool ok = run(load, messages);
    close(messages);
    return ok;
}
