#include "sched/task.h"

#include "base/error.h"

bool task_counts_ok(size_t tasks, size_t cpus)
{
    if (tasks > TASK_LIMIT)
        return error_set("one trace has more than the limit of %d live tasks", TASK_LIMIT);
    return cpus <= CPU_LIMIT ||
           error_set("one trace has more than the limit of %d CPUs", CPU_LIMIT);
}
