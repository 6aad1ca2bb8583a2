#include "read/dat/unpack.h"

#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/mem.h"
#include "read/tracepoint/order.h"

enum { BLOCK_HEADER_SIZE = 8 };

/* These return what is wrong, or NULL. `*size` is the room, and then what was made. */
static const char *run_zstd(struct dat_unpacker *unpacker, size_t packed, char *into, size_t *size)
{
    if (!unpacker->zstd && !(unpacker->zstd = ZSTD_createDCtx()))
        mem_exhausted();
    *size = ZSTD_decompressDCtx(unpacker->zstd, into, *size, unpacker->packed.data, packed);
    return ZSTD_isError(*size) ? ZSTD_getErrorName(*size) : NULL;
}

static const char *run_zlib(struct dat_unpacker *unpacker, size_t packed, char *into, size_t *size)
{
    uLongf made = *size;
    int result = uncompress((Bytef *)into, &made, (const Bytef *)unpacker->packed.data, packed);
    if (result == Z_MEM_ERROR)
        mem_exhausted();
    *size = made;
    return result == Z_OK ? NULL : zError(result);
}

bool unpack_block(struct dat_unpacker *unpacker, const struct dat_file *file, uint64_t *offset,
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

void unpacker_free(struct dat_unpacker *unpacker)
{
    ZSTD_freeDCtx(unpacker->zstd);
    buffer_free(&unpacker->packed);
}

bool dat_load_extent(const struct dat_file *file, struct dat_region extent, struct buffer *out)
{
    struct dat_unpacker unpacker = {0};
    out->size = 0;
    bool ok = extent.compressed
                  ? unpack_block(&unpacker, file, &extent.offset, DAT_SECTION_LIMIT, out)
                  : dat_is_small_enough(file, extent.offset, extent.size) &&
                        file_read_at(file->fd, file->name, buffer_extend(out, (size_t)extent.size),
                                     (size_t)extent.size, extent.offset);
    unpacker_free(&unpacker);
    buffer_text(out);
    return ok;
}

bool dat_load_text(const struct dat_file *file, enum section_name name, struct buffer *out)
{
    if (!dat_load_extent(file, file->sections[name], out))
        return false;
    struct cursor bytes = {out->data, out->data + out->size, false};
    uint64_t size = order_take(&bytes, name == SECTION_CMDLINES ? 8 : 4, file->big_endian);
    if (out->size && (bytes.overrun || size > cursor_left(&bytes)))
        return dat_damage(file, file->sections[name].offset, "a section is shorter than it says");
    memmove(out->data, bytes.at, out->size = (size_t)size);
    return true;
}
