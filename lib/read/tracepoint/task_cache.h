/* The table of task names, with a cache in front of it that also holds the writer's ids of the
 * names. With it, a row's `_comm` and its fields that name tasks cost one comparison each. */
#ifndef TK_READ_TRACEPOINT_TASK_CACHE_H
#define TK_READ_TRACEPOINT_TASK_CACHE_H

#include "read/tasks.h"
#include "read/tracepoint/description.h"
#include "stream/writer.h"

enum { TASK_CACHE_SIZE = 4096 };

/* What was last seen of a task. */
struct task_slot {
    uint64_t words[2]; /* a field that named it, with whatever followed the NUL */
    uint32_t pid;
    unsigned epoch; /* of the writer, while the ids hold */
    uint16_t words_id;
    uint16_t comm_id; /* 0 if it has no name */
    int32_t tgid;     /* 0 if unknown */
};

/* A zeroed one is empty. */
struct task_cache {
    struct task_slot slots[TASK_CACHE_SIZE];
    struct task_table table;
};

/* Absent if it is not known. It lasts until the next call. */
struct value task_cache_name(struct task_cache *cache, int32_t pid, int32_t *tgid);

/* As tasks_learn. The name ends at a NUL, if it has one. A `tgid` of 0 changes nothing. */
void task_cache_learn(struct task_cache *cache, int32_t pid, int32_t tgid, enum name_rank rank,
                      const char *name, size_t size);

/* The same for an event's field of COMM_SIZE bytes. It is quick when nothing has changed. */
void task_cache_see(struct task_cache *cache, int32_t pid, uint32_t cpu, const char *name);

/* Makes the task's slot hold its ids. `name` is such a field, or NULL. */
void task_cache_intern(struct task_cache *cache, int32_t pid, uint32_t cpu, const char *name,
                       struct writer *writer);

static inline bool task_slot_has_ids(const struct task_slot *slot, unsigned epoch, uint32_t pid)
{
    return slot->pid == pid && slot->epoch == epoch;
}

/* Each CPU has an idle task of its own, with pid 0. */
static inline struct task_slot *task_slot(struct task_cache *cache, uint32_t pid, uint32_t cpu)
{
    return &cache->slots[(pid ? pid : ~cpu) % TASK_CACHE_SIZE];
}

/* Whether it holds these COMM_SIZE bytes. */
static inline bool task_slot_holds(const struct task_slot *slot, const char *name)
{
    return slot->words[0] == load_u64(name) && slot->words[1] == load_u64(name + 8);
}

#endif
