#include "sched/state.h"

#include "base/mem.h"

struct cpu *tracker_add_cpu(struct tracker *tracker, int64_t number)
{
    if (number < 0 || number >= CPU_LIMIT) {
        tracker->has_bad_cpu = true;
        return NULL;
    }
    GROW(tracker->cpus, tracker->cpu_count, (size_t)number + 1);
    struct cpu *cpu = mem_alloc(1, MAX(tracker->hooks.cpu_size, sizeof *cpu));
    cpu->number = (int32_t)number;
    cpu->left_at = NOT_KNOWN;
    cpu_forget_holder(cpu);
    return tracker->cpus[number] = cpu;
}

struct task *tracker_find_or_add(struct tracker *tracker, int64_t pid)
{
    size_t count = tracker->tasks.count;
    struct task *task = recent_put(&tracker->recent, &tracker->tasks, pid);
    if (tracker->tasks.count > count)
        *task = task_unknown(pid);
    return task;
}

void tracker_remove_task(struct tracker *tracker, struct task *task, bool has_died)
{
    if (tracker->hooks.task_ends)
        tracker->hooks.task_ends(tracker->user, task, has_died);
    recent_remove(&tracker->recent, &tracker->tasks, task->pid);
}
