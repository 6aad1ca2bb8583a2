/* tk's own decoder, for CTF 1.8 and 2 as LTTng writes them. Threads decode the streams ahead, and
 * the caller's merges them. Its errors do not name the folder. */
#ifndef TK_READ_CTF_DIRECT_DIRECT_H
#define TK_READ_CTF_DIRECT_DIRECT_H

#include "read/ctf/folders.h"
#include "read/ctf/records.h"
#include "read/source.h"

/* Reads the metadata of every trace. If it does not understand all, or `only_checks`, this succeeds
 * with `*source` NULL, and `*refusal`, unless NULL, says what it did not understand; the caller
 * frees that. The folders and the records must outlive the source. */
bool ctf_direct_open(const struct ctf_folders *folders, struct ctf_records *records,
                     bool only_checks, struct source **source, char **refusal);

#endif
