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

const char *dat_clock_name(const struct dat_file *file, const struct dat_instance *instance)
{
    const char *name = instance->clock ? instance->clock : file->clock_name;
    return !name || strcmp(name, "global") == 0 || strcmp(name, "perf") == 0 ? "local" : name;
}

bool dat_counts_ticks(const struct dat_file *file, const struct dat_instance *instance)
{
    static const char *const nanoseconds[] = {"local", "mono", "mono_raw",
                                              "boot",  "tai",  "tsc2nsec"};
    for (size_t i = 0; i < COUNT_OF(nanoseconds); i++)
        if (strcmp(dat_clock_name(file, instance), nanoseconds[i]) == 0)
            return false;
    return !file->clock.multiplier;
}
