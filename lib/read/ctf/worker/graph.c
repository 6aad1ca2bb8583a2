#include "read/ctf/worker/graph.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/number.h"
#include "read/ctf/worker/metadata.h"

struct chunks {
    struct list folders;
    struct ctf_amount amount;
};

struct ctf_graph {
    const bt_component_class_source *source_class;
    bt_graph *graph;
    struct ctf_port *ports;
    size_t port_count, port_capacity;
    bt_self_component_sink *sink;

    bool (*use)(struct ctf_graph *graph, void *context);
    void *context;
    bool used_well;
};

/* The first cause is the most particular, but often a later one names the file. Each goes on,
 * after a colon, with addresses that mean nothing to a user. */
bool ctf_library_error(void)
{
    const bt_error *error = bt_current_thread_take_error();
    struct buffer text = {0};
    for (uint64_t i = 0; error && i < bt_error_get_cause_count(error); i++) {
        const bt_error_cause *cause = bt_error_borrow_cause_by_index(error, i);
        const char *message = bt_error_cause_get_message(cause);
        bool has_path = strstr(message, "`/") || strstr(message, "'/");
        if (i && !has_path)
            continue;
        const char *equals = has_path ? NULL : strchr(message, '=');
        const char *colon = equals ? memrchr(message, ':', (size_t)(equals - message)) : NULL;
        size_t size = colon ? (size_t)(colon - message) : strlen(message);
        buffer_add_text(&text, i ? "; " : "");
        buffer_add(&text, message, size - (size && message[size - 1] == '.'));
        if (has_path)
            break;
    }
    error_store("libbabeltrace2 says: %s", text.size ? buffer_text(&text) : "failed");
    buffer_free(&text);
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

/* The trace's UUID; its path if it has none, or if it is damaged, which opening it will tell. */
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
    if (bt_query_executor_query(query, &answer) == BT_QUERY_EXECUTOR_QUERY_STATUS_OK)
        group = bt_value_map_borrow_entry_value_const(answer, "group");
    bt_current_thread_clear_error();
    char *identity = mem_string(group ? bt_value_string_get(group) : folder);
    bt_value_put_ref(answer);
    bt_query_executor_put_ref(query);
    bt_value_put_ref(question);
    return identity;
}

static const char *port_name(const void *port)
{
    return bt_port_get_name(bt_port_output_as_port_const(((const struct ctf_port *)port)->output));
}

/* A name ends in the ids of the channel and the stream, or else the file's path. */
static int compare_ports(const void *a, const void *b)
{
    return strverscmp(port_name(a), port_name(b));
}

static bool is_ctf_2(const char *folder)
{
    /* Its metadata is a JSON text sequence, bare or behind a packet header. */
    char *path = mem_format("%s/metadata", folder), head[256];
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(head, 1, sizeof head, file) : 0;
    if (file)
        fclose(file);
    free(path);
    return memmem(head, size, "\x1e{", 2) && memmem(head, size, "\"preamble\"", 10);
}

static bool refuse_trace(const char *folder)
{
    ctf_library_error();
    if (is_ctf_2(folder))
        return error_set("%s is CTF 2, which this libbabeltrace2 cannot read; record CTF 1.8",
                         folder);
    /* The library only logs what is wrong with metadata, so then this is its first cause. */
    if (strstr(error_text(), "says: Cannot create trace for"))
        return error_set("cannot parse %s/metadata; babeltrace2 can show the place", folder);
    return error_set("cannot open the CTF trace in %s (%s); if one file is damaged or no part of "
                     "the trace, move it away to read the rest",
                     folder, error_text());
}

static bool add_trace(struct ctf_graph *graph, const char *name, const struct list *chunks,
                      const struct ctf_share *share)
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
              refuse_trace(chunks->items[0]);
    bt_value_put_ref(parameters);
    uint64_t count = ok ? bt_component_source_get_output_port_count(source) : 0;
    if (!count)
        return ok;
    GROW(graph->ports, graph->port_capacity, graph->port_count + (size_t)count);
    struct ctf_port *ports = graph->ports + graph->port_count;
    for (uint64_t i = 0; i < count; i++)
        ports[i].output = bt_component_source_borrow_output_port_by_index_const(source, i);
    qsort(ports, (size_t)count, sizeof *ports, compare_ports);
    for (size_t i = 0; i < count; i++)
        ports[i] =
            (struct ctf_port){ports[i].output, share->rank + i, share->worker == CTF_ALL_WORKERS};
    graph->port_count += (size_t)count;
    return true;
}

/* Returns a map from each trace's identity to its struct chunks. */
static struct map gather_chunks(const struct ctf_graph *graph, const struct ctf_folders *folders)
{
    struct map traces = MAP_OF(struct chunks);
    for (size_t i = 0; i < folders->paths.count; i++) {
        const char *folder = folders->paths.items[i];
        /* Asking parses the metadata one more time. */
        char *identity = folders->paths.count > 1 ? identify(graph, folder) : mem_string(folder);
        struct chunks *chunks = map_put(&traces, identity, strlen(identity), NULL);
        list_add(&chunks->folders, folder, strlen(folder));
        ctf_amount_add(&chunks->amount, folders->amounts[i]);
        free(identity);
    }
    return traces;
}

static bool add_traces(struct ctf_graph *graph, const struct ctf_folders *folders,
                       struct ctf_sharing *sharing)
{
    for (size_t i = 0; i < folders->paths.count; i++)
        if (!ctf_metadata_is_whole(folders->paths.items[i]))
            return false;
    struct map traces = gather_chunks(graph, folders);
    struct ctf_share *shares = mem_alloc(traces.count, sizeof *shares), *share = shares;
    /* Without opening a trace, only its files tell how many ranks its streams may need. */
    size_t rank = 0;
    for (struct chunks *chunks = map_first(&traces); chunks; chunks = map_next(chunks)) {
        *share++ = (struct ctf_share){
            .rank = rank, .path = chunks->folders.items[0], .amount = chunks->amount};
        rank += MAX(chunks->amount.file_count, 1);
    }
    ctf_share_traces(sharing, shares, traces.count);
    bool ok = true;
    share = shares;
    for (struct chunks *chunks = map_first(&traces); chunks; chunks = map_next(chunks), share++) {
        if (share->worker == CTF_ALL_WORKERS || share->worker == sharing->self)
            ok = ok && add_trace(graph, map_key(&traces, chunks, NULL), &chunks->folders, share);
        list_free(&chunks->folders);
    }
    free(shares);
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
    graph->used_well = graph->use(graph, graph->context);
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
        ok = !bt_graph_connect_ports(graph->graph, graph->ports[i].output,
                                     bt_component_sink_borrow_input_port_by_index_const(sink, i),
                                     NULL);
    return ok;
}

bool ctf_graph_run(const struct ctf_folders *folders, struct ctf_sharing *sharing,
                   bool (*use)(struct ctf_graph *graph, void *context), void *context)
{
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    struct ctf_graph graph = {.graph = made(bt_graph_create(0)), .use = use, .context = context};
    const bt_plugin_set *plugins = load_plugin(&graph);
    if (!graph.source_class)
        error_store("cannot load " CTF_PLUGIN_PATH "; install libbabeltrace2's plugins");
    else if (add_traces(&graph, folders, sharing) &&
             (!add_sink(&graph) || bt_graph_run(graph.graph)))
        graph.used_well = ctf_library_error();
    bt_graph_put_ref(graph.graph);
    bt_plugin_set_put_ref(plugins);
    free(graph.ports);
    return graph.used_well;
}

const struct ctf_port *ctf_graph_ports(const struct ctf_graph *graph, size_t *count)
{
    *count = graph->port_count;
    return graph->ports;
}

bt_message_iterator *ctf_graph_iterate(struct ctf_graph *graph, size_t index)
{
    bt_self_component_port_input *port =
        bt_self_component_sink_borrow_input_port_by_index(graph->sink, index);
    bt_message_iterator *iterator;
    if (!bt_message_iterator_create_from_sink_component(graph->sink, port, &iterator))
        return iterator;
    ctf_library_error();
    return NULL;
}
