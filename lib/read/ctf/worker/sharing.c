#include "read/ctf/worker/sharing.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/crc32c.h"
#include "read/ctf/protocol.h"

static int heaviest_first(const void *left, const void *right)
{
    const struct ctf_share *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

uint32_t ctf_share_out(struct ctf_share *shares, size_t count, size_t worker_count, size_t most)
{
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        shares[i].weight = stat(shares[i].path, &status) == 0 ? (uint64_t)status.st_size : 0;
    }
    qsort(shares, count, sizeof *shares, heaviest_first);
    uint64_t loads[CTF_WORKER_LIMIT] = {0};
    size_t counts[CTF_WORKER_LIMIT] = {0};
    struct buffer outcome = {0};
    for (struct ctf_share *share = shares; share < shares + count; share++) {
        size_t idlest = 0;
        for (size_t i = 1; i < worker_count; i++)
            if (counts[idlest] == most || (counts[i] < most && loads[i] < loads[idlest]))
                idlest = i;
        share->worker = idlest;
        loads[idlest] += share->weight;
        counts[idlest]++;
        buffer_format(&outcome, "%zu %zu %s\n", share->rank, share->worker, share->path);
    }
    uint32_t checksum = crc32c(buffer_text(&outcome), outcome.size);
    buffer_free(&outcome);
    return checksum;
}
