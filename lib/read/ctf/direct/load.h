/* Reads a trace's metadata, whether it is in packets or not, and has it parsed and compiled. */
#ifndef TK_READ_CTF_DIRECT_LOAD_H
#define TK_READ_CTF_DIRECT_LOAD_H

#include "read/ctf/direct/metadata.h"

/* Of TSDL or JSON, with a NUL after it. */
struct ctf_metadata *ctf_metadata_parse(const char *text, size_t size) RETURNS_NONNULL;
/* NULL, with an error, if the folder's `metadata` file is cut short or cannot be read. */
struct ctf_metadata *ctf_metadata_load(const char *folder);
/* Accepts NULL. */
void ctf_metadata_free(struct ctf_metadata *metadata);

#endif
