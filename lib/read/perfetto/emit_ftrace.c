#include <stdlib.h>

#include "base/mem.h"
#include "kernel/trace_flags.h"
#include "read/perfetto/emit.h"

/* Above the number of any field of an event in ftrace.proto. */
enum { MEMBER_LIMIT = 16 };

/* The places of fields among a record's values, which are in the order of their numbers. */
#define AT(number) (ENVELOPE_COUNT - 1 + (number))
enum { WAKE_COMM = 1, WAKE_PID, WAKE_PRIO, WAKE_SUCCESS, WAKE_TARGET_CPU };
enum { NEW_TASK_PID = 1, NEW_TASK_COMM, NEW_TASK_FLAGS };
enum { RENAME_PID = 1, RENAME_NEW_COMM = 3 };
enum { FREE_PID = 2, PRINT_BUF = 2 };
/* Not the kernel's. They carry the trace's process lists to the analyses. */
enum { SWITCH_NEXT_TGID = SWITCH_NEXT_PRIO + 1, SWITCH_NEXT_PROCESS };

struct ftrace_kind {
    struct shape *shape; /* NULL if -e does not take it */
    size_t count;        /* of its values, with the envelope */
    struct member {
        uint8_t index; /* among the values; 0 if there is no such field */
        uint8_t type;
    } members[MEMBER_LIMIT];
};

static bool is_address(const ProtobufCFieldDescriptor *field)
{
    static const char *const names[] = {"work", "workqueue", "clone_flags", "flags", "handler"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(field->name, names[i]) == 0)
            return true;
    return ftrace_is_symbol(field);
}

static struct ftrace_kind *add_kind(struct emitter *emitter, uint32_t number)
{
    const ProtobufCFieldDescriptor *event = ftrace_event_numbered(number);
    if (!event)
        return NULL;
    const ProtobufCMessageDescriptor *message = event->descriptor;
    struct ftrace_kind *kind = emitter->kinds[number] = NEW(struct ftrace_kind);
    if (number != FTRACE_ID(PRINT) && feed_wants(emitter->feed, event->name))
        kind->shape = shape_new_event(event->name, emitter->feed->trace);
    kind->count = ENVELOPE_COUNT;
    for (const ProtobufCFieldDescriptor *field = message->fields;
         field < message->fields + message->n_fields && field->id < MEMBER_LIMIT; field++) {
        kind->members[field->id] = (struct member){(uint8_t)kind->count++, (uint8_t)field->type};
        if (kind->shape)
            shape_add(kind->shape, field->name, is_address(field) ? HINT_HEX : HINT_NONE);
    }
    if (kind->shape && number == FTRACE_ID(SCHED_SWITCH)) {
        shape_add(kind->shape, "next_tgid", HINT_NONE);
        shape_add(kind->shape, "next_process", HINT_NONE);
    }
    return kind;
}

static inline struct ftrace_kind *kind_of(struct emitter *emitter, uint64_t number)
{
    if (UNLIKELY(number >= FTRACE_NUMBER_LIMIT))
        return NULL;
    return LIKELY(emitter->kinds[number]) ? emitter->kinds[number]
                                          : add_kind(emitter, (uint32_t)number);
}

static inline struct cpu_state *cpu_of(struct emitter *emitter, size_t cpu)
{
    if (UNLIKELY(cpu >= emitter->cpu_capacity))
        GROW(emitter->cpus, emitter->cpu_capacity, cpu + 1);
    return &emitter->cpus[cpu];
}

void emit_forget_cpu(struct emitter *emitter, struct value cpu)
{
    for (size_t i = 0; i < emitter->cpu_capacity; i++)
        if (!cpu.kind || cpu.u == i)
            emitter->cpus[i].is_known = false;
}

static inline void start_values(struct value *values, size_t count, int64_t ts, size_t cpu)
{
    memset(values, 0, count * sizeof *values);
    values[ENVELOPE_TS] = value_int(ts);
    values[ENVELOPE_CPU] = value_int((int64_t)cpu);
}

static inline void fill_task(struct emitter *emitter, struct value *values, struct value pid)
{
    if (pid.kind == VALUE_INT)
        tasks_fill_envelope(&emitter->catalog->tasks, emitter->machine, (int32_t)pid.i, values);
}

static inline void put(struct emitter *emitter, const struct ftrace_kind *kind,
                       struct value *values, struct value pid)
{
    if (!kind->shape) {
        feed_observe(emitter->feed, values[ENVELOPE_TS].i);
    } else if (feed_admit(emitter->feed, &values[ENVELOPE_TS].i)) {
        fill_task(emitter, values, pid);
        shape_put(kind->shape, emitter->feed->writer, values);
    } else {
        shape_declare_once(kind->shape, emitter->feed->writer);
    }
}

/* NULL for the idle task, whose name differs by CPU. */
static inline struct task *name_task(struct emitter *emitter, struct value pid, struct value name)
{
    if (pid.kind != VALUE_INT || !pid.i)
        return NULL;
    struct task *task =
        tasks_put(&emitter->catalog->tasks, task_key(emitter->machine, (int32_t)pid.i, false));
    task_name_set(&task->name, name);
    return task;
}

static inline struct value letters_of(struct emitter *emitter, int64_t number)
{
    struct decoded_state *state = &emitter->states[(uint32_t)number % COUNT_OF(emitter->states)];
    if (UNLIKELY(state->number != number || !state->letters.kind)) {
        state->number = number;
        state->letters = task_state_decode(
            number, emitter->catalog->machines[emitter->machine].version, state->room);
    }
    return state->letters;
}

static inline void fill_next_process(struct emitter *emitter, struct value *values)
{
    struct tasks *tasks = &emitter->catalog->tasks;
    int32_t pid = (int32_t)values[AT(SWITCH_NEXT_PID)].i;
    const struct task *task =
        pid ? tasks_find(tasks, task_key(emitter->machine, pid, false)) : NULL;
    int32_t tgid = task ? task->tgid : 0;
    const struct task *process =
        tgid ? tasks_find(tasks, task_key(emitter->machine, tgid, true)) : NULL;
    values[AT(SWITCH_NEXT_TGID)] = tgid ? value_int(tgid) : NO_VALUE;
    values[AT(SWITCH_NEXT_PROCESS)] = process ? task_name_value(&process->name) : NO_VALUE;
}

static inline void put_switch(struct emitter *emitter, struct cpu_state *cpu, struct value *values,
                              struct value pid)
{
    struct value *state = &values[AT(SWITCH_PREV_STATE)];
    if (state->kind == VALUE_INT)
        *state = letters_of(emitter, state->i);
    fill_next_process(emitter, values);
    put(emitter, kind_of(emitter, FTRACE_ID(SCHED_SWITCH)), values, pid);
    struct value next = values[AT(SWITCH_NEXT_PID)], prio = values[AT(SWITCH_NEXT_PRIO)];
    cpu->is_known = next.kind == VALUE_INT && prio.kind == VALUE_INT;
    cpu->pid = (int32_t)next.i;
    cpu->prio = (int32_t)prio.i;
    cpu->name.size = 0;
    task_name_set(&cpu->name, values[AT(SWITCH_NEXT_COMM)]);
    name_task(emitter, next, values[AT(SWITCH_NEXT_COMM)]);
}

static inline struct value next_int32(struct cursor *item)
{
    return value_int((int32_t)varint_take(item));
}

void emit_switch(struct emitter *emitter, int64_t ts, struct cursor item)
{
    struct value values[AT(SWITCH_NEXT_PROCESS) + 1];
    size_t number = (size_t)varint_take(&item);
    struct cpu_state *cpu = cpu_of(emitter, number);
    start_values(values, AT(SWITCH_NEXT_PRIO) + 1, ts, number);
    if (LIKELY(cpu->is_known)) {
        values[AT(SWITCH_PREV_COMM)] = value_string(cpu->name.bytes, cpu->name.size);
        values[AT(SWITCH_PREV_PID)] = value_int(cpu->pid);
        values[AT(SWITCH_PREV_PRIO)] = value_int(cpu->prio);
    }
    values[AT(SWITCH_PREV_STATE)] = value_int((int64_t)varint_take(&item));
    values[AT(SWITCH_NEXT_PID)] = next_int32(&item);
    values[AT(SWITCH_NEXT_PRIO)] = next_int32(&item);
    values[AT(SWITCH_NEXT_COMM)] = value_string(item.at, cursor_left(&item));
    put_switch(emitter, cpu, values, values[AT(SWITCH_PREV_PID)]);
}

void emit_waking(struct emitter *emitter, int64_t ts, struct cursor item)
{
    struct value values[AT(WAKE_TARGET_CPU) + 1];
    size_t number = (size_t)varint_take(&item);
    const struct cpu_state *cpu = cpu_of(emitter, number);
    start_values(values, COUNT_OF(values), ts, number);
    values[AT(WAKE_PID)] = next_int32(&item);
    values[AT(WAKE_PRIO)] = next_int32(&item);
    values[AT(WAKE_TARGET_CPU)] = next_int32(&item);
    uint64_t flags = varint_take(&item);
    if (flags--) {
        values[ENVELOPE_CONTEXT] = value_text(trace_flags_context(flags, 0));
        values[ENVELOPE_IRQS_OFF] = value_int(trace_flags_irqs_off(flags));
    }
    values[AT(WAKE_COMM)] = value_string(item.at, cursor_left(&item));
    put(emitter, kind_of(emitter, FTRACE_ID(SCHED_WAKING)), values,
        cpu->is_known ? value_int(cpu->pid) : NO_VALUE);
}

/* The wire tells text from numbers, so a symbol may be either. */
static bool decode(const struct ftrace_kind *kind, struct cursor body, struct value *values)
{
    for (struct wire_field field; wire_next(&body, &field);) {
        struct member member = kind->members[field.number < MEMBER_LIMIT ? field.number : 0];
        if (UNLIKELY(field.type == WIRE_BYTES && field.value > STRING_LIMIT))
            return false;
        if (member.index)
            values[member.index] =
                field.type == WIRE_BYTES ? value_string(field.bytes, (size_t)field.value)
                : member.type == PROTOBUF_C_TYPE_INT32 ? value_int((int32_t)field.value)
                : member.type == PROTOBUF_C_TYPE_INT64 ? value_int((int64_t)field.value)
                                                       : value_uint(field.value);
    }
    return !body.overrun;
}

static bool is_stand_in(const struct value *values, int pid, int64_t prio)
{
    return values[AT(pid + 1)].kind == VALUE_INT && values[AT(pid + 1)].i == prio &&
           values[AT(pid)].kind == VALUE_INT && !values[AT(pid)].i;
}

static void put_plain_switch(struct emitter *emitter, size_t number, struct value *values,
                             struct value pid)
{
    struct cpu_state *cpu = cpu_of(emitter, number);
    if (is_stand_in(values, SWITCH_PREV_PID, GAP_PRIO) ||
        is_stand_in(values, SWITCH_NEXT_PID, GAP_PRIO))
        return;
    if (is_stand_in(values, SWITCH_PREV_PID, UNKNOWN_PRIO))
        pid = values[AT(SWITCH_PREV_COMM)] = values[AT(SWITCH_PREV_PID)] =
            values[AT(SWITCH_PREV_PRIO)] = NO_VALUE;
    name_task(emitter, values[AT(SWITCH_PREV_PID)], values[AT(SWITCH_PREV_COMM)]);
    put_switch(emitter, cpu, values, pid);
}

static void note_new_task(struct emitter *emitter, const struct value *values, struct value creator)
{
    struct tasks *tasks = &emitter->catalog->tasks;
    const struct task *parent =
        tasks_find(tasks, task_key(emitter->machine, (int32_t)creator.i, false));
    int32_t tgid = parent ? parent->tgid : 0;
    struct value pid = values[AT(NEW_TASK_PID)], flags = values[AT(NEW_TASK_FLAGS)];
    struct task *task = name_task(emitter, pid, values[AT(NEW_TASK_COMM)]);
    if (!task || flags.kind != VALUE_INT)
        return;
    if (!(flags.i & CLONES_THREAD))
        task->tgid = (int32_t)pid.i;
    else if (tgid)
        task->tgid = tgid;
}

static void note_rename(struct emitter *emitter, const struct value *values, struct value own)
{
    struct value pid = values[AT(RENAME_PID)].kind ? values[AT(RENAME_PID)] : own;
    if (!name_task(emitter, pid, values[AT(RENAME_NEW_COMM)]))
        return;
    for (size_t i = 0; i < emitter->cpu_capacity; i++)
        if (emitter->cpus[i].pid == pid.i)
            task_name_set(&emitter->cpus[i].name, values[AT(RENAME_NEW_COMM)]);
}

static void note_free(struct emitter *emitter, struct value pid)
{
    for (int is_process = 0; pid.kind == VALUE_INT && is_process < 2; is_process++)
        int_map_remove(&emitter->catalog->tasks.map,
                       task_key(emitter->machine, (int32_t)pid.i, is_process));
}

void emit_ftrace(struct emitter *emitter, int64_t ts, struct cursor item)
{
    struct value values[ENVELOPE_COUNT + MEMBER_LIMIT];
    size_t cpu = (size_t)varint_take(&item);
    uint64_t own = varint_take(&item), number = varint_take(&item);
    struct value pid = own ? value_int((int32_t)(own - 1)) : NO_VALUE;
    const struct ftrace_kind *kind = kind_of(emitter, number);
    start_values(values, AT(SWITCH_NEXT_PRIO) + 1, ts, cpu);
    if (UNLIKELY(!kind)) {
        fill_task(emitter, values, pid);
        if (!emit_generic(emitter, values, (uint32_t)number, item))
            catalog_count_unknown(emitter->catalog, (uint32_t)number);
        return;
    }
    for (size_t i = AT(SWITCH_NEXT_PRIO) + 1; i < kind->count; i++)
        values[i] = NO_VALUE;
    if (UNLIKELY(!decode(kind, item, values))) {
        emitter->malformed++;
    } else if (number == FTRACE_ID(SCHED_SWITCH)) {
        put_plain_switch(emitter, cpu, values, pid);
    } else if (number == FTRACE_ID(PRINT)) {
        struct value text = values[AT(PRINT_BUF)];
        fill_task(emitter, values, pid);
        if (text.kind != VALUE_STRING)
            text = value_text("");
        payloads_put_marker(emitter->payloads, values, text.bytes, text.size);
    } else {
        put(emitter, kind, values, pid);
        if (number == FTRACE_ID(TASK_NEWTASK))
            note_new_task(emitter, values, pid);
        else if (number == FTRACE_ID(TASK_RENAME))
            note_rename(emitter, values, pid);
        else if (number == FTRACE_ID(SCHED_PROCESS_FREE))
            note_free(emitter, values[AT(FREE_PID)]);
    }
}

void emit_free(struct emitter *emitter)
{
    for (size_t i = 0; i < FTRACE_NUMBER_LIMIT; i++) {
        if (emitter->kinds[i])
            shape_free(emitter->kinds[i]->shape);
        free(emitter->kinds[i]);
    }
    free(emitter->cpus);
    payloads_free(emitter->payloads);
    fields_free(&emitter->fields);
    arena_free(&emitter->unpacker.arena);
}
