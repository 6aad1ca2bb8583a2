/* A libbabeltrace2 graph: one ctf.fs source for each trace, wired straight to a sink of ours. There
 * is no muxer, which would stop where time steps back. */
#ifndef TK_READ_CTF_WORKER_GRAPH_H
#define TK_READ_CTF_WORKER_GRAPH_H

#include <babeltrace2/babeltrace.h>

#include "base/text.h"

struct ctf_graph;

/* Opens the traces in those folders, of which those with one UUID are chunks of one trace, and
 * calls `use`. The library lets iterators be used only within that call. */
bool ctf_graph_run(const struct list *folders, bool (*use)(struct ctf_graph *graph, void *context),
                   void *context);

/* Streams are ranked by trace, then by channel and CPU. */
size_t ctf_graph_stream_count(const struct ctf_graph *graph);

/* A new iterator at the beginning of a stream; it holds one open file. NULL on failure. */
bt_message_iterator *ctf_graph_iterate(struct ctf_graph *graph, size_t rank);

/* Makes the library's error ours, and is false. */
bool ctf_library_error(void);

#endif
