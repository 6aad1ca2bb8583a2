/* Which process each task belongs to, and what that is called, as far as the trace has told. */
#ifndef TK_SCHED_PROCESSES_H
#define TK_SCHED_PROCESSES_H

#include "base/recent.h"
#include "sched/dialect.h"
#include "sched/label.h"

struct processes {
    struct label_store *labels;
    struct int_map tasks;
    struct recent_values recent;
    bool told; /* some record has had a tgid; until then nothing is kept */
};

static inline struct processes processes_new(struct label_store *labels)
{
    return (struct processes){.labels = labels};
}

void processes_learn(struct processes *processes, const struct dialect *dialect,
                     const struct record *record);

/* Call it for each record. */
static inline void processes_see(struct processes *processes, const struct dialect *dialect,
                                 const struct record *record)
{
    if (processes->told || dialect->tells_process)
        processes_learn(processes, dialect, record);
}

/* The task's tgid, and the name of its process or else of the main thread; either may be absent.
 * The name is borrowed until the next call that changes `processes`. */
struct process {
    struct value tgid;
    struct label *name; /* or NULL */
};

static inline struct value process_name(struct process process)
{
    return process.name ? label_value(process.name) : NO_VALUE;
}

struct process processes_find(const struct processes *processes, int64_t pid);
/* processes_find, for a caller that already knows the tgid. */
struct process processes_of(const struct processes *processes, struct value tgid);

/* The task's own name, even if the tracker does not know the task. Absent if unknown. */
struct value processes_comm(const struct processes *processes, int64_t pid);

/* For a task that has died, so that its pid can be used again. */
void processes_forget(struct processes *processes, int64_t pid);

/* Leaves it empty, for another trace. */
void processes_free(struct processes *processes);

#endif
