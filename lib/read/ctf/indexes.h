/* LTTng lists each stream file's packets in index/NAME.idx. That shows up a file that is missing,
 * or cut between two packets, which would otherwise pass for a whole one. */
#ifndef TK_READ_CTF_INDEXES_H
#define TK_READ_CTF_INDEXES_H

#include <stdbool.h>

/* Fails if the trace's folder has such a file. An index that is damaged itself proves nothing. */
bool ctf_check_indexes(const char *folder);

#endif
