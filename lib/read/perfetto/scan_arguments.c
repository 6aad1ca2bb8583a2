#include "read/payload/fields.h"
#include "read/perfetto/scan.h"

/* The record needs room for its own fields, and a name for the suffix that settles a clash. */
enum { ARGUMENT_LIMIT = PAYLOAD_FIELD_LIMIT - 16, PATH_LIMIT = PAYLOAD_NAME_LIMIT - 8 };
enum { NESTING_LIMIT = 16, ARGUMENT_BYTES_LIMIT = 8 << 20 };

/* The arguments of one event being flattened. Nested names join with `_`. */
struct flat {
    struct scan *scan;
    struct proto_unpacker *unpacker;
    struct buffer *item;
    size_t start, count;
    bool has_left_out;
    char path[PATH_LIMIT];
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
    for (size_t i = 0; i < name.size && size < PATH_LIMIT; i++)
        flat->path[size++] = (char)(name.bytes[i] ? name.bytes[i] : '_');
    return size;
}

static void add(struct flat *flat, size_t path_size, struct value value, enum hint hint)
{
    size_t size = value.kind >= VALUE_STRING ? value.size : 0;
    if (!value.kind)
        return;
    if (flat->count == ARGUMENT_LIMIT || size > STRING_LIMIT ||
        flat->item->size - flat->start + size > ARGUMENT_BYTES_LIMIT) {
        flat->has_left_out = true;
        return;
    }
    flat->count++;
    buffer_add_byte(flat->item, (int)hint);
    value_pack(flat->item, path_size ? value_string(flat->path, path_size) : value_text("arg"));
    value_pack(flat->item, value);
}

static void add_named(struct flat *flat, struct value name, struct value value)
{
    add(flat, extend_path(flat, 0, name), value, HINT_NONE);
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
    Pf__Annotation from = PF__ANNOTATION__INIT;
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

/* It lasts only until the next, since a few bytes each would add up to more than a packet's room.
 */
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

/* Asked for one more argument, which is otherwise left out. */
static bool has_room(struct flat *flat)
{
    flat->has_left_out |= flat->count == ARGUMENT_LIMIT;
    return flat->count < ARGUMENT_LIMIT;
}

static void add_node(struct flat *flat, size_t path_size, const struct node *node, int depth)
{
    add(flat, path_size, node->scalar, node->hint);
    if (depth == NESTING_LIMIT) {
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
        struct track_entry track;
        catalog_track(scan->catalog, scan->machine, uuid, &track);
        struct value number = are_floats ? value_float(event->extra_double_counter_values[i])
                                         : value_int(event->extra_counter_values[i]);
        add_named(flat, track.name_size ? track_entry_name(&track) : value_text("counter"),
                  scan_count(scan, uuid, number));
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

void scan_arguments(struct scan *scan, const Pf__TrackEvent *event, struct buffer *item)
{
    static const struct counter_kind partial = {
        "perfetto_arguments_left_out",
        "track events with arguments left out, as malformed or past a limit", true};
    struct flat flat = {
        .scan = scan, .unpacker = &scan->unpacker, .item = item, .start = item->size};
    for (size_t i = 0; i < event->n_debug_annotations; i++) {
        struct node node = read_annotation(&flat, event->debug_annotations[i]);
        add_node(&flat, extend_path(&flat, 0, node.name), &node, 0);
    }
    if (event->task_execution)
        add_named(&flat, value_text("posted_from"),
                  scan_needed(scan, INTERNED_LOCATION, event->task_execution->posted_from_iid));
    if (event->source_location || event->has_source_location_iid)
        add_named(&flat, value_text("source"),
                  event->source_location
                      ? scan_location(scan, event->source_location)
                      : scan_needed(scan, INTERNED_LOCATION, event->source_location_iid));
    if (event->log_message)
        add_named(&flat, value_text("message"),
                  scan_needed(scan, INTERNED_LOG, event->log_message->body_iid));
    add_flows(&flat, "flow_ids", event->flow_ids, event->n_flow_ids);
    add_flows(&flat, "terminating_flow_ids", event->terminating_flow_ids,
              event->n_terminating_flow_ids);
    add_extra_counters(&flat, event, false);
    add_extra_counters(&flat, event, true);
    if (flat.has_left_out)
        scan_skip(scan, &partial);
}
