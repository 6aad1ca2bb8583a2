/* Version 7: a chain of sections of options, which say where all other sections are. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "read/dat/unpack.h"
#include "read/dat/versions.h"

enum { SECTION_IS_COMPRESSED = 1 };

/* Reads a version 7 section's header. What follows it is not checked to be there. */
static bool find_section(struct dat_walk *walk, uint64_t offset, unsigned id,
                         struct dat_region *extent)
{
    walk->offset = offset;
    uint64_t found = walk_number(walk, 2);
    extent->compressed = walk_number(walk, 2) & SECTION_IS_COMPRESSED;
    walk_skip(walk, 4);
    extent->size = walk_number(walk, 8);
    extent->offset = walk->offset;
    if (walk->failed)
        return false;
    if (extent->compressed && !walk->file->compression)
        return dat_damage(walk->file, offset, "a section is compressed, but the file is not");
    return found == id || dat_damage(walk->file, offset, "section %u is not there", id);
}

static bool read_v7_buffer(struct dat_walk *walk, unsigned id, struct cursor *option)
{
    bool big_endian = walk->file->big_endian;
    struct dat_region section;
    if (!find_section(walk, order_take(option, 8, big_endian), id, &section))
        return false;
    if (id == OPTION_BUFFER_TEXT) {
        walk->file->text = section;
        return dat_holds(walk->file, section.offset, section.size);
    }
    struct dat_instance *instance = walk_instance(walk, span_of(order_take_text(option)));
    const char *clock = order_take_text(option);
    if (!instance)
        return false;
    if (*clock && !instance->clock)
        instance->clock = mem_copy(clock, strnlen(clock, DAT_WORD_LIMIT));
    struct cpu_buffer buffer = {section, 0, (uint32_t)order_take(option, 4, big_endian), instance};
    for (uint64_t count = order_take(option, 4, big_endian); count && !option->overrun; count--) {
        buffer.cpu = (uint32_t)order_take(option, 4, big_endian);
        buffer.extent.offset = order_take(option, 8, big_endian);
        buffer.extent.size = order_take(option, 8, big_endian);
        if (!walk_add_buffer(walk, buffer))
            return false;
    }
    return true;
}

static bool read_option(struct dat_walk *walk, unsigned id, struct cursor option, uint64_t place)
{
    struct dat_file *file = walk->file;
    bool ok = true;
    if (id == OPTION_CPUCOUNT) {
        walk->cpu_count = (uint32_t)order_take(&option, 4, file->big_endian);
    } else if (id == OPTION_DONE) {
        walk->next_options = order_take(&option, 8, file->big_endian);
    } else if (id == OPTION_BUFFER || id == OPTION_BUFFER_TEXT) {
        walk->has_buffer_list = true;
        ok = read_v7_buffer(walk, id, &option);
    } else if (id >= OPTION_FIRST_SECTION && id < OPTION_FIRST_SECTION + SECTION_COUNT) {
        struct dat_region *section = &file->sections[id - OPTION_FIRST_SECTION];
        ok = find_section(walk, order_take(&option, 8, file->big_endian), id, section) &&
             dat_holds(file, section->offset, section->size);
    } else {
        return walk_common_option(walk, id, option, place);
    }
    return option.overrun ? dat_damage(file, place, "option %u is malformed", id) : ok;
}

static bool read_option_section(struct dat_walk *walk, struct dat_region section)
{
    const struct dat_file *file = walk->file;
    struct buffer bytes = {0};
    bool ok =
        dat_holds(file, section.offset, section.size) && dat_load_extent(file, section, &bytes);
    struct cursor rest = {bytes.data, ok ? bytes.data + bytes.size : bytes.data, false};
    for (bool done = false; ok && !done;) {
        unsigned id = (unsigned)order_take(&rest, 2, file->big_endian);
        size_t size = (size_t)order_take(&rest, 4, file->big_endian);
        const char *at = cursor_take(&rest, size);
        ok = rest.overrun
                 ? dat_damage(file, section.offset, "the options have no end")
                 : read_option(walk, id, (struct cursor){at, at + size, false}, section.offset);
        done = id == OPTION_DONE;
    }
    buffer_free(&bytes);
    return ok;
}

/* Detects a file that is cut short. Only the strings section follows the last options; we do not
 * need it, but it must be whole. A file with no list of buffers was cut too, unless it has that
 * section: then it is a whole recording of no events. */
static bool check_tail(struct dat_walk *walk, uint64_t offset)
{
    uint64_t id = OPTION_DONE;
    if (offset < walk->file->size) {
        walk->offset = offset;
        id = walk_number(walk, 2);
        walk_skip(walk, 6);
        uint64_t size = walk_number(walk, 8);
        walk_skip(walk, id == OPTION_STRINGS ? size : 0);
    }
    if (!walk->failed && (id == OPTION_BUFFER || (id != OPTION_STRINGS && !walk->has_buffer_list)))
        return error_set("%s: the file is cut short: it ends at offset %" PRIu64
                         " without the list of its CPUs, which trace-cmd writes last",
                         walk->file->name, walk->file->size);
    return !walk->failed;
}

/* Finds the buffers of a section whose list of CPUs has been cut off. Compressed ones tell their
 * own length, and each begins on a page. A CPU without events has none, so their numbers are known
 * only if all are there. */
static void salvage_buffers(struct dat_walk *walk, uint64_t offset)
{
    struct dat_file *file = walk->file;
    struct cpu_buffer buffer = {.page_size = walk->page_size,
                                .instance = map_first(&file->instances)};
    size_t first = file->buffer_count;
    walk->failed = false;
    if (!find_section(walk, offset, OPTION_BUFFER, &buffer.extent) || !buffer.extent.compressed ||
        !buffer.page_size || file->clock.cpu_count)
        return;
    uint64_t end = buffer.extent.size ? walk->offset + buffer.extent.size : file->size;
    for (; buffer.cpu < walk->cpu_count; buffer.cpu++) {
        walk_skip(walk, (buffer.page_size - walk->offset % buffer.page_size) % buffer.page_size);
        buffer.extent.offset = walk->offset;
        uint64_t count = walk->offset < end ? walk_number(walk, 4) : 0;
        if (!count)
            break;
        for (; count && !walk->failed; count--)
            walk_skip(walk, walk_number(walk, 4) + 4);
        buffer.extent.size = MIN(walk->offset, file->size) - buffer.extent.offset;
        if (!walk_add_buffer(walk, buffer))
            break;
    }
    for (size_t i = first; buffer.cpu < walk->cpu_count && i < file->buffer_count; i++)
        file->buffers[i].cpu = CPU_UNKNOWN;
}

/* `*end` is where the last whole section of options ends. */
static bool read_option_chain(struct dat_walk *walk, uint64_t *end)
{
    uint64_t total = 0;
    for (size_t count = 0; !count || walk->next_options; count++) {
        struct dat_region section;
        if (count == OPTION_SECTION_LIMIT || total > walk->file->size)
            return dat_damage(walk->file, walk->next_options,
                              "the options go round in a loop, or past the limit of %d sections",
                              OPTION_SECTION_LIMIT);
        if (!find_section(walk, walk->next_options, OPTION_DONE, &section) ||
            !read_option_section(walk, section))
            return false;
        total += section.size;
        *end = section.offset + section.size;
    }
    return true;
}

bool walk_v7(struct dat_walk *walk)
{
    struct dat_file *file = walk->file;
    char method[DAT_WORD_LIMIT], version[DAT_WORD_LIMIT];
    walk_word(walk, method);
    walk_word(walk, version);
    walk->next_options = walk_number(walk, 8);
    if (walk->failed)
        return false;
    file->compression = strcmp(method, "zstd") == 0   ? COMPRESSION_ZSTD
                        : strcmp(method, "zlib") == 0 ? COMPRESSION_ZLIB
                                                      : COMPRESSION_NONE;
    if (!file->compression && strcmp(method, "none") != 0)
        return error_set("%s: compressed with '%s', which tk does not know; rewrite it with "
                         "'trace-cmd convert --compression zstd'",
                         file->name, method);
    uint64_t end = 0;
    if (read_option_chain(walk, &end) && check_tail(walk, end))
        return true;
    char *failure = mem_string(error_text());
    /* The buffers that follow `end` may have been listed by the options that failed. */
    if (end && (!file->buffer_count || file->buffers[file->buffer_count - 1].extent.offset < end))
        salvage_buffers(walk, end);
    error_store("%s", failure);
    free(failure);
    return false;
}
