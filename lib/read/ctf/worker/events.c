#include "read/ctf/worker/events.h"

#include "base/error.h"
#include "read/ctf/worker/fields.h"

void ctf_events_init(struct ctf_events *events, struct ctf_records *records)
{
    *events = (struct ctf_events){.records = records,
                                  .traces = MAP_OF(struct ctf_trace),
                                  .classes = INT_MAP_OF(struct ctf_class)};
}

struct ctf_trace *ctf_events_trace(struct ctf_events *events, const bt_stream *stream)
{
    const bt_trace *theirs = bt_stream_borrow_trace_const(stream);
    bool is_new;
    struct ctf_trace *trace = map_put(&events->traces, &theirs, sizeof theirs, &is_new);
    for (uint64_t i = 0; is_new && i < bt_trace_get_environment_entry_count(theirs); i++) {
        const char *name;
        const bt_value *value;
        bt_trace_borrow_environment_entry_by_index_const(theirs, i, &name, &value);
        if (bt_value_is_string(value))
            ctf_kernel_note(&trace->kernel, name, value_text(bt_value_string_get(value)));
        else if (bt_value_is_signed_integer(value))
            ctf_kernel_note(&trace->kernel, name, value_int(bt_value_integer_signed_get(value)));
    }
    return trace;
}

/* NULL if the event has no such scope. */
static const bt_field *scope_field(const bt_event *event, enum ctf_scope scope)
{
    switch (scope) {
    case CTF_PAYLOAD:
        return bt_event_borrow_payload_field_const(event);
    case CTF_SPECIFIC:
        return bt_event_borrow_specific_context_field_const(event);
    case CTF_COMMON:
        return bt_event_borrow_common_context_field_const(event);
    default:
        return bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(event));
    }
}

static bool build_class(struct ctf_events *events, struct ctf_class *class, const bt_event *event)
{
    class->trace = ctf_events_trace(events, bt_event_borrow_stream_const(event));
    class->name = bt_event_class_get_name(bt_event_borrow_class_const(event));
    bool ok = true;
    for (enum ctf_scope scope = CTF_PAYLOAD; ok && scope < CTF_SCOPE_COUNT; scope++) {
        const bt_field *data = scope_field(event, scope);
        if (!data)
            continue;
        class->scopes[scope] =
            ctf_field_from_library(class->trace, bt_field_borrow_class_const(data));
        ok = class->scopes[scope] && ctf_scope_number(class->scopes[scope], scope == CTF_PACKET);
    }
    return (ok && ctf_class_prepare(class)) ||
           error_wrap("event %.80s", class->name ? class->name : "");
}

/* Limits are checked here, since a writer that has refused something cannot carry the message. */
static bool check_size(const struct value *values, size_t count)
{
    uint64_t total = 0;
    for (size_t i = ENVELOPE_COUNT; i < count; i++) {
        if (values[i].size > STRING_LIMIT)
            return error_set("a string or array is past the limit of %d MiB", STRING_LIMIT >> 20);
        total += values[i].size;
    }
    return total <= CTF_EVENT_LIMIT ||
           error_set("an event is past the limit of %d MiB", CTF_EVENT_LIMIT >> 20);
}

bool ctf_events_put(struct ctf_events *events, const bt_event *event, struct value ts)
{
    int64_t key = (int64_t)(intptr_t)bt_event_borrow_class_const(event);
    struct ctf_class *class = int_map_find(&events->classes, key);
    if (!class && !build_class(events, class = int_map_add(&events->classes, key), event))
        return false;
    struct value *values = events->values;
    for (enum ctf_scope scope = CTF_PAYLOAD; scope < CTF_SCOPE_COUNT; scope++)
        if (ctf_scope_size(class->scopes[scope]))
            ctf_field_read(class->scopes[scope], scope_field(event, scope),
                           values + class->starts[scope], events->elements + class->starts[scope]);
    if (!check_size(values, class->value_count))
        return false;
    char letters[TASK_STATE_ROOM];
    ctf_class_complete(class, values, letters);
    values[ENVELOPE_TS] = ts;
    return ctf_records_put(events->records, class, values);
}
