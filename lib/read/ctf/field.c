#include "read/ctf/field.h"

#include "base/error.h"
#include "base/number.h"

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

static enum value_kind array_kind_of(const struct ctf_field *leaf)
{
    return leaf->has_labels || leaf->kind > CTF_FLOAT ? VALUE_STRING_ARRAY
           : leaf->kind == CTF_FLOAT                  ? VALUE_FLOAT_ARRAY
           : leaf->kind == CTF_SIGNED                 ? VALUE_INT_ARRAY
                                                      : VALUE_UINT_ARRAY;
}

static bool number(struct ctf_field *field, uint16_t *count, int depth, bool is_in_array)
{
    if (depth > CTF_DEPTH_LIMIT)
        return error_set("a field is nested deeper than the limit of %d", CTF_DEPTH_LIMIT);
    field->first = *count;
    field->is_in_array = is_in_array;
    if (ctf_is_leaf(field) && ++*count > CTF_FIELD_LIMIT)
        return error_set("more than the limit of %d fields", CTF_FIELD_LIMIT);
    if (ctf_is_leaf(field) && is_in_array)
        field->array_kind = (uint8_t)array_kind_of(field);
    for (struct ctf_field *child = field->child; child; child = child->next)
        if (!number(child, count, depth + 1, is_in_array || field->kind == CTF_ARRAY))
            return false;
    field->end = *count;
    return true;
}

bool ctf_scope_number(struct ctf_field *scope, bool is_packet)
{
    scope->first = scope->end = 0;
    for (struct ctf_field *member = scope->child; member; member = member->next) {
        member->is_hidden = is_packet && (member->encoding.note || is_bookkeeping(member->name));
        if (!member->is_hidden && !number(member, &scope->end, 1, false))
            return false;
    }
    uint16_t count = scope->end;
    for (struct ctf_field *member = scope->child; member; member = member->next)
        if (member->is_hidden && !number(member, &count, 1, false))
            return false;
    return true;
}

size_t ctf_scope_size(const struct ctf_field *scope)
{
    return scope ? scope->end : 0;
}

struct ctf_field *ctf_member(const struct ctf_field *structure, const char *name)
{
    struct ctf_field *member =
        structure && structure->kind == CTF_STRUCTURE ? structure->child : NULL;
    while (member && strcmp(member->name, name) != 0)
        member = member->next;
    return member;
}

void ctf_add_element(struct buffer *elements, const struct ctf_field *leaf, struct value value)
{
    char digits[NUMBER_ROOM];
    if (leaf->array_kind != VALUE_STRING_ARRAY) {
        buffer_add_u64(elements, value.u);
    } else if (value.kind == VALUE_STRING) {
        buffer_add_sized(elements, value.bytes, value.size);
    } else {
        char *end = value.kind == VALUE_INT ? put_int(digits, value.i) : put_uint(digits, value.u);
        buffer_add_sized(elements, digits, (size_t)(end - digits));
    }
}
