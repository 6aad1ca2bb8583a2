#include "read/ctf/worker/metadata.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/mem.h"

/* A packet's header. Its two sizes are in bits, and include the header. */
enum { MAGIC = 0x75d11d57, AT_CONTENT_SIZE = 24, AT_PACKET_SIZE = 28, HEADER_SIZE = 37 };

static uint32_t number_at(const char *at, bool is_big_endian)
{
    return is_big_endian ? __builtin_bswap32(load_u32(at)) : load_u32(at);
}

/* It steps as the library does, which looks only at the first packet's magic number. */
static bool check_packets(int fd, const char *path)
{
    char header[HEADER_SIZE];
    bool is_big_endian = false;
    off_t size = lseek(fd, 0, SEEK_END);
    for (off_t at = 0; pread(fd, header, sizeof header, at) == HEADER_SIZE;) {
        if (!at)
            is_big_endian = load_u32(header) != MAGIC;
        uint32_t content = number_at(header + AT_CONTENT_SIZE, is_big_endian);
        uint32_t padding = number_at(header + AT_PACKET_SIZE, is_big_endian) - content;
        if ((!at && number_at(header, is_big_endian) != MAGIC) || content / 8 < HEADER_SIZE)
            break;
        if (content / 8 > size - at)
            return error_set("%s is cut short or damaged: the packet at offset %" PRId64
                             " goes past its end; copy it again",
                             path, (int64_t)at);
        at += content / 8 + padding / 8;
    }
    return true;
}

bool ctf_metadata_is_whole(const char *folder)
{
    char *path = mem_format("%s/metadata", folder);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = fd < 0 || check_packets(fd, path);
    if (fd >= 0)
        close(fd);
    free(path);
    return ok;
}
