#include "read/dat/unpack.h"

#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/mem.h"
#include "read/dat/order.h"

enum { BLOCK_HEADER_SIZE = 8 };

/* These return what is wrong, or NULL. `*size` is the room, and then what was made. */
static const char *run_zstd(struct unpacker *unpacker, size_t packed, char *into, size_t *size)
{
    if (!unpacker->zstd && !(unpacker->zstd = ZSTD_createDCtx()))
        mem_exhausted();
    *size = ZSTD_decompressDCtx(unpacker->zstd, into, *size, unpacker->packed.data, packed);
    return ZSTD_isError(*size) ? ZSTD_getErrorName(*size) : NULL;
}

static const char *run_zlib(struct unpacker *unpacker, size_t packed, char *into, size_t *size)
{
    uLongf made = *size;
    int result = uncompress((Bytef *)into, &made, (const Bytef *)unpacker->packed.data, packed);
    if (result == Z_MEM_ERROR)
        mem_exhausted();
    *size = made;
    return result == Z_OK ? NULL : zError(result);
}

bool unpack_block(struct unpacker *unpacker, const struct dat_file *file, uint64_t *offset,
                  size_t limit, struct buffer *out)
{
    char header[BLOCK_HEADER_SIZE];
    if (!file_read_at(file->fd, file->name, header, sizeof header, *offset))
        return false;
    size_t packed = (size_t)order_load(header, 4, file->big_endian);
    size_t size = (size_t)order_load(header + 4, 4, file->big_endian), made = size;
    if (size > limit || packed / 2 > limit)
        return dat_refuse_block(file, *offset, MAX(size, packed), limit);
    char *bytes = buffer_room(&unpacker->packed, packed);
    if (!file_read_at(file->fd, file->name, bytes, packed, *offset + sizeof header))
        return false;
    const char *problem = (file->compression == COMPRESSION_ZSTD ? run_zstd : run_zlib)(
        unpacker, packed, buffer_room(out, size), &made);
    if (problem || made != size)
        return dat_damage(file, *offset, "a block cannot be decompressed (%s)",
                          problem ? problem : "it is shorter than it says");
    out->size += size;
    *offset += sizeof header + packed;
    return true;
}

bool unpack_count(const struct dat_file *file, uint64_t *offset, uint64_t *count)
{
    char bytes[4];
    if (!file_read_at(file->fd, file->name, bytes, sizeof bytes, *offset))
        return false;
    *count = order_load(bytes, sizeof bytes, file->big_endian);
    *offset += sizeof bytes;
    return true;
}

bool unpack_skip(const struct dat_file *file, uint64_t *offset)
{
    uint64_t packed;
    if (!unpack_count(file, offset, &packed))
        return false;
    *offset += 4 + packed;
    return true;
}

void unpacker_free(struct unpacker *unpacker)
{
    ZSTD_freeDCtx(unpacker->zstd);
    buffer_free(&unpacker->packed);
}
