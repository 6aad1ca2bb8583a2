#include "read/dat/walk.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/mem.h"
#include "kernel/task_state.h"

enum { WINDOW_SIZE = 32 * 1024 };

void walk_skip(struct dat_walk *walk, uint64_t size)
{
    walk->failed = walk->failed || !dat_holds(walk->file, walk->offset, size);
    walk->offset += size;
}

const char *walk_take(struct dat_walk *walk, uint64_t size)
{
    const struct dat_file *file = walk->file;
    uint64_t start = walk->offset;
    walk_skip(walk, size);
    if (walk->failed || (walk->failed = !dat_is_small_enough(file, start, size)))
        return NULL;
    if (start < walk->window_offset || start + size > walk->window_offset + walk->window.size) {
        size_t amount = (size_t)MIN(MAX(size, WINDOW_SIZE), file->size - start);
        walk->window.size = 0;
        walk->window_offset = start;
        char *into = buffer_extend(&walk->window, amount);
        if ((walk->failed = !file_read_at(file->fd, file->name, into, amount, start)))
            return NULL;
    }
    return walk->window.data + (start - walk->window_offset);
}

uint64_t walk_number(struct dat_walk *walk, size_t size)
{
    const char *at = walk_take(walk, size);
    return at ? order_load(at, size, walk->file->big_endian) : 0;
}

void walk_word(struct dat_walk *walk, char word[DAT_WORD_LIMIT])
{
    size_t size = 0;
    while ((word[size] = (char)walk_number(walk, 1)))
        if (++size == DAT_WORD_LIMIT - 1)
            walk->failed = !dat_damage(walk->file, walk->offset,
                                       "a name is past the limit of %d bytes", DAT_WORD_LIMIT - 2);
}

bool walk_add_buffer(struct dat_walk *walk, struct cpu_buffer buffer)
{
    struct dat_file *file = walk->file;
    if (!buffer.extent.size)
        return true;
    if (buffer.page_size < SMALLEST_PAGE || buffer.page_size > DAT_PAGE_LIMIT)
        return dat_damage(file, walk->offset, "a page size of %" PRIu32 " is not from %d to %d MiB",
                          buffer.page_size, SMALLEST_PAGE, DAT_PAGE_LIMIT >> 20);
    if (buffer.cpu >= CPU_ID_LIMIT)
        return dat_damage(file, walk->offset, "CPU %" PRIu32 " is past the limit of %d", buffer.cpu,
                          CPU_ID_LIMIT - 1);
    if (file->buffer_count == DAT_BUFFER_LIMIT)
        return error_set("%s: more than the limit of %d CPU buffers", file->name, DAT_BUFFER_LIMIT);
    if (!file->flaw && !dat_holds(file, buffer.extent.offset, buffer.extent.size))
        file->flaw = mem_string(error_text());
    GROW(file->buffers, file->buffer_capacity, file->buffer_count + 1);
    file->buffers[file->buffer_count++] = buffer;
    return true;
}

static void read_text_option(struct dat_file *file, unsigned id, const struct cursor *option)
{
    char *text = mem_copy(option->at, cursor_left(option));
    if (id == OPTION_DATE || id == OPTION_OFFSET) {
        file->clock.offset += strtoull(text, NULL, 0) * (id == OPTION_DATE ? 1000 : 1);
    } else if (id == OPTION_CPUSTAT) {
        file->dropped += number_after(text, "", "commit overrun:");
        file->dropped += number_after(text, "", "dropped events:");
    } else {
        /* The system, the host, the release and the machine. */
        const char *host = strchr(text, ' '), *release = host ? strchr(host + 1, ' ') : NULL;
        file->kernel_version = release ? kernel_version_parse(release + 1) : 0;
    }
    free(text);
}

bool walk_common_option(struct dat_walk *walk, unsigned id, struct cursor option, uint64_t place)
{
    struct dat_file *file = walk->file;
    bool ok = true;
    if (id == OPTION_DATE || id == OPTION_OFFSET || id == OPTION_CPUSTAT || id == OPTION_UNAME)
        read_text_option(file, id, &option);
    else if (id == OPTION_TIME_SHIFT)
        ok = dat_clock_read_shift(&file->clock, &option, file->big_endian);
    else if (id == OPTION_TSC2NSEC)
        ok = dat_clock_read_cycles(&file->clock, &option, file->big_endian);
    return (ok && !option.overrun) || dat_damage(file, place, "option %u is malformed", id);
}
