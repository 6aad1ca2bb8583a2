/* The names of tasks, for lines that have `<...>` or a name cut short. */
#ifndef TK_READ_TEXT_COMM_H
#define TK_READ_TEXT_COMM_H

#include "read/tasks.h"
#include "read/text/head.h"

/* No task has a longer name than a short text holds, so one that does not fit teaches nothing. */
static inline void comm_learn(struct task_table *tasks, uint32_t pid, const struct short_text *name)
{
    if (pid && name->size && name->size <= SHORT_TEXT_LIMIT)
        tasks_learn_padded(tasks, pid, name->bytes, name->size);
}

static inline bool head_wants_name(const struct head *head)
{
    return (head->traits & (HEAD_HAS_COMM | HEAD_COMM_IS_CUT)) != HEAD_HAS_COMM;
}

/* For a head that wants one: a better name than `comm`, or an empty one. It holds until the next
 * name is learnt. */
static inline struct span comm_find(struct task_table *tasks, const struct head *head,
                                    struct span comm)
{
    const struct known_task *task = head->pid ? tasks_get(tasks, head->pid) : NULL;
    struct span name = task ? (struct span){task->name, task->name + task->name_size}
                            : span_of(head->pid ? "" : TASKS_IDLE_NAME);
    bool agrees =
        span_size(name) >= span_size(comm) && memcmp(name.at, comm.at, span_size(comm)) == 0;
    return head->traits & HEAD_HAS_PID && (agrees || !(head->traits & HEAD_HAS_COMM)) ? name
                                                                                      : span_of("");
}

#endif
