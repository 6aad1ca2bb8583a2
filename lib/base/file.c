#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/signals.h"

bool file_write(int fd, const char *name, const void *bytes, size_t size)
{
    for (const char *at = bytes; size;) {
        ssize_t written = write(fd, at, size);
        if (written >= 0) {
            at += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            int cause = errno;
            error_store_errno("cannot write %s", name);
            errno = cause;
            return false;
        }
    }
    return true;
}

bool file_read_at(int fd, const char *name, void *into, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = offset > (uint64_t)INT64_MAX - size
                          ? 0
                          : pread(fd, (char *)into + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return error_set("%s: the file is cut short: it ends before offset %" PRIu64, name,
                             offset + size);
        else if (errno != EINTR)
            return error_errno("cannot read %s", name);
    }
    return true;
}

const char *file_scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

const char *file_scratch_name(void)
{
    static _Thread_local char name[ERROR_SIZE];
    if (!*name)
        snprintf(name, sizeof name, "a temporary file in %s (set TMPDIR to use another folder)",
                 file_scratch_folder());
    return name;
}

int file_scratch(void)
{
    char *path = mem_format("%s/tk-XXXXXX", file_scratch_folder());
    /* No signal may come between making the name and removing it. */
    sigset_t previous = signals_block();
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    else
        error_store_errno("cannot make %s", file_scratch_name());
    signals_restore(&previous);
    free(path);
    return fd;
}
