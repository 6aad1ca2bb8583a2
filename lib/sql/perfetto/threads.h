/* The threads of a trace, each under a number that no other has: its utid. A process's upid is the
 * utid of its main thread. */
#ifndef TK_SQL_PERFETTO_THREADS_H
#define TK_SQL_PERFETTO_THREADS_H

#include "base/int_map.h"
#include "stream/shape.h"
#include "stream/stage.h"

#define THREAD_EVENT "perfetto:thread"
#define BOUNDS_EVENT "perfetto:bounds"

#define THINNED_CURE                                                                               \
    "an earlier stage filtered or reordered the events that it needs; give the whole trace, and "  \
    "filter in SQL"

/* When pids were given to another thread. A zeroed one is empty. */
struct pid_reuses {
    struct int_map by_pid;
};

/* The pid itself for the first thread to have it, so only reused pids take memory. */
int64_t utid_at(const struct pid_reuses *reuses, int64_t pid, int64_t time);

static inline struct value utid_value(const struct pid_reuses *reuses, struct value pid,
                                      int64_t time)
{
    return pid.kind == VALUE_INT ? value_int(utid_at(reuses, pid.i, time)) : NO_VALUE;
}

void pid_reuses_free(struct pid_reuses *reuses);

/* Writes a THREAD_EVENT for each thread and one BOUNDS_EVENT, and fills `reuses`. It fails on a
 * stream of several traces. */
struct stage *thread_table_new(struct writer *writer, struct pid_reuses *reuses) RETURNS_NONNULL;

/* A declared shape with these fields. Those called dur or ts, or ending so, get that unit. */
struct shape *perfetto_shape(struct writer *writer, const char *event,
                             const char *fields) RETURNS_NONNULL;

#endif
