/* libbabeltrace2 2.0 never returns from a packet of metadata that goes past the end of its file. */
#ifndef TK_READ_CTF_WORKER_METADATA_H
#define TK_READ_CTF_WORKER_METADATA_H

#include <stdbool.h>

/* Fails if the trace in the folder has such a packet. Other damage is left for the library. */
bool ctf_metadata_is_whole(const char *folder);

#endif
