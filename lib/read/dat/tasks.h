/* The names of tasks, for `_comm`. As in the kernel's own text, a task has the name that the saved
 * command lines give it. One that is not among them has the latest that an event gave it. */
#ifndef TK_READ_DAT_TASKS_H
#define TK_READ_DAT_TASKS_H

#include "base/int_map.h"
#include "read/dat/description.h"
#include "stream/writer.h"

enum { TASK_SLOT_COUNT = 4096 };

/* What was last seen of a task, with ids in a writer's table, each of which holds in its epoch. */
struct task_slot {
    uint64_t words[2]; /* a name field, with whatever followed its NUL */
    int32_t pid;
    unsigned words_epoch, comm_epoch;
    uint16_t words_id, comm_id;
};

struct tasks {
    struct task_slot *slots;
    struct buffer text;
    struct int_map saved;
    struct int_map recent, older; /* when the first is full it replaces the second */
};

/* Free it even if this fails. */
bool tasks_load(struct tasks *tasks, const struct dat_file *file);
void tasks_free(struct tasks *tasks);

/* Absent if it is not known. It lasts until the next call. */
struct value tasks_name(struct tasks *tasks, int32_t pid);
void tasks_learn(struct tasks *tasks, int32_t pid, const char *name, size_t size);

/* Each CPU has an idle task of its own, with pid 0. */
static inline struct task_slot *tasks_slot(const struct tasks *tasks, int32_t pid, uint32_t cpu)
{
    return &tasks->slots[((uint32_t)pid - (pid == 0) * (cpu + 1)) % TASK_SLOT_COUNT];
}

void tasks_see_anew(struct tasks *tasks, struct task_slot *slot, int32_t pid, const char *name);

/* tasks_learn for a field of COMM_SIZE bytes, quick when nothing has changed. */
static inline struct task_slot *tasks_see(struct tasks *tasks, int32_t pid, uint32_t cpu,
                                          const char *name)
{
    struct task_slot *slot = tasks_slot(tasks, pid, cpu);
    if (UNLIKELY((slot->words[0] ^ load_u64(name)) | (slot->words[1] ^ load_u64(name + 8)) |
                 (uint32_t)(slot->pid ^ pid)))
        tasks_see_anew(tasks, slot, pid, name);
    return slot;
}

/* Puts the id of a task's `_comm` in its slot; false if it has no name. */
bool tasks_intern(struct tasks *tasks, struct task_slot *slot, int32_t pid, struct writer *writer);

#endif
