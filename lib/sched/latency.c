#include "sched/latency.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "sched/waits.h"
#include "stream/copier.h"
#include "stream/shape.h"

enum {
    AT_TS,
    AT_CPU,
    AT_OWN_PID,
    AT_TGID,
    AT_OWN_COMM,
    AT_PID,
    AT_COMM,
    AT_PRIO,
    AT_START,
    AT_LATENCY,
    AT_DUR,
    AT_KIND,
    AT_WAKER_PID,
    AT_WAKER_COMM,
    AT_WAKER_CONTEXT,
    AT_PROCESS,
    AT_CULPRIT_PID,
    AT_CULPRIT_COMM,
    AT_CULPRIT_TIME,
    AT_IRQ_TIME,
    AT_SOFTIRQ_TIME,
    AT_END
};

static const struct field_spec fields[AT_END] = {
    {.name = "_ts", .hint = HINT_TIME},
    {.name = "_cpu"},
    {.name = "_pid"},
    {.name = "_tgid"},
    {.name = "_comm"},
    {.name = "pid"},
    {.name = "comm"},
    {.name = "prio"},
    {.name = "start", .hint = HINT_TIME},
    {.name = "latency", .hint = HINT_DURATION},
    {.name = "dur", .hint = HINT_DURATION},
    {.name = "kind"},
    {.name = "waker_pid"},
    {.name = "waker_comm"},
    {.name = "waker_context"},
    {.name = "process"},
    {.name = "culprit_pid"},
    {.name = "culprit_comm"},
    {.name = "culprit_time", .hint = HINT_DURATION},
    {.name = "irq_time", .hint = HINT_DURATION},
    {.name = "softirq_time", .hint = HINT_DURATION},
};

/* After the names of the contexts. */
enum { WORD_WAKEUP = CONTEXT_NMI + 1, WORD_PREEMPT, WORD_COUNT };

struct binding {
    struct dialect dialect;
    bool passes, needed;
    struct shape *shape; /* for the waits that a switch of this type ends */
};

struct latency {
    struct stage stage;
    struct copier copier;
    struct type_cache bindings;
    struct waits waits;
    unsigned words_epoch;
    uint16_t words[WORD_COUNT];
    char *trace;
    bool trace_has_events;
    /* Of the whole input. */
    bool has_events, has_switches, has_wakes;
};

static struct shape *make_shape(const struct latency *latency, const char *trace)
{
    struct shape *shape = shape_new("latency", trace, 0);
    for (size_t i = 0; i < (latency->waits.options.blame ? AT_END : AT_CULPRIT_PID); i++)
        shape_add(shape, fields[i].name, fields[i].hint);
    return shape;
}

static void release(void *entry)
{
    shape_free(((struct binding *)entry)->shape);
}

static struct binding *bind(struct latency *latency, const struct type *type)
{
    struct binding *binding = type_cache_add(&latency->bindings, type, sizeof *binding);
    dialect_bind(&binding->dialect, type);
    latency->trace_has_events |= !(type->flags & TYPE_MARKER);
    binding->passes = latency->waits.options.pass || type->flags & TYPE_MARKER;
    binding->needed = waits_need(&latency->waits, &binding->dialect);
    if (binding->dialect.event == EVENT_SWITCH)
        binding->shape = make_shape(latency, type->trace);
    return binding;
}

/* The few constant strings are looked up once between resets. */
static NEVER_INLINE void intern_words(struct latency *latency)
{
    struct writer *writer = latency->copier.writer;
    latency->words_epoch = writer_epoch(writer);
    for (size_t i = 0; i < WORD_COUNT; i++) {
        struct value text = i < WORD_WAKEUP ? context_names[i]
                                            : value_text(i == WORD_WAKEUP ? "wakeup" : "preempt");
        latency->words[i] = writer_string(writer, text.bytes, text.size);
    }
}

static ALWAYS_INLINE void set_process(struct latency *latency, struct cells *cells, int64_t pid)
{
    const struct processes *processes = &latency->waits.processes;
    cells->at[AT_TGID] = cells->at[AT_PROCESS] = 0;
    if (!processes->told)
        return;
    struct process process = processes_find(processes, pid);
    cells_set_number(cells, AT_TGID, process.tgid.kind, process.tgid.i);
    cells_set_string(cells, AT_PROCESS, process.name.kind,
                     writer_string(latency->copier.writer, process.name.bytes, process.name.size));
}

static ALWAYS_INLINE void set_blame(struct latency *latency, struct cells *cells,
                                    const struct wait *wait, const struct string_table *strings)
{
    static const struct blame nobody = {0};
    const struct blame *blame = wait->blamed ? &wait->blame : &nobody;
    bool timed = wait->blamed && latency->waits.has_interrupts;
    cells_set_number(cells, AT_CULPRIT_PID, wait->blamed, blame->pid);
    label_set_cell(&blame->comm, cells, AT_CULPRIT_COMM, &latency->copier, strings);
    cells_set_number(cells, AT_CULPRIT_TIME, wait->blamed, blame->time);
    cells_set_number(cells, AT_IRQ_TIME, timed, blame->hardirq_time);
    cells_set_number(cells, AT_SOFTIRQ_TIME, timed, blame->softirq_time);
}

static void write_wait(struct latency *latency, const struct binding *binding,
                       const struct record *record, const struct wait *wait)
{
    static const struct waker nobody = {.pid = NO_PID};
    const struct waker *waker = wait->waker ? wait->waker : &nobody;
    const struct dialect *dialect = &binding->dialect;
    struct copier *copier = &latency->copier;
    int64_t now = record_int(record, dialect->ts), pid = record_int(record, dialect->task.pid);
    struct value prio = dialect_prio(dialect, record, dialect->task.prio);
    struct label comm;
    int64_t room[AT_END];
    struct cells cells = {.at = room};
    label_read(&comm, &latency->waits.labels, record, dialect->task.comm);
    copier_prepare(copier);
    if (UNLIKELY(latency->words_epoch != copier->epoch))
        intern_words(latency);
    cells_set_number(&cells, AT_TS, true, now);
    cells_set_number(&cells, AT_CPU, dialect->cpu, record_int_or(record, dialect->cpu, 0));
    cells_set_number(&cells, AT_OWN_PID, true, pid);
    label_set_cell(&comm, &cells, AT_OWN_COMM, copier, record->strings);
    cells_set_number(&cells, AT_PID, true, pid);
    cells_set_string(&cells, AT_COMM, comm.known, (uint16_t)cells.at[AT_OWN_COMM]);
    cells_set_number(&cells, AT_PRIO, prio.kind, prio.i);
    cells_set_number(&cells, AT_START, true, wait->start);
    cells_set_number(&cells, AT_LATENCY, true, time_subtract(now, wait->start));
    cells_set_number(&cells, AT_DUR, true, cells.at[AT_LATENCY]);
    cells_set_string(&cells, AT_KIND, true,
                     latency->words[wait->waker ? WORD_WAKEUP : WORD_PREEMPT]);
    cells_set_number(&cells, AT_WAKER_PID, waker->pid != NO_PID, waker->pid);
    label_set_cell(&waker->comm, &cells, AT_WAKER_COMM, copier, record->strings);
    cells_set_string(&cells, AT_WAKER_CONTEXT, waker->context, latency->words[waker->context]);
    set_process(latency, &cells, pid);
    if (latency->waits.options.blame)
        set_blame(latency, &cells, wait, record->strings);
    shape_put_cells(binding->shape, copier->writer, cells);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct latency *latency = (struct latency *)stage;
    struct rows left = *rows;
    for (struct record record; rows_next(&left, &record);) {
        const struct binding *binding = type_cache_get(&latency->bindings, record.type);
        if (UNLIKELY(!binding))
            binding = bind(latency, record.type);
        if (binding->passes)
            copier_put(&latency->copier, &record);
        struct wait wait;
        if (binding->needed && waits_see(&latency->waits, &binding->dialect, &record, &wait))
            write_wait(latency, binding, &record, &wait);
    }
    *rows = left;
    return waits_tidy(&latency->waits);
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct latency *latency = (struct latency *)stage;
    if (latency->waits.options.pass)
        copier_declare(&latency->copier, type);
    return true;
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct latency *latency = (struct latency *)stage;
    free(latency->trace);
    latency->trace = mem_string(segment.name);
    return true;
}

static bool end_trace(struct stage *stage)
{
    static const struct counter_kind unfit = {
        "traces_without_waits",
        "traces that lack sched_switch or wake events, and so have no waits", true};
    struct latency *latency = (struct latency *)stage;
    const struct waits *waits = &latency->waits;
    bool has_wakes = waits->has_wakes || waits->options.preempt;
    if (latency->trace_has_events && !(waits->has_switches && has_wakes))
        counters_add_at(&stage->counters, &unfit, 1, "%s", latency->trace);
    latency->has_events |= latency->trace_has_events;
    latency->has_switches |= waits->has_switches;
    latency->has_wakes |= has_wakes;
    latency->trace_has_events = false;
    type_cache_free(&latency->bindings);
    waits_end_trace(&latency->waits, &stage->counters);
    return true;
}

static bool finish(struct stage *stage)
{
    struct latency *latency = (struct latency *)stage;
    if (!latency->has_events || (latency->has_switches && latency->has_wakes) ||
        stage->status == STATUS_INTERRUPTED)
        return true;
    bool wakeup_only = latency->waits.options.ignores_waking;
    counters_free(&stage->counters);
    return error_set("%s has no %s events; record with 'trace-cmd record -e sched_switch %s-e "
                     "sched_wakeup -e sched_wakeup_new', and keep them in any filter",
                     *latency->trace ? latency->trace : "the input",
                     !latency->has_switches ? "sched_switch"
                     : wakeup_only          ? "sched_wakeup"
                                            : "sched_waking or sched_wakeup",
                     wakeup_only ? "" : "-e sched_waking ");
}

static void close_latency(struct stage *stage)
{
    struct latency *latency = (struct latency *)stage;
    copier_free(&latency->copier);
    type_cache_free(&latency->bindings);
    waits_free(&latency->waits);
    free(latency->trace);
    free(latency);
}

struct stage *latency_new(struct writer *writer, const struct latency_options *options)
{
    struct latency *latency = NEW(struct latency);
    latency->stage = (struct stage){.begin_trace = begin_trace,
                                    .declare = declare,
                                    .take = take,
                                    .end_trace = end_trace,
                                    .finish = finish,
                                    .close = close_latency,
                                    .mirror = writer};
    latency->copier.writer = writer;
    latency->bindings.release = release;
    waits_init(&latency->waits, options);
    struct shape *shape = make_shape(latency, NULL);
    shape_declare(shape, writer);
    shape_free(shape);
    return &latency->stage;
}
