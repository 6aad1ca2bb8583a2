/* CTF 2's metadata: JSON objects, each after a record separator. Integers of variable length, text
 * that is not UTF-8, unusual bit orders and extensions are refused; LTTng writes none of them. */
#include <json-c/json.h>

#include "base/map.h"
#include "base/mem.h"
#include "read/ctf/direct/build.h"

struct fragments {
    struct ctf_metadata *metadata;
    struct map aliases; /* to struct ctf_field * */
};

static const struct field_type {
    const char *name;
    enum ctf_kind kind;
    bool is_hex, has_length;
    const char *location; /* the property that leads to its length or selector */
} field_types[] = {
    {"fixed-length-unsigned-integer", .kind = CTF_UNSIGNED},
    {"fixed-length-signed-integer", .kind = CTF_SIGNED},
    {"fixed-length-boolean", .kind = CTF_UNSIGNED},
    {"fixed-length-bit-array", CTF_UNSIGNED, .is_hex = true},
    {"fixed-length-bit-map", CTF_UNSIGNED, .is_hex = true},
    {"fixed-length-floating-point-number", .kind = CTF_FLOAT},
    {"null-terminated-string", .kind = CTF_STRING},
    {"static-length-string", CTF_TEXT, .has_length = true},
    {"dynamic-length-string", CTF_TEXT, .location = "length-field-location"},
    {"static-length-blob", CTF_ARRAY, .is_hex = true, .has_length = true},
    {"dynamic-length-blob", CTF_ARRAY, .is_hex = true, .location = "length-field-location"},
    {"static-length-array", CTF_ARRAY, .has_length = true},
    {"dynamic-length-array", CTF_ARRAY, .location = "length-field-location"},
    {"structure", .kind = CTF_STRUCTURE},
    {"variant", CTF_VARIANT, .location = "selector-field-location"},
    {"optional", CTF_OPTIONAL, .location = "selector-field-location"},
};

static const char *const role_names[CTF_ROLE_COUNT] = {
    [CTF_MAGIC] = "packet-magic-number",
    [CTF_CHANNEL_ID] = "data-stream-class-id",
    [CTF_STREAM_ID] = "data-stream-id",
    [CTF_BEGIN] = "default-clock-timestamp",
    [CTF_END] = "packet-end-default-clock-timestamp",
    [CTF_CONTENT_BITS] = "packet-content-length",
    [CTF_PACKET_BITS] = "packet-total-length",
    [CTF_SEQUENCE] = "packet-sequence-number",
    [CTF_DISCARDED] = "discarded-event-record-counter-snapshot",
    [CTF_EVENT_ID] = "event-record-class-id",
};

/* NULL if it is not there, or is refused for being of another type. */
static json_object *property(struct ctf_metadata *metadata, json_object *object, const char *key,
                             json_type type)
{
    json_object *value = json_object_object_get(object, key);
    if (!value || json_object_is_type(value, type))
        return value;
    ctf_refuse(metadata, "a '%s' that is no %s", key, json_type_to_name(type));
    return NULL;
}

static const char *text_or(struct ctf_metadata *metadata, json_object *object, const char *key,
                           const char *otherwise)
{
    json_object *value = property(metadata, object, key, json_type_string);
    return value ? json_object_get_string(value) : otherwise;
}

static const char *kept_text(struct ctf_metadata *metadata, json_object *object, const char *key)
{
    const char *text = text_or(metadata, object, key, NULL);
    return text ? ctf_keep_text(&metadata->trace, text) : NULL;
}

/* A negative number keeps its bits. */
static uint64_t bits_of(json_object *number)
{
    int64_t x = json_object_get_int64(number);
    return x < 0 ? (uint64_t)x : json_object_get_uint64(number);
}

static uint64_t number_or(struct ctf_metadata *metadata, json_object *object, const char *key,
                          uint64_t otherwise)
{
    json_object *value = property(metadata, object, key, json_type_int);
    return value ? bits_of(value) : otherwise;
}

static size_t length_of(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static void require(struct ctf_metadata *metadata, json_object *object, const char *key,
                    const char *wanted)
{
    const char *text = text_or(metadata, object, key, wanted);
    if (strcmp(text, wanted) != 0)
        ctf_refuse(metadata, "the %s %.80s", key, text);
}

static void add_ranges(struct ctf_metadata *metadata, const struct ctf_range **list,
                       json_object *ranges, const char *label)
{
    for (size_t i = 0; i < length_of(ranges); i++) {
        json_object *pair = json_object_array_get_idx(ranges, i);
        if (length_of(pair) == 2)
            ctf_build_range(metadata, list, bits_of(json_object_array_get_idx(pair, 0)),
                            bits_of(json_object_array_get_idx(pair, 1)), label);
        else
            ctf_refuse(metadata, "a range that is no pair");
    }
}

static const struct ctf_path *read_path(struct ctf_metadata *metadata, json_object *location)
{
    struct ctf_path path = {.origin = kept_text(metadata, location, "origin")};
    struct buffer names = {0};
    json_object *steps = json_object_object_get(location, "path");
    for (size_t i = 0; i < length_of(steps); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(steps, i));
        if (name)
            buffer_add(&names, name, strlen(name) + 1);
        else if (names.size || path.origin)
            ctf_refuse(metadata, "a path that turns back");
        path.climb += !name;
    }
    path.names = ctf_keep(&metadata->trace, buffer_text(&names), names.size);
    path.end = path.names + names.size;
    buffer_free(&names);
    return ctf_keep(&metadata->trace, &path, sizeof path);
}

static void read_roles(struct ctf_metadata *metadata, struct ctf_field *field, json_object *roles)
{
    for (size_t i = 0; i < length_of(roles); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(roles, i));
        uint16_t role = CTF_MAGIC;
        while (name && role < CTF_ROLE_COUNT && strcmp(name, role_names[role]) != 0)
            role++;
        if (!name || i || role == CTF_ROLE_COUNT)
            ctf_refuse(metadata, "a second or unknown role");
        field->encoding.note = role;
        field->encoding.moves_clock = role == CTF_BEGIN;
    }
}

static void read_number(struct ctf_metadata *metadata, struct ctf_field *field, json_object *object)
{
    bool is_big_endian = strcmp(text_or(metadata, object, "byte-order", ""), "big-endian") == 0;
    field->encoding.order = is_big_endian ? CTF_BIG_ENDIAN : CTF_LITTLE_ENDIAN;
    require(metadata, object, "byte-order", is_big_endian ? "big-endian" : "little-endian");
    require(metadata, object, "bit-order", is_big_endian ? "last-to-first" : "first-to-last");
    ctf_build_width(metadata, field, number_or(metadata, object, "length", 0));
    ctf_build_align(metadata, field, number_or(metadata, object, "alignment", 1));
    if (field->kind == CTF_FLOAT)
        return;
    field->is_hex |= number_or(metadata, object, "preferred-display-base", 10) == 16;
    read_roles(metadata, field, json_object_object_get(object, "roles"));
    json_object *mappings = property(metadata, object, "mappings", json_type_object);
    json_object_iter each;
    if (mappings) {
        json_object_object_foreachC(mappings, each) add_ranges(
            metadata, &field->encoding.labels, each.val, ctf_keep_text(&metadata->trace, each.key));
    }
    field->has_labels = field->encoding.labels;
}

static struct ctf_field *read_field(struct fragments *fragments, json_object *owner,
                                    const char *key);

static void read_members(struct fragments *fragments, struct ctf_field *field, json_object *list)
{
    struct ctf_metadata *metadata = fragments->metadata;
    struct ctf_field **end = &field->child;
    for (size_t i = 0; i < length_of(list) && !metadata->refusal; i++, end = &(*end)->next) {
        json_object *member = json_object_array_get_idx(list, i);
        *end = read_field(fragments, member, "field-class");
        (*end)->name = ctf_keep_text(&metadata->trace, text_or(metadata, member, "name", ""));
        add_ranges(metadata, &(*end)->encoding.selected_by,
                   json_object_object_get(member, "selector-field-ranges"), NULL);
    }
}

static void read_children(struct fragments *fragments, struct ctf_field *field, json_object *object)
{
    struct ctf_metadata *metadata = fragments->metadata;
    ctf_build_align(metadata, field, number_or(metadata, object, "minimum-alignment", 1));
    if (field->kind == CTF_STRUCTURE || field->kind == CTF_VARIANT) {
        const char *key = field->kind == CTF_VARIANT ? "options" : "member-classes";
        read_members(fragments, field, property(metadata, object, key, json_type_array));
    } else if (field->kind == CTF_OPTIONAL) {
        field->child = read_field(fragments, object, "field-class");
        const struct ctf_range **ranges = &field->child->encoding.selected_by;
        add_ranges(metadata, ranges, json_object_object_get(object, "selector-field-ranges"), NULL);
        if (!*ranges) /* its selector is a boolean */
            ctf_build_range(metadata, ranges, 1, UINT64_MAX, NULL);
    } else if (field->is_hex) { /* a BLOB */
        field->child = ctf_field_new(&metadata->trace, CTF_UNSIGNED);
        field->child->is_hex = true;
        field->child->encoding =
            (struct ctf_encoding){.bits = 8, .order = CTF_LITTLE_ENDIAN, .alignment = 8};
    } else {
        field->child = read_field(fragments, object, "element-field-class");
    }
}

/* The tokener bounds the depth. */
static struct ctf_field *read_field(struct fragments *fragments, json_object *owner,
                                    const char *key)
{
    struct ctf_metadata *metadata = fragments->metadata;
    json_object *object = json_object_object_get(owner, key);
    bool is_alias = json_object_is_type(object, json_type_string);
    const char *name =
        is_alias ? json_object_get_string(object) : text_or(metadata, object, "type", "");
    struct ctf_field **alias = is_alias ? map_find(&fragments->aliases, name, strlen(name)) : NULL;
    if (alias)
        return ctf_build_copy(metadata, *alias);
    const struct field_type *type = field_types, *end = type + COUNT_OF(field_types);
    while (type < end && strcmp(name, type->name) != 0)
        type++;
    if (type == end || is_alias || !ctf_spend(metadata, 1)) {
        ctf_refuse(metadata, "the field class '%.80s'", name);
        return ctf_field_new(&metadata->trace, CTF_STRUCTURE);
    }
    struct ctf_field *field = ctf_field_new(&metadata->trace, type->kind);
    field->is_hex = type->is_hex;
    field->encoding.is_boolean = strcmp(name, "fixed-length-boolean") == 0;
    if (type->location)
        field->encoding.path = read_path(metadata, json_object_object_get(object, type->location));
    if (type->has_length)
        field->encoding.length = number_or(metadata, object, "length", 0);
    if (field->kind <= CTF_FLOAT) {
        read_number(metadata, field, object);
    } else if (ctf_is_leaf(field)) {
        require(metadata, object, "encoding", "utf-8");
        ctf_build_align(metadata, field, 8);
    } else {
        read_children(fragments, field, object);
    }
    return field;
}

static struct ctf_field *read_scope(struct fragments *fragments, json_object *owner,
                                    const char *key)
{
    return json_object_object_get(owner, key) ? read_field(fragments, owner, key) : NULL;
}

static void read_trace(struct fragments *fragments, json_object *object)
{
    struct ctf_metadata *metadata = fragments->metadata;
    metadata->packet_header = read_scope(fragments, object, "packet-header-field-class");
    metadata->uuid = kept_text(metadata, object, "uid");
    json_object *environment = property(metadata, object, "environment", json_type_object);
    json_object_iter each;
    if (environment) {
        json_object_object_foreachC(environment, each)
            ctf_kernel_note(&metadata->trace.kernel, each.key,
                            json_object_is_type(each.val, json_type_string)
                                ? value_text(json_object_get_string(each.val))
                                : value_int(json_object_get_int64(each.val)));
    }
}

static void read_fragment(struct fragments *fragments, json_object *object)
{
    struct ctf_metadata *metadata = fragments->metadata;
    const char *type = text_or(metadata, object, "type", "");
    if (strcmp(type, "event-record-class") == 0) {
        struct ctf_class class = {.name = kept_text(metadata, object, "name")};
        class.scopes[CTF_PAYLOAD] = read_scope(fragments, object, "payload-field-class");
        class.scopes[CTF_SPECIFIC] = read_scope(fragments, object, "specific-context-field-class");
        ctf_build_class(metadata, number_or(metadata, object, "data-stream-class-id", 0),
                        number_or(metadata, object, "id", 0), class);
    } else if (strcmp(type, "data-stream-class") == 0) {
        struct ctf_channel channel = {0};
        channel.packet_context = read_scope(fragments, object, "packet-context-field-class");
        channel.event_header = read_scope(fragments, object, "event-record-header-field-class");
        channel.event_context =
            read_scope(fragments, object, "event-record-common-context-field-class");
        ctf_build_channel(metadata, number_or(metadata, object, "id", 0), channel);
    } else if (strcmp(type, "field-class-alias") == 0) {
        const char *name = text_or(metadata, object, "name", "");
        struct ctf_field *field = read_field(fragments, object, "field-class");
        *(struct ctf_field **)map_put(&fragments->aliases, name, strlen(name), NULL) = field;
    } else if (strcmp(type, "clock-class") == 0) {
        json_object *offset = property(metadata, object, "offset-from-origin", json_type_object);
        ctf_build_clock(metadata, number_or(metadata, object, "frequency", 0),
                        (int64_t)number_or(metadata, offset, "seconds", 0),
                        number_or(metadata, offset, "cycles", 0));
    } else if (strcmp(type, "trace-class") == 0) {
        read_trace(fragments, object);
    } else if (strcmp(type, "preamble") != 0) {
        ctf_refuse(metadata, "the fragment '%.80s'", type);
    } else if (number_or(metadata, object, "version", 0) != 2 ||
               json_object_object_get(object, "extensions")) {
        ctf_refuse(metadata, "another version, or an extension");
    }
}

void ctf_parse_json(struct ctf_metadata *metadata, const char *text, size_t size)
{
    struct fragments fragments = {metadata, MAP_OF(struct ctf_field *)};
    /* A level of fields takes three of JSON. */
    json_tokener *tokener = json_tokener_new_ex(4 * CTF_DEPTH_LIMIT);
    if (!tokener)
        mem_exhausted();
    for (size_t at = 0; !metadata->refusal && (at += strspn(text + at, "\x1e \t\r\n")) < size;) {
        size_t length = strcspn(text + at, "\x1e");
        json_tokener_reset(tokener);
        json_object *object = json_tokener_parse_ex(tokener, text + at, (int)length);
        if (object)
            read_fragment(&fragments, object);
        else
            ctf_refuse(metadata, "JSON that is cut short or damaged after offset %zu", at);
        at += json_tokener_get_parse_end(tokener);
        json_object_put(object);
    }
    json_tokener_free(tokener);
    map_free(&fragments.aliases);
}
