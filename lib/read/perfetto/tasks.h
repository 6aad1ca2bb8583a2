/* What a trace has told of its threads and processes. */
#ifndef TK_READ_PERFETTO_TASKS_H
#define TK_READ_PERFETTO_TASKS_H

#include "base/int_map.h"
#include "perfetto/schema.h"

/* Past this many, those that have gone unmentioned the longest are forgotten. */
enum { TASK_LIMIT = 65000 };

/* Cut at TASK_NAME_LIMIT. */
struct task_name {
    uint8_t size;
    char bytes[TASK_NAME_LIMIT];
};

struct task {
    int32_t tgid; /* 0 if unknown */
    uint32_t used;
    struct task_name name;
};

/* A zeroed one is empty. */
struct tasks {
    struct int_map map;
    uint32_t additions;
    uint64_t forgotten;
};

/* A process has an entry apart from its main thread's, for its longer name. */
static inline int64_t task_key(uint32_t machine, int32_t pid, bool is_process)
{
    return (int64_t)machine << 33 | (int64_t)is_process << 32 | (uint32_t)pid;
}

/* NULL if it is unknown. Adding or removing a task may move the others. */
static inline struct task *tasks_find(struct tasks *tasks, int64_t key)
{
    struct task *task = int_map_find(&tasks->map, key);
    if (task)
        task->used = tasks->additions;
    return task;
}

struct task *tasks_add(struct tasks *tasks, int64_t key);

static inline struct task *tasks_put(struct tasks *tasks, int64_t key)
{
    struct task *task = tasks_find(tasks, key);
    return LIKELY(task) ? task : tasks_add(tasks, key);
}

/* Leaves the name as it is unless `text` is a string. */
static inline void task_name_set(struct task_name *name, struct value text)
{
    if (text.kind != VALUE_STRING)
        return;
    name->size = (uint8_t)MIN(text.size, TASK_NAME_LIMIT);
    memmove(name->bytes, text.bytes, name->size);
}

/* Absent if it is empty. */
static inline struct value task_name_value(const struct task_name *name)
{
    return name->size ? value_string(name->bytes, name->size) : NO_VALUE;
}

/* Fills `_pid`, and `_tgid` and `_comm` where they are known. The name borrows from the table. */
void tasks_fill_envelope(struct tasks *tasks, uint32_t machine, int32_t pid,
                         struct value *envelope);

#endif
