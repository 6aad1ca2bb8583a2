#include "read/perfetto/emit.h"

/* From protobuf's FieldDescriptorProto. */
enum { IS_DOUBLE = 1, IS_FLOAT, IS_INT64, IS_INT32 = 5 };
enum { IS_SFIXED32 = 15, IS_SFIXED64, IS_SINT32, IS_SINT64 };

enum { GENERIC_SIZE_LIMIT = STRING_LIMIT };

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

static bool put(struct emitter *emitter, const struct value *envelope, ProtobufCBinaryData name)
{
    if (span_is_empty(name_of(name)))
        return false;
    payloads_put(emitter->payloads, envelope, name_of(name), &emitter->fields);
    return true;
}

static bool put_spelled_out(struct emitter *emitter, const struct value *envelope,
                            struct cursor body)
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

static bool put_described(struct emitter *emitter, const struct value *envelope,
                          struct value description, struct cursor body)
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

bool emit_generic(struct emitter *emitter, const struct value envelope[ENVELOPE_COUNT],
                  uint32_t number, struct cursor body)
{
    const struct catalog *catalog = emitter->catalog;
    const struct pooled *description =
        int_map_find(&catalog->generics, catalog_key(emitter->machine, number));
    if (!description && number != FTRACE_GENERIC)
        return false;
    unpacker_reset(&emitter->unpacker, cursor_left(&body) + (description ? description->size : 0));
    fields_clear(&emitter->fields, 0);
    emitter->malformed +=
        cursor_left(&body) > GENERIC_SIZE_LIMIT ||
        !(description ? put_described(emitter, envelope, catalog_text(catalog, *description), body)
                      : put_spelled_out(emitter, envelope, body));
    return true;
}
