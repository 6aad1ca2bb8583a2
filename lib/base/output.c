#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/number.h"

enum { PIPE_SIZE = 1024 * 1024, LINK_LIMIT = 40 };

/* Outputs with a temporary file. It changes only while signals are blocked. */
static struct output *pending;

static sigset_t block_signals(void)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    return previous;
}

struct output *output_from_fd(int fd, const char *name)
{
    struct output *output = NEW(struct output);
    output->fd = fd;
    output->name = mem_string(name);
    output->is_terminal = isatty(fd);
    /* A larger pipe means fewer switches between stages. Failure only costs speed. */
    fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
    return output;
}

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Where writing to `path` lands, even if that does not exist yet. NULL if the links lead to an open
 * descriptor, as /dev/stdout does: that file must be written in place, not replaced. */
static char *follow_links(const char *path)
{
    char *current = mem_string(path), target[PATH_MAX];
    struct stat link, proc;
    for (int depth = 0; depth < LINK_LIMIT; depth++) {
        ssize_t size = readlink(current, target, sizeof target);
        if (size <= 0)
            break;
        if (lstat(current, &link) == 0 && lstat("/proc/self", &proc) == 0 &&
            link.st_dev == proc.st_dev) {
            free(current);
            return NULL;
        }
        char *next = mem_format("%.*s%.*s", target[0] == '/' ? 0 : folder_length(current), current,
                                (int)size, target);
        free(current);
        current = next;
    }
    return current;
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static struct output *open_replacement(const char *name, char *path, mode_t mode)
{
    struct output *output = output_from_fd(-1, name);
    output->path = path;
    char *temporary = mem_format("%.*s.tk-XXXXXX", folder_length(path), path);
    sigset_t previous = block_signals();
    output->fd = mkostemp(temporary, O_CLOEXEC);
    if (output->fd >= 0) {
        output->temporary = temporary;
        output->next_pending = pending;
        pending = output;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (output->fd >= 0) {
        /* Some file systems, such as FAT, have no permissions to set. */
        fchmod(output->fd, mode);
        return output;
    }
    error_store_errno("cannot write %s", name);
    free(temporary);
    output_close(output, false);
    return NULL;
}

struct output *output_open(const char *path)
{
    if (!path || strcmp(path, "-") == 0)
        return output_from_fd(STDOUT_FILENO, "standard output");
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool replaces = exists ? S_ISREG(status.st_mode) && access(path, W_OK) == 0 : errno == ENOENT;
    char *target = replaces && *path ? follow_links(path) : NULL;
    if (target)
        return open_replacement(path, target, exists ? status.st_mode & 0777 : default_mode());
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0) {
        error_store_errno("cannot write %s", path);
        return NULL;
    }
    return output_from_fd(fd, path);
}

static bool send(struct output *output, const void *bytes, size_t size)
{
    if (output->failure)
        return error_set("%s", output->failure);
    if (file_write(output->fd, output->name, bytes, size))
        return true;
    output->closed_pipe = errno == EPIPE;
    output->failure = mem_string(error_text());
    return false;
}

bool output_flush(struct output *output)
{
    size_t size = output->buffer.size;
    output->buffer.size = 0;
    return send(output, output->buffer.data, size);
}

bool output_write(struct output *output, const void *bytes, size_t size)
{
    return output_flush(output) && send(output, bytes, size);
}

static bool settle(struct output *output, bool keep)
{
    sigset_t previous = block_signals();
    bool ok = !keep || rename(output->temporary, output->path) == 0 ||
              error_errno("cannot write %s", output->name);
    if (!keep || !ok)
        unlink(output->temporary);
    struct output **link = &pending;
    while (*link != output)
        link = &(*link)->next_pending;
    *link = output->next_pending;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return ok;
}

bool output_close(struct output *output, bool keep)
{
    bool ok = (output->temporary && !keep) || output_flush(output);
    /* NFS reports a full disk only here. */
    if (output->fd >= 0 && close(output->fd) != 0 && ok)
        ok = error_errno("cannot write %s", output->name);
    if (output->temporary && !settle(output, keep && ok))
        ok = false;
    buffer_free(&output->buffer);
    free(output->name);
    free(output->failure);
    free(output->path);
    free(output->temporary);
    free(output);
    return ok;
}

void output_abandon_all(void)
{
    for (const struct output *output = pending; output; output = output->next_pending)
        unlink(output->temporary);
}

size_t output_columns(const struct output *output)
{
    struct winsize window;
    if (ioctl(output->fd, TIOCGWINSZ, &window) == 0 && window.ws_col)
        return window.ws_col;
    const char *text = getenv("COLUMNS");
    uint64_t columns;
    return text && parse_uint(text, strlen(text), &columns) && columns ? (size_t)MIN(columns, 1000)
                                                                       : 80;
}
