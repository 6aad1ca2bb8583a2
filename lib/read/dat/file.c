#include "read/dat/file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/mem.h"
#include "kernel/task_state.h"
#include "read/dat/order.h"
#include "read/dat/unpack.h"

enum option {
    OPTION_DONE = 0, /* also the id of a section of options */
    OPTION_DATE = 1,
    OPTION_CPUSTAT = 2,
    OPTION_BUFFER = 3,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_CPUCOUNT = 8,
    OPTION_TIME_SHIFT = 12,
    OPTION_TSC2NSEC = 14,
    OPTION_STRINGS = 15,
    OPTION_FIRST_SECTION = 16,
    OPTION_BUFFER_TEXT = 22,
};

enum {
    WINDOW_SIZE = 32 * 1024,
    WORD_LIMIT = 256, /* bytes in a version or in the name of a system */
    LABEL_SIZE = 10,
    SECTION_HEADER_SIZE = 16,
    SECTION_IS_COMPRESSED = 1,
    OPTION_SECTION_LIMIT = 4096,
    CPU_ID_LIMIT = 65536,
    SMALLEST_PAGE = 64,
};

/* Reads the file in order. The first failure sticks, and what follows it reads as zeros. */
struct walk {
    struct dat_file *file;
    uint64_t offset, window_offset;
    struct buffer window;
    bool failed;

    int version;
    uint32_t page_size, cpu_count;
    uint64_t next_options;
    bool has_buffer_list;
};

void dat_blame(const struct dat_file *file, uint64_t offset)
{
    error_store_context("%s: damaged at offset %" PRIu64, file->name, offset);
}

static bool lies_inside(const struct dat_file *file, uint64_t offset, uint64_t size)
{
    return (offset <= file->size && size <= file->size - offset) ||
           error_set("%s: the file is cut short or damaged: it ends at offset %" PRIu64
                     ", before the %" PRIu64 " bytes that belong at %" PRIu64,
                     file->name, file->size, size, offset);
}

static bool is_small_enough(const struct dat_file *file, uint64_t offset, uint64_t size)
{
    return size <= DAT_SECTION_LIMIT ||
           dat_damage(file, offset, "a section of %" PRIu64 " bytes is past the limit of %d MiB",
                      size, DAT_SECTION_LIMIT >> 20);
}

static void walk_skip(struct walk *walk, uint64_t size)
{
    walk->failed = walk->failed || !lies_inside(walk->file, walk->offset, size);
    walk->offset += size;
}

/* The bytes last until the next call. NULL on failure. */
static const char *walk_take(struct walk *walk, uint64_t size)
{
    const struct dat_file *file = walk->file;
    uint64_t start = walk->offset;
    walk_skip(walk, size);
    if (walk->failed || (walk->failed = !is_small_enough(file, start, size)))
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

static uint64_t walk_number(struct walk *walk, size_t size)
{
    const char *at = walk_take(walk, size);
    return at ? order_load(at, size, walk->file->big_endian) : 0;
}

static void walk_word(struct walk *walk, char word[WORD_LIMIT])
{
    size_t size = 0;
    while ((word[size] = (char)walk_number(walk, 1)))
        if (++size == WORD_LIMIT - 1)
            walk->failed = !dat_damage(walk->file, walk->offset, "a name does not end");
}

static bool load_extent(const struct dat_file *file, struct extent extent, struct buffer *out)
{
    struct unpacker unpacker = {0};
    out->size = 0;
    bool ok = extent.compressed
                  ? unpack_block(&unpacker, file, &extent.offset, DAT_SECTION_LIMIT, out)
                  : is_small_enough(file, extent.offset, extent.size) &&
                        file_read_at(file->fd, file->name, buffer_extend(out, (size_t)extent.size),
                                     (size_t)extent.size, extent.offset);
    unpacker_free(&unpacker);
    buffer_text(out);
    return ok;
}

bool dat_file_section(const struct dat_file *file, enum section_name name, struct buffer *out)
{
    return load_extent(file, file->sections[name], out);
}

bool dat_file_text(const struct dat_file *file, enum section_name name, struct buffer *out,
                   char **text)
{
    if (!dat_file_section(file, name, out))
        return false;
    struct cursor bytes = {out->data, out->data + out->size, false};
    uint64_t size = order_take(&bytes, name == SECTION_CMDLINES ? 8 : 4, file->big_endian);
    if (out->size && (bytes.overrun || size > cursor_left(&bytes)))
        return dat_damage(file, file->sections[name].offset, "a section is shorter than it says");
    *text = out->data + (bytes.at - out->data);
    (*text)[size] = '\0';
    return true;
}

/* Reads a version 7 section's header. What follows it is not checked to be there. */
static bool find_section(struct walk *walk, uint64_t offset, unsigned id, struct extent *extent)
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

static bool add_buffer(struct walk *walk, struct cpu_buffer buffer)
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
    if (!file->flaw && !lies_inside(file, buffer.extent.offset, buffer.extent.size))
        file->flaw = mem_string(error_text());
    GROW(file->buffers, file->buffer_capacity, file->buffer_count + 1);
    file->buffers[file->buffer_count++] = buffer;
    return true;
}

static bool read_v7_buffer(struct walk *walk, unsigned id, struct cursor *option)
{
    bool big_endian = walk->file->big_endian;
    struct extent section;
    if (!find_section(walk, order_take(option, 8, big_endian), id, &section))
        return false;
    if (id == OPTION_BUFFER_TEXT) {
        walk->file->text = section;
        return lies_inside(walk->file, section.offset, section.size);
    }
    order_take_text(option); /* the instance */
    order_take_text(option); /* its clock */
    struct cpu_buffer buffer = {section, 0, (uint32_t)order_take(option, 4, big_endian)};
    for (uint64_t count = order_take(option, 4, big_endian); count && !option->overrun; count--) {
        buffer.cpu = (uint32_t)order_take(option, 4, big_endian);
        buffer.extent.offset = order_take(option, 8, big_endian);
        buffer.extent.size = order_take(option, 8, big_endian);
        if (!add_buffer(walk, buffer))
            return false;
    }
    return true;
}

/* The number after `label`, which is looked for after `context`; or 0. */
static uint64_t number_after(const char *text, const char *context, const char *label)
{
    const char *at = strstr(text, context);
    at = at ? strstr(at, label) : NULL;
    return at ? strtoull(at + strlen(label), NULL, 0) : 0;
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

/* `place` is for messages. An option that is not known is of no use to us, and is passed over. */
static bool read_option(struct walk *walk, unsigned id, struct cursor option, uint64_t place)
{
    struct dat_file *file = walk->file;
    bool sound = true, ok = true;
    if (id == OPTION_DATE || id == OPTION_OFFSET || id == OPTION_CPUSTAT || id == OPTION_UNAME) {
        read_text_option(file, id, &option);
    } else if (id == OPTION_TIME_SHIFT) {
        sound = dat_clock_read_shift(&file->clock, &option, file->big_endian);
    } else if (id == OPTION_TSC2NSEC) {
        sound = dat_clock_read_cycles(&file->clock, &option, file->big_endian);
    } else if (walk->version < 7) {
        return true;
    } else if (id == OPTION_CPUCOUNT) {
        walk->cpu_count = (uint32_t)order_take(&option, 4, file->big_endian);
    } else if (id == OPTION_DONE) {
        walk->next_options = order_take(&option, 8, file->big_endian);
    } else if (id == OPTION_BUFFER || id == OPTION_BUFFER_TEXT) {
        walk->has_buffer_list = true;
        ok = read_v7_buffer(walk, id, &option);
    } else if (id >= OPTION_FIRST_SECTION && id < OPTION_FIRST_SECTION + SECTION_COUNT) {
        struct extent *section = &file->sections[id - OPTION_FIRST_SECTION];
        ok = find_section(walk, order_take(&option, 8, file->big_endian), id, section) &&
             lies_inside(file, section->offset, section->size);
    }
    return sound && !option.overrun ? ok : dat_damage(file, place, "option %u is malformed", id);
}

static bool read_option_section(struct walk *walk, struct extent section)
{
    const struct dat_file *file = walk->file;
    struct buffer bytes = {0};
    bool ok = lies_inside(file, section.offset, section.size) && load_extent(file, section, &bytes);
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

/* Only the sections' descriptions follow the last options. They are not needed, but a file that
 * ends inside them has been cut. So has one whose writer was stopped before it listed its pages. */
static bool check_tail(struct walk *walk, uint64_t offset)
{
    uint64_t id = OPTION_STRINGS;
    if (offset < walk->file->size) {
        walk->offset = offset;
        id = walk_number(walk, 2);
        walk_skip(walk, 6);
        uint64_t size = walk_number(walk, 8);
        walk_skip(walk, id == OPTION_STRINGS ? size : 0);
    }
    if (!walk->failed && (!walk->has_buffer_list || id == OPTION_BUFFER))
        return error_set("%s: the file is cut short: it ends at offset %" PRIu64
                         " without the list of its CPUs, which trace-cmd writes last",
                         walk->file->name, walk->file->size);
    return !walk->failed;
}

/* Finds the buffers of a section whose list of CPUs has been cut off. Compressed ones tell their
 * own length, and each begins on a page. A CPU without events has none, so their numbers are known
 * only if all are there. */
static void salvage_buffers(struct walk *walk, uint64_t offset)
{
    struct dat_file *file = walk->file;
    struct cpu_buffer buffer = {.page_size = walk->page_size};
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
        if (!add_buffer(walk, buffer))
            break;
    }
    for (size_t i = first; buffer.cpu < walk->cpu_count && i < file->buffer_count; i++)
        file->buffers[i].cpu = CPU_UNKNOWN;
}

/* `*end` is where the last whole section of options ends. */
static bool read_option_chain(struct walk *walk, uint64_t *end)
{
    uint64_t total = 0;
    for (size_t count = 0; !count || walk->next_options; count++) {
        struct extent section;
        if (count == OPTION_SECTION_LIMIT || total > walk->file->size)
            return dat_damage(walk->file, walk->next_options, "the options go round in a loop");
        if (!find_section(walk, walk->next_options, OPTION_DONE, &section) ||
            !read_option_section(walk, section))
            return false;
        total += section.size;
        *end = section.offset + section.size;
    }
    return true;
}

static bool read_v7(struct walk *walk)
{
    struct dat_file *file = walk->file;
    char method[WORD_LIMIT], version[WORD_LIMIT];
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

static void skip_sized(struct walk *walk, size_t width)
{
    walk_skip(walk, walk_number(walk, width));
}

static void skip_formats(struct walk *walk)
{
    for (uint64_t count = walk_number(walk, 4); count && !walk->failed; count--)
        skip_sized(walk, 8);
}

/* Version 6 has the same sections, one after another and with nothing to say how long they are. */
static void skip_v6_section(struct walk *walk, enum section_name name)
{
    char word[WORD_LIMIT];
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

static bool take_label(struct walk *walk, const char *wanted)
{
    const char *label = walk_take(walk, LABEL_SIZE);
    if (label && strncmp(label, wanted, strlen(wanted)) == 0)
        return true;
    walk->offset -= LABEL_SIZE;
    return false;
}

/* Adds where each further instance begins to `instances`. */
static bool read_v6_options(struct walk *walk, struct buffer *instances)
{
    for (unsigned id; (id = (unsigned)walk_number(walk, 2));) {
        uint64_t size = walk_number(walk, 4), place = walk->offset;
        const char *at = walk_take(walk, size);
        if (!at || !read_option(walk, id, (struct cursor){at, at + size, false}, place))
            return false;
        if (id == OPTION_BUFFER && size < 8)
            return dat_damage(walk->file, place, "option %u is malformed", id);
        if (id == OPTION_BUFFER)
            buffer_add_u64(instances, order_load(at, 8, walk->file->big_endian));
    }
    return !walk->failed;
}

static bool read_v6_buffers(struct walk *walk)
{
    if (take_label(walk, "latency")) {
        walk->file->text = (struct extent){walk->offset, walk->file->size - walk->offset, false};
        return true;
    }
    if (!take_label(walk, "flyrecord"))
        return !walk->failed && dat_damage(walk->file, walk->offset, "no list of CPUs is here");
    for (uint32_t cpu = 0; cpu < walk->cpu_count; cpu++) {
        struct cpu_buffer buffer = {.cpu = cpu, .page_size = walk->page_size};
        buffer.extent.offset = walk_number(walk, 8);
        buffer.extent.size = walk_number(walk, 8);
        if (walk->failed || !add_buffer(walk, buffer))
            return false;
    }
    return true;
}

static bool read_v6(struct walk *walk)
{
    struct dat_file *file = walk->file;
    for (enum section_name name = 0; name < SECTION_COUNT; name++) {
        uint64_t start = walk->offset;
        skip_v6_section(walk, name);
        file->sections[name] = (struct extent){start, walk->offset - start, false};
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

/* The file's own word size is trace-cmd's, which may be a 32-bit program on a 64-bit kernel. */
static bool read_page_layout(struct dat_file *file)
{
    static const char label[] = "header_page";
    const size_t start = sizeof label + 8;
    uint64_t place = file->sections[SECTION_HEADERS].offset, long_size = 0, page_start = 0;
    struct buffer bytes = {0};
    bool ok = dat_file_section(file, SECTION_HEADERS, &bytes);
    if (ok && (bytes.size < start || memcmp(bytes.data, label, sizeof label) != 0))
        ok = dat_damage(file, place, "the description of a page is missing");
    if (ok) {
        long_size = number_after(bytes.data + start, " commit;", "size:");
        page_start = number_after(bytes.data + start, " data;", "offset:");
    }
    buffer_free(&bytes);
    if (ok && ((long_size != 4 && long_size != 8) || page_start < 8 + long_size ||
               page_start >= SMALLEST_PAGE))
        return dat_damage(file, place, "the description of a page makes no sense");
    file->long_size = (unsigned)long_size;
    file->page_start = (unsigned)page_start;
    return ok;
}

static bool read_start(struct walk *walk)
{
    struct dat_file *file = walk->file;
    const char *magic = walk_take(walk, DAT_MAGIC_SIZE);
    if (magic && memcmp(magic, DAT_MAGIC, DAT_MAGIC_SIZE) != 0)
        return error_set("%s: not a trace.dat file", file->name);
    char version[WORD_LIMIT];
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

bool dat_file_open(struct dat_file *file, const struct input *input)
{
    *file = (struct dat_file){.fd = input->fd, .name = input->name, .size = input->size};
    struct walk walk = {.file = file};
    bool ok = read_start(&walk) && (walk.version == 6 ? read_v6(&walk) : read_v7(&walk));
    buffer_free(&walk.window);
    if (!ok && !file->buffer_count)
        return false;
    if (!ok && !file->flaw)
        file->flaw = mem_string(error_text());
    return read_page_layout(file);
}

void dat_file_close(struct dat_file *file)
{
    dat_clock_free(&file->clock);
    free(file->buffers);
    free(file->flaw);
}
