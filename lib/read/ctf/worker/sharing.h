/* Shares the work out among workers. Each worker does so by itself, and gets the same answer.
 *
 * The library keeps the parsed metadata of every trace that is open, at about 50 times its size. So
 * a small trace, as each process may have, goes whole to one worker, and the others never open it.
 * All workers open the rest, and share their streams. */
#ifndef TK_READ_CTF_WORKER_SHARING_H
#define TK_READ_CTF_WORKER_SHARING_H

#include "read/ctf/folders.h"
#include "read/ctf/protocol.h"

#define CTF_ALL_WORKERS SIZE_MAX

/* Set the first three and zero the rest. */
struct ctf_sharing {
    size_t self, worker_count;
    size_t most_files; /* that one worker can have open */

    struct ctf_amount loads[CTF_WORKER_LIMIT];
    uint32_t checksum; /* of the outcome so far */
};

/* A trace or a stream. */
struct ctf_share {
    size_t rank;
    const char *path; /* of its first folder or file */
    struct ctf_amount amount;
    size_t worker;
};

/* These set each `worker`, so that all have about as many bytes and none has too many files. The
 * shares come in the order of their ranks, and are left in it. */

/* The traces that are to be shared get CTF_ALL_WORKERS. */
void ctf_share_traces(struct ctf_sharing *sharing, struct ctf_share *shares, size_t count);
/* For the streams of those traces, whose amounts it finds. Fails if there are too many. */
bool ctf_share_streams(struct ctf_sharing *sharing, struct ctf_share *shares, size_t count);

#endif
