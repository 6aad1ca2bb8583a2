#include "perfetto/schema.h"

static const ProtobufCFieldDescriptor *optional_field(const ProtobufCMessage *message,
                                                      const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    return field && field->label == PROTOBUF_C_LABEL_OPTIONAL ? field : NULL;
}

struct value message_get(const ProtobufCMessage *message, const char *name)
{
    const ProtobufCFieldDescriptor *field = optional_field(message, name);
    const char *base = (const char *)message;
    if (!field || !*(const protobuf_c_boolean *)(base + field->quantifier_offset))
        return NO_VALUE;
    const void *member = base + field->offset;
    return field->type == PROTOBUF_C_TYPE_BYTES    ? value_of_bytes(*(ProtobufCBinaryData *)member)
           : field->type == PROTOBUF_C_TYPE_INT64  ? value_int(*(const int64_t *)member)
           : field->type == PROTOBUF_C_TYPE_UINT32 ? value_int(*(const uint32_t *)member)
                                                   : value_int(*(const int32_t *)member);
}

bool message_set(ProtobufCMessage *message, const char *name, struct value value)
{
    const ProtobufCFieldDescriptor *field = optional_field(message, name);
    if (!field || value.kind != (field->type == PROTOBUF_C_TYPE_BYTES ? VALUE_STRING : VALUE_INT))
        return false;
    void *member = (char *)message + field->offset;
    if (value.kind == VALUE_STRING)
        *(ProtobufCBinaryData *)member = bytes_of_value(value);
    else if (field->type == PROTOBUF_C_TYPE_INT64)
        *(int64_t *)member = value.i;
    else if (value.i == (int32_t)value.i)
        *(int32_t *)member = (int32_t)value.i;
    else
        return false;
    *(protobuf_c_boolean *)((char *)message + field->quantifier_offset) = true;
    return true;
}
