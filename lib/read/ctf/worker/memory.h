/* Keeps a worker's memory in bounds, which libbabeltrace2 does not. */
#ifndef TK_READ_CTF_WORKER_MEMORY_H
#define TK_READ_CTF_WORKER_MEMORY_H

#include "base/text.h"

enum { CTF_MEMORY_LIMIT_MIB = 1024 };

struct ctf_memory {
    const struct list *folders;
    int statm;
    uint64_t baseline; /* resident bytes of files after the latest trim */
};

/* Also makes allocations fail past the limit: the library believes any length in a damaged
 * trace. `folders` are real paths. */
void ctf_memory_open(struct ctf_memory *memory, const struct list *folders);

/* The library maps 8 MiB of each stream, and keeps what it has read. Once that amounts to much,
 * this gives the pages back. Otherwise it costs one system call. */
void ctf_memory_trim(struct ctf_memory *memory);

void ctf_memory_close(struct ctf_memory *memory);

#endif
