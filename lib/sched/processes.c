#include "sched/processes.h"

/* Past this many tasks whose end was never seen, all are forgotten and learnt again. */
enum { KEPT_LIMIT = 1 << 17, CLONE_THREAD_FLAG = 0x10000 };

struct task_owner {
    int64_t pid;
    int64_t tgid; /* 0 if unknown */
    struct label comm;
    struct label process; /* of a main thread, where the trace names its process */
};

static NEVER_INLINE struct task_owner *find_or_add(struct processes *processes, int64_t pid)
{
    processes->tasks.value_size = sizeof(struct task_owner);
    return recent_put(&processes->recent, &processes->tasks, pid);
}

static ALWAYS_INLINE struct task_owner *owner_of(struct processes *processes, int64_t pid)
{
    struct task_owner *owner = recent_find(&processes->recent, pid);
    return LIKELY(owner) ? owner : find_or_add(processes, pid);
}

static NEVER_INLINE void rename_task(struct processes *processes, struct task_owner *owner,
                                     const struct record *record, const struct field *field)
{
    struct value comm = record_value(record, field);
    if (comm.kind && !value_is(comm, "<...>"))
        label_read(&owner->comm, processes->labels, record, field);
}

static ALWAYS_INLINE struct task_owner *note(struct processes *processes, int64_t pid,
                                             const struct task_fields *task,
                                             const struct record *record)
{
    if (pid <= 0)
        return NULL;
    struct task_owner *owner = owner_of(processes, pid);
    if (task->tgid)
        owner->tgid = record_int(record, task->tgid);
    if (UNLIKELY(!label_is_current(&owner->comm, record, task->comm)))
        rename_task(processes, owner, record, task->comm);
    return owner;
}

static ALWAYS_INLINE void note_process(struct processes *processes, const struct dialect *dialect,
                                       const struct record *record, enum kernel_event event)
{
    bool is_of_task = event == EVENT_SWITCH || event == EVENT_STATE;
    const struct task_fields *task = is_of_task ? &dialect->task : &dialect->current;
    int64_t tgid = record_int_or(record, task->tgid, 0);
    if (tgid > 0)
        label_update(&owner_of(processes, tgid)->process, processes->labels, record,
                     dialect->process);
}

/* `event` is the dialect's, or a constant that it is taken like. */
static ALWAYS_INLINE void learn(struct processes *processes, const struct dialect *dialect,
                                const struct record *record, enum kernel_event event)
{
    /* In a pid namespace, the pid in LTTng's context differs from that in its payloads. Only a
     * switch has both for one task, and so shows whether they agree. */
    int64_t current = record_int_or(record, dialect->current.pid, 0);
    int64_t prev = event == EVENT_WAKING ? 0 : record_int_or(record, dialect->prev.pid, 0);
    bool trusted = event == EVENT_SWITCH
                       ? prev == current || !dialect->prev.pid
                       : !dialect->is_lttng && (!event || EVENT_BIT(event) & TASK_EVENTS);
    const struct task_owner *parent =
        trusted ? note(processes, current, &dialect->current, record) : NULL;
    int64_t parent_tgid = parent ? parent->tgid : 0;
    if (event == EVENT_EXEC || event == EVENT_FREE)
        return;
    /* In a switch, the task that leaves is as a rule the current one. */
    if (!parent || event != EVENT_SWITCH ||
        !label_is_current(&parent->comm, record, dialect->prev.comm))
        note(processes, prev, &dialect->prev, record);
    struct task_owner *owner =
        note(processes, record_int_or(record, dialect->task.pid, 0), &dialect->task, record);
    if (owner && event == EVENT_NEW_TASK && dialect->number)
        owner->tgid =
            record_int(record, dialect->number) & CLONE_THREAD_FLAG ? parent_tgid : owner->pid;
    if (owner && (event == EVENT_NEW_TASK || event == EVENT_FORK))
        owner->process.known = false;
    if (dialect->process)
        note_process(processes, dialect, record, event);
}

void processes_learn(struct processes *processes, const struct dialect *dialect,
                     const struct record *record)
{
    if (UNLIKELY(processes->tasks.count >= KEPT_LIMIT))
        processes_free(processes);
    processes->told = true;
    if (dialect->event == EVENT_SWITCH)
        learn(processes, dialect, record, EVENT_SWITCH);
    else if (dialect->event == EVENT_OTHER)
        learn(processes, dialect, record, EVENT_OTHER);
    else if (EVENT_BIT(dialect->event) & WAKE_EVENTS)
        learn(processes, dialect, record, EVENT_WAKING);
    else
        learn(processes, dialect, record, dialect->event);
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
    recent_remove(&processes->recent, &processes->tasks, pid);
}

void processes_free(struct processes *processes)
{
    recent_free(&processes->recent, &processes->tasks);
    processes->told = false;
}
