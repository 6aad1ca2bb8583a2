/* All of tk-ctf-worker but its arguments: decodes a share of the streams of the traces below a
 * folder, merges them, and writes what read/ctf/protocol.h describes. */
#ifndef TK_READ_CTF_WORKER_WORKER_H
#define TK_READ_CTF_WORKER_WORKER_H

#include "base/output.h"

/* Is worker `index` of `count`. It takes over the process: it sets limits on it, and handles the
 * signals by which the library crashes. A failure to read is reported in the stream, so this is
 * false only if that could not be written. The caller then exits without running any destructor. */
bool ctf_work(const char *path, size_t index, size_t count, struct output *output);

#endif
