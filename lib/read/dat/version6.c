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

/* Where an instance's list of CPUs is. */
struct instance_link {
    uint64_t offset;
    struct dat_instance *instance;
};

/* Adds a link for each further instance. */
static bool read_v6_options(struct dat_walk *walk, struct buffer *links)
{
    for (unsigned id; (id = (unsigned)walk_number(walk, 2));) {
        uint64_t size = walk_number(walk, 4), place = walk->offset;
        const char *at = walk_take(walk, size);
        if (!at || !walk_common_option(walk, id, (struct cursor){at, at + size, false}, place))
            return false;
        if (id != OPTION_BUFFER)
            continue;
        if (size < 8)
            return dat_damage(walk->file, place, "option %u is malformed", id);
        struct span name = {at + 8, at + 8 + strnlen(at + 8, (size_t)size - 8)};
        struct instance_link link = {order_load(at, 8, walk->file->big_endian),
                                     walk_instance(walk, name)};
        if (!link.instance)
            return false;
        if (links->size == DAT_INSTANCE_LIMIT * sizeof link)
            return dat_damage(walk->file, place, "more than the limit of %d instances",
                              DAT_INSTANCE_LIMIT);
        buffer_add(links, &link, sizeof link);
    }
    return !walk->failed;
}

/* It follows a list of CPUs. Some early files have garbage there, and trace-cmd reads those too. */
static bool read_v6_clock(struct dat_walk *walk, struct dat_instance *instance)
{
    uint64_t start = walk->offset, left = walk->file->size - start;
    uint64_t size = walk->has_clock_option && left >= 8 ? walk_number(walk, 8) : 0;
    const char *text = size && size < MIN(left - 8, DAT_WORD_LIMIT) ? walk_take(walk, size) : NULL;
    if (text)
        walk_set_clock(&instance->clock, (struct span){text, text + size});
    walk->offset = start;
    return !walk->failed;
}

static bool read_v6_buffers(struct dat_walk *walk, struct dat_instance *instance)
{
    if (take_label(walk, "latency")) {
        walk->file->text =
            (struct dat_region){walk->offset, walk->file->size - walk->offset, false};
        return true;
    }
    if (!take_label(walk, "flyrecord"))
        return !walk->failed && dat_damage(walk->file, walk->offset, "no list of CPUs is here");
    for (uint32_t cpu = 0; cpu < walk->cpu_count; cpu++) {
        struct cpu_buffer buffer = {.cpu = cpu, .page_size = walk->page_size, .instance = instance};
        buffer.extent.offset = walk_number(walk, 8);
        buffer.extent.size = walk_number(walk, 8);
        if (walk->failed || !walk_add_buffer(walk, buffer))
            return false;
    }
    return read_v6_clock(walk, instance);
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
    struct buffer links = {0};
    bool ok = (!take_label(walk, "options") || read_v6_options(walk, &links)) &&
              read_v6_buffers(walk, map_first(&file->instances));
    for (size_t i = 0; ok && i < links.size; i += sizeof(struct instance_link)) {
        struct instance_link link;
        memcpy(&link, links.data + i, sizeof link);
        walk->offset = link.offset;
        ok = read_v6_buffers(walk, link.instance);
    }
    buffer_free(&links);
    return ok;
}
