/* The names of tasks, for `_comm`. As in the kernel's own text, a task has the name that the saved
 * command lines give it. One that is not among them has the latest that an event gave it. */
#ifndef TK_READ_DAT_COMMS_H
#define TK_READ_DAT_COMMS_H

#include "base/int_map.h"
#include "read/dat/description.h"
#include "stream/writer.h"

enum { TASK_SLOT_COUNT = 4096 };

/* What was last seen of a task. If its epoch is the writer's, the ids hold: those of the name in
 * `words` and of its `_comm`, which is 0 if it has none. */
struct task_slot {
    uint64_t words[2]; /* a name field, with whatever followed its NUL */
    uint64_t tag;      /* the epoch above the pid */
    uint16_t words_id, comm_id;
};

struct comms {
    struct task_slot *slots;
    struct buffer text;
    struct int_map saved;
    struct int_map recent, older; /* when the first is full it replaces the second */
};

/* Free it even if this fails. */
bool comms_load(struct comms *comms, const struct dat_file *file);
void comms_free(struct comms *comms);

/* Absent if it is not known. It lasts until the next call. */
struct value comms_name(struct comms *comms, int32_t pid);
void comms_learn(struct comms *comms, int32_t pid, const char *name, size_t size);

static inline uint64_t task_tag(unsigned epoch, uint32_t pid)
{
    return (uint64_t)epoch << 32 | pid;
}

/* Each CPU has an idle task of its own, with pid 0. */
static inline struct task_slot *task_slot(struct task_slot *slots, uint32_t pid, uint32_t cpu)
{
    return &slots[(pid | (~cpu & -(uint32_t)!pid)) % TASK_SLOT_COUNT];
}

/* 0 if the slot holds these COMM_SIZE bytes. */
static inline uint64_t task_slot_difference(const struct task_slot *slot, const char *name)
{
    return (slot->words[0] ^ load_u64(name)) | (slot->words[1] ^ load_u64(name + 8));
}

/* comms_learn for a field of COMM_SIZE bytes, quick when nothing has changed. */
void comms_see(struct comms *comms, int32_t pid, uint32_t cpu, const char *name);

/* Makes the task's slot hold its ids. `name` is a field of COMM_SIZE bytes that names it, or NULL.
 */
void comms_intern(struct comms *comms, int32_t pid, uint32_t cpu, const char *name,
                  struct writer *writer);

#endif
