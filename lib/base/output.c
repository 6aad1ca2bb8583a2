#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/number.h"
#include "base/signals.h"

enum { PIPE_SIZE = 1024 * 1024, LINK_LIMIT = 40 };

/* Outputs with a temporary file. It changes only while signals are blocked. */
static struct output *pending;
/* A folder that was made for those outputs, and is removed with them. */
static const char *new_folder;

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

/* Gives a new file the owner and permissions of the one that it will replace. False if it cannot
 * have them, or if that one is a mount of its own, as a single file in a container is. */
static bool imitate(int fd, const struct stat *old)
{
    struct stat made;
    if (old && (fstat(fd, &made) != 0 || made.st_dev != old->st_dev ||
                ((made.st_uid != old->st_uid || made.st_gid != old->st_gid) &&
                 fchown(fd, old->st_uid, old->st_gid) != 0)))
        return false;
    /* Some file systems, such as FAT, have no permissions to set. */
    fchmod(fd, old ? old->st_mode & 0777 : default_mode());
    return true;
}

static struct output *open_replacement(const char *name, const char *path, const struct stat *old)
{
    struct output *output = output_from_fd(-1, name);
    output->path = mem_string(path);
    char *temporary = mem_format("%.*s.tk-XXXXXX", folder_length(path), path);
    sigset_t previous = signals_block();
    output->fd = mkostemp(temporary, O_CLOEXEC);
    if (output->fd >= 0) {
        output->temporary = temporary;
        output->next_pending = pending;
        pending = output;
    }
    signals_restore(&previous);
    if (output->fd < 0) {
        error_store_errno("cannot write %s", name);
        free(temporary);
    } else if (imitate(output->fd, old)) {
        return output;
    }
    output_close(output, false);
    return NULL;
}

/* For a file that may be written but not replaced: a scratch file is copied over it on close. */
static struct output *open_draft(const char *path)
{
    int fd = file_scratch();
    if (fd < 0)
        return NULL;
    char *name = mem_format("a temporary file for %s (set TMPDIR to use another folder)", path);
    struct output *output = output_from_fd(fd, name);
    output->path = mem_string(path);
    free(name);
    return output;
}

/* Opening /dev/stdout anew would lose its place in a file, and fails for a socket. */
static int open_directly(const char *path, const struct stat *status)
{
    struct stat standard;
    bool is_shared = status && (S_ISREG(status->st_mode) || S_ISSOCK(status->st_mode));
    for (int fd = STDOUT_FILENO; is_shared && fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &standard) == 0 && standard.st_dev == status->st_dev &&
            standard.st_ino == status->st_ino)
            return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

struct output *output_open(const char *path)
{
    if (!path || strcmp(path, "-") == 0)
        return output_from_fd(STDOUT_FILENO, "standard output");
    struct stat status;
    const struct stat *old = stat(path, &status) == 0 ? &status : NULL;
    bool replaces = old ? S_ISREG(old->st_mode) && access(path, W_OK) == 0 : errno == ENOENT;
    char *target = replaces && *path ? follow_links(path) : NULL;
    if (target) {
        struct output *output =
            old && old->st_nlink > 1 ? NULL : open_replacement(path, target, old);
        free(target);
        return output || !old ? output : open_draft(path);
    }
    int fd = open_directly(path, old);
    if (fd < 0) {
        error_store_errno("cannot write %s", path);
        return NULL;
    }
    return output_from_fd(fd, path);
}

static bool fail(struct output *output)
{
    output->closed_pipe = errno == EPIPE;
    error_store_errno("cannot write %s", output->name);
    output->failure = mem_string(error_text());
    return false;
}

static bool send(struct output *output, const void *bytes, size_t size)
{
    if (output->failure)
        return error_set("%s", output->failure);
    output->has_written |= size > 0;
    if (file_write(output->fd, output->name, bytes, size))
        return true;
    return fail(output);
}

bool output_is_heard(struct output *output)
{
    struct pollfd pipe = {.fd = output->fd};
    struct stat status;
    if (!output->has_written || output->failure || poll(&pipe, 1, 0) <= 0 ||
        !(pipe.revents & POLLERR) || fstat(output->fd, &status) != 0 || !S_ISFIFO(status.st_mode))
        return true;
    errno = EPIPE;
    return fail(output);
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
    sigset_t previous = signals_block();
    bool ok = !keep || rename(output->temporary, output->path) == 0 ||
              error_errno("cannot write %s", output->name);
    if (!keep || !ok)
        unlink(output->temporary);
    struct output **link = &pending;
    while (*link != output)
        link = &(*link)->next_pending;
    *link = output->next_pending;
    signals_restore(&previous);
    return ok;
}

/* The room is claimed first, so that a full disk leaves the file as it was. */
static bool copy_draft(const struct output *output)
{
    sigset_t previous = signals_block();
    off_t size = lseek(output->fd, 0, SEEK_END), done = 0;
    int fd = open(output->path, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 &&
              (!size || fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno == EOPNOTSUPP);
    while (ok && done < size)
        ok = sendfile(fd, output->fd, &done, (size_t)MIN(size - done, 1 << 30)) > 0;
    ok = (ok && ftruncate(fd, size) == 0) || error_errno("cannot write %s", output->path);
    if (fd >= 0 && close(fd) != 0 && ok)
        ok = error_errno("cannot write %s", output->path);
    signals_restore(&previous);
    return ok;
}

static bool is_draft(const struct output *output)
{
    return output->path && !output->temporary;
}

bool output_seal(struct output *output)
{
    bool ok = output_flush(output);
    buffer_free(&output->buffer);
    if (!ok || output->fd < 0 || is_draft(output))
        return ok;
    /* NFS reports a full disk only here. */
    ok = close(output->fd) == 0 || fail(output);
    output->fd = -1;
    return ok;
}

bool output_close(struct output *output, bool keep)
{
    bool ok = (output->path && !keep) || output_seal(output);
    if (ok && keep && is_draft(output))
        ok = copy_draft(output);
    if (output->fd >= 0)
        close(output->fd);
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
    if (new_folder)
        rmdir(new_folder);
}

bool output_begin_folder(const char *path)
{
    sigset_t previous = signals_block();
    new_folder = mkdir(path, 0777) == 0 ? path : NULL;
    bool ok = new_folder || errno == EEXIST || error_errno("cannot make the folder %s", path);
    signals_restore(&previous);
    return ok;
}

void output_end_folder(bool keep)
{
    if (new_folder && !keep)
        rmdir(new_folder);
    new_folder = NULL;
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
