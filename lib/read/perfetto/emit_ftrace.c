/* The quick way for ftrace events: straight from their fields into a row, with texts as ids. */
#include <stdlib.h>

#include "base/mem.h"
#include "kernel/trace_flags.h"
#include "read/perfetto/ftrace_state.h"

enum { NEW_TASK_PID = 1, NEW_TASK_FLAGS = 3, RENAME_PID = 1, RENAME_NEW_COMM = 3, FREE_PID = 2 };

static uint8_t cell_named(const struct ftrace_kind *kind, const char *name)
{
    for (size_t i = 0; i < kind->event.field_count; i++)
        if (strcmp(kind->event.fields[i].name, name) == 0)
            return kind->members[kind->event.fields[i].number].index;
    return 0;
}

static void find_namings(struct ftrace_kind *kind)
{
    for (const struct naming_fields *pair = tasks_naming_fields; pair->name; pair++) {
        uint8_t name = cell_named(kind, pair->name), pid = cell_named(kind, pair->pid);
        if (name && pid && kind->naming_count < COUNT_OF(kind->namings)) {
            kind->namings[kind->naming_count].name = name;
            kind->namings[kind->naming_count++].pid = pid;
        }
    }
}

static struct ftrace_kind *add_kind(struct emitter *emitter, uint32_t number)
{
    struct ftrace_kind *kind = emitter->kinds[number] = NEW(struct ftrace_kind);
    const struct ftrace_event *event = &kind->event;
    kind->is_generic = !ftrace_event_read(number, &kind->event) || number == FTRACE_PRINT ||
                       number == FTRACE_ZERO || strcmp(event->name, MARKER_EVENT) == 0 ||
                       ENVELOPE_COUNT + event->field_count > CELL_LIMIT;
    for (size_t i = 0; i < event->field_count; i++)
        kind->is_generic |=
            event->fields[i].type == FTRACE_LIST || event->fields[i].type == FTRACE_BYTES;
    if (kind->is_generic)
        return kind;
    if (feed_wants(emitter->feed, event->name))
        kind->shape = shape_new_event(event->name, emitter->feed->trace);
    kind->count = ENVELOPE_COUNT;
    for (const struct ftrace_field *field = event->fields;
         field < event->fields + event->field_count; field++) {
        uint8_t index = cell_named(kind, field->name);
        if (!index && kind->shape)
            shape_add(kind->shape, field->name, emit_hint(field->type));
        kind->members[field->number] =
            (struct ftrace_member){index ? index : (uint8_t)kind->count++, (uint8_t)field->type};
    }
    if (kind->shape && number == FTRACE_SWITCH) {
        shape_add(kind->shape, "next_tgid", HINT_NONE);
        shape_add(kind->shape, "next_process", HINT_NONE);
    }
    if (tasks_event_names(span_of(event->name)))
        find_namings(kind);
    kind->tells_of_tasks = kind->naming_count || number == FTRACE_FREE;
    return kind;
}

static inline struct ftrace_kind *kind_of(struct emitter *emitter, uint32_t number)
{
    return LIKELY(emitter->kinds[number]) ? emitter->kinds[number] : add_kind(emitter, number);
}

static inline struct running_task *running_on(struct emitter *emitter, size_t cpu)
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

static inline bool has_number(const struct cells *cells, size_t index)
{
    return cells->numbers >> index & 1;
}

static inline bool has_text(const struct cells *cells, size_t index)
{
    return cells->strings >> index & 1;
}

static inline struct value text_of(const struct emitter *emitter, int64_t id)
{
    return string_table_get(&emitter->feed->writer->strings, (uint16_t)id);
}

static inline void name_task(struct emitter *emitter, int32_t pid, uint16_t name)
{
    if (LIKELY(!pid || emit_task(emitter, pid)->learned == name + 1U))
        return;
    emit_learn_name(emitter, pid, text_of(emitter, name));
    emit_task(emitter, pid)->learned = name + 1U;
}

static inline void set_running_name(struct emitter *emitter, struct running_task *task, uint16_t id)
{
    struct value name = text_of(emitter, id);
    task->name_size = (uint8_t)MIN(name.size, INFERRED_NAME_LIMIT);
    memcpy(task->name, name.bytes, PADDING);
    task->id = id;
    task->epoch = name.size <= INFERRED_NAME_LIMIT ? emitter->epoch : 0;
}

/* Fills the envelope, unless the record is not to be written. */
static ALWAYS_INLINE bool admit(struct emitter *emitter, const struct ftrace_kind *kind,
                                struct cells *cells, int64_t ts, size_t cpu, bool has_pid,
                                int32_t pid)
{
    if (!kind->shape) {
        feed_observe(emitter->feed, ts);
        return false;
    }
    if (UNLIKELY(!feed_admit(emitter->feed, &ts))) {
        shape_declare_once(kind->shape, emitter->feed->writer);
        return false;
    }
    cells_set_number(cells, ENVELOPE_TS, true, ts);
    cells_set_number(cells, ENVELOPE_CPU, true, (int64_t)cpu);
    if (LIKELY(has_pid)) {
        const struct task_ids *task = emit_task(emitter, task_or_idle(pid, cpu));
        cells_set_number(cells, ENVELOPE_PID, true, pid);
        cells_set_number(cells, ENVELOPE_TGID, task->tgid, task->tgid);
        cells_set_string(cells, ENVELOPE_COMM, task->has_comm, task->comm);
    }
    return true;
}

/* `form` has the bits that the envelope does not tell. */
static inline void put_row(struct emitter *emitter, struct ftrace_kind *kind, struct cells cells,
                           unsigned form)
{
    form |= (has_number(&cells, ENVELOPE_TGID) ? WITH_TGID : 0) |
            (has_text(&cells, ENVELOPE_COMM) ? WITH_COMM : 0);
    cells_put(&kind->plans[has_number(&cells, ENVELOPE_PID) ? form : WITHOUT_PID], kind->shape,
              emitter->feed->writer, cells);
}

/* The feed may write markers at the first event, so that comes before any id is taken. */
static ALWAYS_INLINE void begin_row(struct emitter *emitter, int64_t ts)
{
    feed_observe(emitter->feed, ts);
    emit_prepare(emitter);
}

static inline uint16_t letters_of(struct emitter *emitter, int64_t number)
{
    struct decoded_state *state = state_slot(emitter, number);
    if (UNLIKELY(state->number != number || !state->letters.text.kind)) {
        int version = emitter->catalog->machines[emitter->machine].version;
        state->number = number;
        state->letters =
            (struct cached_text){.text = task_state_decode(number, version, state->room)};
    }
    return emit_text_id(emitter, &state->letters);
}

/* The cells have all the kernel's fields that are known, with the state as letters. */
static ALWAYS_INLINE void put_switch(struct emitter *emitter, size_t cpu, struct cells *cells,
                                     int64_t ts, bool has_pid, int32_t pid, unsigned form)
{
    struct ftrace_kind *kind = kind_of(emitter, FTRACE_SWITCH);
    struct running_task *running = running_on(emitter, cpu);
    bool has_next = has_number(cells, AT(SWITCH_NEXT_PID));
    running->is_known = has_next && has_number(cells, AT(SWITCH_NEXT_PRIO));
    running->pid = (int32_t)cells->at[AT(SWITCH_NEXT_PID)];
    running->prio = (int32_t)cells->at[AT(SWITCH_NEXT_PRIO)];
    set_running_name(
        emitter, running,
        has_text(cells, AT(SWITCH_NEXT_COMM)) ? (uint16_t)cells->at[AT(SWITCH_NEXT_COMM)] : 0);
    if (!admit(emitter, kind, cells, ts, cpu, has_pid, pid))
        return;
    const struct task_ids *next = emit_task(emitter, has_next ? running->pid : 0);
    cells_set_number(cells, AT(SWITCH_NEXT_TGID), next->tgid, next->tgid);
    cells_set_string(cells, AT(SWITCH_NEXT_PROCESS), next->has_process, next->process);
    put_row(emitter, kind, *cells, form | next->form_as_next);
}

void emit_switch(struct emitter *emitter, size_t cpu, const struct compact_event *event)
{
    struct cells cells = {.at = emitter->cells};
    struct running_task *prev = running_on(emitter, cpu);
    begin_row(emitter, event->ts);
    if (LIKELY(prev->is_known)) {
        if (UNLIKELY(prev->epoch != emitter->epoch))
            prev->id = writer_string(emitter->feed->writer, prev->name, prev->name_size);
        cells_set_string(&cells, AT(SWITCH_PREV_COMM), true, prev->id);
        cells_set_number(&cells, AT(SWITCH_PREV_PID), true, prev->pid);
        cells_set_number(&cells, AT(SWITCH_PREV_PRIO), true, prev->prio);
    }
    int32_t pid = (int32_t)event->numbers[COMPACT_PID];
    uint16_t name = emit_text_id(emitter, event->name);
    name_task(emitter, pid, name);
    cells_set_string(&cells, AT(SWITCH_PREV_STATE), true,
                     letters_of(emitter, (int64_t)event->numbers[COMPACT_STATE_OR_CPU]));
    cells_set_string(&cells, AT(SWITCH_NEXT_COMM), true, name);
    cells_set_number(&cells, AT(SWITCH_NEXT_PID), true, pid);
    cells_set_number(&cells, AT(SWITCH_NEXT_PRIO), true, (int32_t)event->numbers[COMPACT_PRIO]);
    put_switch(emitter, cpu, &cells, event->ts, prev->is_known, prev->pid, IS_COMPACT);
}

void emit_waking(struct emitter *emitter, size_t cpu, const struct compact_event *event)
{
    struct cells cells = {.at = emitter->cells};
    struct ftrace_kind *kind = kind_of(emitter, FTRACE_WAKING);
    const struct running_task *waker = running_on(emitter, cpu);
    begin_row(emitter, event->ts);
    int32_t pid = (int32_t)event->numbers[COMPACT_PID];
    uint16_t name = emit_text_id(emitter, event->name);
    name_task(emitter, pid, name);
    if (!admit(emitter, kind, &cells, event->ts, cpu, waker->is_known, waker->pid))
        return;
    if (event->numbers[COMPACT_FLAGS]) {
        uint8_t flags = (uint8_t)(event->numbers[COMPACT_FLAGS] - 1);
        struct cached_text *context = &emitter->contexts[flags];
        if (UNLIKELY(!context->text.kind))
            context->text = value_text(trace_flags_context(flags, 0));
        cells_set_string(&cells, ENVELOPE_CONTEXT, true, emit_text_id(emitter, context));
        cells_set_number(&cells, ENVELOPE_IRQS_OFF, true, trace_flags_irqs_off(flags));
    }
    cells_set_string(&cells, AT(WAKE_COMM), true, name);
    cells_set_number(&cells, AT(WAKE_PID), true, pid);
    cells_set_number(&cells, AT(WAKE_PRIO), true, (int32_t)event->numbers[COMPACT_PRIO]);
    cells_set_number(&cells, AT(WAKE_TARGET_CPU), true,
                     (int32_t)event->numbers[COMPACT_STATE_OR_CPU]);
    put_row(emitter, kind, cells, IS_COMPACT | (event->numbers[COMPACT_FLAGS] ? WITH_FLAGS : 0));
}

enum decoded { DECODED_MALFORMED, DECODED_ALL, DECODED_SOME };

/* The wire tells text from numbers, so a symbol may be either. A cell cannot hold a field that the
 * table lacks, nor a number past INT64_MAX. */
static ALWAYS_INLINE enum decoded decode(struct emitter *emitter, const struct ftrace_kind *kind,
                                         struct cursor body, struct cells *cells)
{
    const char *texts[CELL_LIMIT];
    bool has_all = true;
    for (struct wire_field field; wire_next(&body, &field);) {
        struct ftrace_member member =
            kind->members[field.number < FTRACE_FIELD_LIMIT ? field.number : 0];
        uint32_t bit = UINT32_C(1) << member.index;
        int64_t x = member.type == FTRACE_INT32 && field.type != WIRE_BYTES ? (int32_t)field.value
                                                                            : (int64_t)field.value;
        if (UNLIKELY(!member.index ||
                     (x < 0 && member.type != FTRACE_INT32 && member.type != FTRACE_INT64))) {
            has_all = false;
            continue;
        }
        cells->at[member.index] = x;
        texts[member.index] = field.bytes;
        cells->strings = field.type == WIRE_BYTES ? cells->strings | bit : cells->strings & ~bit;
        cells->numbers |= bit;
    }
    cells->numbers &= ~cells->strings;
    for (uint32_t left = cells->strings; left; left &= left - 1) {
        int index = __builtin_ctz(left);
        if (UNLIKELY(cells->at[index] > STRING_LIMIT))
            return DECODED_MALFORMED;
        cells->at[index] =
            writer_string(emitter->feed->writer, texts[index], (size_t)cells->at[index]);
    }
    return body.overrun ? DECODED_MALFORMED : has_all ? DECODED_ALL : DECODED_SOME;
}

static bool is_stand_in(const struct cells *cells, int pid, int64_t prio)
{
    return has_number(cells, (size_t)AT(pid + 1)) && cells->at[AT(pid + 1)] == prio &&
           has_number(cells, (size_t)AT(pid)) && !cells->at[AT(pid)];
}

static NEVER_INLINE void put_plain_switch(struct emitter *emitter, size_t cpu, struct cells cells,
                                          const struct plain_event *event)
{
    bool has_pid = event->pid;
    if (is_stand_in(&cells, SWITCH_PREV_PID, GAP_PRIO) ||
        is_stand_in(&cells, SWITCH_NEXT_PID, GAP_PRIO))
        return;
    bool is_stateless = is_stand_in(&cells, SWITCH_PREV_PID, STATELESS_PRIO);
    if (is_stateless || is_stand_in(&cells, SWITCH_PREV_PID, UNKNOWN_PRIO)) {
        cells.numbers &= ~((uint32_t)is_stateless << AT(SWITCH_PREV_STATE));
        has_pid = false;
        cells.strings &= ~(1U << AT(SWITCH_PREV_COMM));
        cells.numbers &= ~(1U << AT(SWITCH_PREV_PID) | 1U << AT(SWITCH_PREV_PRIO));
    }
    if (has_number(&cells, AT(SWITCH_PREV_STATE))) {
        cells.numbers &= ~(1U << AT(SWITCH_PREV_STATE));
        cells_set_string(&cells, AT(SWITCH_PREV_STATE), true,
                         letters_of(emitter, cells.at[AT(SWITCH_PREV_STATE)]));
    }
    put_switch(emitter, cpu, &cells, event->ts, has_pid, (int32_t)(event->pid - 1), 0);
}

static void note_rename(struct emitter *emitter, const struct cells *cells, int32_t own)
{
    int32_t pid = has_number(cells, AT(RENAME_PID)) ? (int32_t)cells->at[AT(RENAME_PID)] : own;
    uint16_t name = (uint16_t)cells->at[AT(RENAME_NEW_COMM)];
    if (pid <= 0 || !has_text(cells, AT(RENAME_NEW_COMM)))
        return;
    name_task(emitter, pid, name);
    for (size_t i = 0; i < emitter->cpu_capacity; i++)
        if (emitter->cpus[i].pid == pid)
            set_running_name(emitter, &emitter->cpus[i], name);
}

static ALWAYS_INLINE void note_tasks(struct emitter *emitter, const struct ftrace_kind *kind,
                                     const struct plain_event *event, const struct cells *cells)
{
    for (size_t i = 0; i < kind->naming_count; i++)
        if (names_a_task(kind, i, *cells))
            name_task(emitter, (int32_t)cells->at[kind->namings[i].pid],
                      (uint16_t)cells->at[kind->namings[i].name]);
    if (event->number == FTRACE_RENAME)
        note_rename(emitter, cells, (int32_t)(event->pid - 1));
    else if (event->number == FTRACE_FREE && has_number(cells, AT(FREE_PID)))
        emit_note_death(emitter, (int32_t)cells->at[AT(FREE_PID)]);
    else if (event->number == FTRACE_NEW_TASK && has_number(cells, AT(NEW_TASK_PID)) &&
             has_number(cells, AT(NEW_TASK_FLAGS)))
        emit_note_birth(emitter, (int32_t)cells->at[AT(NEW_TASK_PID)], (int32_t)(event->pid - 1),
                        cells->at[AT(NEW_TASK_FLAGS)] & CLONES_THREAD);
}

static void put_plain(struct emitter *emitter, struct ftrace_kind *kind,
                      const struct plain_event *event, struct cells cells)
{
    put_row(emitter, kind, cells, 0);
    if (event->number != FTRACE_RENAME && event->number != FTRACE_FREE &&
        event->number != FTRACE_NEW_TASK)
        emit_remember_body(emitter, kind, event, cells);
}

void emit_ftrace(struct emitter *emitter, size_t cpu, const struct plain_event *event)
{
    struct ftrace_kind *kind =
        kind_of(emitter, LIKELY(event->number < FTRACE_NUMBER_LIMIT) ? event->number : 0);
    if (kind->is_generic) {
        emit_generic(emitter, cpu, event, kind->event.name ? &kind->event : NULL);
        return;
    }
    if (!kind->shape && !kind->tells_of_tasks) {
        feed_observe(emitter->feed, event->ts);
        return;
    }
    struct cells cells = {.at = emitter->cells};
    begin_row(emitter, event->ts);
    enum decoded decoded = decode(emitter, kind, event->body, &cells);
    if (UNLIKELY(decoded == DECODED_MALFORMED)) {
        emit_refuse(emitter, event);
        return;
    }
    if (event->number == FTRACE_WAKING && has_number(&cells, AT(WAKE_SUCCESS)) &&
        cells.at[AT(WAKE_SUCCESS)] == WAKING_IS_ADDED)
        return;
    if (kind->tells_of_tasks)
        note_tasks(emitter, kind, event, &cells);
    if (event->number == FTRACE_SWITCH)
        put_plain_switch(emitter, cpu, cells, event);
    else if (UNLIKELY(decoded == DECODED_SOME))
        emit_generic(emitter, cpu, event, &kind->event);
    else if (admit(emitter, kind, &cells, event->ts, cpu, event->pid, (int32_t)(event->pid - 1)))
        put_plain(emitter, kind, event, cells);
}

void emit_init(struct emitter *emitter, struct catalog *catalog, struct feed *feed)
{
    emitter->catalog = catalog;
    emitter->feed = feed;
    emitter->payloads = payloads_new(feed);
    emitter->version = 1;
}

void emit_enter_trace(struct emitter *emitter, uint32_t machine)
{
    emit_unfinished_frames(emitter);
    emit_forget_records(emitter);
    emit_forget_cpu(emitter, NO_VALUE);
    memset(emitter->states, 0, sizeof emitter->states);
    emitter->machine = machine;
    emitter->version++;
}

void emit_free(struct emitter *emitter)
{
    for (size_t i = 0; i < FTRACE_NUMBER_LIMIT; i++) {
        if (!emitter->kinds[i])
            continue;
        shape_free(emitter->kinds[i]->shape);
        for (size_t j = 0; j < COUNT_OF(emitter->kinds[i]->plans); j++)
            free(emitter->kinds[i]->plans[j]);
        free(emitter->kinds[i]);
    }
    emit_forget_records(emitter);
    emit_forget_tracks(emitter);
    free(emitter->cpus);
    free(emitter->bodies);
    payloads_free(emitter->payloads);
    fields_free(&emitter->fields);
    buffer_free(&emitter->text);
    proto_unpacker_free(&emitter->unpacker);
}
