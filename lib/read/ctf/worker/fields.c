#include "read/ctf/worker/fields.h"

#include "base/error.h"
#include "base/mem.h"

/* The first row that fits counts. */
static const struct {
    bt_field_class_type type;
    enum ctf_kind kind;
} kinds[] = {
    {BT_FIELD_CLASS_TYPE_SIGNED_INTEGER, CTF_SIGNED},
    {BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER, CTF_UNSIGNED},
    {BT_FIELD_CLASS_TYPE_BOOL, CTF_UNSIGNED},
    {BT_FIELD_CLASS_TYPE_BIT_ARRAY, CTF_UNSIGNED},
    {BT_FIELD_CLASS_TYPE_REAL, CTF_FLOAT},
    {BT_FIELD_CLASS_TYPE_STRING, CTF_STRING},
    {BT_FIELD_CLASS_TYPE_STRUCTURE, CTF_STRUCTURE},
    {BT_FIELD_CLASS_TYPE_VARIANT, CTF_VARIANT},
    {BT_FIELD_CLASS_TYPE_OPTION, CTF_OPTIONAL},
    {BT_FIELD_CLASS_TYPE_ARRAY, CTF_ARRAY},
};

static uint64_t count_children(enum ctf_kind kind, const bt_field_class *class)
{
    return kind == CTF_STRUCTURE ? bt_field_class_structure_get_member_count(class)
           : kind == CTF_VARIANT ? bt_field_class_variant_get_option_count(class)
                                 : kind > CTF_VARIANT;
}

/* `*name` stays as it is for an element or the content of an optional, which have none. */
static const bt_field_class *child_class(enum ctf_kind kind, const bt_field_class *class,
                                         uint64_t index, const char **name)
{
    if (kind == CTF_ARRAY)
        return bt_field_class_array_borrow_element_field_class_const(class);
    if (kind == CTF_OPTIONAL)
        return bt_field_class_option_borrow_field_class_const(class);
    if (kind == CTF_VARIANT) {
        const bt_field_class_variant_option *option =
            bt_field_class_variant_borrow_option_by_index_const(class, index);
        *name = bt_field_class_variant_option_get_name(option);
        return bt_field_class_variant_option_borrow_field_class_const(option);
    }
    const bt_field_class_structure_member *member =
        bt_field_class_structure_borrow_member_by_index_const(class, index);
    *name = bt_field_class_structure_member_get_name(member);
    return bt_field_class_structure_member_borrow_field_class_const(member);
}

struct ctf_field *ctf_field_from_library(struct ctf_trace *trace, const bt_field_class *class)
{
    bt_field_class_type type = bt_field_class_get_type(class);
#ifdef CTF_LIBRARY_HAS_BLOBS
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_BLOB)) {
        struct ctf_field *blob = ctf_field_new(trace, CTF_ARRAY);
        blob->child = ctf_field_new(trace, CTF_UNSIGNED);
        blob->child->is_hex = true;
        return blob;
    }
#endif
    size_t row = 0;
    while (row < COUNT_OF(kinds) && !bt_field_class_type_is(type, kinds[row].type))
        row++;
    if (row == COUNT_OF(kinds)) {
        error_store("a field is of a class that tk does not know");
        return NULL;
    }
    struct ctf_field *field = ctf_field_new(trace, kinds[row].kind), **end = &field->child;
    field->has_labels = bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ENUMERATION);
    field->is_hex = bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER)
                        ? bt_field_class_integer_get_preferred_display_base(class) ==
                              BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL
                        : type == BT_FIELD_CLASS_TYPE_BIT_ARRAY;
    field->encoding.is_boolean = type == BT_FIELD_CLASS_TYPE_BOOL;
    field->encoding.is_plain = bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER);
    for (uint64_t i = 0; i < count_children(field->kind, class); i++, end = &(*end)->next) {
        const char *name = NULL;
        if (!(*end = ctf_field_from_library(trace, child_class(field->kind, class, i, &name))))
            return NULL;
        (*end)->name = name ? name : "";
    }
    return field;
}

static struct value label_or(const bt_field *data, bool is_signed, struct value number)
{
    bt_field_class_enumeration_mapping_label_array labels;
    uint64_t count;
    if (is_signed ? bt_field_enumeration_signed_get_mapping_labels(data, &labels, &count)
                  : bt_field_enumeration_unsigned_get_mapping_labels(data, &labels, &count))
        mem_exhausted();
    return count == 1 ? value_text(labels[0]) : number;
}

static struct value read_leaf(const struct ctf_field *field, const bt_field *data)
{
    if (field->encoding.is_plain) {
        bool is_signed = field->kind == CTF_SIGNED;
        struct value number = is_signed ? value_int(bt_field_integer_signed_get_value(data))
                                        : value_uint(bt_field_integer_unsigned_get_value(data));
        return field->has_labels ? label_or(data, is_signed, number) : number;
    }
    if (field->kind == CTF_STRING)
        return value_string(bt_field_string_get_value(data),
                            (size_t)bt_field_string_get_length(data));
    if (field->kind == CTF_UNSIGNED)
        return field->encoding.is_boolean
                   ? value_int(bt_field_bool_get_value(data) != 0)
                   : value_uint(bt_field_bit_array_get_value_as_integer(data));
    return value_float(bt_field_get_class_type(data) == BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL
                           ? bt_field_real_single_precision_get_value(data)
                           : bt_field_real_double_precision_get_value(data));
}

/* Hands over what was gathered, which stays readable until the next gathering. */
static void take_arrays(const struct ctf_field *field, struct value *values,
                        struct buffer *elements)
{
    for (const struct ctf_field *child = field->child; child; child = child->next)
        take_arrays(child, values, elements);
    if (!ctf_is_leaf(field))
        return;
    struct buffer *own = &elements[field->first];
    values[field->first] = value_bytes(field->array_kind, buffer_text(own), own->size);
    own->size = 0;
}

static void read_elements(const struct ctf_field *element, const bt_field *data,
                          struct value *values, struct buffer *elements)
{
#ifdef CTF_LIBRARY_HAS_BLOBS
    if (bt_field_class_type_is(bt_field_get_class_type(data), BT_FIELD_CLASS_TYPE_BLOB)) {
        const uint8_t *bytes = bt_field_blob_get_data_const(data);
        for (uint64_t i = 0, length = bt_field_blob_get_length(data); i < length; i++)
            ctf_add_element(&elements[element->first], element, value_int(bytes[i]));
        return;
    }
#endif
    for (uint64_t i = 0, length = bt_field_array_get_length(data); i < length; i++)
        ctf_field_read(element, bt_field_array_borrow_element_field_by_index_const(data, i), values,
                       elements);
}

static void read_choice(const struct ctf_field *field, const bt_field *data, struct value *values,
                        struct buffer *elements)
{
    const struct ctf_field *option = field->child;
    for (size_t i = field->first; i < field->end; i++)
        values[i] = NO_VALUE;
    if (field->kind == CTF_OPTIONAL) {
        data = bt_field_option_borrow_field_const(data);
    } else {
        for (uint64_t i = bt_field_variant_get_selected_option_index(data); i; i--)
            option = option->next;
        data = bt_field_variant_borrow_selected_option_field_const(data);
    }
    if (data)
        ctf_field_read(option, data, values, elements);
}

void ctf_field_read(const struct ctf_field *field, const bt_field *data, struct value *values,
                    struct buffer *elements)
{
    if (field->kind == CTF_STRUCTURE) {
        uint64_t index = 0;
        for (field = field->child; field; field = field->next, index++)
            if (!field->is_hidden)
                ctf_field_read(field,
                               bt_field_structure_borrow_member_field_by_index_const(data, index),
                               values, elements);
    } else if (field->array_kind) {
        ctf_add_element(&elements[field->first], field, read_leaf(field, data));
    } else if (ctf_is_leaf(field)) {
        values[field->first] = read_leaf(field, data);
    } else if (field->kind == CTF_ARRAY) {
        read_elements(field->child, data, values, elements);
        if (!field->is_in_array)
            take_arrays(field, values, elements);
    } else {
        read_choice(field, data, values, elements);
    }
}
