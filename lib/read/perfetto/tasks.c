#include "read/perfetto/tasks.h"

#include "stream/type.h"

static void forget_idle(struct tasks *tasks)
{
    size_t count = tasks->map.count;
    for (size_t i = count; i-- > 0;) {
        const struct task *task = int_map_at(&tasks->map, i);
        if (tasks->additions - task->used > TASK_LIMIT / 2)
            int_map_remove(&tasks->map, tasks->map.keys[i]);
    }
    if (tasks->map.count > TASK_LIMIT / 8 * 7)
        int_map_free(&tasks->map);
    tasks->forgotten += count - tasks->map.count;
}

struct task *tasks_add(struct tasks *tasks, int64_t key)
{
    if (tasks->map.count >= TASK_LIMIT)
        forget_idle(tasks);
    tasks->map.value_size = sizeof(struct task);
    struct task *task = int_map_add(&tasks->map, key);
    task->used = ++tasks->additions;
    return task;
}

/* A list of processes does not name their main threads, which go by the program's name. */
static struct value program_name(const struct task *process)
{
    struct value name = task_name_value(&process->name);
    const char *slash =
        name.size && *name.bytes == '/' ? memrchr(name.bytes, '/', name.size) : NULL;
    return slash ? value_string(slash + 1, (size_t)(name.bytes + name.size - slash - 1)) : name;
}

void tasks_fill_envelope(struct tasks *tasks, uint32_t machine, int32_t pid, struct value *envelope)
{
    envelope[ENVELOPE_PID] = value_int(pid);
    if (!pid) {
        envelope[ENVELOPE_COMM] = value_text("<idle>");
        return;
    }
    const struct task *task = tasks_find(tasks, task_key(machine, pid, false));
    if (!task)
        return;
    envelope[ENVELOPE_TGID] = task->tgid ? value_int(task->tgid) : NO_VALUE;
    envelope[ENVELOPE_COMM] = task_name_value(&task->name);
    if (UNLIKELY(!task->name.size) && (task = tasks_find(tasks, task_key(machine, pid, true))))
        envelope[ENVELOPE_COMM] = program_name(task);
}
