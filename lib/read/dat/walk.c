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

struct dat_instance *walk_instance(struct dat_walk *walk, struct span name)
{
    struct map *instances = &walk->file->instances;
    struct dat_instance *instance = map_put(instances, name.at, span_size(name), NULL);
    instance->dropping.value_size = 1;
    /* The top one does not count. */
    if (instances->count - 1 <= DAT_INSTANCE_LIMIT)
        return instance;
    error_store("%s: more than the limit of %d instances", walk->file->name, DAT_INSTANCE_LIMIT);
    return NULL;
}

void walk_set_clock(char **name, struct span text)
{
    const char *start = span_find(text, "[");
    const char *end = start ? span_find((struct span){start, text.end}, "]") : NULL;
    if (end && end > start + 1 && end - start < DAT_WORD_LIMIT) {
        free(*name);
        *name = mem_copy(start + 1, (size_t)(end - start - 1));
    }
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

/* The top instance's statistics come first. Each other's follow an option that names it. */
static bool read_statistics(struct dat_walk *walk, const char *text)
{
    struct span rest = span_of(text);
    if (span_take(&rest, "\nBuffer: "))
        return (walk->counted = walk_instance(walk, span_take_all(&rest, is_not_newline)));
    uint64_t dropped = number_after(text, "", "dropped events:");
    walk->file->dropped += dropped + number_after(text, "", "commit overrun:");
    if (dropped)
        int_map_put(&walk->counted->dropping, (uint32_t)number_after(text, "", "CPU:"));
    return true;
}

/* "instance:" and then the kernel's last_boot_info, which begins with # in the present boot. */
static bool read_last_boot(struct dat_walk *walk, const char *text)
{
    const char *colon = strchr(text, ':');
    if (!colon || !colon[1] || colon[1] == '#')
        return true;
    struct dat_instance *instance = walk_instance(walk, (struct span){text, colon});
    if (instance && !instance->earlier_boot)
        instance->earlier_boot = mem_string(colon + 1);
    return instance;
}

static bool read_text_option(struct dat_walk *walk, unsigned id, const char *text)
{
    struct dat_file *file = walk->file;
    if (id == OPTION_CPUSTAT)
        return read_statistics(walk, text);
    if (id == OPTION_LAST_BOOT_INFO)
        return read_last_boot(walk, text);
    if (id == OPTION_TRACECLOCK) {
        walk->has_clock_option = true;
        walk_set_clock(&file->clock_name, span_of(text));
    } else if (id == OPTION_UNAME) {
        /* The system, the host, the release and the machine. */
        const char *host = strchr(text, ' '), *release = host ? strchr(host + 1, ' ') : NULL;
        file->kernel_version = release ? kernel_version_parse(release + 1) : 0;
    } else {
        file->clock.offset += strtoull(text, NULL, 0) * (id == OPTION_DATE ? 1000 : 1);
    }
    return true;
}

bool walk_common_option(struct dat_walk *walk, unsigned id, struct cursor option, uint64_t place)
{
    struct dat_file *file = walk->file;
    bool ok = true;
    if (id == OPTION_DATE || id == OPTION_OFFSET || id == OPTION_CPUSTAT || id == OPTION_UNAME ||
        id == OPTION_TRACECLOCK || id == OPTION_LAST_BOOT_INFO) {
        char *text = mem_copy(option.at, cursor_left(&option));
        ok = read_text_option(walk, id, text);
        free(text);
        return ok;
    }
    if (id == OPTION_TIME_SHIFT)
        ok = dat_clock_read_shift(&file->clock, &option, file->big_endian);
    else if (id == OPTION_TSC2NSEC)
        ok = dat_clock_read_cycles(&file->clock, &option, file->big_endian);
    return (ok && !option.overrun) || dat_damage(file, place, "option %u is malformed", id);
}
