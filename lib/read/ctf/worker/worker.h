/* All of tk-ctf-worker but its arguments: has libbabeltrace2 decode the streams of the traces below
 * a folder, merges them, and writes them as a tk stream. */
#ifndef TK_READ_CTF_WORKER_WORKER_H
#define TK_READ_CTF_WORKER_WORKER_H

#include "base/output.h"

/* It takes over the process: it sets limits on it, and handles the signals by which the library
 * crashes. A failure to read is reported in the stream, so this is false only if that could not be
 * written. The caller then exits without running any destructor. `refusal` is as in library.h. */
bool ctf_work(const char *path, const char *refusal, struct output *output);

#endif
