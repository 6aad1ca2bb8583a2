#include "read/ctf/indexes.h"

#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/mem.h"

#define INDEX_MAGIC UINT32_C(0xc1f1dcc1)

/* Both are big-endian. */
struct index_header {
    uint32_t magic, major, minor, entry_size;
};

struct entry_start {
    uint64_t offset, bits;
};

/* Where the last packet that it lists ends, or 0. */
static uint64_t listed_size(int fd)
{
    struct stat status;
    struct index_header header;
    struct entry_start last;
    if (fstat(fd, &status) != 0 || pread(fd, &header, sizeof header, 0) != sizeof header ||
        be32toh(header.magic) != INDEX_MAGIC)
        return 0;
    off_t size = be32toh(header.entry_size), start = sizeof header;
    off_t count = size < (off_t)sizeof last ? 0 : (status.st_size - start) / size;
    if (count <= 0 || pread(fd, &last, sizeof last, start + (count - 1) * size) != sizeof last)
        return 0;
    return be64toh(last.offset) + be64toh(last.bits) / 8;
}

static bool check_index(const char *folder, DIR *indexes, const char *name)
{
    int fd = openat(dirfd(indexes), name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return true;
    uint64_t listed = listed_size(fd);
    close(fd);
    char *path = mem_format("%s/%.*s", folder, (int)(strlen(name) - strlen(".idx")), name);
    struct stat status;
    bool ok = true;
    if (listed && stat(path, &status) != 0)
        ok = error_set(
            "the stream file %s is missing, though its index is there; copy the whole trace", path);
    else if (listed && (uint64_t)status.st_size < listed)
        ok = error_set("%s is cut short at offset %" PRIu64 " of the %" PRIu64
                       " that its index lists; copy it again",
                       path, (uint64_t)status.st_size, listed);
    free(path);
    return ok;
}

bool ctf_check_indexes(const char *folder)
{
    char *path = mem_format("%s/index", folder);
    DIR *indexes = opendir(path);
    free(path);
    if (!indexes)
        return true;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(indexes));)
        if (fnmatch("*.idx", entry->d_name, FNM_PERIOD) == 0)
            ok = check_index(folder, indexes, entry->d_name);
    closedir(indexes);
    return ok;
}
