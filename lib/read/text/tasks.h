/* The names that scheduler events gave to tasks, for lines that have `<...>` or a name cut short.
 */
#ifndef TK_READ_TEXT_TASKS_H
#define TK_READ_TEXT_TASKS_H

#include "read/text/head.h"

/* A task's name is forgotten when another with the same pid, modulo this, is named. */
enum { TASK_SLOTS = 32768 };

/* Start it zeroed. */
struct tasks {
    struct task_slot {
        struct short_text name;
        uint32_t pid;
    } slots[TASK_SLOTS];
    uint32_t
        changes[TASK_SLOTS + 1]; /* how often each slot has changed, and a last that never does */
};

/* A size of 0, or past SHORT_TEXT_LIMIT, leaves the task without a name. */
static inline void tasks_name(struct tasks *tasks, uint32_t pid, const struct short_text *name)
{
    struct task_slot *slot = &tasks->slots[pid % TASK_SLOTS], named = {*name, pid};
    tasks->changes[pid % TASK_SLOTS] += memcmp(slot, &named, sizeof named) != 0;
    *slot = named;
}

static inline bool head_wants_name(const struct head *head)
{
    return (head->traits & (HEAD_HAS_COMM | HEAD_COMM_IS_CUT)) != HEAD_HAS_COMM;
}

/* For a head that wants one: a better name than `comm`, or NULL. */
static inline const struct short_text *tasks_find(const struct tasks *tasks,
                                                  const struct head *head, struct span comm)
{
    const struct task_slot *slot = &tasks->slots[(uint32_t)head->pid % TASK_SLOTS];
    if (!(head->traits & HEAD_HAS_PID) || slot->pid != (uint32_t)head->pid || !slot->name.size ||
        slot->name.size > SHORT_TEXT_LIMIT)
        return NULL;
    bool agrees = slot->name.size >= span_size(comm) &&
                  memcmp(slot->name.bytes, comm.at, span_size(comm)) == 0;
    return agrees || !(head->traits & HEAD_HAS_COMM) ? &slot->name : NULL;
}

#endif
