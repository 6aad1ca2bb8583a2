#include "write/perfetto/drawing.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/number.h"

/* Keep apart the uuids of different kinds of track under one parent. */
enum { SALT_CALLS = 1, SALT_ASYNC, SALT_COUNTER, SALT_GIVEN };

/* One record being drawn. */
struct pen {
    struct tracks *tracks;
    const struct figure *figure;
    const struct record *record;
    struct sighting task;
    int32_t cpu;
    struct mark mark;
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
        figure->track_name = find_text(type, "track_name");
        figure->duration = type_find_int(type, "duration");
    }
    figure->cookie = find_present(type, "cookie");
    figure->value = find_present(type, "value");
}

static void bind_interval(struct figure *figure, const struct type *type)
{
    bool is_run = strcmp(type->event, "sched_slice") == 0;
    figure->kind = FIGURE_INTERVAL;
    figure->prefers_cpu = is_run || strcmp(type->event, "irq_slice") == 0;
    figure->name = find_text(type, is_run                                     ? "comm"
                                   : strcmp(type->event, "thread_state") == 0 ? "state"
                                                                              : "name");
}

/* What the slice itself shows is not repeated as an annotation. */
static bool is_shown(const struct figure *figure, const struct field *field)
{
    if (is_envelope_name(field->name))
        return strcmp(field->name, "_cpu") != 0;
    bool names_slice = field == figure->name && figure->kind != FIGURE_INTERVAL;
    return names_slice || field == figure->start || field == figure->dur ||
           field == figure->phase || field == figure->tgid || field == figure->category ||
           field == figure->track || field == figure->track_name || field == figure->process ||
           (figure->is_marker && strcmp(field->name, "buf") == 0) ||
           (field == figure->name && strcmp(field->name, "name") == 0);
}

void figure_bind(struct figure *figure, const struct type *type)
{
    bool is_call = strcmp(type->event, "funcgraph_entry") == 0;
    bool is_track_event = strcmp(type->event, "track_event") == 0;
    figure->is_marker = strcmp(type->event, "tracing_mark_write") == 0;
    if (type_find_int(type, "start") && type_find_int(type, "dur")) {
        figure->start = type_find_int(type, "start");
        figure->dur = type_find_int(type, "dur");
    }
    if (figure->is_marker || is_track_event) {
        bind_phases(figure, type);
    } else if ((is_call || strcmp(type->event, "funcgraph_exit") == 0) &&
               type_find_int(type, "depth")) {
        *figure = (struct figure){.kind = is_call ? FIGURE_CALL : FIGURE_RETURN,
                                  .depth = type_find_int(type, "depth"),
                                  .name = find_present(type, "func")};
    } else if (figure->start) {
        bind_interval(figure, type);
    }
    if (figure->start)
        figure->kind = FIGURE_INTERVAL;
    if (figure->start || is_track_event)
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

static void put_end(struct tracks *tracks, struct owner *owner, uint64_t track, int64_t ts)
{
    tracks_put(tracks, owner, &(struct mark){.type = MARK_END, .ts = ts, .track = track});
}

static void draw_interval(struct pen *pen)
{
    static const struct counter_kind cut = {
        "perfetto_intervals_cut",
        "intervals cut at time 0, or of negative length and drawn as none", true};
    int64_t start = record_int(pen->record, pen->figure->start);
    int64_t end = time_add(start, record_int(pen->record, pen->figure->dur));
    counters_add(pen->tracks->owners->packets->counters, &cut, start < 0 || end < start);
    pen->task.ts = pen->mark.ts = start = MAX(start, 0);
    end = MAX(end, start);
    struct owner *owner = owner_of(pen);
    pen->mark.track =
        tracks_lane(pen->tracks, owner, value_text(pen->record->type->event), start, end);
    put(pen, owner, MARK_BEGIN);
    put_end(pen->tracks, owner, pen->mark.track, end);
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
    struct track track = {.uuid = track_uuid(owner->track, value_int(SALT_CALLS)),
                          .parent = owner->track,
                          .name = value_text("function_graph")};
    pen->mark.track = tracks_describe(pen->tracks, owner, track, pen->mark.ts);
    bool is_call = pen->figure->kind == FIGURE_CALL;
    counters_add(counters, &stray, !is_call && !(owner->calls >> depth & 1));
    for (int open = __builtin_popcountll(owner->calls >> depth); open > 0; open--)
        put_end(pen->tracks, owner, track.uuid, pen->mark.ts);
    owner->calls &= (UINT64_C(1) << depth) - 1;
    if (!is_call)
        return;
    owner->calls |= UINT64_C(1) << depth;
    char room[NUMBER_ROOM];
    struct value *name = &pen->mark.name;
    if (name->kind == VALUE_INT || name->kind == VALUE_UINT)
        *name = value_string(room, (size_t)(put_hex(room, name->u) - room));
    pen->mark.category = track.name;
    put(pen, owner, MARK_BEGIN);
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
    struct track track = {.parent = !is_shared ? owner->track
                                    : tgid > 0 ? owners_process_track(owners, tgid, ts)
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
    bool is_counter = phase == 'C' && value_is_number(number), is_async = strchr("SFben", phase);
    bool is_elsewhere =
        is_counter || is_async || figure->track_name || (figure->track && pen->task.pid <= 0);
    if (!is_elsewhere && pen->task.tgid <= 0) {
        pen->task.tgid = record_id(pen->record, figure->tgid);
        pen->task.tgid_is_sure = false;
    }
    struct owner *owner =
        is_elsewhere ? choose_other_track(pen, is_async, is_counter) : owner_of(pen);
    if (is_counter) {
        pen->mark = (struct mark){.ts = pen->mark.ts, .track = pen->mark.track, .number = number};
        put(pen, owner, MARK_COUNTER);
    } else if (strchr("EFe", phase)) {
        /* An end that has a name closes only a slice of that name. */
        pen->mark.name = pen->mark.category = NO_VALUE;
        if (figure->is_marker)
            pen->mark.note_count = 0;
        put(pen, owner, MARK_END);
    } else if (phase == 'X' && figure->duration) {
        int64_t duration = MAX(record_int(pen->record, figure->duration), 0);
        put(pen, owner, MARK_BEGIN);
        put_end(pen->tracks, owner, pen->mark.track, time_add(pen->mark.ts, duration));
    } else {
        put(pen, owner, strchr("BSb", phase) ? MARK_BEGIN : MARK_INSTANT);
    }
}

/* `ros2` for ros2:callback_start. */
static struct value category_of(const struct figure *figure, const char *event)
{
    const char *colon = strchr(event, ':');
    if (figure->is_marker)
        return value_text("marker");
    if (strcmp(event, "track_event") == 0)
        return NO_VALUE;
    return figure->kind == FIGURE_INTERVAL ? value_text(event)
           : colon                         ? value_string(event, (size_t)(colon - event))
                                           : value_text("event");
}

void draw_record(struct tracks *tracks, const struct bundles *bundles, const struct figure *figure,
                 const struct dialect *dialect, const struct record *record, int64_t ts)
{
    struct note *notes =
        arena_take(&tracks->owners->packets->arena, figure->note_count * sizeof *notes);
    for (size_t i = 0; i < figure->note_count; i++) {
        const struct field *field = figure->notes[i];
        notes[i] = (struct note){field->name, record_value(record, field), (enum hint)field->hint};
    }
    const char *event = record->type->event;
    struct pen pen = {
        .tracks = tracks,
        .figure = figure,
        .record = record,
        .task = record_sighting(record, &dialect->current, ts),
        .cpu = record_id(record, dialect->cpu),
        .mark = {.ts = ts,
                 .name = figure->name ? record_value(record, figure->name) : value_text(event),
                 .category = figure->category ? record_value(record, figure->category)
                                              : category_of(figure, event),
                 .notes = notes,
                 .note_count = figure->note_count},
    };
    pen.task.process_name = record_value(record, figure->process);
    if (!dialect->current.pid && pen.cpu >= 0 && figure->kind != FIGURE_INTERVAL)
        pen.task.pid = bundles_current_pid(bundles, (size_t)pen.cpu);
    if (figure->kind == FIGURE_INTERVAL)
        draw_interval(&pen);
    else if (figure->kind == FIGURE_PHASE)
        draw_phase(&pen);
    else if (figure->kind == FIGURE_INSTANT)
        put(&pen, owner_of(&pen), MARK_INSTANT);
    else
        draw_call(&pen);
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
    struct track track = {track_uuid(scope, name), 0, name, true, counts_time};
    tracks_put(tracks, owner,
               &(struct mark){MARK_COUNTER, ts, tracks_describe(tracks, owner, track, ts),
                              .number = number});
}
