#include "read/tracepoint/events.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "kernel/trace_flags.h"
#include "read/payload/payload.h"
#include "read/tracepoint/parse.h"
#include "read/tracepoint/plans.h"
#include "read/tracepoint/printk.h"

static const struct counter_kind unknown_events = {
    "unknown_events", "events skipped because the file does not describe them", true};
static const struct counter_kind unformatted = {
    "unformatted_printks", "trace_printk events whose text is not whole, for want of its format",
    true};

enum handling {
    HANDLING_FIELDS,
    HANDLING_UNWANTED,
    /* The text of these may name the event. */
    HANDLING_PRINT,  /* `buf` holds it */
    HANDLING_BPUTS,  /* `str` points to it */
    HANDLING_BPRINT, /* `fmt` points to its format, and `buf` holds the arguments */
};

/* One kind of event. */
struct tracepoint {
    enum handling handling;
    size_t least_size;
    char *name;
    struct description description;
    bool has_task_names;
    struct shape *shape;
    struct event_field *ip, *text, *arguments;          /* of a printk */
    const struct event_field *called, *returned;        /* of a function's exit */
    const struct event_field *delta_top, *delta_bottom; /* of a repeated call */
    const struct event_field *child, *clone_flags;      /* of a new task, if processes are known */
};

struct tracepoints {
    const struct traced_kernel *kernel;
    struct feed *feed;
    struct tracepoint **kinds; /* by id */
    size_t kind_count;
    const struct catalogue *catalogue;
    struct symbols symbols;
    struct task_cache tasks;
    struct payloads *payloads;
    struct buffer scratch, text;
    struct value values[ENVELOPE_COUNT + DESCRIPTION_FIELD_LIMIT + 2];
    size_t starts[DESCRIPTION_FIELD_LIMIT];
    struct planner planner;
};

struct tracepoints *tracepoints_new(const struct traced_kernel *kernel,
                                    const struct catalogue *catalogue, struct feed *feed)
{
    struct tracepoints *events = NEW(struct tracepoints);
    events->kernel = kernel;
    events->catalogue = catalogue;
    events->feed = feed;
    symbols_init(&events->symbols, kernel);
    plans_init(&events->planner, feed, &events->tasks, &events->symbols);
    return events;
}

struct task_cache *tracepoints_task_cache(struct tracepoints *events)
{
    return &events->tasks;
}

struct task_table *tracepoints_tasks(struct tracepoints *events)
{
    return &events->tasks.table;
}

void tracepoints_learn_task(struct tracepoints *events, int32_t pid, int32_t tgid,
                            enum name_rank rank, struct span name)
{
    task_cache_learn(&events->tasks, pid, tgid, rank, name.at, span_size(name));
}

static void free_kind(struct tracepoint *kind)
{
    if (!kind)
        return;
    description_free(&kind->description);
    shape_free(kind->shape);
    free(kind->name);
    free(kind);
}

void tracepoints_free(struct tracepoints *events)
{
    if (!events)
        return;
    for (size_t i = 0; i < events->kind_count; i++)
        free_kind(events->kinds[i]);
    free(events->kinds);
    symbols_free(&events->symbols);
    tasks_free(&events->tasks.table);
    payloads_free(events->payloads);
    buffer_free(&events->scratch);
    buffer_free(&events->text);
    plans_free(&events->planner);
    free(events);
}

static struct event_field *find_field(const struct tracepoint *kind, const char *name,
                                      bool is_number)
{
    struct event_field *field = description_find(&kind->description, span_of(name));
    return field && style_is_number(field->style) == is_number ? field : NULL;
}

static bool bind_printk(struct tracepoint *kind)
{
    kind->ip = find_field(kind, "ip", true);
    if (strcmp(kind->name, "print") == 0) {
        kind->handling = HANDLING_PRINT;
        kind->text = find_field(kind, "buf", false);
    } else if (strcmp(kind->name, "bputs") == 0) {
        kind->handling = HANDLING_BPUTS;
        kind->text = find_field(kind, "str", true);
    } else if (strcmp(kind->name, "bprint") == 0) {
        kind->handling = HANDLING_BPRINT;
        kind->arguments = find_field(kind, "buf", false);
        kind->text = kind->arguments ? find_field(kind, "fmt", true) : NULL;
    }
    return kind->ip && kind->text;
}

static void bind_fields(struct tracepoints *events, unsigned id, struct tracepoint *kind)
{
    const struct description *description = &kind->description;
    kind->shape = shape_new_event(kind->name, events->feed->trace);
    for (size_t i = 0; i < description->count; i++)
        shape_add(kind->shape, description->fields[i].name, description->fields[i].hint);
    if (strcmp(kind->name, "funcgraph_exit") == 0 && shape_find(kind->shape, "start") < 0 &&
        shape_find(kind->shape, "dur") < 0 && (kind->called = find_field(kind, "calltime", true)))
        kind->returned = find_field(kind, "rettime", true);
    if (kind->returned) {
        shape_add(kind->shape, "start", HINT_TIME);
        shape_add(kind->shape, "dur", HINT_DURATION);
    }
    if (strcmp(kind->name, "func_repeats") == 0 && shape_find(kind->shape, "last_ts") < 0 &&
        (kind->delta_top = find_field(kind, "top_delta_ts", true)) &&
        (kind->delta_bottom = find_field(kind, "bottom_delta_ts", true)))
        shape_add(kind->shape, "last_ts", HINT_TIME);
    kind->handling = HANDLING_FIELDS;
    bool is_plain =
        !kind->returned && !kind->delta_bottom && !kind->clone_flags && !description->tgid.size;
    for (size_t i = 0; i < description->count; i++)
        is_plain = is_plain && !description->fields[i].unit;
    if (is_plain && !events->kernel->big_endian && events->kernel->last_cpu != CPU_UNKNOWN)
        plans_add(&events->planner, id, kind->name, description);
}

/* An event that is not wanted is looked at only for the names of tasks, which others need. */
static bool learn_kind(struct tracepoints *events, unsigned id, struct tracepoint *kind,
                       const struct catalogue_entry *entry)
{
    /* With the funcgraph-retaddr option an entry has a format of its own, but it prints alike. */
    struct span name =
        span_is(entry->name, "fgraph_retaddr_entry") ? span_of("funcgraph_entry") : entry->name;
    kind->name = mem_copy(name.at, span_size(name));
    kind->handling = HANDLING_UNWANTED;
    bool may_print = span_is(name, "print") || span_is(name, "bputs") || span_is(name, "bprint");
    bool is_wanted =
        !may_print && entry->role != ROLE_HELPER && feed_wants(events->feed, kind->name);
    if (!may_print && !is_wanted && !tasks_event_names(name))
        return true;
    if (!description_parse(&kind->description, entry, events->kernel->long_size))
        return error_wrap("%s: the format of event %s is damaged", events->kernel->name,
                          kind->name);
    kind->least_size = kind->description.least_size;
    kind->has_task_names = tasks_event_names(name);
    if (events->kernel->has_tgids && span_is(name, "task_newtask") &&
        (kind->child = find_field(kind, "pid", true)))
        kind->clone_flags = find_field(kind, "clone_flags", true);
    if (may_print && !bind_printk(kind)) {
        kind->handling = HANDLING_UNWANTED;
        is_wanted = feed_wants(events->feed, kind->name);
    }
    if (is_wanted)
        bind_fields(events, id, kind);
    return true;
}

/* "trace.dat: at 1.500000000s on CPU 2", in `events->text`. */
static const char *place_of(struct tracepoints *events, const struct occurrence *event)
{
    char time[NUMBER_ROOM];
    *put_seconds(time, event->time) = '\0';
    events->text.size = 0;
    buffer_format(&events->text, "%s: at %ss", events->kernel->name, time);
    if (event->cpu != CPU_UNKNOWN)
        buffer_format(&events->text, " on CPU %" PRIu32, event->cpu);
    return buffer_text(&events->text);
}

static bool blame(struct tracepoints *events, const struct tracepoint *kind,
                  const struct occurrence *event)
{
    return error_wrap("%s: cannot read a %s event", place_of(events, event), kind->name);
}

static int32_t pid_at(const struct tracepoints *events, const struct occurrence *event,
                      size_t offset)
{
    return (int32_t)order_load(event->data + offset, 4, events->kernel->big_endian);
}

/* A thread joins the process of the task that made it. Any other task begins one. */
static void learn_process(struct tracepoints *events, const struct tracepoint *kind,
                          const struct occurrence *event)
{
    enum { CLONES_A_THREAD = 0x10000 };
    bool big_endian = events->kernel->big_endian;
    int32_t pid = (int32_t)field_number(kind->child, event->data, big_endian), tgid = pid;
    if (field_number(kind->clone_flags, event->data, big_endian) & CLONES_A_THREAD)
        task_cache_name(&events->tasks, pid_at(events, event, COMMON_PID), &tgid);
    task_cache_learn(&events->tasks, pid, tgid, NAME_CURRENT, "", 0);
}

static bool learn_names(struct tracepoints *events, const struct tracepoint *kind,
                        const struct occurrence *event)
{
    const struct event_field *field = kind->description.fields;
    if (kind->clone_flags)
        learn_process(events, kind, event);
    for (size_t i = 0; i < kind->description.count; i++, field++) {
        struct span name;
        if (!field->pid)
            continue;
        int32_t pid = pid_at(events, event, field->pid->offset);
        if (field->place == PLACE_FIXED && field->size == COMM_SIZE)
            task_cache_see(&events->tasks, pid, event->cpu, event->data + field->offset);
        else if (field_bytes(field, event, events->kernel->big_endian, &name))
            task_cache_learn(&events->tasks, pid, 0, NAME_CURRENT, name.at, span_size(name));
        else
            return false;
    }
    return true;
}

static void fill_envelope(struct tracepoints *events, const struct tracepoint *kind,
                          const struct occurrence *event, int64_t ts)
{
    const struct event_field *common_tgid = &kind->description.tgid;
    struct value *values = events->values;
    unsigned flags = (uint8_t)event->data[COMMON_FLAGS];
    int32_t pid = pid_at(events, event, COMMON_PID), tgid;
    values[ENVELOPE_TS] = value_int(ts);
    values[ENVELOPE_CPU] = cpu_value(event->cpu);
    values[ENVELOPE_PID] = value_int(pid);
    values[ENVELOPE_COMM] = task_cache_name(&events->tasks, pid, &tgid);
    values[ENVELOPE_TGID] = tgid ? value_int(tgid) : NO_VALUE;
    if (common_tgid->size)
        values[ENVELOPE_TGID] =
            value_int((int64_t)field_number(common_tgid, event->data, events->kernel->big_endian));
    values[ENVELOPE_CONTEXT] = value_text(trace_flags_context(flags, events->kernel->version));
    values[ENVELOPE_IRQS_OFF] = value_int(trace_flags_irqs_off(flags));
    values[ENVELOPE_PREEMPT_COUNT] =
        value_int(trace_preempt_count((uint8_t)event->data[COMMON_PREEMPT]));
}

/* `calltime` and `rettime` are nanoseconds of the local clock whichever clock stamps the events, so
 * only their difference is used. It cannot be taken off a time in ticks. */
static void fill_interval(const struct tracepoints *events, const struct tracepoint *kind,
                          const struct occurrence *event, int64_t ts, struct value *values)
{
    const struct traced_kernel *kernel = events->kernel;
    uint64_t called = field_number(kind->called, event->data, kernel->big_endian);
    uint64_t returned = field_number(kind->returned, event->data, kernel->big_endian);
    int64_t duration = (int64_t)(returned - called);
    bool is_known = returned >= called && duration >= 0;
    values[0] = is_known && !events->feed->writer->counts_ticks
                    ? value_int(time_subtract(ts, duration))
                    : NO_VALUE;
    values[1] = is_known ? value_int(duration) : NO_VALUE;
}

static struct value last_repeat(const struct tracepoints *events, const struct tracepoint *kind,
                                const struct occurrence *event)
{
    bool big_endian = events->kernel->big_endian;
    uint64_t delta = field_number(kind->delta_top, event->data, big_endian) << 32 |
                     field_number(kind->delta_bottom, event->data, big_endian);
    return value_int(feed_time(events->feed, time_subtract(event->time, (int64_t)delta)));
}

static bool put_fields(struct tracepoints *events, const struct tracepoint *kind,
                       const struct occurrence *event, int64_t ts)
{
    struct buffer *scratch = &events->scratch;
    struct value *values = events->values + ENVELOPE_COUNT;
    size_t count = kind->description.count;
    scratch->size = 0;
    for (size_t i = 0; i < count; i++) {
        size_t start = scratch->size;
        if (!field_value(&kind->description.fields[i], event, &events->symbols, scratch,
                         &values[i]))
            return false;
        if (scratch->size > TABLE_LIMIT)
            return error_set("it holds more than the limit of %d MiB", TABLE_LIMIT >> 20);
        events->starts[i] = scratch->size > start ? start : SIZE_MAX;
    }
    for (size_t i = 0; i < count; i++) /* since the scratch may have moved */
        if (events->starts[i] != SIZE_MAX)
            values[i].bytes = scratch->data + events->starts[i];
    if (kind->returned)
        fill_interval(events, kind, event, ts, values + count);
    if (kind->delta_bottom)
        values[count] = last_repeat(events, kind, event);
    fill_envelope(events, kind, event, ts);
    shape_put(kind->shape, events->feed->writer, events->values);
    return true;
}

/* `*whole` is false if the file lacks the format, or the event some of its arguments. */
static bool find_text(struct tracepoints *events, const struct tracepoint *kind,
                      const struct occurrence *event, struct span *text, bool *whole)
{
    bool big_endian = events->kernel->big_endian;
    *whole = true;
    if (kind->handling == HANDLING_PRINT)
        return field_bytes(kind->text, event, big_endian, text);
    struct span bytes;
    uint64_t address = field_number(kind->text, event->data, big_endian);
    struct buffer *out = &events->text;
    out->size = 0;
    struct value format = symbols_find_string(&events->symbols, address);
    if (!format.kind) {
        *whole = false;
        buffer_format(out, "(no format at 0x%" PRIx64 ")", address);
    } else if (kind->handling == HANDLING_BPUTS) {
        buffer_add(out, format.bytes, format.size);
    } else {
        if (!field_bytes(kind->arguments, event, big_endian, &bytes))
            return false;
        struct cursor arguments = {bytes.at, bytes.end, false};
        printk_format(out, (struct span){format.bytes, format.bytes + format.size}, &arguments,
                      &events->symbols);
        *whole = !arguments.overrun;
    }
    text->at = buffer_text(out);
    text->end = text->at + out->size;
    return true;
}

static bool put_printk(struct tracepoints *events, const struct tracepoint *kind,
                       const struct occurrence *event)
{
    struct span text;
    struct value ip = NO_VALUE;
    bool whole, is_marker = kind->handling == HANDLING_PRINT && events->kernel->prints_only_markers;
    events->scratch.size = 0;
    if (!find_text(events, kind, event, &text, &whole) ||
        (!is_marker && !field_value(kind->ip, event, &events->symbols, &events->scratch, &ip)))
        return blame(events, kind, event);
    if (!events->payloads)
        events->payloads = payloads_new(events->feed);
    fill_envelope(events, kind, event, event->time);
    /* Without symbols, a marker is by far the likeliest writer of plain text. */
    if (kind->handling == HANDLING_PRINT && ip.kind != VALUE_STRING)
        payloads_put_marker(events->payloads, events->values, text.at, span_size(text));
    else
        payloads_put_printk(events->payloads, events->values, kind->name, ip, text.at,
                            span_size(text));
    return whole || feed_skip(events->feed, &unformatted, "%s", place_of(events, event));
}

/* NULL if the file has no such format. */
static struct tracepoint *add_kind(struct tracepoints *events, unsigned id, bool *ok)
{
    const struct catalogue_entry *entry = catalogue_find(events->catalogue, id);
    if (!entry)
        return NULL;
    GROW(events->kinds, events->kind_count, id + 1);
    *ok = learn_kind(events, id, events->kinds[id] = NEW(struct tracepoint), entry);
    return events->kinds[id];
}

static bool skip_unknown(struct tracepoints *events, unsigned id, const struct occurrence *event)
{
    feed_observe(events->feed, event->time);
    if (events->catalogue->has_unreadable)
        return error_set("%s: event %u has no format, and one of the file's formats is damaged or "
                         "has a name past the limit of %d bytes",
                         place_of(events, event), id, EVENT_NAME_LIMIT);
    return feed_skip(events->feed, &unknown_events, "%s, id %u", place_of(events, event), id);
}

static bool put_any(struct tracepoints *events, const struct occurrence *event)
{
    unsigned id = (unsigned)order_load(event->data + COMMON_TYPE, 2, events->kernel->big_endian);
    struct tracepoint *kind = id < events->kind_count ? events->kinds[id] : NULL;
    bool ok = true;
    if (!kind && !(kind = add_kind(events, id, &ok)))
        return skip_unknown(events, id, event);
    if (!ok)
        return false;
    if (event->size < kind->least_size) {
        error_store("it has %" PRIu32 " bytes, but its format needs %zu", event->size,
                    kind->least_size);
        return blame(events, kind, event);
    }
    if (kind->handling >= HANDLING_PRINT)
        return put_printk(events, kind, event);
    int64_t ts = event->time;
    ok = !kind->has_task_names || learn_names(events, kind, event);
    if (kind->handling == HANDLING_UNWANTED) {
        feed_observe(events->feed, ts);
    } else if (ok && !feed_admit(events->feed, &ts)) {
        shape_declare_once(kind->shape, events->feed->writer);
    } else if (ok) {
        struct occurrence admitted = {ts, event->data, event->size, event->cpu};
        ok = plans_put(&events->planner, &admitted, &admitted + 1, 0) > &admitted ||
             put_fields(events, kind, event, ts);
    }
    return ok || blame(events, kind, event);
}

static bool are_plain(struct plain_times plain, const struct occurrence *run, size_t count)
{
    bool steps_back = false;
    for (size_t i = 1; i < count; i++)
        steps_back |= run[i].time < run[i - 1].time;
    return !steps_back && run->time >= plain.least && run[count - 1].time <= plain.most;
}

bool tracepoints_put(struct tracepoints *events, const struct occurrence *run, size_t count)
{
    struct plain_times plain = feed_plain_times(events->feed);
    bool is_quick = are_plain(plain, run, count);
    for (const struct occurrence *end = run + count; run < end;) {
        const struct occurrence *next =
            is_quick ? plans_put(&events->planner, run, end, plain.origin) : run;
        if (next > run)
            feed_admit_run(events->feed, next[-1].time);
        run = next;
        if (run < end && !put_any(events, run++))
            return false;
    }
    return true;
}
