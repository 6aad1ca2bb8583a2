#include "read/ctf/worker/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel maps at least 64 KiB around a touch, so this holds what 256 streams are reading. */
enum { MAPPED_BUDGET = 18 << 20 };

/* Columns of /proc/self/statm. */
enum { STATM_SHARED = 2, STATM_DATA = 5 };

static uint64_t measure(const struct ctf_memory *memory, int column)
{
    char text[256] = "", *at = text;
    uint64_t pages = 0;
    if (pread(memory->statm, text, sizeof text - 1, 0) > 0)
        for (int i = 0; i <= column; i++)
            pages = strtoull(at, &at, 10);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

void ctf_memory_open(struct ctf_memory *memory, const struct list *folders)
{
    *memory = (struct ctf_memory){.folders = folders,
                                  .statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC)};
    /* On top of what there is, since a sanitizer starts with terabytes. */
    rlim_t most = measure(memory, STATM_DATA) + ((rlim_t)CTF_MEMORY_LIMIT_MIB << 20);
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && most < limit.rlim_cur)
        setrlimit(RLIMIT_DATA, &(struct rlimit){most, limit.rlim_max});
}

/* A line of /proc/self/maps begins "START-END r--p", and ends with the path. The pages of a stream
 * are never written to, so dropping them loses nothing. */
static void drop_if_stream(const struct ctf_memory *memory, char *line)
{
    char *at, *path = strchr(line, '/');
    uintptr_t start = (uintptr_t)strtoull(line, &at, 16);
    uintptr_t end = (uintptr_t)strtoull(at + 1, &at, 16);
    if (!path || strncmp(at, " r--p", 5) != 0)
        return;
    *strrchr(path, '/') = '\0';
    if (list_has(memory->folders, path))
        madvise((void *)start, end - start, MADV_DONTNEED);
}

void ctf_memory_trim(struct ctf_memory *memory)
{
    if (measure(memory, STATM_SHARED) < memory->baseline + MAPPED_BUDGET)
        return;
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;)
        drop_if_stream(memory, line);
    free(line);
    if (maps)
        fclose(maps);
    memory->baseline = measure(memory, STATM_SHARED);
}

void ctf_memory_close(struct ctf_memory *memory)
{
    if (memory->statm >= 0)
        close(memory->statm);
}
