#include "perfetto/schema.h"

bool ftrace_is_symbol(const ProtobufCFieldDescriptor *field)
{
    return strcmp(field->name, "caller") == 0 || strcmp(field->name, "function") == 0 ||
           strcmp(field->name, "func") == 0;
}

static const ProtobufCFieldDescriptor *if_event(const ProtobufCFieldDescriptor *field)
{
    return field && field->type == PROTOBUF_C_TYPE_MESSAGE ? field : NULL;
}

const ProtobufCFieldDescriptor *ftrace_event_named(const char *name)
{
    return if_event(
        protobuf_c_message_descriptor_get_field_by_name(&pf__ftrace_event__descriptor, name));
}

const ProtobufCFieldDescriptor *ftrace_event_numbered(uint32_t number)
{
    return number > INT32_MAX ? NULL
                              : if_event(protobuf_c_message_descriptor_get_field(
                                    &pf__ftrace_event__descriptor, number));
}
