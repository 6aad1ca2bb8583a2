#include "read/ctf/classes.h"

#include "base/error.h"
#include "kernel/trace_flags.h"
#include "stream/loss.h"

/* Where the envelope comes from, the best first. perf has no contexts: it puts these in front of
 * the tracepoint's own fields. */
static const struct envelope_origin {
    const char *name;
    enum envelope envelope;
    bool in_payload;
} origins[] = {
    {"perf_cpu", ENVELOPE_CPU, true},
    {"cpu_id", ENVELOPE_CPU, false},
    {"perf_tid", ENVELOPE_PID, true},
    {"tid", ENVELOPE_PID, false},
    {"vtid", ENVELOPE_PID, false},
    {"perf_pid", ENVELOPE_TGID, true},
    {"pid", ENVELOPE_TGID, false},
    {"vpid", ENVELOPE_TGID, false},
    {"procname", ENVELOPE_COMM, false},
    {"common_flags", ENVELOPE_CONTEXT, true},
    {"common_preempt_count", ENVELOPE_PREEMPT_COUNT, true},
};

/* sched_waking's target is left out: it is where the task last ran, which may be offline. */
static const struct meaning_origin {
    const char *event, *name;
    enum ctf_meaning meaning;
    bool is_text;
} meanings[] = {
    {"sched_switch", "prev_tid", CTF_PREV_TID, false},
    {"sched_switch", "prev_comm", CTF_PREV_COMM, true},
    {"sched_switch", "next_tid", CTF_NEXT_TID, false},
    {"sched_switch", "next_comm", CTF_NEXT_COMM, true},
    {"sched_process_exec", "tid", CTF_EXEC_TID, false},
    {"sched_process_exec", "filename", CTF_EXEC_FILE, true},
    {"sched_wakeup", "target_cpu", CTF_ONLINE_CPU, false},
    {"sched_migrate_task", "dest_cpu", CTF_ONLINE_CPU, false},
};

void *ctf_keep(struct ctf_trace *trace, const void *bytes, size_t size)
{
    list_add(&trace->memory, bytes, size);
    return trace->memory.items[trace->memory.count - 1];
}

char *ctf_keep_text(struct ctf_trace *trace, const char *text)
{
    return ctf_keep(trace, text, strlen(text));
}

struct ctf_field *ctf_field_new(struct ctf_trace *trace, enum ctf_kind kind)
{
    struct ctf_field field = {.name = "", .kind = kind, .encoding.alignment = 1};
    return ctf_keep(trace, &field, sizeof field);
}

/* The place of a scope's member, if it is text or a plain integer as asked; else 0. */
static uint16_t find(const struct ctf_class *class, size_t scope, const char *name, bool is_text)
{
    const struct ctf_field *member = ctf_member(class->scopes[scope], name);
    if (!member || member->is_hidden || member->has_labels ||
        (is_text ? member->kind != CTF_STRING && member->kind != CTF_TEXT
                 : !ctf_is_integer(member)))
        return 0;
    return (uint16_t)(class->starts[scope] + member->first);
}

static void find_envelope(struct ctf_class *class)
{
    for (const struct envelope_origin *each = origins; each < origins + COUNT_OF(origins); each++) {
        uint16_t *place = &class->envelope[each->envelope];
        for (size_t scope = 0; scope < CTF_SCOPE_COUNT && !*place; scope++)
            if (each->in_payload == (scope == CTF_PAYLOAD))
                *place = find(class, scope, each->name, each->envelope == ENVELOPE_COMM);
    }
}

static void find_meanings(struct ctf_class *class)
{
    bool is_lttng = class->trace->kernel.is_lttng;
    struct ctf_field *state = ctf_member(class->scopes[CTF_PAYLOAD], "prev_state");
    if (state && (strcmp(class->name, "sched_switch") == 0 ||
                  strcmp(class->name, "sched:sched_switch") == 0)) {
        /* LTTng 2.12 labels the number with the names of other bits than those that it records. */
        state->has_labels &= !is_lttng;
        class->meanings[CTF_PREV_STATE] = find(class, CTF_PAYLOAD, "prev_state", false);
    }
    if (!is_lttng)
        return;
    uint16_t tid = class->envelope[ENVELOPE_PID];
    for (size_t scope = 0; tid && scope < CTF_SCOPE_COUNT; scope++)
        class->has_virtual_tid |= tid == find(class, scope, "vtid", false);
    class->concerns_cpus = !tid || !class->envelope[ENVELOPE_COMM];
    for (const struct meaning_origin *each = meanings; each < meanings + COUNT_OF(meanings); each++)
        if (strcmp(class->name, each->event) == 0) {
            class->meanings[each->meaning] = find(class, CTF_PAYLOAD, each->name, each->is_text);
            class->concerns_cpus = true;
        }
}

bool ctf_class_prepare(struct ctf_class *class)
{
    /* An event of the trace must not pass for our marker. */
    if (!class->name || !*class->name)
        class->name = "unnamed";
    else if (strcmp(class->name, LOST_EVENT) == 0)
        class->name = LOST_EVENT "_";
    size_t count = ENVELOPE_COUNT;
    for (size_t scope = 0; scope < CTF_SCOPE_COUNT; scope++) {
        class->starts[scope] = (uint16_t)count;
        count += ctf_scope_size(class->scopes[scope]);
    }
    class->value_count = (uint16_t)count;
    find_envelope(class);
    find_meanings(class);
    return count <= FIELD_LIMIT || error_set("more than the limit of %d fields", CTF_FIELD_LIMIT);
}

void ctf_class_complete(const struct ctf_class *class, struct value *values,
                        char room[TASK_STATE_ROOM])
{
    const struct ctf_kernel *kernel = &class->trace->kernel;
    /* A missing field has place 0, which is the time's, so make that absent before copying. */
    values[ENVELOPE_TS] = NO_VALUE;
#pragma GCC unroll 8
    for (size_t i = ENVELOPE_CPU; i < ENVELOPE_COUNT; i++)
        values[i] = values[class->envelope[i]];
    /* An id of -1 is how perf says that it does not know. */
    for (size_t i = ENVELOPE_CPU; i <= ENVELOPE_TGID; i++)
        if (UNLIKELY(values[i].i < 0) && values[i].kind == VALUE_INT)
            values[i] = NO_VALUE;
    /* A task that exits has a vtid of 0, as the idle task does. */
    struct value comm = values[ENVELOPE_COMM];
    if (class->has_virtual_tid && !values[ENVELOPE_PID].i && comm.kind &&
        !(comm.size >= strlen("swapper") && memcmp(comm.bytes, "swapper", strlen("swapper")) == 0))
        values[ENVELOPE_PID] = values[ENVELOPE_TGID] = NO_VALUE;
    if (values[ENVELOPE_CONTEXT].kind) {
        uint64_t flags = values[ENVELOPE_CONTEXT].u;
        values[ENVELOPE_CONTEXT] =
            value_text(trace_flags_context(flags, ctf_kernel_version(kernel)));
        values[ENVELOPE_IRQS_OFF] = value_int(trace_flags_irqs_off(flags));
    }
    if (values[ENVELOPE_PREEMPT_COUNT].kind)
        values[ENVELOPE_PREEMPT_COUNT] =
            value_int(trace_preempt_count(values[ENVELOPE_PREEMPT_COUNT].u));
    struct value *state = &values[class->meanings[CTF_PREV_STATE]];
    if (state->kind == VALUE_INT)
        *state = ctf_prev_state(kernel, state->i, room);
}
