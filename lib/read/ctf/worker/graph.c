#include "read/ctf/worker/graph.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/number.h"

/* CTF 2 needs the second version, which came with BLOBs in libbabeltrace2 2.1. */
#ifdef CTF_LIBRARY_HAS_BLOBS
enum { MESSAGE_PROTOCOL = 1 };
#else
enum { MESSAGE_PROTOCOL = 0 };
#endif

enum { CAUSE_ROOM = 200 };

struct ctf_graph {
    const bt_component_class_source *source_class;
    bt_graph *graph;
    const bt_port_output **ports;
    size_t port_count, port_capacity;
    bt_self_component_sink *sink;

    const char *refusal;
    bool (*use)(struct ctf_graph *graph, size_t stream_count);
    bool used_well;
};

/* The first cause is the most particular. */
bool ctf_library_error(const char *folder)
{
    const bt_error *error = bt_current_thread_take_error();
    char *prefix = mem_format("%s/", folder ? folder : "");
    const char *first = "it failed", *naming = NULL;
    for (uint64_t i = 0; error && i < bt_error_get_cause_count(error); i++) {
        const char *message = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, i));
        first = i ? first : message;
        if (folder && strstr(message, prefix)) {
            naming = i ? message : NULL;
            break;
        }
    }
    error_store("libbabeltrace2 says: %.*s%s%.*s", (int)MIN(strcspn(first, "\n"), CAUSE_ROOM),
                first, naming ? "; " : "", naming ? (int)strcspn(naming, "\n") : 0,
                naming ? naming : "");
    free(prefix);
    if (error)
        bt_error_release(error);
    return false;
}

/* By its file, since a search would load every plugin, and Python. */
static const bt_plugin_set *load_plugin(struct ctf_graph *graph)
{
    const bt_plugin_set *plugins = NULL;
    if (bt_plugin_find_all_from_file(CTF_PLUGIN_PATH, BT_TRUE, &plugins) ==
        BT_PLUGIN_FIND_ALL_FROM_FILE_STATUS_OK)
        graph->source_class = bt_plugin_borrow_source_component_class_by_name_const(
            bt_plugin_set_borrow_plugin_by_index_const(plugins, 0), "fs");
    bt_current_thread_clear_error();
    return plugins;
}

static void *made(void *object)
{
    if (!object)
        mem_exhausted();
    return object;
}

/* The trace's UUID, or its path if it has none. NULL if the library cannot read its metadata. */
static char *identify(const struct ctf_graph *graph, const char *folder)
{
    bt_value *question = made(bt_value_map_create());
    if (bt_value_map_insert_string_entry(question, "type", "directory") ||
        bt_value_map_insert_string_entry(question, "input", folder))
        mem_exhausted();
    bt_query_executor *query = made(bt_query_executor_create(
        bt_component_class_source_as_component_class_const(graph->source_class),
        "babeltrace.support-info", question));
    const bt_value *answer = NULL, *group = NULL;
    bool ok = bt_query_executor_query(query, &answer) == BT_QUERY_EXECUTOR_QUERY_STATUS_OK;
    if (ok)
        group = bt_value_map_borrow_entry_value_const(answer, "group");
    bt_current_thread_clear_error();
    char *identity = ok ? mem_string(group ? bt_value_string_get(group) : folder) : NULL;
    bt_value_put_ref(answer);
    bt_query_executor_put_ref(query);
    bt_value_put_ref(question);
    return identity;
}

static const char *port_name(const void *port)
{
    return bt_port_get_name(bt_port_output_as_port_const(*(const bt_port_output *const *)port));
}

/* A name ends in the ids of the channel and the stream, or else the file's path. */
static int compare_ports(const void *a, const void *b)
{
    return strverscmp(port_name(a), port_name(b));
}

static bool has_readable_metadata(const struct ctf_graph *graph, const char *folder)
{
    char *identity = identify(graph, folder);
    bool ok = identity;
    free(identity);
    return ok;
}

static bool refuse_trace(const struct ctf_graph *graph, const char *folder)
{
    ctf_library_error(folder);
    if (has_readable_metadata(graph, folder))
        return error_set("cannot open the CTF trace in %s (%s); its metadata is invalid, or a file "
                         "is damaged or no part of it",
                         folder, error_text());
    return error_set("libbabeltrace2 %u.%u cannot parse %s/metadata%s%s%s", bt_version_get_major(),
                     bt_version_get_minor(), folder, MESSAGE_PROTOCOL ? "" : ", and reads no CTF 2",
                     graph->refusal ? "; tk's own decoder stopped at " : "",
                     graph->refusal ? graph->refusal : "");
}

static bool add_trace(struct ctf_graph *graph, const char *name, const struct list *chunks)
{
    bt_value *parameters = made(bt_value_map_create()), *inputs;
    if (bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs))
        mem_exhausted();
    for (size_t i = 0; i < chunks->count; i++)
        if (bt_value_array_append_string_element(inputs, chunks->items[i]))
            mem_exhausted();
    const bt_component_source *source;
    bool ok = !bt_graph_add_source_component(graph->graph, graph->source_class, name, parameters,
                                             BT_LOGGING_LEVEL_NONE, &source) ||
              refuse_trace(graph, chunks->items[0]);
    bt_value_put_ref(parameters);
    uint64_t count = ok ? bt_component_source_get_output_port_count(source) : 0;
    if (!count)
        return ok;
    GROW(graph->ports, graph->port_capacity, graph->port_count + (size_t)count);
    const bt_port_output **ports = graph->ports + graph->port_count;
    for (uint64_t i = 0; i < count; i++)
        ports[i] = bt_component_source_borrow_output_port_by_index_const(source, i);
    qsort(ports, (size_t)count, sizeof *ports, compare_ports);
    graph->port_count += (size_t)count;
    return true;
}

static bool add_traces(struct ctf_graph *graph, const struct ctf_folders *folders)
{
    struct map traces = MAP_OF(struct list);
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder = folders->items[i].path;
        /* Asking parses the metadata one more time. */
        char *identity = folders->count > 1 ? identify(graph, folder) : NULL;
        const char *key = identity ? identity : folder;
        list_add(map_put(&traces, key, strlen(key), NULL), folder, strlen(folder));
        free(identity);
    }
    bool ok = true;
    for (struct list *chunks = map_first(&traces); chunks; chunks = map_next(chunks)) {
        ok = ok && add_trace(graph, map_key(&traces, chunks, NULL), chunks);
        list_free(chunks);
    }
    map_free(&traces);
    return ok;
}

static bt_component_class_initialize_method_status
start_sink(bt_self_component_sink *sink, bt_self_component_sink_configuration *configuration,
           const bt_value *parameters, void *data)
{
    struct ctf_graph *graph = data;
    (void)configuration;
    (void)parameters;
    graph->sink = sink;
    bt_self_component_set_data(bt_self_component_sink_as_self_component(sink), graph);
    for (size_t i = 0; i < graph->port_count; i++) {
        char name[NUMBER_ROOM];
        *put_uint(name, i) = '\0';
        if (bt_self_component_sink_add_input_port(sink, name, NULL, NULL))
            return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_MEMORY_ERROR;
    }
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *sink)
{
    struct ctf_graph *graph =
        bt_self_component_get_data(bt_self_component_sink_as_self_component(sink));
    graph->used_well = graph->use(graph, graph->port_count);
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

static bool add_sink(struct ctf_graph *graph)
{
    bt_component_class_sink *class = made(bt_component_class_sink_create("tk", consume));
    bt_component_class_sink_set_initialize_method(class, start_sink);
    const bt_component_sink *sink;
    bool ok = !bt_graph_add_sink_component_with_initialize_method_data(
        graph->graph, class, "tk", NULL, graph, BT_LOGGING_LEVEL_NONE, &sink);
    bt_component_class_sink_put_ref(class);
    for (size_t i = 0; ok && i < graph->port_count; i++)
        ok = !bt_graph_connect_ports(graph->graph, graph->ports[i],
                                     bt_component_sink_borrow_input_port_by_index_const(sink, i),
                                     NULL);
    return ok;
}

bool ctf_graph_run(const struct ctf_folders *folders, const char *refusal,
                   bool (*use)(struct ctf_graph *graph, size_t stream_count))
{
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    struct ctf_graph graph = {
        .graph = made(bt_graph_create(MESSAGE_PROTOCOL)), .refusal = refusal, .use = use};
    const bt_plugin_set *plugins = load_plugin(&graph);
    if (!graph.source_class)
        error_store("cannot load " CTF_PLUGIN_PATH "; install libbabeltrace2's plugins");
    else if (add_traces(&graph, folders) && (!add_sink(&graph) || bt_graph_run(graph.graph)))
        graph.used_well = ctf_library_error(NULL);
    bt_graph_put_ref(graph.graph);
    bt_plugin_set_put_ref(plugins);
    free(graph.ports);
    return graph.used_well;
}

bt_message_iterator *ctf_graph_iterate(struct ctf_graph *graph, size_t index)
{
    bt_self_component_port_input *port =
        bt_self_component_sink_borrow_input_port_by_index(graph->sink, index);
    bt_message_iterator *iterator;
    if (!bt_message_iterator_create_from_sink_component(graph->sink, port, &iterator))
        return iterator;
    ctf_library_error(NULL);
    return NULL;
}
