/* Buffered output that appears whole or not at all.
 *
 * Append to `buffer` with the buffer_ functions, and call output_drain after each line or so.
 * The first failure sticks: later writes do nothing, and output_close reports it. */
#ifndef TK_BASE_OUTPUT_H
#define TK_BASE_OUTPUT_H

#include "base/buffer.h"

struct output {
    struct buffer buffer;
    int fd;
    char *name; /* for messages */
    bool is_terminal;
    bool closed_pipe; /* the failure is that nobody reads any more */
    char *failure;

    bool has_written;
    char *path, *temporary; /* a path alone: `fd` is a scratch file, to be copied there */
    struct output *next_pending;
};

/* NULL or "-" is standard output. A regular file, or one that does not exist, is written under a
 * temporary name beside it and takes its place on close, through symbolic links and with its
 * owner and permissions. Where it cannot (the file has other names, or the folder or the owner is
 * not ours), it is copied over the file on close. A device or FIFO is written directly. NULL on
 * failure. */
struct output *output_open(const char *path);
/* Writes to a descriptor, which it takes over. */
struct output *output_from_fd(int fd, const char *name);

/* These are false, with the error set, once any write has failed. */
bool output_flush(struct output *output);
/* For a large block: flushes, then writes it without copying. */
bool output_write(struct output *output, const void *bytes, size_t size);

/* Flushes if enough has gathered. */
static inline bool output_drain(struct output *output)
{
    return LIKELY(output->buffer.size < 64 * 1024) || output_flush(output);
}

/* False, as a write would be, if this is a pipe that has been written to and its reader has left.
 */
bool output_is_heard(struct output *output);

/* Does all of closing that needs room on the disk, for outputs that are kept together or not at
 * all. Only output_close may follow. */
bool output_seal(struct output *output);

/* Flushes and frees. With `keep`, a file takes its place; without, the old one stays. */
bool output_close(struct output *output, bool keep);

/* Makes a folder for outputs, if it is not there. Unless it is kept, one that was made is removed
 * again. One at a time, and `path` must last until its end. */
bool output_begin_folder(const char *path);
void output_end_folder(bool keep);

/* Removes the temporary files of all open outputs, and a folder made for them. Safe in a signal
 * handler. */
void output_abandon_all(void);

/* The columns to draw in: the terminal's, else $COLUMNS, else 80. */
size_t output_columns(const struct output *output);

#endif
