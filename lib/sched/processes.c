#include "sched/processes.h"

/* Past this many tasks whose end was never seen, all are forgotten and learnt again. */
enum { KEPT_LIMIT = 1 << 17, CLONE_THREAD_FLAG = 0x10000 };

struct member {
    int64_t tgid; /* 0 if unknown */
    struct label comm;
    struct label process; /* of a main thread, where the trace names its process */
};

static struct member *note(struct processes *processes, const struct task_fields *task,
                           const struct record *record)
{
    int64_t pid = record_int_or(record, task->pid, 0);
    if (pid <= 0)
        return NULL;
    struct member *member = int_map_put(&processes->tasks, pid);
    member->tgid = record_int_or(record, task->tgid, member->tgid);
    struct value comm = record_value(record, task->comm);
    if (comm.kind && !value_is(comm, "<...>"))
        label_read(&member->comm, processes->labels, record, task->comm);
    return member;
}

static void note_process(struct processes *processes, const struct dialect *dialect,
                         const struct record *record)
{
    const struct task_fields *task =
        dialect->event == EVENT_SWITCH ? &dialect->task : &dialect->current;
    int64_t tgid = record_int_or(record, task->tgid, 0);
    if (tgid <= 0)
        return;
    struct member *leader = int_map_put(&processes->tasks, tgid);
    /* Most are too long for a label of their own, and storing one again costs a search. */
    if (value_compare(label_value(&leader->process), record_value(record, dialect->process)) != 0)
        label_read(&leader->process, processes->labels, record, dialect->process);
}

void processes_learn(struct processes *processes, const struct dialect *dialect,
                     const struct record *record)
{
    if (processes->tasks.count >= KEPT_LIMIT)
        int_map_free(&processes->tasks);
    processes->tasks.value_size = sizeof(struct member);
    processes->told = true;

    /* In a pid namespace, LTTng's context numbers a task otherwise than its payloads do. Only a
     * switch shows whether they agree. */
    int64_t current = record_int_or(record, dialect->current.pid, 0);
    bool trusted = dialect->event == EVENT_SWITCH
                       ? record_int_or(record, dialect->prev.pid, current) == current
                       : !dialect->is_lttng && dialect->event < EVENT_IRQ_ENTRY;
    const struct member *parent = trusted ? note(processes, &dialect->current, record) : NULL;
    int64_t parent_tgid = parent ? parent->tgid : 0;
    note(processes, &dialect->prev, record);
    struct member *member = note(processes, &dialect->task, record);
    if (member && dialect->event == EVENT_NEW_TASK && dialect->number)
        member->tgid = record_int(record, dialect->number) & CLONE_THREAD_FLAG
                           ? parent_tgid
                           : record_int(record, dialect->task.pid);
    if (member && (dialect->event == EVENT_NEW_TASK || dialect->event == EVENT_FORK))
        member->process.known = false;
    if (dialect->process)
        note_process(processes, dialect, record);
}

struct value processes_name(const struct processes *processes, int64_t tgid)
{
    const struct member *leader = int_map_find(&processes->tasks, tgid);
    return leader ? label_value(leader->process.known ? &leader->process : &leader->comm)
                  : NO_VALUE;
}

struct process processes_find(const struct processes *processes, int64_t pid)
{
    const struct member *member = int_map_find(&processes->tasks, pid);
    if (!member || member->tgid <= 0)
        return (struct process){0};
    return (struct process){value_int(member->tgid), processes_name(processes, member->tgid)};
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
