#include "read/ctf/worker/events.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "kernel/trace_flags.h"
#include "read/ctf/worker/node.h"
#include "read/ctf/worker/prev_state.h"
#include "stream/loss.h"

/* In the order of the record's fields, and of their claims to a name. */
enum scope { SCOPE_PAYLOAD, SCOPE_SPECIFIC, SCOPE_COMMON, SCOPE_PACKET, SCOPE_COUNT };

/* Where the envelope comes from, the best first. perf has no contexts: it puts these in front of
 * the tracepoint's own fields. */
static const struct origin {
    const char *name;
    enum envelope envelope;
    bool in_payload;
} origins[] = {
    {"perf_cpu", ENVELOPE_CPU, true},
    {"cpu_id", ENVELOPE_CPU, false},
    {"perf_tid", ENVELOPE_PID, true},
    {"tid", ENVELOPE_PID, false},
    {"vtid", ENVELOPE_PID, false},
    {"perf_pid", ENVELOPE_TGID, true},
    {"pid", ENVELOPE_TGID, false},
    {"vpid", ENVELOPE_TGID, false},
    {"procname", ENVELOPE_COMM, false},
    {"common_flags", ENVELOPE_CONTEXT, true},
    {"common_preempt_count", ENVELOPE_PREEMPT_COUNT, true},
};

struct mapping {
    struct shape *shape;
    struct node scopes[SCOPE_COUNT];
    size_t value_count;
    /* Places among the values; 0 if there is none. */
    size_t envelope[ENVELOPE_COUNT], prev_state;
    struct ctf_kernel kernel;
};

struct builder {
    struct node_namer namer;
    struct mapping *mapping;
    enum scope scope;
    bool is_switch;
    const struct origin *chosen[ENVELOPE_COUNT];
};

/* The library leaves most of these out by itself, but not when their types are unusual. */
static bool is_bookkeeping(const char *name)
{
    static const char *const names[] = {
        "content_size",  "packet_size",       "packet_seq_num", "timestamp_begin",
        "timestamp_end", "events_discarded",  "magic",          "uuid",
        "stream_id",     "stream_instance_id"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void offer_to_envelope(struct builder *builder, const char *name, const struct node *leaf)
{
    bool is_integer = leaf->kind == NODE_SIGNED || leaf->kind == NODE_UNSIGNED;
    for (const struct origin *origin = origins; origin < origins + COUNT_OF(origins); origin++) {
        const struct origin **chosen = &builder->chosen[origin->envelope];
        if (strcmp(name, origin->name) == 0 && (!*chosen || origin < *chosen) &&
            origin->in_payload == (builder->scope == SCOPE_PAYLOAD) &&
            (origin->envelope == ENVELOPE_COMM ? leaf->kind == NODE_STRING : is_integer)) {
            *chosen = origin;
            builder->mapping->envelope[origin->envelope] = leaf->first;
        }
    }
}

/* LTTng 2.12 labels the number with the names of other bits than those that it records. */
static void claim_prev_state(struct mapping *mapping, struct node *leaf)
{
    if (mapping->kernel.is_lttng && leaf->kind == NODE_SIGNED_ENUM)
        leaf->kind = NODE_SIGNED;
    if (mapping->kernel.is_lttng && leaf->kind == NODE_UNSIGNED_ENUM)
        leaf->kind = NODE_UNSIGNED;
    if (leaf->kind == NODE_SIGNED || leaf->kind == NODE_UNSIGNED)
        mapping->prev_state = leaf->first;
}

/* Limits are checked here, since a writer that has refused something cannot carry the message. */
static bool check_name(const char *name)
{
    return strlen(name) < NAME_LIMIT ||
           error_set("the name %.40s... is past the limit of %d bytes", name, NAME_LIMIT - 1);
}

static inline bool check_size(struct ctf_events *events, size_t count)
{
    const struct value *values = events->values;
    uint64_t total = 0;
    for (size_t i = ENVELOPE_COUNT; i < count; i++)
        total += values[i].size;
    events->volume += total;
    if (LIKELY(total <= STRING_LIMIT))
        return true;
    for (size_t i = ENVELOPE_COUNT; i < count; i++)
        if (values[i].size > STRING_LIMIT)
            return error_set("a string or array is past the limit of %d MiB", STRING_LIMIT >> 20);
    return total <= TABLE_LIMIT / 2 ||
           error_set("an event is past the limit of %d MiB", TABLE_LIMIT >> 21);
}

static bool add_field(struct node_namer *namer, const char *name, enum hint hint, struct node *leaf)
{
    struct builder *builder = (struct builder *)namer;
    struct mapping *mapping = builder->mapping;
    bool in_payload = builder->scope == SCOPE_PAYLOAD;
    if (namer->next == FIELD_LIMIT)
        return error_set("more than the limit of %d fields", FIELD_LIMIT - ENVELOPE_COUNT);
    if (!leaf->array_kind)
        offer_to_envelope(builder, name, leaf);
    if (builder->is_switch && in_payload && !leaf->array_kind && strcmp(name, "prev_state") == 0)
        claim_prev_state(mapping, leaf);
    char *unique = mem_string(name);
    while (!*unique || is_envelope_name(unique) || shape_find(mapping->shape, unique) >= 0) {
        char *longer = mem_format(in_payload ? "%s_" : "ctx_%s", unique);
        free(unique);
        unique = longer;
    }
    shape_add(mapping->shape, unique, mapping->prev_state == leaf->first ? HINT_NONE : hint);
    bool ok = check_name(unique);
    free(unique);
    return ok;
}

/* NULL if the event has no such scope. */
static ALWAYS_INLINE const bt_field *scope_field(const bt_event *event, enum scope scope)
{
    switch (scope) {
    case SCOPE_PAYLOAD:
        return bt_event_borrow_payload_field_const(event);
    case SCOPE_SPECIFIC:
        return bt_event_borrow_specific_context_field_const(event);
    case SCOPE_COMMON:
        return bt_event_borrow_common_context_field_const(event);
    default:
        return bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(event));
    }
}

static bool build_mapping(struct mapping *mapping, const bt_event *event, const char *trace)
{
    const char *name = bt_event_class_get_name(bt_event_borrow_class_const(event));
    if (!name || !*name)
        name = "unnamed";
    /* An event of the trace must not pass for our marker. */
    mapping->shape = shape_new_event(strcmp(name, LOST_EVENT) == 0 ? LOST_EVENT "_" : name, trace);
    mapping->kernel =
        ctf_kernel_of(bt_stream_borrow_trace_const(bt_event_borrow_stream_const(event)));
    struct builder builder = {.namer = {.add = add_field, .next = ENVELOPE_COUNT},
                              .mapping = mapping,
                              .is_switch = strcmp(name, "sched_switch") == 0 ||
                                           strcmp(name, "sched:sched_switch") == 0};
    for (; builder.scope < SCOPE_COUNT; builder.scope++) {
        const bt_field *field = scope_field(event, builder.scope);
        builder.namer.skips = builder.scope == SCOPE_PACKET ? is_bookkeeping : NULL;
        if (field && !node_build(&mapping->scopes[builder.scope],
                                 bt_field_borrow_class_const(field), &builder.namer))
            return error_wrap("event %.80s", name);
    }
    mapping->value_count = builder.namer.next;
    return check_name(name);
}

static struct mapping *find_mapping(struct ctf_events *events, const bt_event *event)
{
    int64_t key = (int64_t)(intptr_t)bt_event_borrow_class_const(event);
    struct mapping *mapping = int_map_find(&events->mappings, key);
    if (LIKELY(mapping))
        return mapping;
    events->mappings.value_size = sizeof *mapping;
    mapping = int_map_add(&events->mappings, key);
    return build_mapping(mapping, event, events->trace) ? mapping : NULL;
}

/* All but the time, whose place stands in for what the event does not have. */
static void fill_envelope(const struct mapping *mapping, struct value *values)
{
    values[ENVELOPE_TS] = NO_VALUE;
    for (size_t i = ENVELOPE_CPU; i < ENVELOPE_COUNT; i++) {
        /* An id of -1 is how perf says that it does not know. */
        struct value value = values[mapping->envelope[i]];
        values[i] = value.kind == VALUE_INT && value.i < 0 ? NO_VALUE : value;
    }
    if (values[ENVELOPE_CONTEXT].kind) {
        uint64_t flags = values[ENVELOPE_CONTEXT].u;
        values[ENVELOPE_CONTEXT] = value_text(trace_flags_context(flags, mapping->kernel.version));
        values[ENVELOPE_IRQS_OFF] = value_int(trace_flags_irqs_off(flags));
    }
    if (values[ENVELOPE_PREEMPT_COUNT].kind)
        values[ENVELOPE_PREEMPT_COUNT] =
            value_int(trace_preempt_count(values[ENVELOPE_PREEMPT_COUNT].u));
}

bool ctf_events_put(struct ctf_events *events, const bt_event *event, struct value ts)
{
    struct mapping *mapping = find_mapping(events, event);
    struct value *values = events->values;
    if (!mapping)
        return false;
    for (enum scope scope = SCOPE_PAYLOAD; scope < SCOPE_COUNT; scope++)
        if (mapping->scopes[scope].child_count)
            node_read(&mapping->scopes[scope], scope_field(event, scope), values);
    if (!check_size(events, mapping->value_count))
        return false;
    fill_envelope(mapping, values);
    char letters[TASK_STATE_ROOM];
    struct value *state = &values[mapping->prev_state];
    if (mapping->prev_state && state->kind == VALUE_INT)
        *state = ctf_prev_state(&mapping->kernel, state->i, letters);
    values[ENVELOPE_TS] = ts;
    shape_put(mapping->shape, events->writer, values);
    return true;
}

void ctf_events_free(struct ctf_events *events)
{
    for (size_t i = 0; i < events->mappings.count; i++) {
        struct mapping *mapping = int_map_at(&events->mappings, i);
        shape_free(mapping->shape);
        for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
            node_free(&mapping->scopes[scope]);
    }
    int_map_free(&events->mappings);
}
