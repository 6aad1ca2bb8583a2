#include "read/payload/fields.h"
#include "read/perfetto/scan.h"
#include "read/perfetto/word_lists.h"

/* The record needs room for its own fields, and a name for the suffix that settles a clash. */
enum { ARGUMENT_LIMIT = PAYLOAD_FIELD_LIMIT - 16, PATH_LIMIT = PAYLOAD_NAME_LIMIT - 8 };
_Static_assert(ARGUMENT_LIMIT *(3 + PATH_LIMIT) <= UINT16_MAX, "a head has their size");
enum { ARGUMENT_DEPTH_LIMIT = 16, ARGUMENT_BYTES_LIMIT = 8 << 20 };

/* The arguments of one event being flattened. Nested names join with `_`. */
struct flat {
    struct scan *scan;
    struct proto_unpacker *unpacker;
    struct buffer *item;
    struct track_head *head;
    size_t start, count;
    bool has_left_out;
    char *path; /* has room for PATH_LIMIT bytes */
};

/* An Annotation or the older NestedValue, in one form. */
struct node {
    struct value name, scalar;
    enum hint hint;
    bool is_older; /* its children are NestedValues */
    const ProtobufCBinaryData *entries, *keys, *elements;
    size_t entry_count, element_count;
};

static size_t extend_path(struct flat *flat, size_t size, struct value name)
{
    if (size && size < PATH_LIMIT)
        flat->path[size++] = '_';
    char *to = flat->path + size, *end = to + MIN(name.size, PATH_LIMIT - size);
    for (const char *from = name.bytes; to < end; to++, from++)
        *to = (char)(*from ? *from : '_');
    return (size_t)(end - flat->path);
}

/* `place` is that of the name, if it is a shared text. */
static ALWAYS_INLINE void add_as(struct flat *flat, struct value name, uint32_t place,
                                 struct value value, enum hint hint)
{
    size_t size = value.kind >= VALUE_STRING ? value.size : 0;
    if (!value.kind)
        return;
    if (flat->count == ARGUMENT_LIMIT || size > STRING_LIMIT ||
        flat->item->size - flat->start + size > ARGUMENT_BYTES_LIMIT) {
        flat->has_left_out = true;
        return;
    }
    /* tk-writepf keeps these two as arguments. */
    if (name.size == 4 && (value_is(name, "_cpu") || value_is(name, "_pid")) &&
        value.kind == VALUE_INT && value.u <= INT32_MAX) {
        *(value_is(name, "_cpu") ? &flat->head->cpu : &flat->head->thread) = (int32_t)value.i;
        return;
    }
    flat->count++;
    char *to = buffer_extend(&flat->scan->argument_names, 3 + (place ? sizeof place : name.size));
    to[0] = (char)hint;
    to[1] = (char)value.kind;
    to[2] = (char)(place ? 0 : name.size);
    if (place)
        store_u32(to + 3, place);
    else
        memcpy(to + 3, name.bytes, name.size);
    shared_pack(&flat->scan->catalog->shared, flat->item, value);
}

static void add(struct flat *flat, size_t path_size, struct value value, enum hint hint)
{
    add_as(flat, path_size ? value_string(flat->path, path_size) : value_text("arg"), 0, value,
           hint);
}

static void add_hinted(struct flat *flat, struct value name, struct value value, enum hint hint)
{
    uint32_t place = name.kind ? shared_text_place(&flat->scan->catalog->shared, name) : 0;
    if (place && name.size <= PATH_LIMIT)
        add_as(flat, name, place, value, hint);
    else
        add(flat, extend_path(flat, 0, name), value, hint);
}

static void add_named(struct flat *flat, const char *name, struct value value)
{
    add_as(flat, value_text(name), 0, value, HINT_NONE);
}

/* Leaves the node as it is if the bytes are malformed. */
static void read_nested(struct flat *flat, struct node *node, ProtobufCBinaryData bytes)
{
    Pf__NestedValue from = PF__NESTED_VALUE__INIT;
    if (!unpack(flat->unpacker, &from.base, bytes)) {
        flat->has_left_out = true;
        return;
    }
    node->scalar = from.has_int_value      ? value_int(from.int_value)
                   : from.has_double_value ? value_float(from.double_value)
                   : from.has_bool_value   ? value_int(from.bool_value != 0)
                   : from.has_string_value ? value_of_bytes(from.string_value)
                                           : NO_VALUE;
    node->is_older = true;
    node->entries = from.dict_values;
    node->keys = from.dict_keys;
    node->entry_count = MIN(from.n_dict_keys, from.n_dict_values);
    node->elements = from.array_values;
    node->element_count = from.n_array_values;
    flat->has_left_out |= from.n_dict_keys < from.n_dict_values;
}

static struct value scalar_of(struct scan *scan, const Pf__Annotation *from)
{
    return from->has_int_value           ? value_int(from->int_value)
           : from->has_uint_value        ? value_uint(from->uint_value)
           : from->has_pointer_value     ? value_uint(from->pointer_value)
           : from->has_bool_value        ? value_int(from->bool_value != 0)
           : from->has_double_value      ? value_float(from->double_value)
           : from->has_string_value      ? value_of_bytes(from->string_value)
           : from->has_legacy_json_value ? value_of_bytes(from->legacy_json_value)
           : from->has_string_value_iid ? scan_needed(scan, INTERNED_STRING, from->string_value_iid)
                                        : NO_VALUE;
}

static struct node read_annotation(struct flat *flat, ProtobufCBinaryData bytes)
{
    Pf__Annotation from;
    unpack_clear(&from.base, &pf__annotation__descriptor);
    if (!unpack(flat->unpacker, &from.base, bytes)) {
        flat->has_left_out = true;
        return (struct node){0};
    }
    struct node node = {
        .name = from.has_name       ? value_of_bytes(from.name)
                : from.has_name_iid ? scan_needed(flat->scan, INTERNED_ARGUMENT_NAME, from.name_iid)
                                    : NO_VALUE,
        .scalar = scalar_of(flat->scan, &from),
        .hint = from.has_pointer_value ? HINT_HEX : HINT_NONE,
        .entries = from.dict_entries,
        .entry_count = from.n_dict_entries,
        .elements = from.array_values,
        .element_count = from.n_array_values,
    };
    if (from.has_nested_value)
        read_nested(flat, &node, from.nested_value);
    return node;
}

static struct node read_child(struct flat *flat, const struct node *parent,
                              ProtobufCBinaryData bytes)
{
    if (!parent->is_older)
        return read_annotation(flat, bytes);
    struct node node = {0};
    read_nested(flat, &node, bytes);
    return node;
}

/* The node lasts only until the next call: keeping all of a long array's nodes would take more
 * memory than a packet is allowed. */
static struct node read_element(struct flat *flat, const struct node *array, size_t index)
{
    flat->unpacker = &flat->scan->element_unpacker;
    proto_unpacker_reset(flat->unpacker, array->elements[index].len);
    struct node element = read_child(flat, array, array->elements[index]);
    flat->unpacker = &flat->scan->unpacker;
    return element;
}

/* False unless the elements are plain and of one kind. */
static bool add_array(struct flat *flat, size_t path_size, const struct node *node)
{
    struct buffer *bytes = &flat->scan->scratch;
    enum value_kind kind = VALUE_ABSENT;
    enum hint hint = HINT_NONE;
    bool has_negative = false, has_huge = false;
    bytes->size = 0;
    for (size_t i = 0; i < node->element_count && bytes->size <= STRING_LIMIT; i++) {
        struct node element = read_element(flat, node, i);
        struct value value = element.scalar;
        has_negative |= value.kind == VALUE_INT && value.i < 0;
        has_huge |= value.kind == VALUE_UINT;
        enum value_kind own = value.kind == VALUE_UINT ? VALUE_INT : value.kind;
        if (!own || (i && own != kind) || (has_negative && has_huge))
            return false;
        kind = own;
        hint = element.hint;
        if (kind == VALUE_STRING)
            buffer_add_sized(bytes, value.bytes, value.size);
        else
            buffer_add_u64(bytes, value.u);
    }
    kind = kind == VALUE_STRING  ? VALUE_STRING_ARRAY
           : kind == VALUE_FLOAT ? VALUE_FLOAT_ARRAY
           : has_huge            ? VALUE_UINT_ARRAY
                                 : VALUE_INT_ARRAY;
    add(flat, path_size, value_bytes(kind, bytes->data, bytes->size), hint);
    return true;
}

/* Whether one more argument fits. If not, notes that one was left out. */
static bool has_room(struct flat *flat)
{
    flat->has_left_out |= flat->count == ARGUMENT_LIMIT;
    return flat->count < ARGUMENT_LIMIT;
}

static void add_node(struct flat *flat, size_t path_size, const struct node *node, int depth)
{
    add(flat, path_size, node->scalar, node->hint);
    if (depth == ARGUMENT_DEPTH_LIMIT) {
        flat->has_left_out |= node->entry_count || node->element_count;
        return;
    }
    for (size_t i = 0; i < node->entry_count && has_room(flat); i++) {
        struct node child = read_child(flat, node, node->entries[i]);
        struct value name = node->keys ? value_of_bytes(node->keys[i]) : child.name;
        add_node(flat, extend_path(flat, path_size, name), &child, depth + 1);
    }
    if (!node->element_count || add_array(flat, path_size, node))
        return;
    for (size_t i = 0; i < node->element_count && has_room(flat); i++) {
        char room[NUMBER_ROOM];
        struct value index = value_string(room, (size_t)(put_uint(room, i) - room));
        struct node child = read_child(flat, node, node->elements[i]);
        add_node(flat, extend_path(flat, path_size, index), &child, depth + 1);
    }
}

struct value scan_location(struct scan *scan, const Pf__SourceLocation *location)
{
    struct buffer *text = &scan->scratch;
    text->size = 0;
    buffer_add(text, location->function_name.data, location->function_name.len);
    bool has_both = text->size && location->file_name.len;
    buffer_repeat(text, " (", has_both);
    buffer_add(text, location->file_name.data, location->file_name.len);
    if (location->file_name.len && location->line_number)
        buffer_format(text, ":%u", (unsigned)location->line_number);
    buffer_repeat(text, ")", has_both);
    const char *bytes = buffer_text(text);
    return value_string(bytes, text->size);
}

/* Each goes by the name of its track, such as thread_time. */
static void add_extra_counters(struct flat *flat, const Pf__TrackEvent *event, bool are_floats)
{
    struct scan *scan = flat->scan;
    const struct buffer *usual = &scan->sequence->counter_tracks[are_floats];
    const uint64_t *own =
        are_floats ? event->extra_double_counter_track_uuids : event->extra_counter_track_uuids;
    size_t owned =
        are_floats ? event->n_extra_double_counter_track_uuids : event->n_extra_counter_track_uuids;
    size_t given =
        are_floats ? event->n_extra_double_counter_values : event->n_extra_counter_values;
    size_t count = MIN(given, owned ? MIN(owned, EXTRA_COUNTER_LIMIT) : usual->size / 8);
    flat->has_left_out |= count < given;
    for (size_t i = 0; i < count; i++) {
        uint64_t uuid = owned ? own[i] : load_u64(usual->data + 8 * i);
        struct track_counter *counter = scan_counter(scan, uuid);
        struct value number = are_floats ? value_float(event->extra_double_counter_values[i])
                                         : value_int(event->extra_counter_values[i]);
        struct value name = counter->shared_name.kind ? counter->shared_name
                            : counter->name_size ? value_string(counter->name, counter->name_size)
                                                 : value_text("counter");
        add_hinted(flat, name, scan_count(counter, number), HINT_NONE);
    }
}

/* Chrome's typed arguments, by their numbers in TrackEvent: a name, then those of its fields. */
static const char *const typed_arguments[] = {
    [25] = "user_event action action_hash ",
    [26] = "keyed_service name ",
    [27] = "legacy_ipc message_class message_line ",
    [28] = "histogram_sample name_hash name sample name_iid ",
    [29] = ("latency_info trace_id step frame_tree_node_id component_info is_coalesced "
            "gesture_scroll_id touch_id input_type "),
    [32] = "frame_reporter state reason frame_source frame_sequence affects_smoothness ",
    [35] = "message_pump sent_messages_in_queue io_handler_location_iid ",
    [38] = ("mojo_event_info watcher_notify_interface_tag ipc_hash mojo_interface_tag "
            "mojo_interface_method_iid is_reply payload_size data_num_bytes "),
    [39] = "application_state_info application_state ",
    [40] = "renderer_scheduler_state rail_mode is_backgrounded is_hidden ",
    [41] = "window_handle_event_info dpi message_id hwnd_ptr ",
};

/* The word of that list, or else the number, as f7. */
static size_t extend_by_number(struct flat *flat, size_t size, struct span word, uint32_t number)
{
    char room[NUMBER_ROOM] = "f";
    return extend_path(
        flat, size,
        span_value(span_is_empty(word) ? (struct span){room, put_uint(room + 1, number)} : word));
}

/* The encoding does not tell text from a message, but a message nearly always has a control
 * byte. */
static bool is_message(struct cursor bytes)
{
    const char *control = bytes.at;
    while (control < bytes.end &&
           ((uint8_t)*control >= ' ' || (*control == '\n' && control > bytes.at)))
        control++;
    if (control == bytes.end)
        return false;
    for (struct wire_field field; wire_next(&bytes, &field);)
        continue;
    return !bytes.overrun;
}

static void add_typed(struct flat *flat, size_t path_size, const char *names, struct cursor bytes,
                      int depth)
{
    if (!*names && (depth == ARGUMENT_DEPTH_LIMIT || !is_message(bytes))) {
        add(flat, path_size, value_string(bytes.at, cursor_left(&bytes)), HINT_NONE);
        return;
    }
    for (struct wire_field field; wire_next(&bytes, &field) && has_room(flat);) {
        size_t size =
            extend_by_number(flat, path_size, word_list_at(names, field.number + 1), field.number);
        if (field.type == WIRE_BYTES)
            add_typed(flat, size, "", wire_body(&field), depth + 1);
        else
            add(flat, size, value_int((int64_t)field.value), HINT_NONE);
    }
    flat->has_left_out |= bytes.overrun;
}

static void add_typed_arguments(struct flat *flat, const ProtobufCMessage *event)
{
    for (size_t i = 0; i < event->n_unknown_fields; i++) {
        const ProtobufCMessageUnknownField *field = &event->unknown_fields[i];
        const char *names = field->tag < COUNT_OF(typed_arguments) && typed_arguments[field->tag]
                                ? typed_arguments[field->tag]
                                : "";
        add_typed(flat, extend_by_number(flat, 0, word_list_at(names, 1), field->tag), names,
                  cursor_of_bytes((ProtobufCBinaryData){field->len, field->data}), 0);
    }
}

static void add_flows(struct flat *flat, const char *name, const uint64_t *ids, size_t count)
{
    struct buffer *bytes = &flat->scan->scratch;
    if (!count)
        return;
    bytes->size = 0;
    for (size_t i = 0; i < count; i++)
        buffer_add_u64(bytes, ids[i]);
    add(flat, extend_path(flat, 0, value_text(name)),
        value_bytes(VALUE_UINT_ARRAY, bytes->data, bytes->size), HINT_HEX);
}

void scan_arguments(struct scan *scan, const Pf__TrackEvent *event, struct track_head *head,
                    struct buffer *item)
{
    static const struct counter_kind partial = {
        "perfetto_arguments_left_out",
        "track events with arguments left out, as malformed or past a limit", true};
    char path[PATH_LIMIT];
    struct flat flat = {scan, &scan->unpacker, item, head, .start = item->size, .path = path};
    scan->argument_names.size = 0;
    for (size_t i = 0; i < event->n_debug_annotations; i++) {
        struct node node = read_annotation(&flat, event->debug_annotations[i]);
        if (node.entry_count || node.element_count)
            add_node(&flat, extend_path(&flat, 0, node.name), &node, 0);
        else
            add_hinted(&flat, node.name, node.scalar, node.hint);
    }
    if (event->task_execution)
        add_named(&flat, "posted_from",
                  scan_needed(scan, INTERNED_LOCATION, event->task_execution->posted_from_iid));
    if (event->source_location || event->has_source_location_iid)
        add_named(&flat, "source",
                  event->source_location
                      ? scan_location(scan, event->source_location)
                      : scan_needed(scan, INTERNED_LOCATION, event->source_location_iid));
    if (event->log_message)
        add_named(&flat, "message", scan_needed(scan, INTERNED_LOG, event->log_message->body_iid));
    add_typed_arguments(&flat, &event->base);
    if (event->legacy_event && event->legacy_event->has_bind_id) {
        add(&flat, extend_path(&flat, 0, value_text("bind_id")),
            value_uint(event->legacy_event->bind_id), HINT_HEX);
        add_named(&flat, "flow_direction", value_int(event->legacy_event->flow_direction));
    }
    add_flows(&flat, "flow_ids", event->flow_ids_old, event->n_flow_ids_old);
    add_flows(&flat, "terminating_flow_ids", event->terminating_flow_ids_old,
              event->n_terminating_flow_ids_old);
    add_flows(&flat, "flow_ids", event->flow_ids, event->n_flow_ids);
    add_flows(&flat, "terminating_flow_ids", event->terminating_flow_ids,
              event->n_terminating_flow_ids);
    if (event->n_extra_counter_values)
        add_extra_counters(&flat, event, false);
    if (event->n_extra_double_counter_values)
        add_extra_counters(&flat, event, true);
    buffer_add(item, scan->argument_names.data, scan->argument_names.size);
    head->names_size = (uint16_t)scan->argument_names.size;
    if (flat.has_left_out)
        scan_skip(scan, &partial);
}
