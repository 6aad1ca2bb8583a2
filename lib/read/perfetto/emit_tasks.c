/* The names and processes of tasks, as the second pass learns them. */
#include "read/perfetto/ftrace_state.h"

/* Saved names are never forgotten, so past this many tasks they count as ordinary ones. */
enum { SAVED_TASK_LIMIT = 3 * TASKS_GENERATION_SIZE / 2 };

static struct known_task *find(struct emitter *emitter, int32_t pid, bool is_process)
{
    return tasks_get(&emitter->catalog->tasks, tasks_key(emitter->machine, pid, is_process));
}

static void forget_ids(struct emitter *emitter, int32_t pid)
{
    emitter->tasks[tasks_bucket(pid)].key = 0;
}

static struct known_task *learn(struct emitter *emitter, int32_t pid, bool is_process,
                                enum name_rank rank, struct value name)
{
    struct task_table *table = &emitter->catalog->tasks;
    uint32_t changes = table->changes[tasks_bucket(pid)];
    uint16_t generation = table->generation;
    struct known_task *task = tasks_learn(table, tasks_key(emitter->machine, pid, is_process), rank,
                                          name.bytes, name.size);
    emitter->version += generation != table->generation;
    if (changes != table->changes[tasks_bucket(pid)])
        forget_ids(emitter, pid);
    return task;
}

struct value emit_process_name(struct emitter *emitter, int32_t tgid)
{
    return tasks_name_of(find(emitter, tgid, true));
}

/* A list of processes does not name their main threads, which go by the program's name. */
static struct value program_name(struct value name)
{
    const char *slash =
        name.size && *name.bytes == '/' ? memrchr(name.bytes, '/', name.size) : NULL;
    return slash ? value_string(slash + 1, (size_t)(name.bytes + name.size - slash - 1)) : name;
}

void emit_fill_task(struct emitter *emitter, int32_t pid, struct value *envelope)
{
    const struct value *cpu = &envelope[ENVELOPE_CPU];
    const struct known_task *task =
        find(emitter, cpu->kind ? task_or_idle(pid, (size_t)cpu->u) : pid, false);
    struct value name = tasks_name_of(task);
    if (!name.kind && task_is_idle(pid))
        name = value_text(TASKS_IDLE_NAME);
    else if (!name.kind && task)
        name = program_name(emit_process_name(emitter, pid));
    envelope[ENVELOPE_PID] = value_int(pid);
    envelope[ENVELOPE_TGID] = task && task->tgid ? value_int(task->tgid) : NO_VALUE;
    envelope[ENVELOPE_COMM] = name;
}

void emit_cache_task(struct emitter *emitter, int32_t pid, struct task_ids *task)
{
    struct writer *writer = emitter->feed->writer;
    struct value envelope[ENVELOPE_COUNT] = {0};
    emit_fill_task(emitter, pid, envelope);
    int32_t tgid = (int32_t)envelope[ENVELOPE_TGID].i;
    struct value comm = envelope[ENVELOPE_COMM];
    struct value process = tgid ? emit_process_name(emitter, tgid) : NO_VALUE;
    *task = (struct task_ids){.key = emit_task_key(emitter, pid),
                              .tgid = tgid,
                              .comm = writer_string(writer, comm.bytes, comm.size),
                              .process = writer_string(writer, process.bytes, process.size),
                              .has_comm = comm.kind,
                              .has_process = process.kind,
                              .form = (tgid ? WITH_TGID : 0) | (comm.kind ? WITH_COMM : 0),
                              .form_as_next = (tgid ? WITH_NEXT_TGID : 0) |
                                              (process.kind ? WITH_NEXT_PROCESS : 0)};
}

void emit_learn_name(struct emitter *emitter, int32_t pid, struct value name)
{
    if (pid && name.kind == VALUE_STRING)
        learn(emitter, pid, false, NAME_CURRENT, name);
}

void emit_take_task(struct emitter *emitter, struct cursor item)
{
    enum name_rank rank = (enum name_rank)varint_take(&item);
    bool is_process = varint_take(&item);
    int32_t pid = (int32_t)varint_take(&item), tgid = (int32_t)varint_take(&item);
    const struct known_task *known = find(emitter, pid, is_process);
    if (emitter->catalog->tasks.map.count > SAVED_TASK_LIMIT &&
        (!known || known->rank != NAME_SAVED))
        rank = MIN(rank, NAME_CURRENT);
    struct known_task *task =
        learn(emitter, pid, is_process, rank, value_string(item.at, cursor_left(&item)));
    emitter->version += is_process || (tgid && tgid != task->tgid);
    task->tgid = tgid ? tgid : task->tgid;
}

void emit_note_birth(struct emitter *emitter, int32_t pid, int32_t creator, bool is_thread)
{
    const struct known_task *parent = find(emitter, creator, false);
    int32_t tgid = !is_thread ? pid : parent ? parent->tgid : 0;
    if (pid && tgid)
        learn(emitter, pid, false, NAME_CURRENT, NO_VALUE)->tgid = tgid;
    forget_ids(emitter, pid);
}

/* The writer says when a name that it has saved no longer holds. */
void emit_note_death(struct emitter *emitter, int32_t pid)
{
    struct task_table *tasks = &emitter->catalog->tasks;
    struct known_task *thread = find(emitter, pid, false);
    if (thread && thread->rank == NAME_SAVED)
        thread->tgid = 0;
    else
        tasks_remove(tasks, tasks_key(emitter->machine, pid, false));
    emitter->version += find(emitter, pid, true) != NULL;
    tasks_remove(tasks, tasks_key(emitter->machine, pid, true));
    forget_ids(emitter, pid);
}
