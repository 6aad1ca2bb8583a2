/* Reads a folder through libbabeltrace2. That runs in a process of its own (see worker/), because
 * it is not thread-safe, aborts on some damaged traces, and takes time to load. This side does not
 * link it: it takes the tk stream that the worker writes. Its errors do not name the folder. */
#ifndef TK_READ_CTF_LIBRARY_H
#define TK_READ_CTF_LIBRARY_H

#include "read/ctf/records.h"
#include "read/source.h"

#define CTF_WORKER_NAME "tk-ctf-worker"

/* `refusal`, which may be NULL, says what tk's own decoder did not understand. The records
 * must outlive the source. The kernel kills the worker when the calling thread ends. */
struct source *ctf_library_open(const char *path, struct ctf_records *records, const char *refusal);

#endif
