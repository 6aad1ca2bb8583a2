#include "sql/perfetto/marks.h"

#include <inttypes.h>

#include "base/number.h"

enum { BINDER_ONE_WAY = 1, TRANSACTION_LIMIT = 1 << 18 };

enum transaction_kind { TRANSACTION_CALL, TRANSACTION_ONE_WAY, TRANSACTION_REPLY };

/* For each source: its event, and the fields that mark_fields calls `name` and `number`. */
static const struct {
    const char *event, *name, *number;
} sources[] = {
    [MARKS_NONE] = {"", "", ""},
    [MARKS_ATRACE] = {"tracing_mark_write", "name", "cookie"},
    [MARKS_TRACK_EVENT] = {"track_event", "name", "cookie"},
    [MARKS_FRAME] = {"frame", "kind", "token"},
    [MARKS_BINDER_SENT] = {"binder_transaction", "", "debug_id"},
    [MARKS_BINDER_RECEIVED] = {"binder_transaction_received", "", "debug_id"},
    [MARKS_SIGNAL_SENT] = {"signal_generate", "", "pid"},
    [MARKS_SIGNAL_RECEIVED] = {"signal_deliver", "", ""},
    [MARKS_FENCE_MADE] = {"dma_fence_init", "timeline", "seqno"},
    [MARKS_FENCE_EMITTED] = {"dma_fence_emit", "timeline", "seqno"},
    [MARKS_FENCE_SIGNALED] = {"dma_fence_signaled", "timeline", "seqno"},
    [MARKS_WORK_START] = {"workqueue_execute_start", "function", ""},
    [MARKS_WORK_END] = {"workqueue_execute_end", "", ""},
    [MARKS_FENCE_START] = {"dma_fence_wait_start", "", ""},
    [MARKS_FENCE_END] = {"dma_fence_wait_end", "", ""},
    [MARKS_CALL] = {"funcgraph_entry", "func", "depth"},
    [MARKS_RETURN] = {"funcgraph_exit", "func", "depth"},
    [MARKS_SYSCALL_ENTRY] = {"sys_enter", "", "id"},
    [MARKS_SYSCALL_EXIT] = {"sys_exit", "", "id"},
    [MARKS_IRQ_ENTRY] = {"irq_handler_entry", "name", ""},
    [MARKS_IRQ_EXIT] = {"irq_handler_exit", "", ""},
    [MARKS_TIMER_ENTRY] = {"local_timer_entry", "", ""},
    [MARKS_TIMER_EXIT] = {"local_timer_exit", "", ""},
    [MARKS_SOFTIRQ_ENTRY] = {"softirq_entry", "", "vec"},
    [MARKS_SOFTIRQ_EXIT] = {"softirq_exit", "", "vec"},
};

/* The name of the system call, if the event is that of just one. */
static const char *syscall_of(const char *event, bool *is_exit)
{
    static const char *const prefixes[] = {"sys_enter_",          "sys_exit_",
                                           "syscalls:sys_enter_", "syscalls:sys_exit_",
                                           "syscall_entry_",      "syscall_exit_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        *is_exit = i % 2;
        if (strncmp(event, prefixes[i], strlen(prefixes[i])) == 0)
            return event + strlen(prefixes[i]);
    }
    return NULL;
}

enum mark_source mark_source_of(const char *event)
{
    /* As perf and LTTng name them. */
    static const char *const prefixes[] = {
        "",           "irq:",         "irq_",         "workqueue:",
        "binder:",    "signal:",      "irq_vectors:", "x86_irq_vectors_",
        "dma_fence:", "raw_syscalls:"};
    if (strcmp(event, "unfinished_frame") == 0)
        return MARKS_FRAME;
    bool is_exit;
    if (syscall_of(event, &is_exit))
        return is_exit ? MARKS_SYSCALL_EXIT : MARKS_SYSCALL_ENTRY;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        for (size_t source = 1; source < COUNT_OF(sources); source++)
            if (strncmp(event, prefixes[i], strlen(prefixes[i])) == 0 &&
                strcmp(event + strlen(prefixes[i]), sources[source].event) == 0)
                return (enum mark_source)source;
    return MARKS_NONE;
}

void mark_bind(struct mark_fields *fields, const struct type *type)
{
    enum mark_source source = type_find_int(type, "_ts") ? mark_source_of(type->event) : MARKS_NONE;
    const struct field *tgid = source == MARKS_ATRACE ? type_find_int(type, "tgid") : NULL;
    *fields = (struct mark_fields){
        .source = source,
        .ts = type_find_int(type, "_ts"),
        .cpu = type_find_int(type, "_cpu"),
        .pid = type_find_int(type, "_pid"),
        .tgid = tgid ? tgid : type_find_int(type, "_tgid"),
        .name = type_find(type, sources[source].name),
        .phase = type_find(type, "ph"),
        .category = type_find(type, "category"),
        .track = type_find_int(type, "track"),
        .track_name = type_find(type, "track_name"),
        .thread_time = type_find_int(type, "thread_time"),
        .number = type_find_int(type, sources[source].number),
        .start = type_find_int(type, "start"),
        .dur = type_find_int(type, source == MARKS_FRAME ? "dur" : "duration"),
        .reply = type_find_int(type, "reply"),
        .flags = type_find_int(type, "flags"),
        .value = type_find_int(type, "value"),
        .context = type_find_int(type, "context"),
    };
}

/* A name may be a number in the stream. */
static struct value as_text(struct buffer *room, const char *before, struct value value,
                            const char *after)
{
    if (!value.kind || (value.kind == VALUE_STRING && !*before))
        return value;
    room->size = 0;
    buffer_add_text(room, before);
    value_format(room, value);
    buffer_add_text(room, after);
    return value_string(buffer_text(room), room->size);
}

static void put_on_track(struct slice_mark *mark, const char *type, enum track_owner owner,
                         int64_t id, struct value name)
{
    mark->track_type = type;
    mark->owner = owner;
    mark->owner_id = id;
    mark->track_name = name;
}

static enum mark_action action_of(struct value phase)
{
    if (phase.kind != VALUE_STRING || phase.size != 1 || !*phase.bytes)
        return MARK_NOTHING;
    return strchr("BSbG", *phase.bytes)       ? MARK_BEGIN
           : strchr("EFeH", *phase.bytes)     ? MARK_END
           : strchr("XIiRnTpN", *phase.bytes) ? MARK_WHOLE
                                              : MARK_NOTHING;
}

static void read_phased(struct mark_reader *reader, struct slice_mark *mark,
                        const struct mark_fields *fields, const struct record *record)
{
    struct value phase = record_value(record, fields->phase);
    struct value track_name = record_value(record, fields->track_name);
    int64_t tgid = record_int_or(record, fields->tgid, 0);
    mark->is_kernel = false;
    mark->has_args = fields->source == MARKS_TRACK_EVENT;
    if (!(mark->action = action_of(phase)))
        return;
    if (fields->source == MARKS_ATRACE && !mark->name.size)
        mark->name = value_text("[empty slice name]");
    bool is_async = strchr("SFbenTp", *phase.bytes);
    mark->category = record_value(record, fields->category);
    mark->dur = *phase.bytes == 'X' ? MAX(record_int_or(record, fields->dur, 0), 0) : 0;
    if (strchr("GHN", *phase.bytes)) {
        mark->cookie = record_int_or(record, fields->number, INT64_MIN);
        mark->has_lanes = true;
        put_on_track(mark, "atrace_async_slice_for_track", OWNER_PROCESS, tgid,
                     as_text(&reader->track_name, "", track_name, ""));
    } else if (is_async && !fields->track) {
        mark->cookie = record_int_or(record, fields->number, 0);
        mark->has_lanes = true;
        put_on_track(mark, "atrace_async_slice", OWNER_PROCESS, tgid, mark->name);
    } else if (fields->track && (is_async || track_name.kind || !fields->pid)) {
        enum track_owner owner = fields->pid && !is_async ? OWNER_THREAD
                                 : fields->tgid           ? OWNER_PROCESS
                                                          : OWNER_NONE;
        static const char *const types[] = {
            "thread_track_event", "process_track_event", [OWNER_NONE] = "global_track_event"};
        track_name = as_text(&reader->track_name, "", track_name, "");
        put_on_track(mark, is_async ? "legacy_async_process_slice" : types[owner], owner,
                     owner == OWNER_THREAD ? mark->owner_id : tgid,
                     is_async || !track_name.size ? mark->name : track_name);
        mark->track_number = record_value(record, fields->track);
    } else {
        mark->thread_time = record_value(record, fields->thread_time);
    }
}

/* A call is a slice in its client, from its sending until its reply is received, and another in its
 * server, from its receipt until the reply is sent. */
static void read_binder(struct mark_reader *reader, struct slice_mark *mark,
                        const struct mark_fields *fields, const struct record *record)
{
    static const char *const names[2][3] = {{"binder reply", "binder async rcv"},
                                            {"binder transaction", "binder transaction async"}};
    static const enum mark_action actions[] = {MARK_BEGIN, MARK_WHOLE, MARK_END};
    bool is_sent = fields->source == MARKS_BINDER_SENT;
    int64_t id = record_int_or(record, fields->number, 0);
    if (reader->transactions.count >= TRANSACTION_LIMIT)
        int_map_free(&reader->transactions);
    reader->transactions.value_size = sizeof(enum transaction_kind);
    enum transaction_kind *kind =
        is_sent ? int_map_put(&reader->transactions, id) : int_map_find(&reader->transactions, id);
    if (!kind)
        return;
    if (is_sent)
        *kind = record_int_or(record, fields->reply, 0)                    ? TRANSACTION_REPLY
                : record_int_or(record, fields->flags, 0) & BINDER_ONE_WAY ? TRANSACTION_ONE_WAY
                                                                           : TRANSACTION_CALL;
    mark->action = actions[*kind];
    mark->name = value_text(names[is_sent][*kind]);
    mark->category = value_text("binder");
    if (!is_sent)
        int_map_remove(&reader->transactions, id);
}

static void read_frame(struct mark_reader *reader, struct slice_mark *mark,
                       const struct mark_fields *fields, const struct record *record)
{
    bool is_actual = value_is(record_value(record, fields->name), "actual");
    put_on_track(mark,
                 is_actual ? "android_actual_frame_timeline" : "android_expected_frame_timeline",
                 OWNER_PROCESS, record_int_or(record, fields->tgid, 0),
                 value_text(is_actual ? "Actual Timeline" : "Expected Timeline"));
    mark->action = !fields->start ? MARK_NOTHING : fields->dur ? MARK_WHOLE : MARK_BEGIN;
    mark->has_lanes = true;
    mark->time = record_int_or(record, fields->start, 0);
    mark->dur = record_int_or(record, fields->dur, 0);
    mark->name = as_text(&reader->name, "", record_value(record, fields->number), "");
}

struct fence_timeline {
    uint64_t first, last; /* the numbers of the fences that are pending */
    int64_t gap_count;
    bool is_busy, has_emits;
};

/* A context's fences are signaled in order, and the slice is that of the oldest pending one. It is
 * pending from its emission or, where the driver tells of none, from its making. */
static void read_fence(struct mark_reader *reader, struct slice_mark *mark,
                       const struct mark_fields *fields, const struct record *record)
{
    if (!fields->context || !fields->number || value_is(mark->name, "unbound"))
        return;
    int64_t context = record_int(record, fields->context);
    uint64_t number = (uint64_t)record_int(record, fields->number);
    bool is_signal = fields->source == MARKS_FENCE_SIGNALED;
    bool is_emit = fields->source == MARKS_FENCE_EMITTED;
    reader->timelines.value_size = sizeof(struct fence_timeline);
    struct fence_timeline *line = is_signal ? int_map_find(&reader->timelines, context)
                                            : int_map_put(&reader->timelines, context);
    if (!line || (is_signal ? number < line->first : line->has_emits && !is_emit))
        return;
    line->is_busy &= line->gap_count == reader->gap_count;
    if (is_signal) {
        mark->action = MARK_END;
        mark->begins_next = line->is_busy = line->is_busy && number < line->last;
        mark->has_args = false;
        line->first = number + 1;
    } else if (line->is_busy && line->has_emits == is_emit) {
        line->last = MAX(line->last, number);
    } else {
        mark->action = line->is_busy ? MARK_END : MARK_BEGIN;
        mark->begins_next = line->is_busy;
        *line = (struct fence_timeline){number, number, reader->gap_count, true, is_emit};
    }
    struct buffer *text = &reader->track_name;
    text->size = 0;
    buffer_add_text(text, "fence-");
    buffer_add(text, mark->name.bytes, mark->name.size);
    size_t tail = text->size;
    buffer_format(text, "-%" PRIu64, (uint64_t)context);
    put_on_track(mark, "drm_fence", OWNER_NONE, 0, value_string(text->data, text->size));
    /* As text, it is the number of no track event's track. */
    mark->track_number = value_string(text->data + tail, text->size - tail);
    mark->name = value_text("fence");
}

/* Not on the thread's main track: markers and binder calls begin in one system call and end in
 * another. A trace may have each call both by name and by number. */
static void read_syscall(struct mark_reader *reader, struct slice_mark *mark,
                         const struct mark_fields *fields, const struct record *record)
{
    bool is_exit;
    const char *name = syscall_of(record->type->event, &is_exit);
    put_on_track(mark, "thread_syscall", OWNER_THREAD, mark->owner_id,
                 value_text(name ? "Syscalls" : "Raw syscalls"));
    mark->name = as_text(&reader->name, "sys_",
                         name ? value_text(name) : record_value(record, fields->number), "");
    /* Only its own exit ends a call, since those of some may not be recorded. */
    mark->cookie = name ? hash_bytes(name, strlen(name)) : record_int_or(record, fields->number, 0);
    mark->level = 1;
    if (!fields->pid || !mark->name.kind)
        mark->action = MARK_NOTHING;
}

static void read_interrupt(struct mark_reader *reader, struct slice_mark *mark,
                           const struct mark_fields *fields, const struct record *record)
{
    bool is_soft = fields->source >= MARKS_SOFTIRQ_ENTRY;
    int64_t cpu = record_int_or(record, fields->cpu, 0);
    put_on_track(
        mark, is_soft ? "cpu_softirq" : "cpu_irq", OWNER_CPU, cpu,
        as_text(&reader->track_name, is_soft ? "SoftIrq Cpu " : "Irq Cpu ", value_int(cpu), ""));
    mark->name = is_soft ? value_text(softirq_name(record_int_or(record, fields->number, -1)))
                 : fields->source >= MARKS_TIMER_ENTRY
                     ? value_text("IRQ (LocalTimer)")
                     : as_text(&reader->name, "IRQ (", record_value(record, fields->name), ")");
    mark->category = value_text("irq");
    mark->level = 1;
    /* Under PREEMPT_RT, another task's softirq may run before this one has ended. */
    mark->cookie = is_soft ? record_int_or(record, fields->pid, 0) : 0;
}

struct slice_mark mark_read(struct mark_reader *reader, const struct mark_fields *fields,
                            const struct record *record)
{
    enum mark_source source = fields->source;
    struct slice_mark mark = {
        .time = record_int(record, fields->ts),
        .name = as_text(&reader->name, "", record_value(record, fields->name), ""),
        .has_args = true,
        .track_type = "thread_execution",
        .owner_id = record_int_or(record, fields->pid, 0),
        .is_kernel = true};
    /* From MARKS_WORK_START on, the sources alternate between begin and end. */
    if (source >= MARKS_WORK_START)
        mark.action = (source - MARKS_WORK_START) % 2 ? MARK_END : MARK_BEGIN;
    if (source <= MARKS_TRACK_EVENT) {
        read_phased(reader, &mark, fields, record);
    } else if (source == MARKS_FRAME) {
        read_frame(reader, &mark, fields, record);
    } else if (source <= MARKS_BINDER_RECEIVED) {
        read_binder(reader, &mark, fields, record);
    } else if (source <= MARKS_SIGNAL_RECEIVED) {
        mark.action = MARK_WHOLE;
        mark.name = value_text(sources[source].event);
        mark.owner_id = record_int_or(record, fields->number, mark.owner_id);
    } else if (source <= MARKS_FENCE_SIGNALED) {
        read_fence(reader, &mark, fields, record);
    } else if (source <= MARKS_WORK_END) {
        mark.category = value_text("workqueue");
    } else if (source <= MARKS_FENCE_END) {
        mark.name = value_text("dma_fence_wait");
    } else if (source <= MARKS_RETURN) {
        /* Every CPU has an idle task of pid 0. */
        if (mark.owner_id)
            put_on_track(&mark, "thread_funcgraph", OWNER_THREAD, mark.owner_id,
                         value_text("Funcgraph"));
        else
            put_on_track(&mark, "cpu_funcgraph", OWNER_CPU, record_int_or(record, fields->cpu, 0),
                         value_text("Funcgraph"));
        mark.level = time_add(record_int_or(record, fields->number, -1), 1);
    } else if (source <= MARKS_SYSCALL_EXIT) {
        read_syscall(reader, &mark, fields, record);
    } else {
        read_interrupt(reader, &mark, fields, record);
    }
    return mark;
}

/* Android's killer writes a counter whose value is its victim, or a slice lmk,PID,... */
struct slice_mark mark_read_kill(const struct slice_mark *mark, const struct mark_fields *fields,
                                 const struct record *record)
{
    static const char prefix[] = "lmk,";
    struct slice_mark kill = {.time = mark->time};
    uint64_t pid = 0;
    if (fields->source != MARKS_ATRACE)
        return kill;
    if (fields->value && value_is(mark->name, "kill_one_process")) {
        pid = (uint64_t)record_int(record, fields->value);
    } else if (mark->action == MARK_BEGIN && mark->name.size > strlen(prefix) &&
               memcmp(mark->name.bytes, prefix, strlen(prefix)) == 0) {
        const char *digits = mark->name.bytes + strlen(prefix);
        const char *end = memchr(digits, ',', mark->name.size - strlen(prefix));
        if (!end || !parse_uint(digits, (size_t)(end - digits), &pid))
            return kill;
    }
    kill.action = pid ? MARK_WHOLE : MARK_NOTHING;
    kill.name = value_text("mem.lmk");
    put_on_track(&kill, "android_lmk", OWNER_PROCESS, (int64_t)pid, value_text("LMK"));
    return kill;
}

void mark_reader_free(struct mark_reader *reader)
{
    int_map_free(&reader->timelines);
    int_map_free(&reader->transactions);
    buffer_free(&reader->name);
    buffer_free(&reader->track_name);
}
