/* The field classes that libbabeltrace2 has but CTF 1.8 cannot express, so that no file can test
 * them before version 2.1: options, booleans and bit arrays. */

#include "read/ctf/records.h"
#include "read/ctf/worker/fields.h"
#include "unit.h"

static bt_field_class *option_of(bt_trace_class *owner, bt_field_class *content)
{
    bt_field_class *option = bt_field_class_option_without_selector_create(owner, content);
    bt_field_class_put_ref(content);
    return option;
}

static void add_member(bt_field_class *structure, const char *name, bt_field_class *member)
{
    assert_int_equal(bt_field_class_structure_append_member(structure, name, member), 0);
    bt_field_class_put_ref(member);
}

/* { option of { bool on } maybe; 12 bits mask; array of 3 options of integers some } */
static bt_field_class *make_class(bt_trace_class *owner)
{
    bt_field_class *root = bt_field_class_structure_create(owner);
    bt_field_class *inner = bt_field_class_structure_create(owner);
    bt_field_class *element = option_of(owner, bt_field_class_integer_signed_create(owner));
    add_member(inner, "on", bt_field_class_bool_create(owner));
    add_member(root, "maybe", option_of(owner, inner));
    add_member(root, "mask", bt_field_class_bit_array_create(owner, 12));
    add_member(root, "some", bt_field_class_array_static_create(owner, element, 3));
    bt_field_class_put_ref(element);
    return root;
}

static void describe(struct buffer *out, const bt_field *field)
{
    struct ctf_trace trace = {0};
    struct value values[3] = {value_int(99), value_int(99), value_int(99)};
    struct buffer elements[3] = {{0}};
    struct ctf_field *scope = ctf_field_from_library(&trace, bt_field_borrow_class_const(field));
    assert_true(ctf_scope_number(scope, false));
    assert_int_equal(ctf_scope_size(scope), COUNT_OF(values));
    ctf_field_read(scope, field, values, elements);
    for (const struct ctf_field *member = scope->child; member; member = member->next) {
        buffer_format(out, "%s=", member->name);
        value_format(out, values[member->first]);
        buffer_add_byte(out, ';');
        buffer_free(&elements[member->first]);
    }
    ctf_trace_free(&trace);
}

static void fill_and_describe(struct buffer *out, bt_field *root)
{
    bt_field *maybe = bt_field_structure_borrow_member_field_by_index(root, 0);
    bt_field *some = bt_field_structure_borrow_member_field_by_index(root, 2);
    bt_field_bit_array_set_value_as_integer(
        bt_field_structure_borrow_member_field_by_index(root, 1), 0x801);
    for (int i = 0; i < 3; i++) {
        bt_field *element = bt_field_array_borrow_element_field_by_index(some, (uint64_t)i);
        bt_field_option_set_has_field(element, i != 1);
        if (i != 1)
            bt_field_integer_signed_set_value(bt_field_option_borrow_field(element), i - 1);
    }
    bt_field_option_set_has_field(maybe, BT_FALSE);
    describe(out, root);
    bt_field_option_set_has_field(maybe, BT_TRUE);
    bt_field_bool_set_value(
        bt_field_structure_borrow_member_field_by_index(bt_field_option_borrow_field(maybe), 0),
        BT_TRUE);
    describe(out, root);
}

/* Only a component can make fields, and a packet's context is the shortest way to one. */
static bt_component_class_initialize_method_status
start(bt_self_component_sink *sink, bt_self_component_sink_configuration *configuration,
      const bt_value *parameters, void *out)
{
    (void)configuration;
    (void)parameters;
    bt_trace_class *owner = bt_trace_class_create(bt_self_component_sink_as_self_component(sink));
    bt_stream_class *stream_class = bt_stream_class_create(owner);
    bt_field_class *context = make_class(owner);
    bt_stream_class_set_supports_packets(stream_class, BT_TRUE, BT_FALSE, BT_FALSE);
    assert_int_equal(bt_stream_class_set_packet_context_field_class(stream_class, context), 0);
    bt_trace *trace = bt_trace_create(owner);
    bt_stream *stream = bt_stream_create(stream_class, trace);
    bt_packet *packet = bt_packet_create(stream);
    fill_and_describe(out, bt_packet_borrow_context_field(packet));
    bt_packet_put_ref(packet);
    bt_stream_put_ref(stream);
    bt_trace_put_ref(trace);
    bt_field_class_put_ref(context);
    bt_stream_class_put_ref(stream_class);
    bt_trace_class_put_ref(owner);
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *sink)
{
    (void)sink;
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

TEST(options_booleans_and_bit_arrays)
{
    struct buffer text = {0};
    bt_graph *graph = bt_graph_create(0);
    bt_component_class_sink *class = bt_component_class_sink_create("test", consume);
    bt_component_class_sink_set_initialize_method(class, start);
    assert_int_equal(bt_graph_add_sink_component_with_initialize_method_data(
                         graph, class, "test", NULL, &text, BT_LOGGING_LEVEL_NONE, NULL),
                     0);
    assert_string_equal(buffer_text(&text), "maybe=;mask=2049;some={-1 1};"
                                            "maybe=1;mask=2049;some={-1 1};");
    bt_graph_put_ref(graph);
    bt_component_class_sink_put_ref(class);
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(options_booleans_and_bit_arrays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
