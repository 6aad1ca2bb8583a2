/* The one interface behind which every input format sits. To add a format, write a struct format in
 * its own folder and list it in formats.c. */
#ifndef TK_READ_SOURCE_H
#define TK_READ_SOURCE_H

#include "base/input.h"
#include "read/feed.h"

enum step { STEP_FAILED, STEP_MORE, STEP_DONE };

/* Put this first in the format's own struct. */
struct source {
    /* Puts some events into the feed: a few milliseconds' work and well under a megabyte of
     * records, since --merge holds one step of every trace. It first writes all that it can, and
     * only then reads, because a read of live input may block, and flushes the writer before it
     * does. On failure the error names the file and the place, and the records that were written
     * stand. */
    enum step (*step)(struct source *source);
    /* May come at any time. It also adds the source's last counts to the feed. */
    void (*close)(struct source *source);
    /* Set if the source itself calls feed_next_trace for each trace that it holds, the first
     * too. */
    bool begins_traces;
};

enum { PROBE_SIZE = 64 * 1024 };

enum probe { PROBE_NO, PROBE_YES, PROBE_UNSURE };

/* Whether the bytes begin with the magic, which holds no NUL. */
static inline enum probe probe_magic(const char *head, size_t size, const char *magic)
{
    if (memcmp(head, magic, MIN(size, strlen(magic))) != 0)
        return PROBE_NO;
    return size < strlen(magic) ? PROBE_UNSURE : PROBE_YES;
}

/* A format has `open`, `unwrap` or `open_folder`. The input and the feed outlive the source, and
 * are the caller's to close. */
struct format {
    const char *name; /* for --format; NULL if it cannot be asked for */

    /* Judges the first bytes, of which there is at least one. Live input comes slowly, so answer as
     * soon as you can; UNSURE asks for more, and counts as NO when `whole` says that there will be
     * no more: the input has ended, or PROBE_SIZE is reached. */
    enum probe (*probe)(const char *head, size_t size, bool whole);

    struct source *(*open)(struct input *input, struct feed *feed);

    /* For compression and other wrappers: a layer over the input, whose content is probed in turn.
     * On failure it returns NULL and leaves the input to the caller. */
    struct input *(*unwrap)(struct input *input, struct counters *counters);

    /* Judges a folder. The first format that says YES gets it, or else the first that says UNSURE.
     * A format with open_folder but no probe_folder counts as UNSURE. */
    enum probe (*probe_folder)(const char *path);
    struct source *(*open_folder)(const char *path, struct feed *feed);
};

/* An open trace of any format. */
struct trace {
    struct source *source;
    struct input *input; /* NULL for a folder */
};

/* Opens `feed->trace`. `idle` is called before a read would block. On failure nothing is left to
 * close. Live input that Ctrl-C ends before it shows a format is read as ftrace text. */
bool trace_open(struct trace *trace, struct feed *feed, struct idle_hook idle);
void trace_close(struct trace *trace);

static inline bool trace_is_live(const struct trace *trace)
{
    return trace->input && trace->input->live;
}

/* All formats of this build, in the order in which they are probed; ends with NULL. */
extern const struct format *const formats[];
const struct format *format_find(const char *name);

#endif
