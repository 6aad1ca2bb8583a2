/* A libbabeltrace2 graph: one ctf.fs source for each trace, wired straight to a sink of ours. There
 * is no muxer, which would stop where time steps back. */
#ifndef TK_READ_CTF_WORKER_GRAPH_H
#define TK_READ_CTF_WORKER_GRAPH_H

#include <babeltrace2/babeltrace.h>

#include "read/ctf/folders.h"

struct ctf_graph;

/* Opens the traces in those folders, of which those with one UUID are chunks of one trace, and
 * calls `use` with the number of their streams. The library lets iterators be used only within that
 * call. `refusal` is as in library.h. */
bool ctf_graph_run(const struct ctf_folders *folders, const char *refusal,
                   bool (*use)(struct ctf_graph *graph, size_t stream_count));

/* A new iterator at the beginning of a stream; it holds one open file. NULL on failure. Streams are
 * numbered by trace, then by channel and CPU. */
bt_message_iterator *ctf_graph_iterate(struct ctf_graph *graph, size_t index);

/* Makes the library's error ours, and returns false. If a cause names a file in `folder`, which may
 * be NULL, that is added. */
bool ctf_library_error(const char *folder);

#endif
