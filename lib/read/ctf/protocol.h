/* What a worker writes to its standard output: a tk stream with the events and `_lost` markers of
 * its share of the CTF streams, and between them notes for the merge.
 *
 * Every CTF stream has a rank, which rises with its place among all the streams. Both sides merge
 * by time and then by rank, so the order does not depend on how the streams were shared out. A
 * record with no time counts as earlier than any. */
#ifndef TK_READ_CTF_PROTOCOL_H
#define TK_READ_CTF_PROTOCOL_H

#include "stream/format.h"

#define CTF_WORKER_NAME "tk-ctf-worker"

enum {
    CTF_WORKER_LIMIT = 32,
    CTF_SPARE_FILES = 16, /* descriptors that a worker needs besides one for each stream */
};

/* A note is a record of a type with this flag, which no event has. Its first field is its value. */
enum { CTF_NOTE_FLAG = TYPE_TABLE };

/* Comes first: a checksum of the sharing, on which all workers must agree. */
#define CTF_NOTE_SHARING "sharing"
/* The rank of the stream that the next records come from. */
#define CTF_NOTE_RANK "rank"
/* A message, after the last record that could be read. It is merged like one, by its `_ts`. */
#define CTF_NOTE_FAILURE "failure"

#endif
