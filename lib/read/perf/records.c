#include "read/perf/records.h"

#include <stdlib.h>

#include "base/mem.h"

enum { PERF_ATTR_LIMIT = 65536, PERF_ID_LIMIT = 1 << 20 };

/* Bits of an attribute's flags, and of its read_format since Linux 6.0. */
enum { ATTR_INHERIT = 1, ATTR_FREQ = 10, ATTR_SAMPLE_ID_ALL = 18, ATTR_WRITE_BACKWARD = 27 };
enum { FORMAT_LOST = 1 << 4 };

/* They are bit fields, which a big-endian machine fills from the top of each byte. */
static bool has_flag(const char *flags, unsigned bit, bool big_endian)
{
    return (uint8_t)flags[bit / 8] >> (big_endian ? 7 - bit % 8 : bit % 8) & 1;
}

static uint8_t place(struct perf_places *places, uint64_t is_there)
{
    places->end = (uint8_t)(places->end + (is_there ? 8 : 0));
    return is_there ? (uint8_t)(places->end - 8) : 0;
}

/* The places in a sample, or in another record's trailer. Both count from a head before them. */
static struct perf_places find_places(uint64_t type, bool is_sample)
{
    struct perf_places at = {.end = PERF_HEAD_SIZE};
    uint64_t own = is_sample ? type : 0;
    uint8_t first = place(&at, own & PERF_SAMPLE_IDENTIFIER);
    at.ip = place(&at, own & PERF_SAMPLE_IP);
    at.task = place(&at, type & PERF_SAMPLE_TID);
    at.time = place(&at, type & PERF_SAMPLE_TIME);
    at.addr = place(&at, own & PERF_SAMPLE_ADDR);
    at.id = place(&at, type & PERF_SAMPLE_ID);
    place(&at, type & PERF_SAMPLE_STREAM_ID);
    at.cpu = place(&at, type & PERF_SAMPLE_CPU);
    at.period = place(&at, own & PERF_SAMPLE_PERIOD);
    uint8_t last = place(&at, (type ^ own) & PERF_SAMPLE_IDENTIFIER);
    at.id = first ? first : last ? last : at.id;
    return at;
}

static struct perf_id id_of_last_attr(const struct perf_layout *layout, int64_t id)
{
    const struct perf_attr *attr = &layout->attrs[layout->attr_count - 1];
    bool is_plain = attr->is_plain && attr->config <= UINT16_MAX;
    return (struct perf_id){id, layout->attr_count - 1, PERF_NO_RING,
                            is_plain ? (int32_t)attr->config : -1};
}

bool perf_add_attr(struct perf_layout *layout, const char *bytes, size_t size)
{
    enum { FLAGS_AT = offsetof(struct perf_event_attr, read_format) + 8 };
    char at[PERF_ATTR_SIZE_VER2] = {0};
    bool big_endian = layout->big_endian;
    if (size < PERF_ATTR_SIZE_VER0)
        return error_set("an event's description is too short");
    if (layout->attr_count == PERF_ATTR_LIMIT)
        return error_set("its kinds of event are past the limit of %d", PERF_ATTR_LIMIT);
    memcpy(at, bytes, MIN(size, sizeof at));
#define WORD(name) order_load(at + offsetof(struct perf_event_attr, name), 8, big_endian)
    struct perf_attr attr = {
        .type = (uint32_t)order_load(at, 4, big_endian),
        .config = WORD(config),
        .period = WORD(sample_period),
        .sample_type = WORD(sample_type),
        .read_format = WORD(read_format),
        .is_inherited = has_flag(at + FLAGS_AT, ATTR_INHERIT, big_endian),
        .is_overwritten = has_flag(at + FLAGS_AT, ATTR_WRITE_BACKWARD, big_endian),
        .needs_unwinding = WORD(sample_type) & PERF_SAMPLE_STACK_USER ||
                           WORD(branch_sample_type) & PERF_SAMPLE_BRANCH_CALL_STACK};
#undef WORD
    bool has_trailer = has_flag(at + FLAGS_AT, ATTR_SAMPLE_ID_ALL, big_endian);
    attr.sample = find_places(attr.sample_type, true);
    attr.trailer = find_places(has_trailer ? attr.sample_type : 0, false);
    /* With a period in each sample, the kernel records every hit whatever period was asked for. */
    attr.is_thinned =
        attr.type == PERF_TYPE_TRACEPOINT && (has_flag(at + FLAGS_AT, ATTR_FREQ, big_endian) ||
                                              (attr.period > 1 && !attr.sample.period));
    attr.is_plain =
        attr.type == PERF_TYPE_TRACEPOINT && !big_endian && attr.sample.task && attr.sample.time &&
        attr.sample.cpu &&
        (attr.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)) ==
            PERF_SAMPLE_RAW;
    if (attr.is_plain && !layout->plain.end)
        layout->plain = attr.sample;
    attr.is_plain &= memcmp(&attr.sample, &layout->plain, sizeof attr.sample) == 0;
    if (layout->attr_count && (!attr.sample.id || attr.sample.id != layout->attrs->sample.id))
        return error_set("its samples do not say which event they belong to");
    GROW(layout->attrs, layout->attr_capacity, layout->attr_count + 1);
    layout->attrs[layout->attr_count++] = attr;
    layout->only_id = id_of_last_attr(layout, 0);
    return true;
}

bool perf_add_ids(struct perf_layout *layout, struct cursor ids)
{
    layout->ids.value_size = sizeof(struct perf_id);
    if (layout->ids.count + cursor_left(&ids) / 8 > PERF_ID_LIMIT)
        return error_set("its events, on all CPUs and threads, are past the limit of %d",
                         PERF_ID_LIMIT);
    size_t capacity = layout->ids.capacity;
    while (cursor_left(&ids) >= 8) {
        int64_t id = (int64_t)order_take(&ids, 8, layout->big_endian);
        *(struct perf_id *)recent_put(&layout->recent_ids, &layout->ids, id) =
            id_of_last_attr(layout, id);
    }
    for (size_t i = 0; capacity != layout->ids.capacity && i < layout->ids.count; i++)
        recent_put(&layout->recent_ids, &layout->ids, layout->ids.keys[i]);
    return true;
}

void perf_layout_free(struct perf_layout *layout)
{
    for (size_t i = 0; i < layout->attr_count; i++)
        free(layout->attrs[i].name);
    free(layout->attrs);
    int_map_free(&layout->ids);
}

/* The bytes that these parts of a read_format take. */
static size_t size_of_words(const struct perf_attr *attr, uint64_t parts)
{
    return 8 * (size_t)__builtin_popcountll(attr->read_format & parts);
}

/* A group has its times once, before the counters. A lone counter has them after its value. */
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static size_t id_offset(const struct perf_attr *attr)
{
    return 8 + (attr->read_format & PERF_FORMAT_GROUP ? 0 : size_of_words(attr, TIMES));
}

static size_t count_size(const struct perf_attr *attr)
{
    return id_offset(attr) + size_of_words(attr, PERF_FORMAT_ID | FORMAT_LOST);
}

uint64_t perf_take_count(const struct perf_layout *layout, const struct perf_attr *attr,
                         struct span *counts, uint64_t *id)
{
    const char *at = counts->at;
    counts->at += count_size(attr);
    *id = attr->read_format & PERF_FORMAT_ID
              ? order_load(at + id_offset(attr), 8, layout->big_endian)
              : 0;
    return order_load(at, 8, layout->big_endian);
}

static ALWAYS_INLINE bool take_array(struct span *rest, uint64_t count, size_t size,
                                     struct span *array)
{
    if (count > UINT16_MAX || count * size > span_size(*rest))
        return false;
    *array = (struct span){rest->at, rest->at + count * size};
    rest->at = array->end;
    return true;
}

/* An array that follows its count, which has `width` bytes, and `gap` bytes more. */
static ALWAYS_INLINE bool take_counted(struct span *rest, size_t width, size_t gap, size_t size,
                                       struct span *array, bool big_endian)
{
    return take_array(rest, 1, width + gap, array) &&
           take_array(rest, order_load(array->at, width, big_endian), size, array);
}

static ALWAYS_INLINE bool parse_arrays(struct perf_record *record, bool big_endian)
{
    const struct perf_attr *attr = record->attr;
    struct span rest = {record->bytes.at + attr->sample.end, record->bytes.end};
    record->counts = record->chain = record->raw = (struct span){0};
    if (UNLIKELY(attr->sample_type & PERF_SAMPLE_READ) &&
        !(attr->read_format & PERF_FORMAT_GROUP
              ? take_counted(&rest, 8, size_of_words(attr, TIMES), count_size(attr),
                             &record->counts, big_endian)
              : take_array(&rest, 1, count_size(attr), &record->counts)))
        return false;
    return (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
            take_counted(&rest, 8, 0, 8, &record->chain, big_endian)) &&
           (!(attr->sample_type & PERF_SAMPLE_RAW) ||
            take_counted(&rest, 4, 0, 1, &record->raw, big_endian));
}

/* Every event has its id in the same place, though its other words may differ. Records that perf
 * synthesizes have the id 0, and we give 0 for one too short to have an id. */
static ALWAYS_INLINE uint64_t id_of(const struct perf_attr *first, struct span bytes,
                                    bool is_sample, bool big_endian)
{
    const struct perf_places *places = is_sample ? &first->sample : &first->trailer;
    size_t reach = is_sample ? places->id : (size_t)(places->end - places->id);
    if (!places->id || span_size(bytes) < reach + 8)
        return 0;
    return order_load(is_sample ? bytes.at + reach : bytes.end - reach, 8, big_endian);
}

static ALWAYS_INLINE const char *parse(const struct perf_layout *layout, struct perf_record *record,
                                       bool is_sample, bool big_endian)
{
    const struct perf_attr *attr = layout->attrs;
    uint64_t number = id_of(attr, record->bytes, is_sample, big_endian);
    const struct perf_id *id = int_map_find(&layout->ids, (int64_t)number);
    if (LIKELY(id)) {
        attr += id->attr;
        record->ring = id->ring;
    } else if (number && layout->attr_count > 1) {
        return is_sample ? "a sample belongs to no event" : NULL;
    }
    record->attr = attr;
    const struct perf_places *places = is_sample ? &attr->sample : &attr->trailer;
    if (span_size(record->bytes) < places->end)
        return "a record is too short";
    const char *words = is_sample ? record->bytes.at : record->bytes.end - places->end;
    if (places->task) {
        record->pid = (int32_t)order_load(words + places->task, 4, big_endian);
        record->tid = (int32_t)order_load(words + places->task + 4, 4, big_endian);
    }
    /* perf record --off-cpu stamps its totals with a time at the very end of the range. */
    uint64_t time = places->time ? order_load(words + places->time, 8, big_endian) : UINT64_MAX;
    if (time < TOURNAMENT_ENDED)
        record->time = (int64_t)time;
    if (places->cpu)
        record->cpu = (uint32_t)order_load(words + places->cpu, 4, big_endian);
    if (record->cpu > PERF_CPU_LIMIT) {
        record->cpu = CPU_UNKNOWN;
        if (is_sample && places->cpu && attr->type == PERF_TYPE_TRACEPOINT)
            return "a CPU's number is past the limit of 65535";
    } else if (record->ring == PERF_NO_RING) {
        record->ring = record->cpu;
    }
    if (!is_sample)
        return NULL;
    if (!parse_arrays(record, big_endian))
        return "a sample is too short";
    bool has_data = attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW;
    return has_data && (span_size(record->raw) < COMMON_SIZE ||
                        order_load(record->raw.at + COMMON_TYPE, 2, big_endian) != attr->config)
               ? "a sample lacks the data of its tracepoint"
               : NULL;
}

const char *perf_parse(const struct perf_layout *layout, struct span bytes,
                       struct perf_record *record)
{
    record->bytes = bytes;
    record->type = perf_type_at(layout, bytes.at);
    record->misc = (uint16_t)order_load(bytes.at + 4, 2, layout->big_endian);
    record->attr = NULL;
    record->time = PERF_NO_TIME;
    record->ring = PERF_NO_RING;
    record->cpu = CPU_UNKNOWN;
    record->pid = record->tid = -1;
    if (UNLIKELY(!layout->attr_count))
        return "a record comes before any event is described";
    if (LIKELY(record->type == PERF_RECORD_SAMPLE && !layout->big_endian))
        return parse(layout, record, true, false);
    if (record->type < PERF_NOTE_LOSS)
        return parse(layout, record, record->type == PERF_RECORD_SAMPLE, layout->big_endian);
    if (span_size(bytes) < 2 * PERF_HEAD_SIZE)
        return "a record is too short";
    record->time = (int64_t)load_u64(bytes.at + PERF_HEAD_SIZE);
    return NULL;
}

struct perf_record perf_make_note(const struct perf_layout *layout, struct buffer *out,
                                  enum perf_type type, int64_t time, const void *body, size_t size)
{
    uint16_t whole = (uint16_t)MIN(2 * PERF_HEAD_SIZE + size, UINT16_MAX);
    out->size = 0;
    buffer_add_u32(out, layout->big_endian ? __builtin_bswap32(type) : type);
    buffer_add_u32(out, layout->big_endian ? __builtin_bswap32(whole) : (uint32_t)whole << 16);
    buffer_add_u64(out, (uint64_t)time);
    buffer_add(out, body, whole - out->size);
    return (struct perf_record){{out->data, out->data + whole}, type, .time = time};
}
