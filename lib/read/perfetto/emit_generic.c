/* Ftrace events whose fields are worked out each time: markers, those that the trace describes
 * itself, and those with numbers that the table lacks. */
#include <inttypes.h>
#include <stdio.h>

#include "kernel/durations.h"
#include "read/perfetto/emit.h"

/* From protobuf's FieldDescriptorProto. */
enum { IS_DOUBLE = 1, IS_FLOAT, IS_INT64, IS_INT32 = 5 };
enum { IS_SFIXED32 = 15, IS_SFIXED64, IS_SINT32, IS_SINT64 };

enum { GENERIC_SIZE_LIMIT = STRING_LIMIT, PRINT_BUF = 2 };
enum { ZERO_BEGINS = 1, ZERO_ENDS = 2, ZERO_COUNTS = 4 };

/* Empty if it cannot be a name. */
static struct span name_of(ProtobufCBinaryData bytes)
{
    struct value text = value_of_bytes(bytes);
    bool is_fit = text.size <= PAYLOAD_NAME_LIMIT && !memchr(text.bytes, '\0', text.size);
    return (struct span){text.bytes, text.bytes + (is_fit ? text.size : 0)};
}

static bool add_field(struct fields *fields, ProtobufCBinaryData name, struct value value)
{
    if (fields->count == PAYLOAD_FIELD_LIMIT || span_is_empty(name_of(name)))
        return false;
    fields_add(fields, name_of(name), value);
    return true;
}

/* The first of these fields that has a value of that kind. */
static struct value first_of(struct fields *fields, enum value_kind kind, const char *const *names)
{
    for (; *names; names++) {
        const struct text_field *field = fields_find(fields, *names);
        if (field && field->value.kind == kind)
            return field->value;
    }
    return NO_VALUE;
}

#define FIRST_OF(kind, ...) first_of(fields, kind, (const char *const[]){__VA_ARGS__, NULL})

/* Drivers have tracepoints of their own for atrace's markers, each with its own fields. This makes
 * the text that the kernel prints for them. False if the event is no such marker. */
static bool put_kernel_marker(struct emitter *emitter, const struct value *envelope,
                              struct span event)
{
    struct fields *fields = &emitter->fields;
    bool is_zero = span_is(event, "0");
    if (!is_zero && !span_take_back(&event, MARKER_EVENT))
        return false;
    int64_t phase = FIRST_OF(VALUE_INT, "type", "trace_type").i,
            flag = FIRST_OF(VALUE_INT, "flag").i;
    struct value begins = FIRST_OF(VALUE_INT, "trace_begin"), number = FIRST_OF(VALUE_INT, "value");
    struct value name = FIRST_OF(VALUE_STRING, "name", "trace_name", "func_name");
    if (is_zero)
        phase = flag & ZERO_BEGINS ? 'B' : flag & ZERO_ENDS ? 'E' : flag & ZERO_COUNTS ? 'C' : 0;
    else if (!phase && begins.kind)
        phase = begins.i ? 'B' : 'E';
    if (phase < 'A' || phase > 'Z')
        return false;
    struct buffer *text = &emitter->text;
    text->size = 0;
    buffer_format(text, "%c|", (char)phase);
    value_format(text, FIRST_OF(VALUE_INT, "pid"));
    if (phase != 'E')
        buffer_format(text, "|%.*s", (int)MIN(name.size, NAME_LIMIT), name.size ? name.bytes : "");
    if (strchr("CSF", (char)phase))
        buffer_format(text, "|%" PRId64, number.i);
    payloads_put_marker(emitter->payloads, envelope, text->data, text->size);
    return true;
}

/* `envelope` has the pid alone, since the event may yet name that task. */
static void put_fields(struct emitter *emitter, struct value *envelope, struct span event)
{
    struct fields *fields = &emitter->fields;
    for (const struct naming_fields *pair = tasks_naming_fields;
         pair->name && tasks_event_names(event); pair++) {
        const struct text_field *name = fields_find(fields, pair->name);
        const struct text_field *pid = fields_find(fields, pair->pid);
        if (name && pid && pid->value.kind == VALUE_INT)
            emit_learn_name(emitter, (int32_t)pid->value.i, name->value);
    }
    for (struct text_field *field = fields->items; field < fields->items + fields->count; field++) {
        unsigned unit = kernel_duration_unit(event.at, span_size(event), field->name.at,
                                             span_size(field->name));
        field->hint = unit ? HINT_DURATION : field->hint;
        if (unit && field->value.kind == VALUE_INT)
            field->value.i = time_scale(field->value.i, unit);
    }
    if (envelope[ENVELOPE_PID].kind)
        emit_fill_task(emitter, (int32_t)envelope[ENVELOPE_PID].i, envelope);
    if (!put_kernel_marker(emitter, envelope, event))
        payloads_put(emitter->payloads, envelope, event, fields);
}

static bool put(struct emitter *emitter, struct value *envelope, ProtobufCBinaryData name)
{
    if (span_is_empty(name_of(name)))
        return false;
    put_fields(emitter, envelope, name_of(name));
    return true;
}

static bool put_spelled_out(struct emitter *emitter, struct value *envelope, struct cursor body)
{
    Pf__GenericEvent event = PF__GENERIC_EVENT__INIT;
    if (!unpack(&emitter->unpacker, &event.base,
                bytes_of_value(value_string(body.at, cursor_left(&body)))))
        return false;
    for (size_t i = 0; i < event.n_field; i++) {
        const Pf__GenericField *field = event.field[i];
        struct value value = field->has_int_value    ? value_int(field->int_value)
                             : field->has_uint_value ? value_uint(field->uint_value)
                             : field->has_str_value  ? value_of_bytes(field->str_value)
                                                     : NO_VALUE;
        if (!add_field(&emitter->fields, field->name, value))
            return false;
    }
    return put(emitter, envelope, event.event_name);
}

static struct value value_of(const struct wire_field *field, int32_t type)
{
    uint64_t x = field->value;
    if (field->type == WIRE_BYTES)
        return value_string(field->bytes, (size_t)x);
    switch (type) {
    case IS_DOUBLE:
        return (struct value){.kind = VALUE_FLOAT, .u = x};
    case IS_FLOAT: {
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)x}, sizeof single);
        return value_float(single);
    }
    case IS_INT32:
    case IS_SFIXED32:
        return value_int((int32_t)x);
    case IS_INT64:
    case IS_SFIXED64:
        return value_int((int64_t)x);
    case IS_SINT32:
    case IS_SINT64:
        return value_int((int64_t)(x >> 1 ^ (0 - (x & 1))));
    default:
        return value_uint(x);
    }
}

static bool put_described(struct emitter *emitter, struct value *envelope, struct value description,
                          struct cursor body)
{
    Pf__MessageDescriptor message = PF__MESSAGE_DESCRIPTOR__INIT;
    if (!unpack(&emitter->unpacker, &message.base, bytes_of_value(description)))
        return false;
    for (size_t i = 0; i < message.n_field; i++)
        if (!add_field(&emitter->fields, message.field[i]->name, NO_VALUE))
            return false;
    for (struct wire_field field; wire_next(&body, &field);)
        for (size_t i = 0; i < message.n_field; i++)
            if ((uint32_t)message.field[i]->number == field.number)
                emitter->fields.items[i].value = value_of(&field, message.field[i]->type);
    return !body.overrun && put(emitter, envelope, message.name);
}

/* An event has one array at the most. */
static struct value tabled_value(struct emitter *emitter, const struct wire_field *field,
                                 enum ftrace_type type)
{
    struct buffer *array = &emitter->text;
    if (type != FTRACE_LIST && type != FTRACE_BYTES)
        return value_of(field, type == FTRACE_INT32   ? IS_INT32
                               : type == FTRACE_INT64 ? IS_INT64
                                                      : 0);
    if (field->type != WIRE_BYTES)
        buffer_add_u64(array, field->value);
    for (size_t i = 0; field->type == WIRE_BYTES && i < field->value; i++)
        buffer_add_u64(array, (uint8_t)field->bytes[i]);
    return value_bytes(VALUE_UINT_ARRAY, buffer_text(array), array->size);
}

/* What the table lacks goes by its number: an event as ftrace_900, and a field as f1. */
static bool put_tabled(struct emitter *emitter, struct value *envelope, struct plain_event event,
                       const struct ftrace_event *known)
{
    struct fields *fields = &emitter->fields;
    struct text_field *by_number[FTRACE_FIELD_LIMIT] = {0};
    enum ftrace_type types[FTRACE_FIELD_LIMIT] = {0};
    char names[PAYLOAD_FIELD_LIMIT][12], unknown[24];
    for (size_t i = 0; known && i < known->field_count; i++) {
        const struct ftrace_field *field = &known->fields[i];
        struct text_field *place = fields_find(fields, field->name);
        by_number[field->number] =
            place ? place : fields_add(fields, span_of(field->name), NO_VALUE);
        by_number[field->number]->hint = emit_hint(field->type);
        types[field->number] = field->type;
    }
    emitter->text.size = 0;
    for (struct wire_field field; wire_next(&event.body, &field);) {
        struct text_field *place =
            field.number < FTRACE_FIELD_LIMIT ? by_number[field.number] : NULL;
        if (place) {
            place->value = tabled_value(emitter, &field, types[field.number]);
        } else if (fields->count < PAYLOAD_FIELD_LIMIT) {
            char *name = names[fields->count];
            snprintf(name, sizeof *names, "f%" PRIu32, field.number);
            fields_add(fields, span_of(name), value_of(&field, IS_INT64));
        } else {
            return false;
        }
    }
    for (size_t i = 0; i < fields->count; i++)
        if (value_is_array(fields->items[i].value))
            fields->items[i].value.bytes = emitter->text.data;
    if (event.body.overrun || emitter->text.size > STRING_LIMIT)
        return false;
    if (!known)
        snprintf(unknown, sizeof unknown, "ftrace_%" PRIu32, event.number);
    put_fields(emitter, envelope, span_of(known ? known->name : unknown));
    return true;
}

static bool put_print(struct emitter *emitter, struct value *envelope, struct cursor body)
{
    struct value text = value_text("");
    for (struct wire_field field; wire_next(&body, &field);)
        if (field.number == PRINT_BUF && field.type == WIRE_BYTES)
            text = value_string(field.bytes, (size_t)field.value);
    if (body.overrun || text.size > STRING_LIMIT)
        return false;
    if (envelope[ENVELOPE_PID].kind)
        emit_fill_task(emitter, (int32_t)envelope[ENVELOPE_PID].i, envelope);
    payloads_put_marker(emitter->payloads, envelope, text.bytes, text.size);
    return true;
}

static bool put_event(struct emitter *emitter, struct value *envelope,
                      const struct plain_event *event, const struct ftrace_event *known)
{
    const struct catalog *catalog = emitter->catalog;
    size_t size = cursor_left(&event->body);
    if (event->number == FTRACE_PRINT)
        return put_print(emitter, envelope, event->body);
    if (size > GENERIC_SIZE_LIMIT)
        return false;
    const struct pooled *description =
        int_map_find(&catalog->generics, catalog_key(emitter->machine, event->number));
    proto_unpacker_reset(&emitter->unpacker, size + (description ? description->size : 0));
    fields_clear(&emitter->fields, 0);
    if (description)
        return put_described(emitter, envelope, catalog_text(catalog, *description), event->body);
    return event->number == FTRACE_GENERIC ? put_spelled_out(emitter, envelope, event->body)
                                           : put_tabled(emitter, envelope, *event, known);
}

void emit_refuse(struct emitter *emitter, const struct plain_event *event)
{
    struct cursor body = event->body;
    for (struct wire_field field; wire_next(&body, &field);)
        continue;
    emitter->malformed += !body.overrun;
    if (body.overrun && !emitter->damaged_at.kind)
        emitter->damaged_at = value_int(event->ts);
}

void emit_generic(struct emitter *emitter, size_t cpu, const struct plain_event *event,
                  const struct ftrace_event *known)
{
    struct value envelope[ENVELOPE_COUNT] = {
        [ENVELOPE_TS] = value_int(event->ts),
        [ENVELOPE_CPU] = value_uint(cpu),
        [ENVELOPE_PID] = event->pid ? value_int((int32_t)(event->pid - 1)) : NO_VALUE};
    if (!put_event(emitter, envelope, event, known))
        emit_refuse(emitter, event);
}
