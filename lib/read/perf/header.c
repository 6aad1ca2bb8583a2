#include "read/perf/header.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/mem.h"
#include "kernel/task_state.h"
#include "read/magic.h"
#include "read/tracepoint/pages.h"

enum { PIPE_HEADER_SIZE = 16, FILE_HEADER_SIZE = 104, SECTION_SIZE = 16 };

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_HOSTNAME = 3,
    FEATURE_OSRELEASE = 4,
    FEATURE_EVENT_DESC = 12,
    FEATURE_DIR_FORMAT = 24,
};

void perf_fail_later(struct perf_header *header)
{
    if (!header->failure)
        header->failure = mem_string(error_text());
}

static uint64_t take(const struct perf_header *header, struct cursor *bytes, size_t size)
{
    return order_take(bytes, size, header->layout.big_endian);
}

/* Bytes that follow their count, which has `width` bytes. Empty on overrun. */
static struct cursor take_sized(const struct perf_header *header, struct cursor *bytes,
                                size_t width)
{
    uint64_t size = take(header, bytes, width);
    const char *at = cursor_take(bytes, (size_t)MIN(size, SIZE_MAX));
    return (struct cursor){at ? at : bytes->end, at ? at + size : bytes->end, false};
}

static char *copy_text(struct cursor bytes)
{
    return mem_copy(bytes.at, span_size(perf_text(bytes)));
}

/* It is laid out as the start of a trace.dat of version 6. */
bool perf_header_take_formats(struct perf_header *header)
{
    const struct buffer *data = &header->tracing_data;
    struct cursor bytes = {data->data, data->data + data->size, false};
    struct page_layout pages;
    const char *magic = cursor_take(&bytes, DAT_MAGIC_SIZE);
    if (!magic || memcmp(magic, DAT_MAGIC, DAT_MAGIC_SIZE) != 0)
        return error_set("the tracepoints' formats are missing");
    order_take_text(&bytes); /* its version */
    cursor_take(&bytes, 1);  /* the byte order */
    header->kernel.long_size = take(header, &bytes, 1) == 4 ? 4 : 8;
    cursor_take(&bytes, 4); /* the size of a page */
    order_take_text(&bytes);
    char *header_page = copy_text(take_sized(header, &bytes, 8));
    /* A 32-bit perf may have recorded a 64-bit kernel. */
    if (page_layout_parse(&pages, header_page))
        header->kernel.long_size = pages.long_size;
    free(header_page);
    order_take_text(&bytes);
    take_sized(header, &bytes, 8); /* header_event */
    catalogue_take(&header->catalogue, &bytes, header->layout.big_endian, true);
    catalogue_take(&header->catalogue, &bytes, header->layout.big_endian, false);
    header->tables[KERNEL_SYMBOLS] = perf_text(take_sized(header, &bytes, 4));
    header->tables[KERNEL_STRINGS] = perf_text(take_sized(header, &bytes, 4));
    return !bytes.overrun || error_set("the tracepoints' formats end too soon");
}

static void set_name(struct perf_attr *attr, struct cursor name)
{
    free(attr->name);
    attr->name = copy_text(name);
}

/* The events come in the order of the attributes. */
static bool take_names(struct perf_header *header, struct cursor bytes)
{
    uint64_t count = take(header, &bytes, 4), attr_size = take(header, &bytes, 4);
    for (size_t i = 0; i < MIN(count, header->layout.attr_count) && !bytes.overrun; i++) {
        cursor_take(&bytes, (size_t)attr_size);
        uint64_t id_count = take(header, &bytes, 4);
        set_name(&header->layout.attrs[i], take_sized(header, &bytes, 4));
        cursor_take(&bytes, (size_t)MIN(8 * id_count, SIZE_MAX));
    }
    return !bytes.overrun || error_set("the events' names end too soon");
}

static bool take_feature(struct perf_header *header, uint64_t feature, struct cursor bytes)
{
    if (feature == FEATURE_OSRELEASE) {
        char *release = copy_text(take_sized(header, &bytes, 4));
        header->kernel.version = kernel_version_parse(release);
        free(release);
    }
    return feature != FEATURE_EVENT_DESC || take_names(header, bytes);
}

static struct perf_id *take_id(struct perf_header *header, struct cursor *bytes)
{
    return int_map_find(&header->layout.ids, (int64_t)take(header, bytes, 8));
}

/* Each entry has an id, an index, a CPU and a thread. */
static void take_rings(struct perf_header *header, struct cursor bytes)
{
    for (uint64_t count = take(header, &bytes, 8); count && cursor_left(&bytes) >= 32; count--) {
        struct perf_id *id = take_id(header, &bytes);
        cursor_take(&bytes, 8);
        int32_t cpu = (int32_t)take(header, &bytes, 8), tid = (int32_t)take(header, &bytes, 8);
        if (id && (cpu >= 0 || tid >= 0))
            id->ring = cpu >= 0 ? cpu : ~(int64_t)tid;
    }
}

bool perf_header_take(struct perf_header *header, uint32_t type, struct cursor body)
{
    enum { UPDATE_OF_NAME = 2 };
    if (type == PERF_ID_INDEX) {
        take_rings(header, body);
    } else if (type == PERF_THREAD_MAP) {
        header->is_of_some_tasks = take(header, &body, 8) && (int32_t)take(header, &body, 8) > 0;
    } else if (type == PERF_EVENT_UPDATE && take(header, &body, 8) == UPDATE_OF_NAME) {
        const struct perf_id *id = take_id(header, &body);
        if (id)
            set_name(&header->layout.attrs[id->attr], body);
    } else if (type == PERF_FEATURE) {
        uint64_t feature = take(header, &body, 8);
        return take_feature(header, feature, body);
    } else if (type == PERF_ATTR && header->is_pipe_form) {
        struct cursor head = body;
        cursor_take(&head, 4);
        size_t size = (size_t)take(header, &head, 4);
        const char *attr = cursor_take(&body, size);
        return perf_add_attr(&header->layout, attr, attr ? size : 0) &&
               perf_add_ids(&header->layout, body);
    }
    return true;
}

static bool is_in_file(const struct input *input, uint64_t offset, uint64_t size)
{
    return (offset <= input->size && size <= input->size - offset) ||
           error_set("%s: the file is cut short or damaged: it ends at offset %" PRIu64
                     ", but has a section at %" PRIu64 "; copy it again",
                     input->name, input->size, offset);
}

/* Reads the bytes that an offset and a size lead to. The error names the file. */
static bool load(const struct input *input, uint64_t offset, uint64_t size, struct buffer *store,
                 struct cursor *bytes)
{
    if (!is_in_file(input, offset, size))
        return false;
    if (size > PERF_SECTION_LIMIT)
        return error_set("%s: the section at offset %" PRIu64 " is past the limit of %d MiB",
                         input->name, offset, PERF_SECTION_LIMIT >> 20);
    store->size = 0;
    char *at = buffer_extend(store, (size_t)size);
    *bytes = (struct cursor){at, at + size, false};
    return file_read_at(input->fd, input->name, at, (size_t)size, offset);
}

struct perf_section {
    uint64_t offset, size;
};

static struct perf_section take_section(const struct perf_header *header, struct cursor *bytes)
{
    uint64_t offset = take(header, bytes, 8);
    return (struct perf_section){offset, take(header, bytes, 8)};
}

static bool blame(const struct perf_header *header, uint64_t offset)
{
    return error_wrap("%s: cannot read the header at offset %" PRIu64, header->name, offset);
}

/* Each is followed by the section that has its ids. */
static bool read_attrs(struct perf_header *header, const struct input *input,
                       struct perf_section section, uint64_t each)
{
    struct buffer attr_store = {0}, id_store = {0};
    struct cursor attrs, ids;
    uint64_t id_bytes = 0;
    bool ok = load(input, section.offset, section.size, &attr_store, &attrs);
    if (ok && (each < SECTION_SIZE || each > section.size || section.size % each)) {
        error_store("the list of events is damaged");
        ok = blame(header, section.offset);
    }
    while (ok && cursor_left(&attrs)) {
        const char *attr = cursor_take(&attrs, (size_t)each - SECTION_SIZE);
        struct perf_section place = take_section(header, &attrs);
        ok = load(input, place.offset, place.size, &id_store, &ids);
        if (ok && (id_bytes += place.size) > input->size) {
            error_store("the events' ids overlap");
            ok = blame(header, place.offset);
        }
        ok = ok && ((perf_add_attr(&header->layout, attr, (size_t)each - SECTION_SIZE) &&
                     perf_add_ids(&header->layout, ids)) ||
                    blame(header, section.offset));
    }
    buffer_free(&attr_store);
    buffer_free(&id_store);
    return ok;
}

/* After the records, each feature that the file has is given a section. */
static bool read_feature(struct perf_header *header, const struct input *input, uint64_t features,
                         enum feature feature)
{
    uint64_t bit = UINT64_C(1) << feature;
    uint64_t place =
        header->end + SECTION_SIZE * (uint64_t)__builtin_popcountll(features & (bit - 1));
    if (!(features & bit))
        return true;
    bool is_formats = feature == FEATURE_TRACING_DATA;
    struct buffer store = {0};
    struct cursor bytes;
    bool ok = load(input, place, SECTION_SIZE, &store, &bytes);
    struct perf_section section = ok ? take_section(header, &bytes) : (struct perf_section){0};
    ok = ok &&
         load(input, section.offset, section.size, is_formats ? &header->tracing_data : &store,
              &bytes) &&
         ((is_formats ? perf_header_take_formats(header) : take_feature(header, feature, bytes)) ||
          blame(header, section.offset));
    buffer_free(&store);
    return ok;
}

/* Checks that the last section is whole, so that a cut is reported even if we need none of it. */
static bool check_last_feature(struct perf_header *header, const struct input *input,
                               uint64_t features)
{
    uint64_t place = header->end + SECTION_SIZE * (uint64_t)(__builtin_popcountll(features) - 1);
    struct buffer store = {0};
    struct cursor bytes;
    bool ok = load(input, place, SECTION_SIZE, &store, &bytes);
    struct perf_section last = ok ? take_section(header, &bytes) : (struct perf_section){0};
    buffer_free(&store);
    return ok && is_in_file(input, last.offset, last.size);
}

/* The feature bits are in longs, whose size the file does not tell. Every file has
 * FEATURE_HOSTNAME, so that bit shows which size is right. */
static uint64_t take_features(const struct perf_header *header, struct cursor bytes)
{
    struct cursor narrow = bytes;
    uint64_t features = take(header, &bytes, 8);
    return features >> FEATURE_HOSTNAME & 1 || features <= UINT32_MAX ? features
                                                                      : take(header, &narrow, 4);
}

static bool read_file(struct perf_header *header, struct input *input, struct cursor bytes)
{
    static const enum feature wanted[] = {FEATURE_TRACING_DATA, FEATURE_OSRELEASE,
                                          FEATURE_EVENT_DESC};
    uint64_t attr_size = take(header, &bytes, 8);
    struct perf_section attrs = take_section(header, &bytes), data = take_section(header, &bytes);
    cursor_take(&bytes, SECTION_SIZE);
    uint64_t features = take_features(header, bytes);
    if (!input_make_seekable(input) || !read_attrs(header, input, attrs, attr_size))
        return false;
    header->start = MIN(data.offset, input->size);
    header->has_more_files = features >> FEATURE_DIR_FORMAT & 1;
    if (!data.size || data.size > input->size - header->start) {
        error_store("%s: the file ends at offset %" PRIu64
                    ", without its events' names and formats; %s",
                    input->name, input->size,
                    data.size ? "it is cut short, so copy it again"
                              : "perf was killed, or is still recording");
        perf_fail_later(header);
        return true;
    }
    header->end = header->start + data.size;
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (!read_feature(header, input, features, wanted[i]))
            perf_fail_later(header);
    if (features && !check_last_feature(header, input, features))
        perf_fail_later(header);
    return true;
}

static void load_table(void *context, enum kernel_table table, struct buffer *text)
{
    const struct perf_header *header = context;
    buffer_add(text, header->tables[table].at, span_size(header->tables[table]));
}

bool perf_header_read(struct perf_header *header, struct input *input)
{
    header->name = input->name;
    header->end = UINT64_MAX;
    if (!input_need(input, PIPE_HEADER_SIZE))
        return false;
    if (!input_available(input) || probe_perf(input->at, input_available(input), true) != PROBE_YES)
        return error_set("%s: not a perf.data file", input->name);
    bool big_endian = header->layout.big_endian = *input->at != 'P';
    header->kernel = (struct traced_kernel){.name = input->name,
                                            .big_endian = big_endian,
                                            .long_size = 8,
                                            .last_cpu = PERF_CPU_LIMIT,
                                            .has_tgids = true,
                                            .context = header,
                                            .load = load_table};
    uint64_t size = input_available(input) < PIPE_HEADER_SIZE
                        ? FILE_HEADER_SIZE
                        : order_load(input->at + 8, 8, big_endian);
    if ((header->is_pipe_form = size == PIPE_HEADER_SIZE)) {
        input->at += PIPE_HEADER_SIZE;
        return true;
    }
    if (size < FILE_HEADER_SIZE)
        return error_set("%s: the header is damaged at offset 8; copy the file again", input->name);
    if (!input_need(input, FILE_HEADER_SIZE))
        return false;
    if (input_available(input) < FILE_HEADER_SIZE)
        return error_set("%s: the file is cut short at offset %zu; copy it again", input->name,
                         input_available(input));
    return read_file(header, input,
                     (struct cursor){input->at + PIPE_HEADER_SIZE, input->end, false});
}

void perf_header_free(struct perf_header *header)
{
    perf_layout_free(&header->layout);
    catalogue_free(&header->catalogue);
    buffer_free(&header->tracing_data);
    free(header->failure);
}
