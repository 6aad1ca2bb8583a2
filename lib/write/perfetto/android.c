#include "write/perfetto/android.h"

enum { FRAME_KIND = FRAME_FIELD_COUNT, FRAME_DISPLAY_TOKEN = 1 };
enum { LOG_PRIO, LOG_TAG, LOG_MSG, LOG_FIELD_COUNT };

void android_bind(struct android_binding *binding, const struct type *type)
{
    static const char *const log_fields[LOG_FIELD_COUNT] = {"prio", "tag", "msg"};
    bool is_frame = strcmp(type->event, FRAME_EVENT) == 0 && timing_find(type).start;
    if (!is_frame && strcmp(type->event, LOG_EVENT) != 0)
        return;
    size_t count = is_frame ? FRAME_FIELD_COUNT + 1 : LOG_FIELD_COUNT;
    for (size_t i = 0; i < count; i++)
        binding->fields[i] = type_find(type, !is_frame         ? log_fields[i]
                                             : i == FRAME_KIND ? "kind"
                                                               : frame_fields[i]);
    binding->process = type_find(type, "process");
    /* With fields of its own, it is drawn like any other record, so that those are kept. */
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        bool has_place =
            !field->storage || *field->name == '_' || field == binding->process ||
            (is_frame && (!strcmp(field->name, "start") || !strcmp(field->name, "dur")));
        for (size_t i = 0; i < count; i++)
            has_place |= field == binding->fields[i];
        if (!has_place)
            return;
    }
    binding->kind = is_frame ? ANDROID_FRAME : ANDROID_LOG;
}

static struct value clean_value(struct packets *packets, const struct record *record,
                                const struct field *field)
{
    struct value value = record_value(record, field);
    return value.kind == VALUE_STRING ? packets_text(packets, value) : value;
}

static void put_frame_event(struct packets *packets, Pf__FrameTimeline event, int64_t ts)
{
    Pf__Packet packet = PF__PACKET__INIT;
    SET_FIELD(packet, timestamp, (uint64_t)ts);
    packet.frame_timeline_event = &event;
    packets_put(packets, &packet);
}

static bool put_frame(struct android *android, const struct android_binding *binding,
                      const struct record *record, int32_t tgid, struct interval when)
{
    struct packets *packets = android->owners->packets;
    Pf__DisplayFrame display = PF__DISPLAY_FRAME__INIT, end = PF__DISPLAY_FRAME__INIT;
    Pf__SurfaceFrame surface = PF__SURFACE_FRAME__INIT;
    Pf__FrameTimeline event = PF__FRAME_TIMELINE__INIT, last = PF__FRAME_TIMELINE__INIT;
    struct value kind = record_value(record, binding->fields[FRAME_KIND]);
    bool is_surface = record_value(record, binding->fields[FRAME_DISPLAY_TOKEN]).kind;
    bool is_actual = value_is(kind, "actual");
    ProtobufCMessage *frame = is_surface ? &surface.base : &display.base;
    for (size_t i = 0; i < FRAME_FIELD_COUNT; i++)
        if (!frame_set(frame, i, clean_value(packets, record, binding->fields[i])))
            return false;
    if (tgid <= 0 || !message_get(frame, "token").kind ||
        !(is_actual || value_is(kind, "expected")))
        return false;
    /* Negative, and so unlike the cookies of a trace that this one is appended to. */
    SET_FIELD(end, cookie, -++android->frame_count);
    message_set(frame, "cookie", value_int(end.cookie));
    message_set(frame, "pid", value_int(tgid));
    if (is_surface)
        *(is_actual ? &event.actual_surface : &event.expected_surface) = &surface;
    else
        *(is_actual ? &event.actual_display : &event.expected_display) = &display;
    last.end = &end;
    put_frame_event(packets, event, when.start);
    put_frame_event(packets, last, when.end);
    return true;
}

/* The log's times are on the wall clock, so this makes that the trace's. */
static void put_wall_clock(struct packets *packets, int64_t ts)
{
    Pf__Clock boot = PF__CLOCK__INIT, wall = PF__CLOCK__INIT;
    SET_FIELD(boot, clock_id, PF_CLOCK_BOOTTIME);
    SET_FIELD(wall, clock_id, PF_CLOCK_REALTIME);
    SET_FIELD(boot, timestamp, (uint64_t)ts);
    SET_FIELD(wall, timestamp, (uint64_t)ts);
    packets_put_snapshot(packets, 0, &boot, &wall);
}

static bool put_log(struct android *android, const struct android_binding *binding,
                    const struct record *record, struct sighting task)
{
    struct packets *packets = android->owners->packets;
    Pf__LogLine line = PF__LOG_LINE__INIT;
    struct value tag = clean_value(packets, record, binding->fields[LOG_TAG]);
    if (!message_set(&line.base, "prio", record_value(record, binding->fields[LOG_PRIO])) ||
        !message_set(&line.base, "message",
                     clean_value(packets, record, binding->fields[LOG_MSG])) ||
        (tag.kind && !message_set(&line.base, "tag", tag)))
        return false;
    SET_FIELD(line, timestamp, task.ts);
    SET_FIELD(line, tid, MAX(task.pid, 0));
    SET_FIELD(line, pid, MAX(task.tgid, 0));
    if (!android->has_wall_clock)
        put_wall_clock(packets, task.ts);
    android->has_wall_clock = true;
    Pf__Packet packet = PF__PACKET__INIT;
    Pf__Logs logs = PF__LOGS__INIT;
    logs.events = &(Pf__LogLine *){&line};
    logs.n_events = 1;
    packet.android_log = &logs;
    packets_put(packets, &packet);
    return true;
}

bool android_put(struct android *android, const struct android_binding *binding,
                 const struct record *record, struct sighting task, struct interval when)
{
    task.process_name = record_value(record, binding->process);
    if (binding->kind == ANDROID_FRAME ? !put_frame(android, binding, record, task.tgid, when)
                                       : !put_log(android, binding, record, task))
        return false;
    owners_note(android->owners, &task);
    if (task.tgid > 0)
        owners_process_track(android->owners, task.tgid, task.process_name, when.start);
    return true;
}
