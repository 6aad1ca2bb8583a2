/* Version 6: the metadata in a fixed order, then options, then the list of CPUs. */
#include <inttypes.h>

#include "read/dat/versions.h"

enum { LABEL_SIZE = 10 };

static void skip_sized(struct dat_walk *walk, size_t width)
{
    walk_skip(walk, walk_number(walk, width));
}

static void skip_formats(struct dat_walk *walk)
{
    for (uint64_t count = walk_number(walk, 4); count && !walk->failed; count--)
        skip_sized(walk, 8);
}

/* Version 6 has the same sections, one after another and with nothing to say how long they are. */
static void skip_v6_section(struct dat_walk *walk, enum section_name name)
{
    char word[DAT_WORD_LIMIT];
    if (name == SECTION_HEADERS) {
        for (int i = 0; i < 2; i++) {
            walk_word(walk, word);
            skip_sized(walk, 8);
        }
    } else if (name == SECTION_FTRACE_FORMATS) {
        skip_formats(walk);
    } else if (name == SECTION_EVENT_FORMATS) {
        for (uint64_t count = walk_number(walk, 4); count && !walk->failed; count--) {
            walk_word(walk, word);
            skip_formats(walk);
        }
    } else {
        skip_sized(walk, name == SECTION_CMDLINES ? 8 : 4);
    }
}

static bool take_label(struct dat_walk *walk, const char *wanted)
{
    const char *label = walk_take(walk, LABEL_SIZE);
    if (label && strncmp(label, wanted, strlen(wanted)) == 0)
        return true;
    walk->offset -= LABEL_SIZE;
    return false;
}

/* Adds where each further instance begins to `instances`. */
static bool read_v6_options(struct dat_walk *walk, struct buffer *instances)
{
    for (unsigned id; (id = (unsigned)walk_number(walk, 2));) {
        uint64_t size = walk_number(walk, 4), place = walk->offset;
        const char *at = walk_take(walk, size);
        if (!at || !walk_common_option(walk, id, (struct cursor){at, at + size, false}, place))
            return false;
        if (id == OPTION_BUFFER && size < 8)
            return dat_damage(walk->file, place, "option %u is malformed", id);
        if (id == OPTION_BUFFER)
            buffer_add_u64(instances, order_load(at, 8, walk->file->big_endian));
    }
    return !walk->failed;
}

static bool read_v6_buffers(struct dat_walk *walk)
{
    if (take_label(walk, "latency")) {
        walk->file->text =
            (struct dat_region){walk->offset, walk->file->size - walk->offset, false};
        return true;
    }
    if (!take_label(walk, "flyrecord"))
        return !walk->failed && dat_damage(walk->file, walk->offset, "no list of CPUs is here");
    for (uint32_t cpu = 0; cpu < walk->cpu_count; cpu++) {
        struct cpu_buffer buffer = {.cpu = cpu, .page_size = walk->page_size};
        buffer.extent.offset = walk_number(walk, 8);
        buffer.extent.size = walk_number(walk, 8);
        if (walk->failed || !walk_add_buffer(walk, buffer))
            return false;
    }
    return true;
}

bool walk_v6(struct dat_walk *walk)
{
    struct dat_file *file = walk->file;
    for (enum section_name name = 0; name < SECTION_COUNT; name++) {
        uint64_t start = walk->offset;
        skip_v6_section(walk, name);
        file->sections[name] = (struct dat_region){start, walk->offset - start, false};
    }
    walk->cpu_count = (uint32_t)walk_number(walk, 4);
    if (walk->cpu_count > CPU_ID_LIMIT)
        return dat_damage(file, walk->offset, "%" PRIu32 " CPUs are past the limit of %d",
                          walk->cpu_count, CPU_ID_LIMIT);
    struct buffer instances = {0};
    bool ok = (!take_label(walk, "options") || read_v6_options(walk, &instances)) &&
              read_v6_buffers(walk);
    if (ok && instances.size / 8 > OPTION_SECTION_LIMIT)
        ok = error_set("%s: more than the limit of %d instances", file->name, OPTION_SECTION_LIMIT);
    for (size_t i = 0; ok && i < instances.size; i += 8) {
        walk->offset = load_u64(instances.data + i);
        ok = read_v6_buffers(walk);
    }
    buffer_free(&instances);
    return ok;
}
