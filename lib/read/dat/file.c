#include "read/dat/file.h"

#include <inttypes.h>

void dat_blame(const struct dat_file *file, uint64_t offset)
{
    error_store_context("%s: damaged at offset %" PRIu64, file->name, offset);
}

bool dat_refuse_block(const struct dat_file *file, uint64_t offset, size_t size, size_t limit)
{
    if (limit < DAT_BLOCK_LIMIT)
        return error_set("%s: a block of %zu bytes, at offset %" PRIu64
                         ", for each of %zu CPU buffers is past the limit of %d GiB in all",
                         file->name, size, offset, file->buffer_count, DAT_ALL_BLOCKS_LIMIT >> 30);
    return dat_damage(file, offset, "a block of %zu bytes is past the limit of %zu KiB", size,
                      limit >> 10);
}

bool dat_holds(const struct dat_file *file, uint64_t offset, uint64_t size)
{
    return (offset <= file->size && size <= file->size - offset) ||
           error_set("%s: the file is cut short or damaged: it ends at offset %" PRIu64
                     ", before the %" PRIu64 " bytes that belong at %" PRIu64,
                     file->name, file->size, size, offset);
}

bool dat_is_small_enough(const struct dat_file *file, uint64_t offset, uint64_t size)
{
    return size <= DAT_SECTION_LIMIT ||
           dat_damage(file, offset, "a section of %" PRIu64 " bytes is past the limit of %d MiB",
                      size, DAT_SECTION_LIMIT >> 20);
}
