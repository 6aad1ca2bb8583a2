/* Shares streams out among workers. Each worker does so by itself, and gets the same answer. */
#ifndef TK_READ_CTF_WORKER_SHARING_H
#define TK_READ_CTF_WORKER_SHARING_H

#include <stddef.h>
#include <stdint.h>

struct ctf_share {
    size_t rank;
    const char *path; /* of the stream's first file */

    uint64_t weight;
    size_t worker;
};

/* Sets `worker`, so that all have about as many bytes and none has more than `most` streams, which
 * must be possible. It reorders the shares, and returns a checksum of the outcome. */
uint32_t ctf_share_out(struct ctf_share *shares, size_t count, size_t worker_count, size_t most);

#endif
