/* Android's log and its frame timeline. */
#include <inttypes.h>

#include "perfetto/frames.h"
#include "read/perfetto/scan.h"

enum { LOG_PRIO_INFO = 4 };

/* A line of the binary event log has arguments in place of text. */
static struct value log_text(struct buffer *text, const Pf__LogLine *line)
{
    text->size = 0;
    buffer_add(text, line->message.data, line->message.len);
    for (size_t i = 0; i < line->n_args; i++) {
        const Pf__LogArgument *argument = line->args[i];
        buffer_repeat(text, " ", text->size > 0);
        buffer_add(text, argument->name.data, argument->name.len);
        buffer_add_byte(text, '=');
        buffer_repeat(text, "\"", argument->has_string_value != 0);
        buffer_add(text, argument->string_value.data, argument->string_value.len);
        if (argument->has_string_value)
            buffer_add_byte(text, '"');
        else if (argument->has_int_value)
            buffer_format(text, "%" PRId64, argument->int_value);
        else if (argument->has_float_value)
            buffer_format(text, "%f", (double)argument->float_value);
    }
    const char *bytes = buffer_text(text);
    return value_string(bytes, text->size);
}

void scan_logs(struct scan *scan, const Pf__Logs *logs)
{
    static const struct counter_kind failed = {
        "perfetto_log_errors", "lines of the log that the recorder could not parse", true};
    for (size_t i = 0; i < logs->n_events; i++) {
        const Pf__LogLine *line = logs->events[i];
        struct record_head head = {.stamp = {PF_CLOCK_REALTIME, line->timestamp},
                                   .pid = line->tid > 0 ? value_int(line->tid) : NO_VALUE,
                                   .tgid = line->pid > 0 ? value_int(line->pid) : NO_VALUE};
        struct buffer *item = scan_begin_record(scan, SORTED_RECORD, value_text(LOG_EVENT), head);
        item_add_field(item, "prio", value_int(line->prio ? line->prio : LOG_PRIO_INFO));
        item_add_field(item, "tag", line->has_tag ? value_of_bytes(line->tag) : NO_VALUE);
        item_add_field(item, "msg", log_text(&scan->scratch, line));
        scan_end(scan, true);
    }
    if (logs->stats)
        counters_add(scan->feed->counters, &failed, logs->stats->num_failed);
}

static void put_frame(struct scan *scan, struct stamp stamp, const char *kind,
                      const ProtobufCMessage *frame)
{
    struct record_head head = {
        .stamp = stamp, .tgid = message_get(frame, "pid"), .key = message_get(frame, "cookie").i};
    struct buffer *item = scan_begin_record(scan, SORTED_OPENING, value_text(FRAME_EVENT), head);
    item_add_field(item, "kind", value_text(kind));
    for (size_t i = 0; i < FRAME_FIELD_COUNT; i++)
        item_add_field(item, frame_fields[i], frame_get(frame, i, &scan->scratch));
    scan_end(scan, true);
}

/* Each layer of an app repeats what is expected of the app's frame. As in trace_processor, the
 * first stands for all. They come close together, so a few are enough to remember. */
static bool is_repeated(struct scan *scan, const Pf__SurfaceFrame *frame)
{
    uint64_t key =
        hash_mix(hash_mix((uint64_t)frame->token) ^ (uint32_t)frame->pid) + scan->machine;
    uint64_t *known = &scan->expected_frames[key % COUNT_OF(scan->expected_frames)];
    bool was_known = *known == key;
    *known = key;
    return was_known;
}

void scan_frame(struct scan *scan, const Pf__FrameTimeline *event, struct stamp stamp)
{
    /* Android stamps a frame that was never shown with a time near the end of the range. */
    static const int64_t never = INT64_MAX - 10 * NS_PER_SECOND;
    if (stamp.ns >= never || stamp.ns <= -never)
        return;
    if (event->expected_display)
        put_frame(scan, stamp, "expected", &event->expected_display->base);
    if (event->actual_display)
        put_frame(scan, stamp, "actual", &event->actual_display->base);
    if (event->expected_surface && !is_repeated(scan, event->expected_surface))
        put_frame(scan, stamp, "expected", &event->expected_surface->base);
    if (event->actual_surface)
        put_frame(scan, stamp, "actual", &event->actual_surface->base);
    if (event->end) {
        struct record_head head = {.stamp = stamp, .key = event->end->cookie};
        scan_begin_record(scan, SORTED_CLOSING, NO_VALUE, head);
        scan_end(scan, true);
    }
}
