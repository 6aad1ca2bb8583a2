#include "write/perfetto/kernel.h"

#include "base/number.h"
#include "kernel/task_state.h"
#include "kernel/trace_flags.h"
#include "perfetto/wire.h"
#include "write/perfetto/tracks.h"

/* A stream has letters for prev_state, so the numbers are ours to choose, with a release to match.
 */
#define RELEASE "6.1.0-tk"
enum { RELEASE_VERSION = 601, STATE_INEXACT = 1 << 16, STATE_KNOWN = 1 << 17 };
enum { SHOWN_LIMIT = 64 * 1024, GENERIC_NAME = 1, GENERIC_FIELD, GENERIC_TEXT, GENERIC_INT };
enum { DEFAULT_PRIO = 120, SYMBOL_LIMIT = 32 * 1024, SYMBOL_BYTES_LIMIT = 2 << 20 };

static const char *const dialect_names[] = {
    [EVENT_SWITCH] = "sched_switch",
    [EVENT_WAKING] = "sched_waking",
    [EVENT_WAKEUP] = "sched_wakeup",
    [EVENT_WAKEUP_NEW] = "sched_wakeup_new",
    [EVENT_BLOCKED_REASON] = "sched_blocked_reason",
    [EVENT_FORK] = "sched_process_fork",
    [EVENT_NEW_TASK] = "task_newtask",
    [EVENT_IRQ_ENTRY] = "irq_handler_entry",
    [EVENT_IRQ_EXIT] = "irq_handler_exit",
    [EVENT_SOFTIRQ_RAISE] = "softirq_raise",
    [EVENT_SOFTIRQ_ENTRY] = "softirq_entry",
    [EVENT_SOFTIRQ_EXIT] = "softirq_exit",
    [EVENT_FREQUENCY] = "cpu_frequency",
    [EVENT_IDLE] = "cpu_idle",
};

static bool begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Others, such as the block layer's, would only be rows in a table: instants show them better. */
static bool is_drawn(const char *name)
{
    static const char *const prefixes[] = {
        "cpu_",     "clock_",     "clk_",       "gpu_",      "devfreq_",
        "binder_",  "thermal_",   "cdev_",      "suspend_",  "workqueue_execute_",
        "rss_stat", "oom_score_", "dma_fence_", "dma_heap_", "ion_stat"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (begins(name, prefixes[i]))
            return true;
    return false;
}

static const struct field *source_of(const char *name, struct dialect *dialect,
                                     const struct type *type)
{
    const struct {
        const char *name;
        const struct field *field;
    } known[] = {
        {"parent_comm", dialect->prev.comm},
        {"parent_pid", dialect->prev.pid},
        {"child_pid", dialect->task.pid},
        {"io_wait", dialect->number},
        {"old_pid", type_find_int(type, "old_tid")},
        {"pid", type_find_int(type, "tid")},
    };
    dialect->is_lttng |= type_find_int(type, "tid") != NULL;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].field && strcmp(name, known[i].name) == 0)
            return known[i].field;
    const struct field *field = type_find(type, name);
    /* Since Linux 6.14 a task_rename has no pid; trace_processor would rename the idle task. */
    if (!field && strcmp(name, "pid") == 0 && type_find(type, "newcomm"))
        return dialect->current.pid;
    return field && field->storage ? field : NULL;
}

/* False if the message has no way to hold the field. */
static bool choose_form(struct kernel_slot *slot, const struct ftrace_field *to)
{
    unsigned storage = slot->field ? slot->field->storage : STORAGE_ABSENT;
    if (to->type == FTRACE_SYMBOL) {
        slot->form = SLOT_SYMBOL;
        return true;
    }
    if (to->type == FTRACE_TEXT || storage == STORAGE_STRING) {
        slot->form = to->type == FTRACE_TEXT ? SLOT_TEXT : SLOT_HANDLED;
        return storage == STORAGE_STRING && (slot->form == SLOT_TEXT || !strcmp(to->name, "ret"));
    }
    slot->form = strcmp(to->name, "prio") == 0 ? SLOT_PRIO
                 : to->type == FTRACE_INT32    ? SLOT_INT32
                 : to->type == FTRACE_UINT32   ? SLOT_UINT32
                                               : SLOT_64;
    return storage_is_int(storage);
}

static size_t count_payload(const struct type *type)
{
    size_t count = 0;
    for (size_t i = 0; i < type->field_count; i++)
        count += type->fields[i].storage && !is_envelope_name(type->fields[i].name);
    return count;
}

/* Without these, the viewer would take 0 for the missing value and draw it. */
static bool has_essentials(const struct dialect *dialect, const struct type *type)
{
    if (dialect->event == EVENT_SWITCH)
        return type->flags & TYPE_LEAD_IN || (dialect->prev_state && dialect->prev_state->storage);
    if (dialect->event == EVENT_FREQUENCY || dialect->event == EVENT_IDLE)
        return dialect->target_cpu;
    return dialect->event != EVENT_NEW_TASK || dialect->number;
}

/* Perfetto has numbers for the local timer and for Arm's IPIs, and draws the first. Other vectors
 * and NMIs are generic events. */
static bool bind_vector(struct kernel_binding *binding, const struct dialect *dialect,
                        const struct type *type)
{
    if (dialect->event < EVENT_VECTOR_ENTRY || dialect->event > EVENT_NMI || !dialect->cpu)
        return false;
    bool enters = dialect->event == EVENT_VECTOR_ENTRY;
    const struct field *only = dialect->vector ? dialect->number : dialect->name;
    binding->is_viewed = dialect->vector && strcmp(dialect->vector, "local_timer") == 0;
    if (binding->is_viewed)
        binding->id = enters ? FTRACE_TIMER_ENTRY : FTRACE_TIMER_EXIT;
    else if (!dialect->vector && only && only->storage == STORAGE_STRING &&
             count_payload(type) == 1)
        binding->id = ftrace_event_number(enters ? "ipi_entry" : "ipi_exit");
    else
        binding->id = FTRACE_GENERIC;
    if (only)
        binding->slots[binding->count++] =
            (struct kernel_slot){only, 1, dialect->vector ? SLOT_INT32 : SLOT_TEXT};
    return true;
}

/* A lead-in may hold a switch with no next task, which the dialect does not count as a switch. */
static bool is_half_switch(const struct dialect *dialect, const struct type *type)
{
    return type->flags & TYPE_LEAD_IN && dialect_event(type->event) == EVENT_SWITCH &&
           !dialect->task.pid;
}

void kernel_bind(struct kernel_binding *binding, struct dialect *dialect, const struct type *type)
{
    if (bind_vector(binding, dialect, type))
        return;
    binding->is_viewed = true;
    if (is_half_switch(dialect, type)) {
        dialect->is_lttng = type_find_int(type, "prev_tid");
        dialect->prev.pid = type_find_int(type, dialect->is_lttng ? "prev_tid" : "prev_pid");
        dialect->prev.comm = type_find(type, "prev_comm");
        dialect->prev.prio = type_find_int(type, "prev_prio");
        dialect->event = EVENT_SWITCH;
        binding->id = FTRACE_SWITCH;
        return;
    }
    const char *name =
        dialect->event < COUNT_OF(dialect_names) ? dialect_names[dialect->event] : NULL;
    bool is_core = name;
    if (!name) {
        name = begins(type->event, "sched:") || begins(type->event, "task:")
                   ? strchr(type->event, ':') + 1
                   : type->event;
        for (size_t i = 0; i < COUNT_OF(dialect_names); i++)
            if (dialect_names[i] && strcmp(name, dialect_names[i]) == 0)
                return;
        is_core =
            (begins(name, "sched_") || begins(name, "task_")) && source_of("pid", dialect, type);
    }
    uint32_t id = ftrace_event_number(name);
    struct ftrace_event event;
    if (!ftrace_event_read(id, &event) || !dialect->cpu || !has_essentials(dialect, type) ||
        !(is_core || is_drawn(name)))
        return;
    size_t carried = 0;
    for (size_t i = 0; i < event.field_count; i++) {
        const struct ftrace_field *to = &event.fields[i];
        struct kernel_slot slot = {source_of(to->name, dialect, type), to->number, SLOT_TEXT};
        if (choose_form(&slot, to)) {
            binding->slots[binding->count++] = slot;
            carried += slot.field != NULL;
        }
    }
    binding->irqs_off = type_find_int(type, "_irqs_off");
    if (is_core || (carried && carried == count_payload(type)))
        binding->id = id;
}

/* Of a field that holds strings. */
static inline struct value clean_text(struct kernel *kernel, const struct record *record,
                                      const struct field *field)
{
    uint16_t id = record_string_id(record, field);
    struct value text = string_table_get(record->strings, id);
    if (LIKELY(string_memo_get(&kernel->clean_texts, record->strings, id)))
        return text;
    struct value clean = packets_text(kernel->bundles->packets, text);
    string_memo_set(&kernel->clean_texts, id, clean.size == text.size);
    return clean;
}

/* trace_processor counts an error for any id that is not interned, so an address is too. */
static uint32_t intern_symbol(struct kernel *kernel, struct value value)
{
    static const struct counter_kind full = {
        "perfetto_symbols_left_out", "kernel symbols written as 'unknown', past the limit", true};
    struct packets *packets = kernel->bundles->packets;
    char room[NUMBER_ROOM];
    /* Such a number keeps its value and stays without a name, so our ids lie above it. */
    if (value.kind == VALUE_INT && value.u < LOWEST_KERNEL_ADDRESS)
        return (uint32_t)value.u;
    if (value.kind == VALUE_INT || value.kind == VALUE_UINT)
        value = value_string(room, (size_t)(put_hex(room, value.u) - room));
    value = packets_text(packets, value.kind ? value : value_text("unknown"));
    if ((kernel->symbols.count >= SYMBOL_LIMIT || kernel->symbol_bytes > SYMBOL_BYTES_LIMIT) &&
        !map_find(&kernel->symbols, value.bytes, value.size)) {
        counters_add(packets->counters, &full, 1);
        value = value_text("unknown");
    }
    bool added;
    uint32_t *id = map_put(&kernel->symbols, value.bytes, value.size, &added);
    if (!added)
        return *id;
    *id = LOWEST_KERNEL_ADDRESS + (uint32_t)kernel->symbols.count;
    kernel->symbol_bytes += value.size;

    Pf__Packet packet = PF__PACKET__INIT;
    Pf__InternedData interned = PF__INTERNED_DATA__INIT;
    Pf__Interned symbol = PF__INTERNED__INIT;
    SET_FIELD(symbol, iid, *id);
    SET_FIELD(symbol, text, bytes_of_value(value));
    uint8_t *bytes = arena_take(&packets->arena, pf__interned__get_packed_size(&symbol));
    interned.kernel_symbols = &(ProtobufCBinaryData){pf__interned__pack(&symbol, bytes), bytes};
    interned.n_kernel_symbols = 1;
    packet.interned_data = &interned;
    packets_put(packets, &packet);
    return *id;
}

static void encode_generic(struct kernel *kernel, const struct record *record)
{
    const struct type *type = record->type;
    struct buffer *body = &kernel->body;
    body->size = 0;
    wire_add_bytes(body, GENERIC_NAME, type->event, strlen(type->event));
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        struct value value = record_value(record, field);
        if (!value.kind || *field->name == '_')
            continue;
        size_t start = wire_begin(body, GENERIC_FIELD);
        wire_add_bytes(body, GENERIC_NAME, field->name, strlen(field->name));
        if (value.kind == VALUE_INT || value.kind == VALUE_UINT) {
            wire_add_int(body, GENERIC_INT + (value.kind == VALUE_UINT), value.i);
        } else {
            value = packets_text(kernel->bundles->packets, value);
            wire_add_bytes(body, GENERIC_TEXT, value.bytes, value.size);
        }
        wire_end(body, start);
    }
}

static bool encode(struct kernel *kernel, const struct kernel_binding *binding,
                   const struct dialect *dialect, const struct record *record)
{
    struct buffer *body = &kernel->body;
    if (UNLIKELY(binding->id == FTRACE_GENERIC)) {
        encode_generic(kernel, record);
        return true;
    }
    body->size = 0;
    for (const struct kernel_slot *slot = binding->slots; slot < binding->slots + binding->count;
         slot++) {
        int64_t x;
        if (slot->form == SLOT_TEXT) {
            struct value text = clean_text(kernel, record, slot->field);
            wire_add_bytes(body, slot->number, text.bytes, text.size);
            continue;
        }
        if (UNLIKELY(slot->form == SLOT_SYMBOL)) {
            x = intern_symbol(kernel, record_value(record, slot->field));
        } else if (UNLIKELY(slot->form == SLOT_HANDLED)) {
            x = value_is(record_value(record, slot->field), "handled");
        } else {
            x = record_int(record, slot->field);
            if (UNLIKELY(slot->form != SLOT_64 && (x < INT32_MIN || x > UINT32_MAX)))
                return false;
            if (slot->form == SLOT_PRIO)
                x = dialect_prio(dialect, record, slot->field).i;
            if (slot->form != SLOT_64)
                x = slot->form == SLOT_UINT32 ? (int64_t)(uint32_t)x : (int32_t)x;
        }
        wire_add_int(body, slot->number, x);
    }
    return true;
}

/* Kernels before 4.14 had letters for which the newer numbers have only a near match. */
static uint32_t encode_state(struct value letters)
{
    int64_t state;
    if (task_state_encode(letters, RELEASE_VERSION, &state) && (state <= 0xff || state == 0x100))
        return STATE_KNOWN | (uint32_t)state;
    const char *text = letters.kind == VALUE_STRING ? letters.bytes : "";
    const char *near = strchr(text, 'N')        ? "I"
                       : strchr(text, 'D')      ? "D"
                       : strchr(text, 'x')      ? "X"
                       : strchr(text, '+')      ? "R+"
                       : strcmp(text, "W") == 0 ? "R"
                                                : "S";
    task_state_encode(value_text(near), RELEASE_VERSION, &state);
    return STATE_KNOWN | STATE_INEXACT | (uint32_t)state;
}

static ALWAYS_INLINE int64_t state_of(struct kernel *kernel, const struct record *record,
                                      const struct field *field)
{
    static const struct counter_kind inexact = {
        "perfetto_states_changed", "task states written as the nearest that today's kernels have",
        false};
    uint32_t state;
    if (LIKELY(field->storage == STORAGE_STRING)) {
        uint16_t id = record_string_id(record, field);
        if (UNLIKELY(!(state = string_memo_get(&kernel->states, record->strings, id))))
            state = string_memo_set(&kernel->states, id,
                                    encode_state(string_table_get(record->strings, id)));
    } else {
        char room[TASK_STATE_ROOM];
        struct value number = record_value(record, field);
        state = encode_state(number.kind == VALUE_INT ? task_state_decode(number.i, 0, room)
                                                      : NO_VALUE);
    }
    if (UNLIKELY(state & STATE_INEXACT))
        counters_add(kernel->bundles->packets->counters, &inexact, 1);
    return state & (STATE_INEXACT - 1);
}

static ALWAYS_INLINE bool read_task(struct kernel *kernel, const struct dialect *dialect,
                                    const struct task_fields *fields, const struct record *record,
                                    struct sched_task *task)
{
    int64_t prio = fields->prio ? dialect_prio(dialect, record, fields->prio).i : DEFAULT_PRIO;
    *task = (struct sched_task){record_id(record, fields->pid), (int32_t)prio, value_text(""), 0};
    if (LIKELY(fields->comm && fields->comm->storage == STORAGE_STRING)) {
        task->comm = clean_text(kernel, record, fields->comm);
        task->comm_key =
            (uint64_t)record->strings->epoch << 16 | record_string_id(record, fields->comm);
    }
    /* Each CPU keeps the name of its task, and the reader cuts a longer one. */
    return task->pid >= 0 && task->prio == prio && task->comm.size <= NAME_LIMIT;
}

static void put_release(struct kernel *kernel)
{
    Pf__Packet packet = PF__PACKET__INIT;
    Pf__SystemInfo info = PF__SYSTEM_INFO__INIT;
    Pf__Utsname names = PF__UTSNAME__INIT;
    SET_FIELD(names, sysname, bytes_of_value(value_text("Linux")));
    SET_FIELD(names, release, bytes_of_value(value_text(RELEASE)));
    info.utsname = &names;
    packet.system_info = &info;
    packets_put(kernel->bundles->packets, &packet);
    kernel->has_release = true;
}

/* Of those that left a CPU before a window, the viewer is told the ones that are runnable or
 * blocked. Each costs a turn of no length on that CPU, and most tasks are only asleep. */
static void put_half_switch(struct kernel *kernel, const struct dialect *dialect,
                            const struct record *record, struct event_place place)
{
    struct sched_task task;
    enum departure departure = dialect_departure(dialect, record, &kernel->meanings);
    if ((departure == DEPARTS_RUNNABLE || departure == DEPARTS_BLOCKED) &&
        read_task(kernel, dialect, &dialect->prev, record, &task))
        bundles_put_departure(kernel->bundles, place, &task,
                              state_of(kernel, record, dialect->prev_state));
}

static bool put_switch(struct kernel *kernel, const struct dialect *dialect,
                       const struct record *record, struct event_place place)
{
    struct sched_task prev, next;
    bool has_state = dialect->prev_state && dialect->prev_state->storage;
    if (UNLIKELY(!kernel->has_release))
        put_release(kernel);
    if (UNLIKELY(!dialect->task.pid)) {
        if (has_state)
            put_half_switch(kernel, dialect, record, place);
        return true;
    }
    if (!read_task(kernel, dialect, &dialect->task, record, &next))
        return false;
    if (UNLIKELY(!read_task(kernel, dialect, &dialect->prev, record, &prev))) {
        if (dialect->prev.pid)
            return false;
        prev = bundles_assume_task(kernel->bundles, place);
        prev.prio = has_state || prev.pid ? prev.prio : STATELESS_PRIO;
    }

    if (kernel->owners->map.count || dialect->current.tgid)
        owners_note(kernel->owners,
                    &(struct sighting){
                        place.ts, prev.pid,
                        place.pid == prev.pid ? record_id(record, dialect->current.tgid) : -1, true,
                        prev.comm, NO_VALUE});
    if (dialect->process)
        owners_note(kernel->owners,
                    &(struct sighting){place.ts, next.pid, record_id(record, dialect->task.tgid),
                                       true, next.comm, record_value(record, dialect->process)});
    bundles_put_switch(kernel->bundles, place, &prev,
                       has_state ? state_of(kernel, record, dialect->prev_state) : 0, &next);
    return true;
}

/* Only the compact form can say whether an interrupt did the waking, and it always says. */
static bool put_compact_waking(struct kernel *kernel, const struct kernel_binding *binding,
                               const struct dialect *dialect, const struct record *record,
                               struct event_place place)
{
    static const uint8_t flags[] = {[CONTEXT_SOFTIRQ] = FLAG_SOFTIRQ,
                                    [CONTEXT_HARDIRQ] = FLAG_HARDIRQ,
                                    [CONTEXT_NMI] = FLAG_NMI | FLAG_HARDIRQ};
    enum context context = dialect_context(dialect, record, &kernel->meanings);
    int32_t target = record_id(record, dialect->target_cpu);
    struct sched_task task;
    if (!context || !binding->irqs_off || !dialect->task.prio || !dialect_woke(dialect, record) ||
        !read_task(kernel, dialect, &dialect->task, record, &task))
        return false;
    /* trace_processor keeps these two in 16 bits. */
    return task.comm_key && (uint32_t)(target | task.prio) <= UINT16_MAX &&
           bundles_put_compact_waking(
               kernel->bundles, place, &task, (uint32_t)target,
               flags[context] | (record_int(record, binding->irqs_off) ? FLAG_IRQS_OFF : 0U));
}

bool kernel_put(struct kernel *kernel, const struct kernel_binding *binding,
                const struct dialect *dialect, const struct record *record, int64_t ts)
{
    uint64_t cpu = (uint64_t)record_int_or(record, dialect->cpu, -1);
    if (UNLIKELY(cpu >= BUNDLE_CPU_LIMIT))
        return dialect->event == EVENT_SWITCH && !dialect->task.pid;
    struct event_place place = {ts, (size_t)cpu, record_id(record, dialect->current.pid)};
    enum kernel_event event = dialect->event;
    if (event == EVENT_SWITCH)
        return put_switch(kernel, dialect, record, place);
    kernel->has_waking |= event == EVENT_WAKING;
    if (event != EVENT_WAKING || !put_compact_waking(kernel, binding, dialect, record, place)) {
        if (!encode(kernel, binding, dialect, record))
            return false;
        /* The viewer opens a runnable state only at a sched_waking. The messages are alike. */
        if (UNLIKELY(!kernel->has_waking) && (event == EVENT_WAKEUP || event == EVENT_WAKEUP_NEW) &&
            dialect_woke(dialect, record)) {
            size_t size = kernel->body.size;
            wire_add_int(&kernel->body, WAKE_SUCCESS, WAKING_IS_ADDED);
            bundles_put(kernel->bundles, place, FTRACE_WAKING, &kernel->body);
            kernel->body.size = size;
        }
        bundles_put(kernel->bundles, place, binding->id, &kernel->body);
    }
    if (UNLIKELY(binding->id == FTRACE_RENAME))
        bundles_forget_names(kernel->bundles);
    if (dialect->current.tgid) {
        struct sighting sighting = record_sighting(record, &dialect->current, ts);
        /* `_comm` may be the task's last name; switches tell the one that it has now. */
        if (kernel->has_release)
            sighting.name = NO_VALUE;
        owners_note(kernel->owners, &sighting);
    }
    return true;
}

void kernel_forget_shown(struct kernel *kernel)
{
    int_map_free(&kernel->shown);
    memset(kernel->recent, 0, sizeof kernel->recent);
}

void kernel_tell_name(struct kernel *kernel, int32_t task, struct value name, int64_t ts)
{
    if (kernel->shown.count > SHOWN_LIMIT)
        int_map_free(&kernel->shown);
    uint64_t *shown = int_map_put(&kernel->shown, task), before = *shown;
    if ((*shown = track_uuid(0, name)) == before)
        return;
    /* Events of this time that have the former name must be read first. */
    if (before && ts <= kernel->bundles->latest_ts)
        bundles_flush(kernel->bundles);
    Pf__Aside aside = PF__ASIDE__INIT;
    Pf__TreeThread thread = PF__TREE_THREAD__INIT;
    name.size = MIN(name.size, INFERRED_NAME_LIMIT);
    SET_FIELD(thread, tid, task);
    SET_FIELD(thread, name, bytes_of_value(name));
    aside.shown = &thread;
    packets_put_aside(kernel->bundles->packets, &aside, ts);
}

void kernel_init(struct kernel *kernel, struct bundles *bundles, struct owners *owners)
{
    *kernel = (struct kernel){.bundles = bundles,
                              .owners = owners,
                              .shown = INT_MAP_OF(uint64_t),
                              .symbols = MAP_OF(uint32_t)};
}

void kernel_note_tasks(struct kernel *kernel, const struct dialect *dialect,
                       const struct record *record, int64_t ts)
{
    /* trace_processor begins a thread at task_newtask: a descriptor must not come before that. */
    struct sighting task =
        record_sighting(record, &dialect->task, time_add(ts, dialect->event == EVENT_NEW_TASK));
    if (task.pid <= 0)
        return;
    if (dialect->event == EVENT_TASK_INFO || dialect->event == EVENT_STATE) {
        task.process_name = record_value(record, dialect->process);
        owners_note(kernel->owners, &task);
    } else if (dialect->event == EVENT_FORK) {
        struct sighting parent = record_sighting(record, &dialect->prev, ts);
        owners_note(kernel->owners, &parent);
        owners_note_birth(kernel->owners, &task, 0, false);
    } else if (dialect->number) {
        bool is_thread = record_int(record, dialect->number) & CLONES_THREAD;
        task.tgid = is_thread ? record_id(record, dialect->current.tgid) : task.pid;
        owners_note_birth(kernel->owners, &task,
                          is_thread ? record_id(record, dialect->current.pid) : 0, true);
    }
}

void kernel_free(struct kernel *kernel)
{
    meanings_free(&kernel->meanings);
    string_memo_free(&kernel->clean_texts);
    string_memo_free(&kernel->states);
    map_free(&kernel->symbols);
    buffer_free(&kernel->body);
    int_map_free(&kernel->shown);
    kernel_init(kernel, kernel->bundles, kernel->owners);
}
