#include "sched/processes.h"

/* Past this many tasks whose end was never seen, all are forgotten and learnt again. */
enum { KEPT_LIMIT = 1 << 17, CLONE_THREAD_FLAG = 0x10000 };

struct task_owner {
    int64_t tgid; /* 0 if unknown */
    struct label comm;
    struct label process; /* of a main thread, where the trace names its process */
};

static ALWAYS_INLINE struct task_owner *
note(struct processes *processes, const struct task_fields *task, const struct record *record)
{
    int64_t pid = record_int_or(record, task->pid, 0);
    if (pid <= 0)
        return NULL;
    struct task_owner *owner = int_map_put(&processes->tasks, pid);
    owner->tgid = record_int_or(record, task->tgid, owner->tgid);
    if (LIKELY(label_is_current(&owner->comm, record, task->comm)))
        return owner;
    struct value comm = record_value(record, task->comm);
    if (comm.kind && !value_is(comm, "<...>"))
        label_read(&owner->comm, processes->labels, record, task->comm);
    return owner;
}

static void note_process(struct processes *processes, const struct dialect *dialect,
                         const struct record *record)
{
    bool is_of_task = dialect->event == EVENT_SWITCH || dialect->event == EVENT_STATE;
    const struct task_fields *task = is_of_task ? &dialect->task : &dialect->current;
    int64_t tgid = record_int_or(record, task->tgid, 0);
    if (tgid <= 0)
        return;
    struct task_owner *leader = int_map_put(&processes->tasks, tgid);
    label_update(&leader->process, processes->labels, record, dialect->process);
}

void processes_learn(struct processes *processes, const struct dialect *dialect,
                     const struct record *record)
{
    if (processes->tasks.count >= KEPT_LIMIT)
        int_map_free(&processes->tasks);
    processes->tasks.value_size = sizeof(struct task_owner);
    processes->told = true;

    /* In a pid namespace, the pid in LTTng's context differs from that in its payloads. Only a
     * switch has both for one task, and so shows whether they agree. */
    int64_t current = record_int_or(record, dialect->current.pid, 0);
    bool trusted =
        dialect->event == EVENT_SWITCH
            ? record_int_or(record, dialect->prev.pid, current) == current
            : !dialect->is_lttng && (!dialect->event || EVENT_BIT(dialect->event) & TASK_EVENTS);
    const struct task_owner *parent = trusted ? note(processes, &dialect->current, record) : NULL;
    int64_t parent_tgid = parent ? parent->tgid : 0;
    if (dialect->event == EVENT_EXEC || dialect->event == EVENT_FREE)
        return;
    /* In a switch, the task that leaves is as a rule the current one. */
    if (!parent || dialect->event != EVENT_SWITCH ||
        !label_is_current(&parent->comm, record, dialect->prev.comm))
        note(processes, &dialect->prev, record);
    struct task_owner *owner = note(processes, &dialect->task, record);
    if (owner && dialect->event == EVENT_NEW_TASK && dialect->number)
        owner->tgid = record_int(record, dialect->number) & CLONE_THREAD_FLAG
                          ? parent_tgid
                          : record_int(record, dialect->task.pid);
    if (owner && (dialect->event == EVENT_NEW_TASK || dialect->event == EVENT_FORK))
        owner->process.known = false;
    if (dialect->process)
        note_process(processes, dialect, record);
}

static struct label *name_of(struct task_owner *leader)
{
    return !leader ? NULL : leader->process.known ? &leader->process : &leader->comm;
}

struct process processes_of(const struct processes *processes, struct value tgid)
{
    return (struct process){tgid, name_of(int_map_find(&processes->tasks, tgid.i))};
}

struct process processes_find(const struct processes *processes, int64_t pid)
{
    struct task_owner *owner = int_map_find(&processes->tasks, pid);
    if (!owner || owner->tgid <= 0)
        return (struct process){0};
    return owner->tgid == pid ? (struct process){value_int(pid), name_of(owner)}
                              : processes_of(processes, value_int(owner->tgid));
}

struct value processes_comm(const struct processes *processes, int64_t pid)
{
    const struct task_owner *owner = int_map_find(&processes->tasks, pid);
    return owner ? label_value(&owner->comm) : NO_VALUE;
}

void processes_forget(struct processes *processes, int64_t pid)
{
    int_map_remove(&processes->tasks, pid);
}

void processes_free(struct processes *processes)
{
    int_map_free(&processes->tasks);
    processes->told = false;
}
