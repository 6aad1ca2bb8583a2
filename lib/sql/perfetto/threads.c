#include "sql/perfetto/threads.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sched/dialect.h"
#include "sched/label.h"
#include "stream/interval.h"
#include "stream/type_cache.h"

enum { NUMBERED_PID_LIMIT = 1 << 22, CLONES_THREAD = 0x10000 };

struct reuse_times {
    int64_t *times;
    size_t count, capacity;
};

int64_t utid_at(const struct pid_reuses *reuses, int64_t pid, int64_t time)
{
    const struct reuse_times *reused = int_map_find(&reuses->by_pid, pid);
    size_t low = 0;
    for (size_t high = reused ? reused->count : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (reused->times[middle] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return (int64_t)((uint64_t)pid + ((uint64_t)low << 32));
}

void pid_reuses_free(struct pid_reuses *reuses)
{
    for (size_t i = 0; i < reuses->by_pid.count; i++)
        free(((struct reuse_times *)int_map_at(&reuses->by_pid, i))->times);
    int_map_free(&reuses->by_pid);
}

struct shape *perfetto_shape(struct writer *writer, const char *event, const char *fields)
{
    struct shape *shape = shape_new(event, NULL, 0);
    struct list names = {0};
    list_split(&names, fields);
    for (size_t i = 0; i < names.count; i++)
        shape_add(shape, names.items[i],
                  fnmatch("*ts", names.items[i], 0) == 0    ? HINT_TIME
                  : fnmatch("*dur", names.items[i], 0) == 0 ? HINT_DURATION
                                                            : HINT_NONE);
    list_free(&names);
    shape_declare(shape, writer);
    return shape;
}

/* The latest thread to have a pid. */
struct numbered_thread {
    int64_t utid;
    struct value start, end, upid, parent;
    struct label name, process;
    bool is_named_by_event; /* by an event's fields; the envelope's name may be of another time */
    bool has_run, is_dead;
};

struct thread_binding {
    struct dialect dialect;
    struct timing timing;
    bool trusts_envelope, is_lead_in, is_listing;
    const struct field *process, *marker_tgid, *renamed, *new_name;
};

struct thread_table {
    struct stage stage;
    struct writer *writer;
    struct shape *thread_shape, *bounds_shape;
    struct pid_reuses *reuses;
    struct int_map by_pid;
    struct label_store labels;
    struct meanings meanings;
    struct type_cache bindings;
    struct extent bounds;
    int64_t now;
    bool has_begun;
};

static void write_thread(struct thread_table *table, int64_t pid,
                         const struct numbered_thread *thread)
{
    struct value values[] = {value_int(thread->utid),
                             value_int(pid),
                             pid ? label_value(&thread->name) : value_text("swapper"),
                             thread->start,
                             thread->end,
                             pid ? thread->upid : value_int(0),
                             thread->parent,
                             label_value(&thread->process)};
    shape_put(table->thread_shape, table->writer, values);
}

/* Valid until the next call. */
static struct numbered_thread *find_thread(struct thread_table *table, int64_t pid)
{
    struct numbered_thread *thread = int_map_find(&table->by_pid, pid);
    if (UNLIKELY(!thread))
        (thread = int_map_add(&table->by_pid, pid))->utid = pid;
    return thread;
}

static void reuse_pid(struct thread_table *table, int64_t pid, struct numbered_thread *thread)
{
    struct reuse_times *reused = int_map_put(&table->reuses->by_pid, pid);
    GROW(reused->times, reused->capacity, reused->count + 1);
    reused->times[reused->count++] = table->now;
    write_thread(table, pid, thread);
    *thread = (struct numbered_thread){.utid = utid_at(table->reuses, pid, INT64_MAX)};
}

static void join_process(struct thread_table *table, int64_t pid, int64_t tgid)
{
    if (pid <= 0 || tgid <= 0)
        return;
    struct numbered_thread *leader = find_thread(table, tgid);
    struct value upid = leader->upid = value_int(leader->utid);
    if (pid != tgid)
        find_thread(table, pid)->upid = upid;
}

static void name_thread(struct thread_table *table, struct numbered_thread *thread,
                        const struct record *record, const struct field *name, bool by_event)
{
    if (!name ||
        (!by_event && (thread->is_named_by_event || value_is(record_value(record, name), "<...>"))))
        return;
    label_update(&thread->name, &table->labels, record, name);
    thread->is_named_by_event = by_event;
}

/* For a task that an event names in its fields. `runs` is false where it may be new. */
static struct numbered_thread *see_task(struct thread_table *table, const struct record *record,
                                        const struct task_fields *task, bool runs)
{
    int64_t pid = record_int(record, task->pid);
    struct numbered_thread *thread = find_thread(table, pid);
    if (UNLIKELY(runs ? thread->is_dead : thread->has_run) && pid)
        reuse_pid(table, pid, thread);
    thread->has_run = runs;
    name_thread(table, thread, record, task->comm, true);
    if (!task->tgid)
        return thread;
    join_process(table, pid, record_int(record, task->tgid));
    return find_thread(table, pid);
}

/* Up to three events tell of one birth. */
static void see_birth(struct thread_table *table, const struct dialect *dialect,
                      const struct record *record)
{
    const struct field *parent_pid = dialect->prev.pid ? dialect->prev.pid : dialect->current.pid;
    struct numbered_thread parent = *find_thread(table, record_int_or(record, parent_pid, 0));
    struct numbered_thread *thread = see_task(table, record, &dialect->task, false);
    if (!thread->start.kind) {
        thread->start = value_int(table->now);
        thread->parent = parent.utid ? value_int(parent.utid) : NO_VALUE;
    }
    if (dialect->event == EVENT_NEW_TASK && dialect->number)
        thread->upid = record_int(record, dialect->number) & CLONES_THREAD
                           ? parent.upid
                           : value_int(thread->utid);
}

static void see_envelope(struct thread_table *table, const struct thread_binding *binding,
                         const struct record *record)
{
    const struct task_fields *current = &binding->dialect.current;
    int64_t pid = record_int_or(record, current->pid, 0);
    int64_t tgid = record_int_or(record, current->tgid, 0);
    if (pid) {
        struct numbered_thread *thread = find_thread(table, pid);
        thread->has_run = true;
        name_thread(table, thread, record, current->comm, false);
        /* A marker's writer may be in a pid namespace, so its tgid is the last resort. */
        if (!tgid && !thread->upid.kind)
            tgid = record_int_or(record, binding->marker_tgid, 0);
    }
    join_process(table, pid ? pid : tgid, tgid);
}

static void see_freed(struct thread_table *table, int64_t pid)
{
    struct numbered_thread *thread = int_map_find(&table->by_pid, pid);
    /* A task is freed long after its death, when a new one may have its pid. */
    if (!thread || (!thread->is_dead && thread->utid != pid))
        return;
    thread->end = value_int(table->now);
    thread->is_dead = thread->has_run = true;
}

static void see_fields(struct thread_table *table, const struct thread_binding *binding,
                       const struct record *record)
{
    const struct dialect *dialect = &binding->dialect;
    switch (dialect->event) {
    case EVENT_SWITCH:
        if (dialect->prev.pid)
            see_task(table, record, &dialect->prev, true)->is_dead =
                dialect_departure(dialect, record, &table->meanings) == DEPARTS_DEAD;
        /* FALLTHROUGH */
    case EVENT_WAKING:
    case EVENT_WAKEUP:
        see_task(table, record, &dialect->task, true);
        return;
    case EVENT_WAKEUP_NEW:
    case EVENT_FORK:
    case EVENT_NEW_TASK:
        see_birth(table, dialect, record);
        return;
    case EVENT_STATE:
    case EVENT_TASK_INFO: {
        int64_t pid = record_int_or(record, dialect->task.pid, 0);
        name_thread(table, find_thread(table, pid), record, dialect->task.comm,
                    !binding->is_listing);
        join_process(table, pid, record_int_or(record, dialect->task.tgid, 0));
        return;
    }
    case EVENT_FREE:
        see_freed(table, record_int(record, dialect->task.pid));
        return;
    default:
        break;
    }
    if (binding->renamed)
        name_thread(table, find_thread(table, record_int(record, binding->renamed)), record,
                    binding->new_name, true);
}

static void see_process_name(struct thread_table *table, const struct thread_binding *binding,
                             const struct record *record)
{
    const struct dialect *dialect = &binding->dialect;
    int64_t tgid = record_int_or(record,
                                 dialect->event == EVENT_SWITCH || dialect->event == EVENT_STATE
                                     ? dialect->task.tgid
                                     : dialect->current.tgid,
                                 0);
    struct value name = record_value(record, binding->process);
    struct label *known = tgid > 0 && name.kind ? &find_thread(table, tgid)->process : NULL;
    if (known && value_compare(label_value(known), name) != 0)
        *known = label_from_value(&table->labels, name);
}

static const struct thread_binding *bind_thread_fields(struct thread_table *table,
                                                       const struct type *type)
{
    struct thread_binding *binding = type_cache_add(&table->bindings, type, sizeof *binding);
    struct dialect *dialect = &binding->dialect;
    const char *colon = strchr(type->event, ':'), *name = colon ? colon + 1 : type->event;
    const struct field *pid = type_find_int(type, "pid");
    dialect_bind(dialect, type);
    binding->timing = timing_find(type);
    binding->is_lead_in = type->flags & TYPE_LEAD_IN;
    /* In a pid namespace, LTTng's context numbers a task otherwise than the kernel's events do. */
    binding->trusts_envelope = !dialect->is_lttng || colon;
    binding->process = dialect->process ? dialect->process : type_find(type, "process");
    if (strcmp(name, "tracing_mark_write") == 0)
        binding->marker_tgid = type_find_int(type, "tgid");
    if (strcmp(name, "task_info") == 0) {
        binding->is_listing = true;
        dialect->event = EVENT_TASK_INFO;
        dialect->task =
            (struct task_fields){pid, type_find_int(type, "tgid"), type_find(type, "comm"), NULL};
    }
    if (strcmp(name, "task_rename") == 0) {
        binding->renamed = pid ? pid : dialect->current.pid;
        binding->new_name = type_find(type, "newcomm");
    }
    return binding;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct thread_table *table = (struct thread_table *)stage;
    for (struct record record; rows_next(rows, &record);) {
        const struct thread_binding *binding = type_cache_get(&table->bindings, record.type);
        if (UNLIKELY(!binding))
            binding = bind_thread_fields(table, record.type);
        const struct dialect *dialect = &binding->dialect;
        struct interval when;
        if (timing_read(&binding->timing, &record, &when) && !binding->is_lead_in) {
            extent_add(&table->bounds, when.start);
            extent_add(&table->bounds, when.end);
            table->now = table->bounds.last;
        }
        see_fields(table, binding, &record);
        if (binding->trusts_envelope ||
            (dialect->event == EVENT_SWITCH && record_int_or(&record, dialect->prev.pid, -1) ==
                                                   record_int_or(&record, dialect->current.pid, 0)))
            see_envelope(table, binding, &record);
        if (binding->process)
            see_process_name(table, binding, &record);
    }
    return (table->by_pid.count <= NUMBERED_PID_LIMIT ||
            error_set("more pids than the limit of %d", NUMBERED_PID_LIMIT)) &&
           label_store_ok(&table->labels) && writer_ok(table->writer);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct thread_table *table = (struct thread_table *)stage;
    bool is_first = !table->has_begun;
    table->has_begun = true;
    return is_first || error_set("%s is a second trace in one stream, and Perfetto's tables are of "
                                 "one; name each trace by itself, or use tk-read --merge",
                                 segment.name);
}

static bool end_trace(struct stage *stage)
{
    struct thread_table *table = (struct thread_table *)stage;
    table->bounds.first = MIN(table->bounds.first, stage->facts.extent.first);
    table->bounds.last = MAX(table->bounds.last, stage->facts.extent.last);
    return true;
}

static bool finish(struct stage *stage)
{
    struct thread_table *table = (struct thread_table *)stage;
    struct extent bounds = extent_is_empty(table->bounds) ? (struct extent){0, 0} : table->bounds;
    shape_put(table->bounds_shape, table->writer,
              (struct value[]){value_int(bounds.first), value_int(bounds.last)});
    for (size_t i = 0; i < table->by_pid.count; i++)
        write_thread(table, table->by_pid.keys[i], int_map_at(&table->by_pid, i));
    return writer_ok(table->writer);
}

static void close_table(struct stage *stage)
{
    struct thread_table *table = (struct thread_table *)stage;
    shape_free(table->thread_shape);
    shape_free(table->bounds_shape);
    int_map_free(&table->by_pid);
    label_store_free(&table->labels);
    meanings_free(&table->meanings);
    type_cache_free(&table->bindings);
    free(table);
}

struct stage *thread_table_new(struct writer *writer, struct pid_reuses *reuses)
{
    struct thread_table *table = NEW(struct thread_table);
    *table = (struct thread_table){
        .stage = {.begin_trace = begin_trace,
                  .take = take,
                  .end_trace = end_trace,
                  .finish = finish,
                  .close = close_table},
        .writer = writer,
        .thread_shape = perfetto_shape(writer, THREAD_EVENT,
                                       "utid,tid,name,start_ts,end_ts,upid,parent_utid,process"),
        .bounds_shape = perfetto_shape(writer, BOUNDS_EVENT, "start_ts,end_ts"),
        .reuses = reuses,
        .by_pid = INT_MAP_OF(struct numbered_thread),
        .bounds = NO_EXTENT,
        .now = INT64_MIN};
    reuses->by_pid = INT_MAP_OF(struct reuse_times);
    find_thread(table, 0);
    return &table->stage;
}
