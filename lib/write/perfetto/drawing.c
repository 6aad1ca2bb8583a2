#include "write/perfetto/drawing.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"

/* Keep apart the uuids of different kinds of track under one parent. */
enum { SALT_CALLS = 1, SALT_ASYNC, SALT_COUNTER, SALT_GIVEN, SALT_VECTORS };
enum { NESTING_DEPTH_LIMIT = 256, CAUSE_TEXT_LIMIT = 64 };

/* One record being drawn. */
struct pen {
    struct tracks *tracks;
    const struct figure *figure;
    const struct record *record;
    struct sighting task;
    int32_t cpu;
    struct mark mark;
    struct note *notes; /* the mark's, with room for one more */
};

static const struct field *find_present(const struct type *type, const char *name)
{
    const struct field *field = type_find(type, name);
    return field && field->storage ? field : NULL;
}

static const struct field *find_text(const struct type *type, const char *name)
{
    const struct field *field = type_find(type, name);
    return field && field->storage == STORAGE_STRING ? field : NULL;
}

static void bind_phases(struct figure *figure, const struct type *type)
{
    figure->phase = find_text(type, "ph");
    figure->name = find_present(type, figure->phase || !figure->is_marker ? "name" : "buf");
    figure->kind = figure->phase ? FIGURE_PHASE : FIGURE_INSTANT;
    if (figure->is_marker) {
        figure->tgid = type_find_int(type, "tgid");
    } else {
        figure->category = find_text(type, "category");
        figure->track = type_find_int(type, "track");
        figure->duration = type_find_int(type, type_find(type, "duration") ? "duration" : "dur");
    }
    figure->track_name = find_text(type, "track_name");
    figure->cookie = find_present(type, "cookie");
    figure->value = find_present(type, "value");
}

static void bind_interval(struct figure *figure, const struct type *type)
{
    bool is_run = strcmp(type->event, "sched_slice") == 0;
    figure->prefers_cpu = is_run || strcmp(type->event, "irq_slice") == 0;
    figure->name = find_text(type, is_run                                     ? "comm"
                                   : strcmp(type->event, "thread_state") == 0 ? "state"
                                                                              : "name");
    if (strcmp(type->event, "slice") == 0 && (figure->depth = type_find_int(type, "depth")))
        figure->slice_kind = find_text(type, "kind");
    if (strcmp(type->event, "cause") != 0 || !find_text(type, "cause"))
        return;
    figure->depth = type_find_int(type, "depth");
    figure->why = (struct cause_fields){find_text(type, "cause"),   find_text(type, "state"),
                                        find_text(type, "by"),      find_text(type, "comm"),
                                        find_text(type, "of_name"), type_find_int(type, "of_pid"),
                                        find_text(type, "of_comm")};
}

/* What the slice itself shows is not repeated as an annotation. */
static bool is_shown(const struct figure *figure, const struct field *field)
{
    if (is_envelope_name(field->name))
        return strcmp(field->name, "_cpu") != 0;
    bool names_slice = field == figure->name && !figure->timing.start;
    return names_slice || (figure->kind == FIGURE_COUNTER && field == figure->value) ||
           field == figure->phase || field == figure->tgid || field == figure->category ||
           field == figure->track || field == figure->track_name || field == figure->process ||
           (figure->is_marker && strcmp(field->name, "buf") == 0) ||
           (field == figure->name && strcmp(field->name, "name") == 0);
}

void figure_bind(struct figure *figure, const struct type *type)
{
    bool is_call = strcmp(type->event, "funcgraph_entry") == 0;
    bool has_phases = find_text(type, "ph") && type_find(type, "name");
    figure->is_marker = strcmp(type->event, "tracing_mark_write") == 0;
    figure->timing = timing_find(type);
    if (figure->is_marker || has_phases || strcmp(type->event, TRACK_EVENT) == 0) {
        bind_phases(figure, type);
    } else if ((is_call || strcmp(type->event, "funcgraph_exit") == 0) &&
               type_find_int(type, "depth")) {
        *figure = (struct figure){.kind = is_call ? FIGURE_CALL : FIGURE_RETURN,
                                  .timing.ts = figure->timing.ts,
                                  .depth = type_find_int(type, "depth"),
                                  .name = find_present(type, "func")};
    } else if (figure->timing.start) {
        bind_interval(figure, type);
    } else if (strcmp(type->event, COUNTER_EVENT) == 0 && find_text(type, "name")) {
        figure->value = find_present(type, "value");
        if (figure->value && storage_kind(figure->value->storage) <= VALUE_FLOAT) {
            figure->kind = FIGURE_COUNTER;
            figure->name = find_text(type, "name");
        }
    }
    if (figure->timing.start || figure->kind == FIGURE_COUNTER ||
        (figure->phase && !figure->is_marker))
        figure->process = find_text(type, "process");
    figure->notes = mem_alloc(type->field_count, sizeof *figure->notes);
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++)
        if (field->storage && !is_shown(figure, field))
            figure->notes[figure->note_count++] = field;
}

void figure_free(struct figure *figure)
{
    free(figure->notes);
}

static struct value value_of(const struct pen *pen, const struct field *field)
{
    return record_value(pen->record, field);
}

/* pid 0 is a different task on each CPU. */
static struct owner *owner_of(const struct pen *pen)
{
    struct owners *owners = pen->tracks->owners;
    if (pen->task.pid > 0 && !(pen->figure->prefers_cpu && pen->cpu >= 0))
        return owners_thread(owners, &pen->task);
    return pen->cpu >= 0 ? owners_cpu(owners, pen->cpu, pen->task.ts)
                         : owners_trace(owners, pen->task.ts);
}

static void put(struct pen *pen, struct owner *owner, enum mark_type type)
{
    pen->mark.type = type;
    tracks_put(pen->tracks, owner, &pen->mark);
}

static void put_edge(struct pen *pen, struct owner *owner, enum mark_type type)
{
    pen->mark.type = type;
    tracks_put_edge(pen->tracks, owner, &pen->mark);
}

/* A track that is not the thread's own does not tell who wrote to it. */
static struct owner *note_task(struct pen *pen, struct owner *owner)
{
    if (owner->kind != OWNER_THREAD && pen->task.pid >= 0) {
        pen->notes[pen->mark.note_count++] =
            (struct note){"_pid", value_int(pen->task.pid), HINT_NONE};
        owners_note(pen->tracks->owners, &pen->task);
    }
    return owner;
}

static void put_end(struct tracks *tracks, struct owner *owner, uint64_t track, int64_t ts)
{
    tracks_put(tracks, owner, &(struct mark){.type = MARK_END, .ts = ts, .track = track});
}

static struct value keep_text(const struct pen *pen, const char *first, struct value a,
                              const char *middle, struct value b)
{
    size_t size = strlen(first) + strlen(middle) + 2 * CAUSE_TEXT_LIMIT + 1;
    char *text = arena_take(&pen->tracks->owners->packets->arena, size);
    snprintf(text, size, "%s%.*s%s%.*s", first, (int)MIN(a.size, CAUSE_TEXT_LIMIT),
             a.size ? a.bytes : "", middle, (int)MIN(b.size, CAUSE_TEXT_LIMIT),
             b.size ? b.bytes : "");
    return value_text(text);
}

/* A piece of an explanation lies under the task that is explained, and is named in words such as
 * "server: behind hog". Returns the name of its track. */
static struct value name_cause(struct pen *pen)
{
    const struct cause_fields *why = &pen->figure->why;
    struct value cause = value_of(pen, why->cause), by = value_of(pen, why->by);
    bool is_queued = value_is(value_of(pen, why->state), "runnable");
    struct value words =
        value_is(cause, "self")   ? value_text("running")
        : value_is(cause, "idle") ? value_text("waiting on an idle CPU")
        : value_is(cause, "task") ? keep_text(pen, "behind ", by, "", NO_VALUE)
        : value_is(cause, "sleep")
            ? keep_text(pen, by.size ? "asleep until " : "asleep", by, "", NO_VALUE)
        : value_is(cause, "unknown")
            ? cause
            : keep_text(pen, is_queued ? "behind " : "interrupted by ", cause, " ", by);
    bool is_of_other = record_int_or(pen->record, pen->figure->depth, 0) > 0 && why->comm;
    pen->mark.name =
        is_of_other ? keep_text(pen, "", value_of(pen, why->comm), ": ", words) : words;
    if (why->of_pid)
        pen->task = (struct sighting){.ts = pen->task.ts,
                                      .pid = record_id(pen->record, why->of_pid),
                                      .name = value_of(pen, why->of_comm)};
    return keep_text(pen, "why ", value_of(pen, why->of_name), "", NO_VALUE);
}

static void draw_interval(struct pen *pen, struct interval when)
{
    const struct figure *figure = pen->figure;
    pen->task.ts = pen->mark.ts = when.start;
    pen->mark.type = MARK_BEGIN;
    struct value track = figure->why.cause ? name_cause(pen) : value_text(pen->record->type->event);
    struct owner *owner = owner_of(pen);
    struct value kind = value_of(pen, figure->slice_kind);
    uint64_t depth = (uint64_t)record_int_or(pen->record, figure->depth, 0);
    if (kind.kind && !value_is(kind, "async") && owner->kind == OWNER_THREAD &&
        depth < NESTING_DEPTH_LIMIT &&
        tracks_put_nested(pen->tracks, owner, value_is(kind, "function") ? kind : track, pen->mark,
                          when.end, (int32_t)depth))
        return;
    pen->mark.track = tracks_lane(pen->tracks, owner, track, when.start, when.end);
    put(pen, owner, MARK_BEGIN);
    put_end(pen->tracks, owner, pen->mark.track, when.end);
}

/* The category tells the reader to make a `counter` of it again. */
static void draw_counter_record(struct pen *pen)
{
    struct owners *owners = pen->tracks->owners;
    int64_t ts = pen->mark.ts;
    struct owner *owner =
        pen->cpu >= 0 ? owners_cpu(owners, pen->cpu, ts) : owners_trace(owners, ts);
    struct drawn_track track = {.name = pen->mark.name, .is_counter = true};
    if (pen->task.tgid > 0)
        track.parent = owners_process_track(owners, pen->task.tgid, pen->task.process_name, ts);
    else if (pen->cpu >= 0)
        track.parent = owner->track;
    track.uuid = track_uuid((track.parent ^ owner->track) + SALT_COUNTER, track.name);
    pen->mark.track = tracks_describe(pen->tracks, owner, track, ts);
    pen->mark.category = value_text(COUNTER_CATEGORY);
    pen->mark.number = value_of(pen, pen->figure->value);
    put(pen, owner, MARK_COUNTER);
}

/* Going by depth, a call whose return was filtered out or lost is closed by what comes next. */
static void draw_call(struct pen *pen)
{
    static const struct counter_kind stray = {
        "perfetto_returns_left_out", "function returns whose call is not in the trace", false};
    static const struct counter_kind deep = {
        "perfetto_calls_too_deep", "function calls and returns left out, past a depth of 63", true};
    struct counters *counters = pen->tracks->owners->packets->counters;
    uint64_t depth = (uint64_t)record_int(pen->record, pen->figure->depth);
    if (depth > 63) {
        counters_add(counters, &deep, 1);
        return;
    }
    struct owner *owner = owner_of(pen);
    struct drawn_track track = {.uuid = track_uuid(owner->track, value_int(SALT_CALLS)),
                                .parent = owner->track,
                                .name = value_text("function_graph")};
    pen->mark.track = tracks_describe(pen->tracks, owner, track, pen->mark.ts);
    bool is_call = pen->figure->kind == FIGURE_CALL;
    counters_add(counters, &stray, !is_call && !(owner->calls >> depth & 1));
    for (int open = __builtin_popcountll(owner->calls >> depth); open > 0; open--)
        tracks_put_edge(pen->tracks, owner,
                        &(struct mark){.type = MARK_END, .ts = pen->mark.ts, .track = track.uuid});
    owner->calls &= (UINT64_C(1) << depth) - 1;
    if (!is_call)
        return;
    owner->calls |= UINT64_C(1) << depth;
    char room[NUMBER_ROOM];
    struct value *name = &pen->mark.name;
    if (name->kind == VALUE_INT || name->kind == VALUE_UINT)
        *name = value_string(room, (size_t)(put_hex(room, name->u) - room));
    pen->mark.category = track.name;
    put_edge(pen, note_task(pen, owner), MARK_BEGIN);
    *name = NO_VALUE;
}

/* A track that is not the thread's own: one of async slices, a counter, or one that the record
 * names. Those that several threads write to are on the trace's sequence, which keeps their order.
 */
static struct owner *choose_other_track(struct pen *pen, bool is_async, bool is_counter)
{
    const struct figure *figure = pen->figure;
    struct owners *owners = pen->tracks->owners;
    int64_t ts = pen->mark.ts;
    int32_t tgid = figure->tgid ? record_id(pen->record, figure->tgid) : pen->task.tgid;
    bool is_shared = figure->is_marker || is_async || pen->task.pid <= 0;
    struct owner *owner = is_shared ? owners_trace(owners, ts) : owner_of(pen);
    struct value name = value_of(pen, figure->track_name);
    struct drawn_track track = {
        .parent = !is_shared ? owner->track
                  : tgid > 0 ? owners_process_track(owners, tgid, pen->task.process_name, ts)
                             : 0,
        .name = name.size ? name : pen->mark.name,
        .is_counter = is_counter};
    uint64_t scope = (uint64_t)owners->packets->machine << 8;
    if (figure->track) {
        /* An async slice may begin in one process and end in another. */
        scope =
            (is_async ? scope : scope ^ track.parent) + (is_counter ? SALT_COUNTER : SALT_GIVEN);
        track.uuid = track_uuid(scope, value_of(pen, figure->track));
    } else {
        scope = (scope ^ track.parent) + (is_counter ? SALT_COUNTER : SALT_ASYNC);
        track.uuid = track_uuid(track_uuid(scope, track.name), value_of(pen, figure->cookie));
    }
    pen->mark.track = tracks_describe(pen->tracks, owner, track, ts);
    return owner;
}

static void draw_phase(struct pen *pen)
{
    const struct figure *figure = pen->figure;
    struct value letters = value_of(pen, figure->phase), number = value_of(pen, figure->value);
    int phase = letters.size == 1 && letters.bytes[0] ? letters.bytes[0] : 'I';
    bool is_counter = phase == 'C' && value_is_number(number), is_async = strchr("SFGHben", phase);
    bool is_elsewhere =
        is_counter || is_async || figure->track_name || (figure->track && pen->task.pid <= 0);
    if (!is_elsewhere && pen->task.tgid <= 0) {
        pen->task.tgid = record_id(pen->record, figure->tgid);
        pen->task.tgid_is_sure = false;
    }
    struct owner *owner =
        is_elsewhere ? choose_other_track(pen, is_async, is_counter) : owner_of(pen);
    if (is_counter || (figure->is_marker && strchr("EFHe", phase)))
        pen->mark.note_count = 0;
    note_task(pen, owner);
    if (is_counter) {
        pen->mark.name = pen->mark.category = NO_VALUE;
        pen->mark.number = number;
        put(pen, owner, MARK_COUNTER);
    } else if (strchr("EFHe", phase)) {
        /* An end that has a name closes only a slice of that name. */
        pen->mark.name = pen->mark.category = NO_VALUE;
        put_edge(pen, owner, MARK_END);
    } else if (phase == 'X' && figure->duration) {
        int64_t duration = MAX(record_int(pen->record, figure->duration), 0);
        put(pen, owner, MARK_BEGIN);
        put_end(pen->tracks, owner, pen->mark.track, time_add(pen->mark.ts, duration));
    } else if (!strchr("BSGb", phase)) {
        put(pen, owner, MARK_INSTANT);
    } else if (!(figure->is_marker && is_async && tracks_is_open(pen->tracks, pen->mark.track))) {
        /* As in Perfetto, a marker's async slice that is begun twice counts once. */
        put_edge(pen, owner, MARK_BEGIN);
    }
}

/* `ros2` for ros2:callback_start. */
static struct value category_of(const struct figure *figure, const char *event, bool is_interval)
{
    const char *colon = strchr(event, ':');
    if (figure->is_marker)
        return value_text("marker");
    if (strcmp(event, TRACK_EVENT) == 0)
        return NO_VALUE;
    return is_interval ? value_text(event)
           : colon     ? value_string(event, (size_t)(colon - event))
                       : value_text("event");
}

void draw_record(struct tracks *tracks, const struct bundles *bundles, const struct figure *figure,
                 const struct dialect *dialect, const struct record *record, enum moment moment,
                 struct interval when)
{
    int64_t ts = when.end;
    bool is_interval = moment == MOMENT_INTERVAL;
    struct note *notes =
        arena_take(&tracks->owners->packets->arena, (figure->note_count + 1) * sizeof *notes);
    for (size_t i = 0; i < figure->note_count; i++) {
        const struct field *field = figure->notes[i];
        bool is_drawn =
            is_interval && (field == figure->timing.start || field == figure->timing.dur);
        notes[i] = (struct note){field->name, is_drawn ? NO_VALUE : record_value(record, field),
                                 (enum hint)field->hint};
    }
    const char *event = record->type->event;
    struct pen pen = {
        .tracks = tracks,
        .figure = figure,
        .notes = notes,
        .record = record,
        .task = record_sighting(record, &dialect->current, ts),
        .cpu = record_id(record, dialect->cpu),
        .mark = {.ts = ts,
                 .name = figure->name ? record_value(record, figure->name) : value_text(event),
                 .category = figure->category ? record_value(record, figure->category)
                                              : category_of(figure, event, is_interval),
                 .notes = notes,
                 .note_count = figure->note_count},
    };
    pen.task.process_name = record_value(record, figure->process);
    if (!dialect->current.pid && pen.cpu >= 0 && !is_interval)
        pen.task.pid = bundles_current_pid(bundles, (size_t)pen.cpu);
    if (is_interval)
        draw_interval(&pen, when);
    else if (figure->kind == FIGURE_COUNTER)
        draw_counter_record(&pen);
    else if (figure->kind == FIGURE_PHASE)
        draw_phase(&pen);
    else if (figure->kind == FIGURE_INSTANT)
        put(&pen, note_task(&pen, owner_of(&pen)), MARK_INSTANT);
    else
        draw_call(&pen);
}

void draw_vector(struct tracks *tracks, const struct dialect *dialect, const struct record *record,
                 int64_t ts)
{
    bool is_nmi = dialect->event == EVENT_NMI;
    int64_t start =
        is_nmi ? MAX(time_subtract(ts, MAX(record_int(record, dialect->number), 0)), 0) : ts;
    struct owner *owner = owners_cpu(tracks->owners, record_id(record, dialect->cpu), start);
    struct drawn_track track = {track_uuid(owner->track + is_nmi, value_int(SALT_VECTORS)),
                                owner->track, .name = value_text(is_nmi ? "NMI" : "vectors")};
    struct mark begin = {MARK_BEGIN, start, tracks_describe(tracks, owner, track, start),
                         is_nmi            ? track.name
                         : dialect->vector ? value_text(dialect->vector)
                                           : record_value(record, dialect->name),
                         .category = value_text("irq")};
    struct mark end = {.type = MARK_END, .ts = ts, .track = begin.track};
    tracks->owners->packets->aside.is_for_viewer = true;
    if (tracks_is_open(tracks, begin.track)) /* they do not nest */
        tracks_put_edge(tracks, owner, &end);
    if (dialect->event != EVENT_VECTOR_EXIT)
        tracks_put_edge(tracks, owner, &begin);
    if (is_nmi)
        tracks_put_edge(tracks, owner, &end);
    tracks->owners->packets->aside.is_for_viewer = false;
}

void draw_loss(struct tracks *tracks, const struct loss *loss, int64_t ts)
{
    const struct note notes[] = {
        {"_ts", value_int(ts), HINT_TIME}, {"_cpu", loss->cpu, HINT_NONE},
        {"count", loss->count, HINT_NONE}, {"since", loss->since, HINT_TIME},
        {"until", loss->until, HINT_TIME},
    };
    int64_t start = loss->since.kind == VALUE_INT ? MAX(MIN(loss->since.i, ts), 0) : ts;
    int64_t end = loss->until.kind == VALUE_INT ? MAX(loss->until.i, start) : ts;
    struct owner *owner = loss->cpu.kind && loss->cpu.u <= INT32_MAX
                              ? owners_cpu(tracks->owners, (int32_t)loss->cpu.i, start)
                              : owners_trace(tracks->owners, start);
    struct mark mark = {.type = MARK_BEGIN,
                        .ts = start,
                        .name = value_text("lost events"),
                        .category = value_text(LOST_EVENT),
                        .notes = notes,
                        .note_count = COUNT_OF(notes)};
    mark.track = tracks_lane(tracks, owner, mark.name, start, end);
    tracks_put(tracks, owner, &mark);
    tracks_put(tracks, owner, &(struct mark){MARK_END, end, mark.track, .category = mark.category});
}

void draw_counter(struct tracks *tracks, struct value name, struct value number, bool counts_time,
                  int64_t ts)
{
    struct owner *owner = owners_trace(tracks->owners, ts);
    uint64_t scope = (uint64_t)tracks->owners->packets->machine << 8 | counts_time;
    struct drawn_track track = {track_uuid(scope, name), 0, name, true, counts_time};
    tracks_put(tracks, owner,
               &(struct mark){MARK_COUNTER, ts, tracks_describe(tracks, owner, track, ts),
                              .number = number});
}
