#include "read/dat/open.h"

#include <inttypes.h>

#include "read/dat/unpack.h"
#include "read/dat/versions.h"
#include "read/magic.h"

/* The file's own word size is trace-cmd's, which may be a 32-bit program on a 64-bit kernel. */
static bool read_page_layout(struct dat_file *file)
{
    static const char label[] = "header_page";
    const size_t start = sizeof label + 8;
    uint64_t place = file->sections[SECTION_HEADERS].offset;
    struct buffer bytes = {0};
    bool ok = dat_load_extent(file, file->sections[SECTION_HEADERS], &bytes);
    if (ok && (bytes.size < start || memcmp(bytes.data, label, sizeof label) != 0))
        ok = dat_damage(file, place, "the description of a page is missing");
    if (ok && !page_layout_parse(&file->layout, bytes.data + start))
        ok = dat_damage(file, place, "the description of a page makes no sense");
    buffer_free(&bytes);
    return ok;
}

static bool read_start(struct dat_walk *walk)
{
    struct dat_file *file = walk->file;
    const char *magic = walk_take(walk, DAT_MAGIC_SIZE);
    if (magic && memcmp(magic, DAT_MAGIC, DAT_MAGIC_SIZE) != 0)
        return error_set("%s: not a trace.dat file", file->name);
    char version[DAT_WORD_LIMIT];
    walk_word(walk, version);
    uint64_t order = walk_number(walk, 1);
    file->big_endian = order;
    walk_skip(walk, 1);
    walk->page_size = (uint32_t)walk_number(walk, 4);
    if (walk->failed)
        return false;
    if (strcmp(version, "6") != 0 && strcmp(version, "7") != 0)
        return error_set("%s: trace.dat version %s, but tk reads 6 and 7; rewrite it with "
                         "'trace-cmd convert --file-version 7'",
                         file->name, version);
    walk->version = *version - '0';
    return order <= 1 || dat_damage(file, DAT_MAGIC_SIZE + 2, "the byte order is unknown");
}

/* Fails if cat(1) has joined several files, since the offsets would lead only to the first. Little
 * but options can follow a file's pages, so a second one would begin soon after them. */
static bool check_alone(struct dat_walk *walk)
{
    enum { SEARCHED = 1 << 20 };
    const struct dat_file *file = walk->file;
    uint64_t end = MAX(walk->offset, file->text.offset + file->text.size);
    for (size_t i = 0; i < file->buffer_count; i++)
        end = MAX(end, file->buffers[i].extent.offset + file->buffers[i].extent.size);
    if (file->flaw || end >= file->size)
        return true;
    size_t size = (size_t)MIN(file->size - end, SEARCHED);
    walk->offset = end;
    const char *rest = walk_take(walk, size);
    const char *next = rest ? memmem(rest, size, DAT_MAGIC, DAT_MAGIC_SIZE) : NULL;
    if (!next)
        return rest;
    return error_set("%s: another trace.dat begins at offset %" PRIu64
                     "; they cannot be joined, so name each file to tk-read",
                     file->name, end + (uint64_t)(next - rest));
}

static bool share_a_trace(const struct dat_file *file, const struct dat_instance *a,
                          const struct dat_instance *b)
{
    return a == b || (!a->earlier_boot == !b->earlier_boot &&
                      strcmp(dat_clock_name(file, a), dat_clock_name(file, b)) == 0);
}

static bool number_traces(struct dat_file *file)
{
    const struct dat_instance *firsts[DAT_TRACE_LIMIT];
    file->trace_count = 0;
    for (size_t i = 0; i < file->buffer_count; i++) {
        struct dat_instance *instance = file->buffers[i].instance;
        size_t trace = 0;
        while (trace < file->trace_count && !share_a_trace(file, firsts[trace], instance))
            trace++;
        if (trace == DAT_TRACE_LIMIT)
            return error_set("%s: more than the limit of %d clocks", file->name, DAT_TRACE_LIMIT);
        if (trace == file->trace_count)
            firsts[file->trace_count++] = instance;
        instance->trace = trace;
    }
    return true;
}

bool dat_file_open(struct dat_file *file, const struct input *input)
{
    *file = (struct dat_file){.fd = input->fd,
                              .name = input->name,
                              .size = input->size,
                              .instances = MAP_OF(struct dat_instance)};
    struct dat_walk walk = {.file = file};
    walk.counted = walk_instance(&walk, span_of(""));
    bool ok = read_start(&walk) && (walk.version == 6 ? walk_v6(&walk) : walk_v7(&walk)) &&
              check_alone(&walk);
    buffer_free(&walk.window);
    if (!ok && !file->buffer_count)
        return false;
    if (!ok && !file->flaw)
        file->flaw = mem_string(error_text());
    return read_page_layout(file) && number_traces(file);
}

void dat_file_close(struct dat_file *file)
{
    for (struct dat_instance *each = map_first(&file->instances); each; each = map_next(each)) {
        free(each->clock);
        free(each->earlier_boot);
        int_map_free(&each->dropping);
    }
    map_free(&file->instances);
    free(file->clock_name);
    dat_clock_free(&file->clock);
    free(file->buffers);
    free(file->flaw);
}
