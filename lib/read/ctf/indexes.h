/* LTTng lists each stream file's packets in index/NAME.idx. That shows up a file that is missing,
 * or cut between two packets, which the library would read as a whole one. */
#ifndef TK_READ_CTF_INDEXES_H
#define TK_READ_CTF_INDEXES_H

#include "read/feed.h"

/* Counts the trace folder's short files as skipped, so it is false only with --strict. An index
 * that is damaged itself proves nothing. */
bool ctf_check_indexes(const char *folder, struct feed *feed);

#endif
