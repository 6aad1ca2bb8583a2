#include "sql/perfetto/states.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/sorter.h"
#include "sched/dialect.h"
#include "stream/type_cache.h"

/* An entry of the sorter is one of these, then the packed state and blocked function. Wakes and
 * preemptions are entries too, with no state, and sort before the state that they begin. */
struct state_item {
    int64_t pid, dur, cpu;
    int64_t number; /* a slice's priority, a state's io_wait, or a waker's pid */
    bool has_cpu, has_number;
    uint8_t event; /* a wake, or the switch that preempts; 0 for a state */
    uint8_t context;
};

struct state_table {
    const struct pid_reuses *reuses;
    bool of_threads;
    struct sorter sorter;
};

struct state_binding {
    struct dialect dialect;
    const struct field *start, *dur, *open, *pid, *number, *state, *function;
};

struct state_stage {
    struct stage stage;
    struct state_table *table;
    bool takes_spans;
    struct type_cache bindings;
    struct meanings meanings;
};

const char *state_table_kind(const struct state_table *table)
{
    return table->of_threads ? "thread_state" : "sched_slice";
}

static void add_item(struct state_table *table, int64_t time, const struct state_item *item,
                     struct value state, struct value function)
{
    struct buffer *bytes = sorter_begin(&table->sorter);
    buffer_add(bytes, item, sizeof *item);
    value_pack(bytes, state);
    value_pack(bytes, function);
    sorter_end(&table->sorter, 0, time);
}

static void see_span(struct state_table *table, const struct state_binding *binding,
                     const struct record *record)
{
    struct state_item item;
    memset(&item, 0, sizeof item); /* its padding is written too */
    item.pid = record_int(record, binding->pid);
    item.dur = record_int_or(record, binding->open, 0) ? -1 : record_int(record, binding->dur);
    item.cpu = record_int_or(record, binding->dialect.cpu, 0);
    item.has_cpu = binding->dialect.cpu;
    item.number = record_int_or(record, binding->number, 0);
    item.has_number = binding->number;
    add_item(table, record_int(record, binding->start), &item, record_value(record, binding->state),
             record_value(record, binding->function));
}

/* tk-spans tells neither who woke a thread nor its last state, which has no end. */
static void see_event(struct state_stage *stage, const struct dialect *dialect,
                      const struct record *record)
{
    struct state_item item;
    memset(&item, 0, sizeof item);
    enum departure departure = dialect->event == EVENT_SWITCH && dialect->prev.pid
                                   ? dialect_departure(dialect, record, &stage->meanings)
                                   : DEPARTS_ASLEEP;
    if (EVENT_BIT(dialect->event) & WAKE_EVENTS) {
        item.event = (uint8_t)dialect->event;
        item.pid = record_int(record, dialect->task.pid);
        item.number = record_int_or(record, dialect->current.pid, 0);
        item.has_number = dialect->current.pid;
        item.context = (uint8_t)dialect_context(dialect, record, &stage->meanings);
    } else if (departure == DEPARTS_DEAD || departure == DEPARTS_RUNNABLE) {
        item.event = departure == DEPARTS_RUNNABLE ? EVENT_SWITCH : 0;
        item.pid = record_int(record, dialect->prev.pid);
        item.dur = -1;
    } else {
        return;
    }
    add_item(stage->table, record_int(record, dialect->ts), &item,
             item.event ? NO_VALUE : record_value(record, dialect->prev_state), NO_VALUE);
}

static const struct state_binding *bind_state_fields(struct state_stage *stage,
                                                     const struct type *type)
{
    struct state_binding *binding = type_cache_add(&stage->bindings, type, sizeof *binding);
    bool of_threads = stage->table->of_threads;
    dialect_bind(&binding->dialect, type);
    if (!stage->takes_spans || strcmp(type->event, state_table_kind(stage->table)) != 0)
        return binding;
    binding->start = type_find_int(type, "start");
    binding->dur = type_find_int(type, "dur");
    binding->open = type_find_int(type, "open");
    binding->pid = type_find_int(type, "pid");
    binding->number = type_find_int(type, of_threads ? "io_wait" : "prio");
    binding->state = type_find(type, of_threads ? "state" : "end_state");
    binding->function = type_find(type, "blocked_function");
    return binding;
}

static bool take(struct stage *base, struct rows *rows)
{
    struct state_stage *stage = (struct state_stage *)base;
    for (struct record record; rows_next(rows, &record);) {
        const struct state_binding *binding = type_cache_get(&stage->bindings, record.type);
        if (UNLIKELY(!binding))
            binding = bind_state_fields(stage, record.type);
        if (!stage->takes_spans)
            see_event(stage, &binding->dialect, &record);
        else if (binding->start && binding->dur && binding->pid)
            see_span(stage->table, binding, &record);
    }
    return !stage->table->sorter.has_failed;
}

/* tk-spans says so when it leaves out a kind that the remaining events do not determine. */
static bool learn(struct stage *base, struct fact *fact)
{
    const struct state_stage *stage = (struct state_stage *)base;
    return !stage->takes_spans || fact->kind != FACT_LACK ||
           strcmp(fact->text, state_table_kind(stage->table)) != 0 || error_set(THINNED_CURE);
}

static void close_stage(struct stage *base)
{
    struct state_stage *stage = (struct state_stage *)base;
    type_cache_free(&stage->bindings);
    meanings_free(&stage->meanings);
    free(stage);
}

struct stage *state_table_stage(struct state_table *table, bool takes_spans)
{
    struct state_stage *stage = NEW(struct state_stage);
    *stage = (struct state_stage){.stage = {.learn = learn, .take = take, .close = close_stage},
                                  .table = table,
                                  .takes_spans = takes_spans};
    return &stage->stage;
}

/* What is known of a pid as its states are written. */
struct wake_note {
    struct value waker[3];   /* its utid, its state's id, and whether it was in an interrupt */
    struct value running_id; /* of its own state, while that is Running */
    bool is_waking;          /* the sched_wakeup to come may run in another task, on another CPU */
    bool is_preempted;
};

static void note_wake(const struct state_table *table, struct int_map *notes,
                      const struct state_item *item, int64_t time)
{
    struct wake_note *note = int_map_put(notes, item->pid);
    bool is_told = note->is_waking && item->event == EVENT_WAKEUP;
    note->is_waking = item->event == EVENT_WAKING;
    note->is_preempted |= item->event == EVENT_SWITCH;
    if (is_told)
        return;
    const struct wake_note *waker = item->has_number ? int_map_find(notes, item->number) : NULL;
    note->waker[0] =
        item->has_number ? value_int(utid_at(table->reuses, item->number, time)) : NO_VALUE;
    note->waker[1] = waker ? waker->running_id : NO_VALUE;
    note->waker[2] = item->context ? value_int(item->context != CONTEXT_TASK) : NO_VALUE;
}

enum { AT_ID, AT_TS, AT_DUR, AT_CPU, AT_UTID, AT_STATE, AT_NUMBER, AT_FUNCTION, AT_WAKER };

/* A wake may come before the thread has left its CPU, and so before the sleep that it ends. */
static void add_waker(struct int_map *notes, int64_t pid, struct value *values)
{
    struct wake_note *note = int_map_put(notes, pid);
    if (value_is(values[AT_STATE], "R") && !note->is_preempted)
        memcpy(values + AT_WAKER, note->waker, sizeof note->waker);
    note->is_preempted = false;
    if (value_is(values[AT_STATE], "Running"))
        *note = (struct wake_note){.running_id = values[AT_ID]};
    else
        note->running_id = NO_VALUE;
}

bool state_table_write(struct state_table *table, struct writer *writer)
{
    struct shape *shape =
        table->of_threads
            ? perfetto_shape(writer, THREAD_STATE_EVENT,
                             "id,ts,dur,cpu,utid,state,io_wait,blocked_function,waker_utid,"
                             "waker_id,irq_context")
            : perfetto_shape(writer, SCHED_EVENT, "id,ts,dur,cpu,utid,end_state,priority");
    struct int_map notes = INT_MAP_OF(struct wake_note);
    struct sorted sorted;
    int64_t id = 0;
    for (bool ok = sorter_seal(&table->sorter); ok && sorter_next(&table->sorter, &sorted);) {
        struct state_item item;
        memcpy(&item, sorted.bytes.at, sizeof item);
        if (item.event) {
            note_wake(table, &notes, &item, sorted.ts);
            continue;
        }
        const char *texts = sorted.bytes.at + sizeof item;
        struct value values[AT_WAKER + 3] = {
            [AT_ID] = value_int(id++),
            [AT_TS] = value_int(sorted.ts),
            [AT_DUR] = value_int(item.dur),
            [AT_CPU] = item.has_cpu ? value_int(item.cpu) : NO_VALUE,
            [AT_UTID] = value_int(utid_at(table->reuses, item.pid, sorted.ts)),
            [AT_STATE] = value_unpack(&texts),
            [AT_NUMBER] = item.has_number ? value_int(item.number) : NO_VALUE};
        if (table->of_threads) {
            values[AT_FUNCTION] = value_unpack(&texts);
            add_waker(&notes, item.pid, values);
        }
        shape_put(shape, writer, values);
    }
    int_map_free(&notes);
    shape_free(shape);
    return !table->sorter.has_failed && writer_ok(writer);
}

struct state_table *state_table_new(const struct pid_reuses *reuses, bool of_threads,
                                    bool uses_thread)
{
    struct state_table *table = NEW(struct state_table);
    *table = (struct state_table){
        .reuses = reuses, .of_threads = of_threads, .sorter.uses_thread = uses_thread};
    return table;
}

void state_table_free(struct state_table *table)
{
    sorter_free(&table->sorter);
    free(table);
}
