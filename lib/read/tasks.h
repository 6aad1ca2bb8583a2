/* The one table of task names, from which every reader fills `_comm` and `_tgid`.
 *
 * Each source of a name has a rank, and a name replaces one of the same or a lower rank. A task is
 * forgotten once it has gone unmentioned while TASKS_GENERATION_SIZE others were mentioned, or up
 * to twice as many; one with a saved name never is. */
#ifndef TK_READ_TASKS_H
#define TK_READ_TASKS_H

#include "base/bytes.h"
#include "base/int_map.h"
#include "read/span.h"

enum { TASKS_GENERATION_SIZE = 32768, TASKS_NAME_LIMIT = 63, TASKS_BUCKET_COUNT = 8192 };

enum name_rank {
    /* True at some other time than the present, as in a list of processes that is read ahead. */
    NAME_LISTED,
    /* True from now on: a scheduler event, perf's COMM record, a list at the time it was made. */
    NAME_CURRENT,
    /* From a finished trace's saved_cmdlines, which the kernel's own text output uses. */
    NAME_SAVED,
};

struct known_task {
    char name[TASKS_NAME_LIMIT]; /* cut to fit, and padded with zeros */
    uint8_t name_size;           /* 0 if it has none */
    uint8_t rank;
    uint16_t generation; /* in which it was last mentioned */
    int32_t tgid;        /* 0 if unknown; the reader sets it */
};

/* A zeroed one is empty. */
struct task_table {
    struct int_map map;
    uint16_t generation;
    size_t mentioned;   /* tasks, in this generation */
    uint64_t forgotten; /* tasks, in all */
    /* For a reader that caches names: a cached name holds, and the task need not be mentioned
     * again, until changes[tasks_bucket(key)] changes. The last one belongs to no task. */
    uint32_t changes[TASKS_BUCKET_COUNT + 1];
};

/* A thread's key is its pid. This makes others: for the threads of a second machine, and for a
 * process, which may have a longer name than its main thread. */
static inline int64_t tasks_key(uint32_t machine, int32_t pid, bool is_process)
{
    return (int64_t)machine << 33 | (int64_t)is_process << 32 | (uint32_t)pid;
}

static inline size_t tasks_bucket(int64_t key)
{
    return (uint32_t)key % TASKS_BUCKET_COUNT;
}

/* NULL if it is unknown. The pointer holds until a task is added or removed. */
static inline struct known_task *tasks_get(struct task_table *table, int64_t key)
{
    struct known_task *task = int_map_find(&table->map, key);
    if (task && UNLIKELY(task->generation != table->generation)) {
        task->generation = table->generation;
        table->mentioned++;
    }
    return task;
}

/* Absent if the task is NULL or has no name. It borrows from the table. */
static inline struct value tasks_name_of(const struct known_task *task)
{
    return task && task->name_size ? value_string(task->name, task->name_size) : NO_VALUE;
}

/* Finds the task or adds it, and gives it the name unless that is empty or outranked. Idle tasks
 * share pid 0 and differ in name, so readers leave them out and call them TASKS_IDLE_NAME. */
struct known_task *tasks_learn(struct task_table *table, int64_t key, enum name_rank rank,
                               const char *name, size_t size) RETURNS_NONNULL;
#define TASKS_IDLE_NAME "<idle>"

/* The same at NAME_CURRENT, for a name that is padded with zeros to 15 bytes. It is quick when
 * nothing changes. */
static inline void tasks_learn_padded(struct task_table *table, int64_t key, const char *name,
                                      size_t size)
{
    const struct known_task *task = tasks_get(table, key);
    if (UNLIKELY(!task || task->rank < NAME_CURRENT || task->name_size != size ||
                 load_u64(task->name) != load_u64(name) ||
                 load_u64(task->name + 7) != load_u64(name + 7)))
        tasks_learn(table, key, NAME_CURRENT, name, size);
}

/* Learns from the kernel's saved_cmdlines: lines of "pid name". */
void tasks_learn_cmdlines(struct task_table *table, enum name_rank rank, struct span text);

void tasks_remove(struct task_table *table, int64_t key);
/* Frees what it holds. */
void tasks_free(struct task_table *table);

/* Whether the event names tasks in its fields. If so, learn a name from each pair of
 * `tasks_naming_fields` that it has, two at most, before looking up its own `_comm`. On some
 * kernels task_rename has no `pid`, and is then about the current task. */
bool tasks_event_names(struct span event);

/* Ends with NULL. */
extern const struct naming_fields {
    const char *name, *pid;
} tasks_naming_fields[];

#endif
