#include "sched/dialect.h"

#include <stdio.h>

#include "kernel/trace_flags.h"
#include "stream/loss.h"

static const struct {
    const char *name;
    enum kernel_event event;
    const char *number;
} events[] = {
    {"sched_switch", EVENT_SWITCH, NULL},
    {"sched_waking", EVENT_WAKING, NULL},
    {"sched_wakeup", EVENT_WAKEUP, NULL},
    {"sched_wakeup_new", EVENT_WAKEUP_NEW, NULL},
    {"sched_blocked_reason", EVENT_BLOCKED_REASON, "io_wait"},
    {"sched_process_fork", EVENT_FORK, NULL},
    {"task_newtask", EVENT_NEW_TASK, "clone_flags"},
    {"lttng_statedump_process_state", EVENT_TASK_INFO, NULL},
    {"irq_handler_entry", EVENT_IRQ_ENTRY, "irq"},
    {"irq_handler_exit", EVENT_IRQ_EXIT, "irq"},
    {"softirq_raise", EVENT_SOFTIRQ_RAISE, "vec"},
    {"softirq_entry", EVENT_SOFTIRQ_ENTRY, "vec"},
    {"softirq_exit", EVENT_SOFTIRQ_EXIT, "vec"},
    {"irq_softirq_raise", EVENT_SOFTIRQ_RAISE, "vec"},
    {"irq_softirq_entry", EVENT_SOFTIRQ_ENTRY, "vec"},
    {"irq_softirq_exit", EVENT_SOFTIRQ_EXIT, "vec"},
    {"cpu_frequency", EVENT_FREQUENCY, "state"},
    {"cpu_idle", EVENT_IDLE, "state"},
    {"power_cpu_frequency", EVENT_FREQUENCY, "state"},
    {"power_cpu_idle", EVENT_IDLE, "state"},
    {"ipi_entry", EVENT_VECTOR_ENTRY, NULL},
    {"ipi_exit", EVENT_VECTOR_EXIT, NULL},
    {"nmi_handler", EVENT_NMI, "delta_ns"},
    {"sched_migrate_task", EVENT_MIGRATE, "orig_cpu"},
    {"sched_process_exec", EVENT_EXEC, NULL},
    {"sched_process_free", EVENT_FREE, NULL},
    {"kernel_stack", EVENT_STACK, NULL},
    {"callchain", EVENT_STACK, NULL},
    {TASK_STATE_EVENT, EVENT_STATE, NULL},
    {CPU_STATE_EVENT, EVENT_STATE, NULL},
    {INTERRUPT_STATE_EVENT, EVENT_STATE, NULL},
};

/* Each has an event NAME_entry and an event NAME_exit. */
static const char *const vectors[] = {
    "local_timer",    "reschedule",          "call_function",    "call_function_single",
    "irq_work",       "spurious_apic",       "error_apic",       "thermal_apic",
    "threshold_apic", "deferred_error_apic", "x86_platform_ipi",
};

/* Only the kernel's own systems: `myapp:sched_switch` in user space is something else. */
static const char *without_system(const char *event)
{
    static const char *const systems[] = {
        "sched:", "irq:", "power:", "task:", "ipi:", "nmi:", "irq_vectors:", "x86_irq_vectors_"};
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if (strncmp(event, systems[i], strlen(systems[i])) == 0)
            return event + strlen(systems[i]);
    return event;
}

struct meaning {
    enum kernel_event event;
    const char *number, *vector;
};

static struct meaning meaning_of_event(const char *event)
{
    const char *name = without_system(event), *last = strrchr(name, '_');
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (strcmp(name, events[i].name) == 0)
            return (struct meaning){events[i].event, events[i].number, NULL};
    bool enters = last && strcmp(last, "_entry") == 0, exits = last && strcmp(last, "_exit") == 0;
    for (size_t i = 0; (enters || exits) && i < COUNT_OF(vectors); i++)
        if (value_is(value_string(name, (size_t)(last - name)), vectors[i]))
            return (struct meaning){enters ? EVENT_VECTOR_ENTRY : EVENT_VECTOR_EXIT, "vector",
                                    vectors[i]};
    return (struct meaning){0};
}

enum kernel_event dialect_event(const char *event)
{
    return meaning_of_event(event).event;
}

static const struct field *find_prefixed(const struct type *type, const char *prefix,
                                         const char *name)
{
    char whole[32];
    snprintf(whole, sizeof whole, "%s%s", prefix, name);
    return strcmp(name, "comm") == 0 ? type_find(type, whole) : type_find_int(type, whole);
}

/* Where LTTng gives both, `tid` is the thread and `pid` its process. */
static struct task_fields bind_task(const struct type *type, const char *prefix, bool is_lttng,
                                    bool has_tgid)
{
    return (struct task_fields){
        .pid = find_prefixed(type, prefix, is_lttng ? "tid" : "pid"),
        .tgid = is_lttng && has_tgid ? find_prefixed(type, prefix, "pid") : NULL,
        .comm = find_prefixed(type, prefix, "comm"),
        .prio = find_prefixed(type, prefix, "prio"),
    };
}

static void bind_tasks(struct dialect *dialect, const struct type *type)
{
    enum kernel_event event = dialect->event;
    const char *prefix = event == EVENT_SWITCH ? "next_" : event == EVENT_FORK ? "child_" : "";
    bool has_tgid = event == EVENT_FORK || event == EVENT_TASK_INFO;
    dialect->is_lttng = find_prefixed(type, prefix, "tid");
    dialect->task = bind_task(type, prefix, dialect->is_lttng, has_tgid);
    if (event == EVENT_SWITCH) {
        dialect->prev = bind_task(type, "prev_", dialect->is_lttng, false);
        dialect->task.tgid = type_find_int(type, "next_tgid");
        dialect->process = type_find(type, "next_process");
    }
    /* The kernel prints the parent as plain comm and pid. */
    if (event == EVENT_FORK)
        dialect->prev = bind_task(type, type_find(type, "parent_pid") ? "parent_" : "",
                                  dialect->is_lttng, true);
    if (event == EVENT_EXEC)
        dialect->prev = bind_task(type, "old_", dialect->is_lttng, false);
    if (event == EVENT_TASK_INFO)
        dialect->task.comm = type_find(type, "name");
    if (event == EVENT_BLOCKED_REASON) {
        dialect->name = type_find(type, "caller");
        if (!dialect->number)
            dialect->number = type_find_int(type, "iowait");
    }
    dialect->prev_state = type_find(type, "prev_state");
    dialect->success = type_find_int(type, "success");
    dialect->target_cpu = type_find_int(type, event == EVENT_MIGRATE ? "dest_cpu" : "target_cpu");
}

static void bind_fields(struct dialect *dialect, const struct type *type)
{
    *dialect = (struct dialect){
        .event = type_is_loss(type) ? EVENT_LOSS : EVENT_OTHER,
        .is_lttng = type_find(type, "vtid"),
        .ts = type_find_int(type, "_ts"),
        .cpu = type_find_int(type, "_cpu"),
        .current = {type_find_int(type, "_pid"), type_find_int(type, "_tgid"),
                    type_find(type, "_comm"), NULL},
        .context = type_find(type, "_context"),
        .flags = type_find_int(type, "common_flags"),
    };
    if (strcmp(type->event, "track_event") == 0)
        dialect->process = type_find(type, "process");
    struct meaning meaning = meaning_of_event(type->event);
    if (meaning.event == EVENT_STATE && type->flags & TYPE_LEAD_IN) {
        dialect->event = EVENT_STATE;
        dialect->task = bind_task(type, "", false, false);
        dialect->task.tgid = type_find_int(type, "tgid");
        dialect->process = type_find(type, "process");
    }
    if (!meaning.event || meaning.event == EVENT_STATE || !dialect->ts)
        return;
    dialect->event = meaning.event;
    dialect->vector = meaning.vector;
    dialect->number = meaning.number ? type_find_int(type, meaning.number) : NULL;
    bool names_task = EVENT_BIT(meaning.event) & TASK_EVENTS;
    if (names_task) {
        bind_tasks(dialect, type);
    } else {
        dialect->name = type_find(type, meaning.event == EVENT_STACK          ? "caller"
                                        : meaning.event >= EVENT_VECTOR_ENTRY ? "reason"
                                                                              : "name");
        dialect->target_cpu = type_find_int(type, "cpu_id");
    }
    if (names_task ? !dialect->task.pid : meaning.number && !meaning.vector && !dialect->number)
        dialect->event = EVENT_OTHER;
}

void dialect_bind(struct dialect *dialect, const struct type *type)
{
    bind_fields(dialect, type);
    dialect->tells_all =
        dialect->current.comm && !dialect->is_lttng && (dialect->context || dialect->flags);
    dialect->tells_process = dialect->current.tgid || dialect->task.tgid ||
                             (dialect->event == EVENT_NEW_TASK && dialect->number);
}

#define NAME(text)                                                                                 \
    {                                                                                              \
        VALUE_STRING, sizeof(text) - 1, .bytes = (text)                                            \
    }
const struct value context_names[] = {
    [CONTEXT_TASK] = NAME("task"),
    [CONTEXT_SOFTIRQ] = NAME("softirq"),
    [CONTEXT_HARDIRQ] = NAME("hardirq"),
    [CONTEXT_NMI] = NAME("nmi"),
};

enum context dialect_new_context(const struct dialect *dialect, const struct record *record,
                                 struct meanings *meanings)
{
    if (dialect->context && dialect->context->storage == STORAGE_STRING) {
        uint16_t id = record_string_id(record, dialect->context);
        enum context context = CONTEXT_NMI;
        while (context &&
               value_compare(string_table_get(record->strings, id), context_names[context]) != 0)
            context--;
        string_memo_set(&meanings->contexts, id, context + 1);
        return context;
    }
    if (!dialect->flags)
        return CONTEXT_UNKNOWN;
    /* perf keeps the kernel's TRACE_FLAG_ bits. */
    int64_t flags = record_int(record, dialect->flags);
    return flags & FLAG_NMI       ? CONTEXT_NMI
           : flags & FLAG_HARDIRQ ? CONTEXT_HARDIRQ
           : flags & FLAG_SOFTIRQ ? CONTEXT_SOFTIRQ
                                  : CONTEXT_TASK;
}

static enum departure departure_of(const char *letters)
{
    if (*letters == 'R' || strchr(letters, '+'))
        return DEPARTS_RUNNABLE;
    if (strpbrk(letters, "XZx"))
        return DEPARTS_DEAD;
    return strpbrk(letters, "DI") ? DEPARTS_BLOCKED : DEPARTS_ASLEEP;
}

enum departure dialect_new_departure(const struct dialect *dialect, const struct record *record,
                                     struct meanings *meanings)
{
    const struct field *field = dialect->prev_state;
    if (UNLIKELY(!field || field->storage != STORAGE_STRING)) {
        bool runs = field && storage_is_int(field->storage) && !(record_int(record, field) & 0xff);
        return runs ? DEPARTS_RUNNABLE : DEPARTS_ASLEEP;
    }
    uint16_t id = record_string_id(record, field);
    return (enum departure)string_memo_set(
        &meanings->departures, id, departure_of(string_table_get(record->strings, id).bytes));
}

void meanings_free(struct meanings *meanings)
{
    string_memo_free(&meanings->contexts);
    string_memo_free(&meanings->departures);
}

const char *softirq_name(int64_t vector)
{
    static const char *const names[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                        "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    return vector >= 0 && vector < (int64_t)COUNT_OF(names) ? names[vector] : NULL;
}
