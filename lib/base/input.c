#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "base/number.h"

/* Small enough that the bytes are still in the cache when they are parsed. */
enum { READ_SIZE = 128 * 1024, READ_BEYOND = 256, IDLE_PERIOD_MS = 250 };

static struct input *input_new(const char *name)
{
    struct input *input = NEW(struct input);
    input->name = mem_string(name);
    input->fd = -1;
    input->at = input->end = buffer_room(&input->store, 0);
    return input;
}

struct input *input_from_fd(int fd, const char *name)
{
    struct input *input = input_new(name);
    struct stat status;
    input->fd = fd;
    /* tracefs files are regular, but claim to be empty. */
    input->live = fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0;
    input->seekable = !input->live && lseek(fd, 0, SEEK_CUR) == 0;
    input->size = input->live ? 0 : (uint64_t)status.st_size;
    return input;
}

struct input *input_open(const char *path)
{
    bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard input" : path;
    /* O_NONBLOCK, so that a FIFO with no writer yet is waited for in poll, where Ctrl-C works. */
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                      : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        error_store_errno("%s", name);
        return NULL;
    }
    return input_from_fd(fd, name);
}

struct input *input_from_memory(const void *bytes, size_t size, const char *name)
{
    struct input *input = input_new(name);
    buffer_add(&input->store, bytes, size);
    input->at = input->store.data;
    input->end = input->at + size;
    input->fetched = input->size = size;
    input->ended = true;
    return input;
}

struct input *input_over(struct input *inner, const struct input_layer *layer, void *state)
{
    struct input *input = input_new(inner->name);
    input->inner = inner;
    input->layer = layer;
    input->state = state;
    input->live = inner->live;
    return input;
}

void input_close(struct input *input)
{
    for (struct input *inner; input; input = inner) {
        inner = input->inner;
        if (input->layer)
            input->layer->close(input);
        if (input->fd >= 0)
            close(input->fd);
        buffer_free(&input->store);
        free(input->name);
        free(input);
    }
}

struct input *input_bottom(struct input *input)
{
    while (input->inner)
        input = input->inner;
    return input;
}

bool input_is_ready(const struct input *input, int64_t timeout)
{
    for (; input->inner; input = input->inner)
        if (input_available(input->inner) || input->inner->ended)
            return true;
    struct pollfd wait = {.fd = input->fd, .events = POLLIN};
    return !input->live || poll(&wait, 1, (int)((timeout + NS_PER_MS - 1) / NS_PER_MS)) != 0;
}

static bool is_stopped(const struct input *input)
{
    return input->stops_on_interrupt && interrupt_seen();
}

static bool wait_for_bytes(struct input *input)
{
    struct pollfd fds[] = {{.fd = input->fd, .events = POLLIN},
                           {.fd = interrupt_fd(), .events = POLLIN}};
    for (int timeout = 0; !is_stopped(input); timeout = IDLE_PERIOD_MS) {
        int ready = poll(fds, input->stops_on_interrupt ? 2 : 1, timeout);
        if (ready < 0 && errno != EINTR)
            return error_errno("cannot wait for %s", input->name);
        if (ready > 0 && fds[0].revents)
            break;
        if (input->idle.call && !input->idle.call(input->idle.context))
            return false;
    }
    return true;
}

static ssize_t pull_from_fd(struct input *input, char *into, size_t room)
{
    for (;;) {
        if (input->live && !wait_for_bytes(input))
            return -1;
        ssize_t got = is_stopped(input) ? 0 : read(input->fd, into, room);
        /* Ctrl-C also kills whatever writes to a pipe, which then just seems to end. */
        input->interrupted = !got && (input->live || input->stops_on_interrupt) && interrupt_seen();
        if (got >= 0)
            return got;
        if (errno != EINTR && errno != EAGAIN) {
            error_store_errno("cannot read %s", input->name);
            return -1;
        }
    }
}

/* Traces pack about 20 to 1. Far past that, a small file could fill the disk or run for hours. */
static ssize_t pull_from_layer(struct input *input, char *into, size_t room)
{
    enum { FREE_SIZE = 1 << 30, RATIO_LIMIT = 2000 };
    if (input->fetched <= FREE_SIZE ||
        input->fetched / RATIO_LIMIT <= input_offset(input_bottom(input)))
        return input->layer->pull(input, into, room);
    error_store("%s: past 1 GiB, it unpacks to more than the limit of %d times its size; if that "
                "is meant, unpack it and pipe it in",
                input->name, RATIO_LIMIT);
    return -1;
}

bool input_need(struct input *input, size_t size)
{
    struct buffer *store = &input->store;
    /* Reading far past a large piece would leave much to be moved before the next. But where most
     * of it is here already, the caller is looking ahead, and will soon ask again. */
    bool stops_there = size >= READ_SIZE / 2 && input_available(input) < size / 2;
    while (input_available(input) < size && !input->ended) {
        size_t kept = input_available(input), start = (size_t)(input->at - store->data);
        /* Grow by what arrives, not by what is asked for, which may be a lie in the file. */
        size_t room = MAX(READ_SIZE, MIN(size - kept, kept));
        if (stops_there)
            room = MIN(room, size - kept + READ_BEYOND);
        char *base = buffer_room(store, CACHE_LINE + kept + room);
        /* Some processors copy four times as slowly to just past the start of a page, which is
         * where a large allocation begins. */
        input->at = base + -(uintptr_t)base % CACHE_LINE;
        if (input->at != base + start)
            memmove(input->at, base + start, kept);
        char *into = input->end = input->at + kept;
        ssize_t got =
            input->layer ? pull_from_layer(input, into, room) : pull_from_fd(input, into, room);
        if (input->layer)
            input->interrupted = got <= 0 && input->inner->interrupted;
        if (got < 0 && !input->interrupted)
            return false;
        input->ended = got <= 0;
        input->end += MAX(got, 0);
        input->fetched += (uint64_t)MAX(got, 0);
    }
    return true;
}

bool input_make_seekable(struct input *input)
{
    if (input->seekable)
        return true;
    int fd = file_scratch();
    if (fd < 0)
        return false;
    uint64_t size = 0;
    for (bool more = true; more; input->at = input->end) {
        if (!input_need(input, 1) ||
            !file_write(fd, file_scratch_name(), input->at, input_available(input))) {
            close(fd);
            return false;
        }
        size += input_available(input);
        more = !input->ended;
    }
    if (input->fd >= 0)
        close(input->fd);
    input->fd = fd;
    input->size = size;
    input->seekable = true;
    /* The copy is an ordinary file, so Ctrl-C now cuts the input short and is not its end. */
    input->live = false;
    return true;
}
