#include "read/ctf/worker/node.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"

enum { DEPTH_LIMIT = 32 };

/* The first row that fits counts: an enumeration is an integer as well. */
static const struct {
    bt_field_class_type type;
    enum node_kind kind;
    enum value_kind array_kind;
} kinds[] = {
    {BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION, NODE_SIGNED_ENUM, VALUE_STRING_ARRAY},
    {BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION, NODE_UNSIGNED_ENUM, VALUE_STRING_ARRAY},
    {BT_FIELD_CLASS_TYPE_SIGNED_INTEGER, NODE_SIGNED, VALUE_INT_ARRAY},
    {BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER, NODE_UNSIGNED, VALUE_UINT_ARRAY},
    {BT_FIELD_CLASS_TYPE_STRING, NODE_STRING, VALUE_STRING_ARRAY},
    {BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL, NODE_FLOAT, VALUE_FLOAT_ARRAY},
    {BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL, NODE_DOUBLE, VALUE_FLOAT_ARRAY},
    {BT_FIELD_CLASS_TYPE_BOOL, NODE_BOOL, VALUE_UINT_ARRAY},
    {BT_FIELD_CLASS_TYPE_BIT_ARRAY, NODE_BITS, VALUE_UINT_ARRAY},
    {BT_FIELD_CLASS_TYPE_STRUCTURE, NODE_STRUCTURE, VALUE_ABSENT},
    {BT_FIELD_CLASS_TYPE_VARIANT, NODE_VARIANT, VALUE_ABSENT},
    {BT_FIELD_CLASS_TYPE_OPTION, NODE_OPTION, VALUE_ABSENT},
    {BT_FIELD_CLASS_TYPE_ARRAY, NODE_ARRAY, VALUE_ABSENT},
};

static bool is_leaf(const struct node *node)
{
    return node->kind < NODE_STRUCTURE;
}

static uint64_t count_children(enum node_kind kind, const bt_field_class *class)
{
    return kind == NODE_STRUCTURE ? bt_field_class_structure_get_member_count(class)
           : kind == NODE_VARIANT ? bt_field_class_variant_get_option_count(class)
                                  : 1;
}

/* `*name` stays as it is for an element or the content of an option, which have none. */
static const bt_field_class *child_class(enum node_kind kind, const bt_field_class *class,
                                         uint64_t index, const char **name)
{
    if (kind == NODE_ARRAY)
        return bt_field_class_array_borrow_element_field_class_const(class);
    if (kind == NODE_OPTION)
        return bt_field_class_option_borrow_field_class_const(class);
    if (kind == NODE_VARIANT) {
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

static enum hint hint_of(enum node_kind kind, const bt_field_class *class)
{
    if (kind != NODE_SIGNED && kind != NODE_UNSIGNED)
        return kind == NODE_BITS ? HINT_HEX : HINT_NONE;
    return bt_field_class_integer_get_preferred_display_base(class) ==
                   BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL
               ? HINT_HEX
               : HINT_NONE;
}

struct place {
    const char *name;
    int depth;
    bool in_array;
};

static bool build(struct node *node, const bt_field_class *class, struct node_namer *namer,
                  struct place place);

static bool build_children(struct node *node, const bt_field_class *class, struct node_namer *namer,
                           struct place place)
{
    uint64_t count = count_children(node->kind, class);
    node->children = mem_alloc((size_t)count, sizeof *node->children);
    bool ok = true, in_array = place.in_array || node->kind == NODE_ARRAY;
    for (uint64_t i = 0; ok && i < count; i++) {
        const char *name = "";
        const bt_field_class *inner = child_class(node->kind, class, i, &name);
        if (!place.depth && namer->skips && namer->skips(name))
            continue;
        struct node *child = &node->children[node->child_count++];
        char *joined = mem_format("%s%s%s", place.name, *place.name && *name ? "_" : "", name);
        child->member = i;
        ok = build(child, inner, namer, (struct place){joined, place.depth + 1, in_array});
        free(joined);
    }
    return ok;
}

static bool build(struct node *node, const bt_field_class *class, struct node_namer *namer,
                  struct place place)
{
    size_t row = 0;
    while (row < COUNT_OF(kinds) &&
           !bt_field_class_type_is(bt_field_class_get_type(class), kinds[row].type))
        row++;
    if (row == COUNT_OF(kinds))
        return error_set("field %.80s is of a class that tk does not know", place.name);
    if (place.depth > DEPTH_LIMIT)
        return error_set("field %.80s is nested deeper than the limit of %d", place.name,
                         DEPTH_LIMIT);
    node->kind = kinds[row].kind;
    node->array_kind = place.in_array ? kinds[row].array_kind : VALUE_ABSENT;
    node->first = namer->next;
    bool ok = is_leaf(node) ? namer->add(namer, place.name, hint_of(node->kind, class), node)
                            : build_children(node, class, namer, place);
    node->end = namer->next += is_leaf(node);
    return ok;
}

bool node_build(struct node *node, const bt_field_class *class, struct node_namer *namer)
{
    return build(node, class, namer, (struct place){.name = ""});
}

void node_free(struct node *node)
{
    for (size_t i = 0; i < node->child_count; i++)
        node_free(&node->children[i]);
    free(node->children);
    buffer_free(&node->elements);
}

static struct value read_enum(const bt_field *field, bool is_signed)
{
    bt_field_class_enumeration_mapping_label_array labels;
    uint64_t count;
    if (is_signed ? bt_field_enumeration_signed_get_mapping_labels(field, &labels, &count)
                  : bt_field_enumeration_unsigned_get_mapping_labels(field, &labels, &count))
        mem_exhausted();
    return count == 1  ? value_text(labels[0])
           : is_signed ? value_int(bt_field_integer_signed_get_value(field))
                       : value_uint(bt_field_integer_unsigned_get_value(field));
}

static ALWAYS_INLINE struct value read_leaf(enum node_kind kind, const bt_field *field)
{
    if (kind == NODE_SIGNED)
        return value_int(bt_field_integer_signed_get_value(field));
    if (kind == NODE_UNSIGNED)
        return value_uint(bt_field_integer_unsigned_get_value(field));
    if (kind == NODE_STRING)
        return value_string(bt_field_string_get_value(field),
                            (size_t)bt_field_string_get_length(field));
    if (kind == NODE_FLOAT)
        return value_float(bt_field_real_single_precision_get_value(field));
    if (kind == NODE_DOUBLE)
        return value_float(bt_field_real_double_precision_get_value(field));
    if (kind == NODE_BOOL)
        return value_int(bt_field_bool_get_value(field) != 0);
    if (kind == NODE_BITS)
        return value_uint(bt_field_bit_array_get_value_as_integer(field));
    return read_enum(field, kind == NODE_SIGNED_ENUM);
}

static void add_element(struct node *leaf, struct value value)
{
    char digits[NUMBER_ROOM];
    if (leaf->array_kind != VALUE_STRING_ARRAY) {
        buffer_add_u64(&leaf->elements, value.u);
    } else if (value.kind == VALUE_STRING) {
        buffer_add_sized(&leaf->elements, value.bytes, value.size);
    } else {
        char *end = value.kind == VALUE_INT ? put_int(digits, value.i) : put_uint(digits, value.u);
        buffer_add_sized(&leaf->elements, digits, (size_t)(end - digits));
    }
}

/* The child of a variant or an option that the field holds, and its field; NULL if none. */
static const bt_field *choose(struct node **node, const bt_field *field)
{
    bool is_option = (*node)->kind == NODE_OPTION;
    *node = &(*node)->children[is_option ? 0 : bt_field_variant_get_selected_option_index(field)];
    return is_option ? bt_field_option_borrow_field_const(field)
                     : bt_field_variant_borrow_selected_option_field_const(field);
}

/* Adds to the elements of the leaves under an array. */
static void gather(struct node *node, const bt_field *field)
{
    if (is_leaf(node)) {
        add_element(node, read_leaf(node->kind, field));
    } else if (node->kind == NODE_STRUCTURE) {
        for (size_t i = 0; i < node->child_count; i++)
            gather(&node->children[i],
                   bt_field_structure_borrow_member_field_by_index_const(field, i));
    } else if (node->kind == NODE_ARRAY) {
        for (uint64_t i = 0, length = bt_field_array_get_length(field); i < length; i++)
            gather(node->children, bt_field_array_borrow_element_field_by_index_const(field, i));
    } else if ((field = choose(&node, field))) {
        gather(node, field);
    }
}

/* Hands over what was gathered, which stays readable until the next gathering. */
static void take_arrays(struct node *node, struct value *values)
{
    for (size_t i = 0; i < node->child_count; i++)
        take_arrays(&node->children[i], values);
    if (!is_leaf(node))
        return;
    values[node->first] =
        value_bytes(node->array_kind, buffer_text(&node->elements), node->elements.size);
    node->elements.size = 0;
}

static void read_members(struct node *node, const bt_field *field, struct value *values)
{
    for (struct node *child = node->children; child < node->children + node->child_count; child++) {
        const bt_field *member =
            bt_field_structure_borrow_member_field_by_index_const(field, child->member);
        if (LIKELY(is_leaf(child)))
            values[child->first] = read_leaf(child->kind, member);
        else
            node_read(child, member, values);
    }
}

void node_read(struct node *node, const bt_field *field, struct value *values)
{
    if (node->kind == NODE_STRUCTURE) {
        read_members(node, field, values);
    } else if (is_leaf(node)) {
        values[node->first] = read_leaf(node->kind, field);
    } else if (node->kind == NODE_ARRAY) {
        gather(node, field);
        take_arrays(node, values);
    } else {
        for (size_t i = node->first; i < node->end; i++)
            values[i] = NO_VALUE;
        if ((field = choose(&node, field)))
            node_read(node, field, values);
    }
}
