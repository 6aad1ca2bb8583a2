/* Records the running kernel's events as a live stream: all of tk-record but its options.
 *
 * tracefs    its files
 * instance   the instance that the recorder works in, and the cleaning up
 * choice     which events are enabled
 * cpu_ring   one CPU's buffer; `markers` reads those of the top level
 * processes  the tasks that were there before the recording
 * record     the rounds in which the buffers are read, and merged by read/tracepoint */
#ifndef TK_RECORD_RECORD_H
#define TK_RECORD_RECORD_H

#include "base/input.h"
#include "base/text.h"
#include "stream/writer.h"

struct record_options {
    struct list events;
    int64_t duration;    /* 0 for no limit */
    uint64_t buffer_kib; /* for each CPU */
    const char *tracefs; /* NULL to look for it */
    char **command;      /* ends with NULL; or NULL */
    int command_output;  /* the descriptor that becomes its standard output */
};

struct recorder;

/* The arguments outlive it. */
struct recorder *recorder_new(const struct record_options *options, struct writer *writer,
                              struct idle_hook flush, struct counters *counters) RETURNS_NONNULL;

/* Records until the time is up, the command ends, base/interrupt.h is raised or `flush` fails. */
bool recorder_run(struct recorder *recorder);

/* Puts tracefs back as it was, which takes a while, so end the stream first. It frees the recorder
 * even if it fails. */
bool recorder_close(struct recorder *recorder);

#endif
