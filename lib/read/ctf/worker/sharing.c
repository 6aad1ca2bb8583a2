#include "read/ctf/worker/sharing.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/crc32c.h"
#include "base/error.h"

/* A trace is small if this many of its size make up no more than a worker's part. */
enum { SMALL_TRACES_A_WORKER = 4 };

static int by_rank(const void *left, const void *right)
{
    const struct ctf_share *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct ctf_share *a = left, *b = right;
    if (a->amount.size != b->amount.size)
        return a->amount.size > b->amount.size ? -1 : 1;
    return by_rank(left, right);
}

static bool has_room(const struct ctf_sharing *sharing, size_t worker,
                     const struct ctf_share *share)
{
    return sharing->loads[worker].file_count + share->amount.file_count <= sharing->most_files;
}

static void give(struct ctf_sharing *sharing, size_t worker, struct ctf_share *share)
{
    share->worker = worker;
    ctf_amount_add(&sharing->loads[worker], share->amount);
}

static void conclude(struct ctf_sharing *sharing, struct ctf_share *shares, size_t count)
{
    struct buffer outcome = {0};
    qsort(shares, count, sizeof *shares, by_rank);
    buffer_add_u64(&outcome, sharing->checksum);
    for (struct ctf_share *share = shares; share < shares + count; share++)
        buffer_format(&outcome, "%zu %zu %s\n", share->rank, share->worker, share->path);
    sharing->checksum = crc32c(outcome.data, outcome.size);
    buffer_free(&outcome);
}

/* They go round in turn, so that the workers also have about as much metadata. */
void ctf_share_traces(struct ctf_sharing *sharing, struct ctf_share *shares, size_t count)
{
    struct ctf_amount total = {0};
    size_t workers = sharing->worker_count, turn = 0;
    for (size_t i = 0; i < count; i++)
        ctf_amount_add(&total, shares[i].amount);
    /* Otherwise only a worker that opens all traces can tell whether their streams fit. */
    bool all_fit = total.file_count <= sharing->most_files * workers;
    qsort(shares, count, sizeof *shares, heaviest_first);
    for (struct ctf_share *share = shares; share < shares + count; share++) {
        share->worker = CTF_ALL_WORKERS;
        if (all_fit && share->amount.size <= total.size / workers / SMALL_TRACES_A_WORKER &&
            has_room(sharing, turn % workers, share))
            give(sharing, turn++ % workers, share);
    }
    conclude(sharing, shares, count);
}

bool ctf_share_streams(struct ctf_sharing *sharing, struct ctf_share *shares, size_t count)
{
    if (count > sharing->most_files * sharing->worker_count)
        return error_set("%zu CTF streams need more open files than are allowed; raise the hard "
                         "limit, which 'ulimit -Hn' shows",
                         count);
    for (struct ctf_share *share = shares; share < shares + count; share++) {
        struct stat status;
        share->amount =
            (struct ctf_amount){1, stat(share->path, &status) == 0 ? (uint64_t)status.st_size : 0};
    }
    qsort(shares, count, sizeof *shares, heaviest_first);
    for (struct ctf_share *share = shares; share < shares + count; share++) {
        size_t idlest = 0;
        for (size_t i = 1; i < sharing->worker_count; i++)
            if (!has_room(sharing, idlest, share) ||
                (has_room(sharing, i, share) &&
                 sharing->loads[i].size < sharing->loads[idlest].size))
                idlest = i;
        give(sharing, idlest, share);
    }
    conclude(sharing, shares, count);
    return true;
}
