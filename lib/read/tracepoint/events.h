/* The decoder of the kernel's binary events, for every container that holds them. It needs only
 * libc. A container describes its kernel, fills a catalogue, and puts events here in time order.
 *
 * pages        one CPU's ring buffer pages to batches of timed events; `merge` merges the CPUs
 * catalogue    the texts of the event formats
 * description  an event's fields, which `parse` and `print_format` make of its text
 * values       what a field holds, with `symbols` and `evaluate` for what needs a lookup
 * events       an event to a record; `plans` is the quick way, for plain events */
#ifndef TK_READ_TRACEPOINT_EVENTS_H
#define TK_READ_TRACEPOINT_EVENTS_H

#include "read/feed.h"
#include "read/tasks.h"
#include "read/tracepoint/catalogue.h"
#include "read/tracepoint/values.h"

struct tracepoints;

/* The arguments outlive it. A format is parsed when its first event is met, and the catalogue may
 * grow until then. */
struct tracepoints *tracepoints_new(const struct traced_kernel *kernel,
                                    const struct catalogue *catalogue,
                                    struct feed *feed) RETURNS_NONNULL;
/* Accepts NULL. */
void tracepoints_free(struct tracepoints *events);

/* Puts at least one event into the feed, which applies -e and the window. Each has at least 4
 * bytes. Longer runs are quicker. On failure the error names the file and the event. */
bool tracepoints_put(struct tracepoints *events, const struct occurrence *run, size_t count);

/* The table from which `_comm` and `_tgid` come, and which scheduler events teach. Once an event
 * has been put, change it only through tracepoints_learn_task. */
struct task_cache *tracepoints_task_cache(struct tracepoints *events) RETURNS_NONNULL;
struct task_table *tracepoints_tasks(struct tracepoints *events) RETURNS_NONNULL;

/* As tasks_learn. An empty name, or a `tgid` of 0, leaves that as it is. */
void tracepoints_learn_task(struct tracepoints *events, int32_t pid, int32_t tgid,
                            enum name_rank rank, struct span name);

#endif
