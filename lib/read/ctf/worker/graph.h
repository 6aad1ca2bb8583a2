/* A libbabeltrace2 graph: one ctf.fs source for each trace, wired straight to a sink of ours. There
 * is no muxer, which would stop where time steps back. */
#ifndef TK_READ_CTF_WORKER_GRAPH_H
#define TK_READ_CTF_WORKER_GRAPH_H

#include <babeltrace2/babeltrace.h>

#include "read/ctf/worker/sharing.h"

struct ctf_graph;

struct ctf_port {
    const bt_port_output *output;
    size_t rank;    /* by trace, then by channel and CPU */
    bool is_shared; /* all workers have opened its trace */
};

/* Shares out the traces in those folders, of which those with one UUID are chunks of one trace,
 * opens those that this worker needs, and calls `use`. The library lets iterators be used only
 * within that call. */
bool ctf_graph_run(const struct ctf_folders *folders, struct ctf_sharing *sharing,
                   bool (*use)(struct ctf_graph *graph, void *context), void *context);

/* One for each stream of the open traces, in the order of their ranks. */
const struct ctf_port *ctf_graph_ports(const struct ctf_graph *graph, size_t *count);

/* A new iterator at the beginning of that port's stream; it holds one open file. NULL on failure.
 */
bt_message_iterator *ctf_graph_iterate(struct ctf_graph *graph, size_t index);

/* Makes the library's error ours, and is false. */
bool ctf_library_error(void);

#endif
