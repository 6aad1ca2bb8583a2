#include "read/tracepoint/task_cache.h"

struct value task_cache_name(struct task_cache *cache, int32_t pid, int32_t *tgid)
{
    const struct known_task *task = tasks_get(&cache->table, (uint32_t)pid);
    *tgid = task ? task->tgid : 0;
    return pid ? tasks_name_of(task) : value_text(TASKS_IDLE_NAME);
}

void task_cache_learn(struct task_cache *cache, int32_t pid, int32_t tgid, enum name_rank rank,
                      const char *name, size_t size)
{
    struct task_table *table = &cache->table;
    if (pid <= 0)
        return;
    uint32_t changes = table->changes[tasks_bucket(pid)];
    uint16_t generation = table->generation;
    struct known_task *task = tasks_learn(table, pid, rank, name, strnlen(name, size));
    if (generation != table->generation)
        memset(cache->slots, 0, sizeof cache->slots);
    if (changes != table->changes[tasks_bucket(pid)] || (tgid && tgid != task->tgid))
        *task_slot(cache, (uint32_t)pid, 0) = (struct task_slot){0};
    if (tgid)
        task->tgid = tgid;
}

void task_cache_see(struct task_cache *cache, int32_t pid, uint32_t cpu, const char *name)
{
    struct task_slot *slot = task_slot(cache, (uint32_t)pid, cpu);
    if (slot->pid == (uint32_t)pid && task_slot_holds(slot, name))
        return;
    task_cache_learn(cache, pid, 0, NAME_CURRENT, name, COMM_SIZE);
    *slot = (struct task_slot){{load_u64(name), load_u64(name + 8)}, .pid = (uint32_t)pid};
}

void task_cache_intern(struct task_cache *cache, int32_t pid, uint32_t cpu, const char *name,
                       struct writer *writer)
{
    static const char no_name[COMM_SIZE];
    int32_t tgid;
    if (name)
        task_cache_see(cache, pid, cpu, name);
    else
        name = no_name;
    struct value comm = task_cache_name(cache, pid, &tgid);
    uint16_t comm_id = writer_string(writer, comm.bytes, comm.size);
    *task_slot(cache, (uint32_t)pid, cpu) =
        (struct task_slot){{load_u64(name), load_u64(name + 8)},
                           (uint32_t)pid,
                           writer_epoch(writer),
                           writer_string(writer, name, strnlen(name, COMM_SIZE)),
                           comm_id,
                           tgid};
}
