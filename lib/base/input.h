/* Buffered bytes from a file, a pipe, memory, or a layer over another input, such as gunzip. */
#ifndef TK_BASE_INPUT_H
#define TK_BASE_INPUT_H

#include <sys/types.h>

#include "base/buffer.h"

struct input;

/* Makes an input's bytes from those of `input->inner`. */
struct input_layer {
    /* Returns how many bytes it made, at least 1; 0 at the end; -1 with an error set. It should
     * return what it has rather than wait for more. */
    ssize_t (*pull)(struct input *input, char *into, size_t room);
    void (*close)(struct input *input);
};

/* Called before a read that would block, and a few times a second while it does. Returning false
 * fails the read. */
struct idle_hook {
    bool (*call)(void *context);
    void *context;
};

struct input {
    /* The bytes not yet consumed; advance `at` to consume them. They may be changed in place, and
     * PADDING more can be read. Any call that reads more may move them. */
    char *at, *end;
    bool ended;       /* nothing follows `end` */
    bool interrupted; /* it ended because of Ctrl-C, perhaps in the middle of something */

    char *name;    /* for messages: the path, or "standard input" */
    int fd;        /* -1 for memory and layers */
    bool seekable; /* a regular file, read from its start: `fd` and `size` can be used directly */
    bool live;     /* a pipe, a device or a tracefs file, directly or under a layer */
    uint64_t size;
    uint64_t lines_before; /* how many lines a layer skipped first, so that numbers are right */

    /* These two count only in the bottom input. */
    bool stops_on_interrupt;
    struct idle_hook idle;

    struct input *inner; /* of a layer */
    void *state;         /* the layer's own */

    const struct input_layer *layer;
    struct buffer store;
    uint64_t fetched;
};

/* "-" is standard input. NULL on failure. */
struct input *input_open(const char *path);
/* Takes over the descriptor. */
struct input *input_from_fd(int fd, const char *name);
/* Copies the bytes. */
struct input *input_from_memory(const void *bytes, size_t size, const char *name);
/* Takes over `inner`. */
struct input *input_over(struct input *inner, const struct input_layer *layer, void *state);
/* Closes the layers below as well. Accepts NULL. */
void input_close(struct input *input);

static inline size_t input_available(const struct input *input)
{
    return (size_t)(input->end - input->at);
}

/* How many bytes have been consumed. */
static inline uint64_t input_offset(const struct input *input)
{
    return input->fetched - input_available(input);
}

/* Reads until `size` bytes are available or the input ends. False only on an error. The caller
 * bounds `size`. */
bool input_need(struct input *input, size_t size);

/* Reads once more. */
static inline bool input_more(struct input *input)
{
    return input_need(input, input_available(input) + 1);
}

/* Waits up to `timeout` nanoseconds for a read not to block. Under a layer that is only likely. */
bool input_is_ready(const struct input *input, int64_t timeout);

struct input *input_bottom(struct input *input);

/* For formats that need random access: unless the input is seekable already, copies what is left
 * of it to a scratch file, and sets `fd`, `size` and `seekable` to that file's. */
bool input_make_seekable(struct input *input);

#endif
