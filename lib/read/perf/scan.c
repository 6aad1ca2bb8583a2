#include "read/perf/scan.h"

#include <inttypes.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/mem.h"
#include "read/tracepoint/description.h"

enum {
    UNPACK_SIZE = 128 * 1024,
    /* As for any compressed input. */
    UNPACKED_FREE_SIZE = 1 << 30,
    UNPACKED_RATIO_LIMIT = 2000,
    /* Types that perf or Android's simpleperf have, or may come to have. */
    LAST_PERF_TYPE = 127,
    SIMPLEPERF_TYPES = 32768,
};

#define DRAIN_SILENCE NS_PER_SECOND
#define DRAIN_TIME (5 * NS_PER_SECOND)

static const struct counter_kind unread = {
    "perf_records_unread",
    "records of hardware traces, of counts or of --switch-events, which only perf itself reads",
    true};
static const struct counter_kind throttled = {
    "perf_throttles", "times that the kernel paused sampling because it took too long", false};

void perf_scan_init(struct perf_scan *scan, struct perf_header *header, struct perf_chains *chains,
                    struct feed *feed)
{
    *scan = (struct perf_scan){.header = header, .feed = feed, .chains = chains};
}

void perf_scan_open(struct perf_scan *scan, struct input *input, uint64_t base, uint64_t end,
                    bool is_in_order_file)
{
    ZSTD_freeDCtx(scan->zstd);
    scan->zstd = NULL;
    scan->input = input;
    scan->base = base;
    scan->end = end;
    scan->is_in_order_file = is_in_order_file;
    scan->needs_more = scan->is_astray = false;
    scan->payload_size = scan->unpacked_size = scan->unpacked.size = 0;
}

void perf_scan_free(struct perf_scan *scan)
{
    ZSTD_freeDCtx(scan->zstd);
    buffer_free(&scan->unpacked);
    perf_gaps_free(&scan->gaps);
}

static uint64_t offset_of(const struct perf_scan *scan)
{
    return scan->base + input_offset(scan->input);
}

/* Notes damage; the scan then skips to the next sample. It must stop instead if the records are
 * compressed, since each of those depends on all before it. */
static enum step go_astray(struct perf_scan *scan, const char *fault)
{
    if (!scan->header->failure)
        error_store("%s: damaged at offset %" PRIu64 ": %s; copy the file again", scan->input->name,
                    offset_of(scan), fault);
    perf_fail_later(scan->header);
    scan->gaps.breaks++;
    scan->is_astray = true;
    return scan->zstd ? STEP_DONE : STEP_MORE;
}

static enum step refuse(const struct perf_scan *scan)
{
    error_store_context("%s: at offset %" PRIu64, scan->input->name, offset_of(scan));
    perf_fail_later(scan->header);
    return STEP_DONE;
}

bool perf_scan_keep(struct perf_scan *scan, const struct perf_record *record, uint64_t offset)
{
    if (record->type == PERF_RECORD_SAMPLE ? !span_is_empty(record->chain)
                                           : record->type == PERF_DEFERRED_CHAIN)
        perf_chains_see(scan->chains, record, scan->header->layout.big_endian);
    return perf_order_add(scan->order, record, offset);
}

static void count(struct perf_scan *scan, uint32_t type)
{
    if (type == PERF_RECORD_THROTTLE)
        counters_add(scan->feed->counters, &throttled, 1);
    if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE ||
        type == PERF_AUXTRACE || type == PERF_STAT)
        counters_add_at(scan->feed->counters, &unread, 1, "%s", scan->feed->trace);
}

static ALWAYS_INLINE void check_namespace(struct perf_scan *scan, int32_t tid, const char *event,
                                          bool big_endian)
{
    if (UNLIKELY(tid != (int32_t)order_load(event + COMMON_PID, 4, big_endian)))
        scan->is_namespaced |= tid != -1;
}

static bool see(struct perf_scan *scan, const struct perf_record *record, uint64_t offset)
{
    scan->latest = MAX(scan->latest, record->time);
    return perf_gaps_see(&scan->gaps, &scan->header->layout, scan->order, record) &&
           perf_scan_keep(scan, record, offset);
}

/* Most samples are plain, and go on from the one before in its ring and in time order. This makes
 * `*sample` stand for all such that follow it before `end`, as one with the time of the last. */
static void take_stretch(struct perf_scan *scan, struct perf_record *sample, const char *end)
{
    struct span rest = {sample->bytes.end, end};
    int64_t time = sample->time;
    for (struct perf_plain next; perf_parse_plain(&scan->header->layout, rest, &next) &&
                                 next.ring == sample->ring && next.event.time >= time;
         rest.at += load_u16(rest.at + 6)) {
        check_namespace(scan, next.tid, next.event.data, false);
        time = next.event.time;
    }
    sample->time = time;
    sample->bytes = (struct span){sample->bytes.end, rest.at};
}

/* Takes a whole record, and perhaps more before `end`, by which `*bytes` then grows. */
static enum step take_kernel_records(struct perf_scan *scan, struct span *bytes, const char *end,
                                     uint64_t offset)
{
    struct perf_record record;
    const char *fault = perf_parse(&scan->header->layout, *bytes, &record);
    if (fault)
        return go_astray(scan, fault);
    scan->is_in_round |= record.type == PERF_RECORD_SAMPLE;
    count(scan, record.type);
    if (!see(scan, &record, offset))
        return STEP_FAILED;
    if (record.type != PERF_RECORD_SAMPLE)
        return STEP_MORE;
    if (record.attr->type == PERF_TYPE_TRACEPOINT && span_size(record.raw) >= COMMON_SIZE)
        check_namespace(scan, record.tid, record.raw.at, scan->header->layout.big_endian);
    if (record.time == PERF_NO_TIME || !span_is_empty(record.chain))
        return STEP_MORE;
    offset += offset == PERF_NO_OFFSET ? 0 : span_size(*bytes);
    take_stretch(scan, &record, end);
    bytes->end = record.bytes.end;
    return span_is_empty(record.bytes) || see(scan, &record, offset) ? STEP_MORE : STEP_FAILED;
}

/* A record may go on in the next compressed one. */
static enum step take_unpacked(struct perf_scan *scan)
{
    const struct perf_layout *layout = &scan->header->layout;
    struct span rest = {scan->unpacked.data, scan->unpacked.data + scan->unpacked.size};
    while (span_size(rest) >= PERF_HEAD_SIZE && perf_size_at(layout, rest.at) <= span_size(rest)) {
        uint32_t type = perf_type_at(layout, rest.at);
        struct span bytes = {rest.at, rest.at + perf_size_at(layout, rest.at)};
        enum step step = span_size(bytes) < PERF_HEAD_SIZE || !type || type >= PERF_ATTR
                             ? go_astray(scan, "the compressed records make no sense")
                             : take_kernel_records(scan, &bytes, rest.end, PERF_NO_OFFSET);
        if (step != STEP_MORE)
            return step;
        rest.at = bytes.end;
    }
    memmove(scan->unpacked.data, rest.at, scan->unpacked.size = span_size(rest));
    return STEP_MORE;
}

/* All compressed records of a file are one zstd frame, which never ends. */
static enum step unpack(struct perf_scan *scan, struct cursor body)
{
    if (!scan->zstd && !(scan->zstd = ZSTD_createDCtx()))
        mem_exhausted();
    ZSTD_inBuffer in = {body.at, cursor_left(&body), 0};
    for (bool is_full = false; in.pos < in.size || is_full;) {
        ZSTD_outBuffer out = {buffer_room(&scan->unpacked, UNPACK_SIZE), UNPACK_SIZE, 0};
        size_t result = ZSTD_decompressStream(scan->zstd, &out, &in);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            mem_exhausted();
        if (ZSTD_isError(result))
            return go_astray(scan, "the zstd data cannot be unpacked");
        is_full = out.pos == out.size;
        scan->unpacked.size += out.pos;
        scan->unpacked_size += out.pos;
        if (scan->unpacked_size > UNPACKED_FREE_SIZE &&
            scan->unpacked_size / UNPACKED_RATIO_LIMIT > input_offset(input_bottom(scan->input))) {
            error_store("past 1 GiB, it unpacks to more than the limit of %d times its size",
                        UNPACKED_RATIO_LIMIT);
            return refuse(scan);
        }
        enum step step = take_unpacked(scan);
        if (step != STEP_MORE)
            return step;
    }
    return STEP_MORE;
}

static enum step take_own_record(struct perf_scan *scan, uint32_t type, struct cursor body)
{
    struct perf_header *header = scan->header;
    bool big_endian = header->layout.big_endian;
    count(scan, type);
    switch (type) {
    case PERF_FINISHED_ROUND:
        scan->settled = scan->latest_of_round;
        scan->latest_of_round = scan->latest;
        scan->is_in_round = false;
        return STEP_MORE;
    case PERF_COMPRESSED2: {
        uint64_t size = order_take(&body, 8, big_endian);
        body.end = body.at + MIN(size, cursor_left(&body));
        return unpack(scan, body);
    }
    case PERF_COMPRESSED:
        return unpack(scan, body);
    case PERF_AUXTRACE:
    case PERF_TRACING_DATA:
        scan->payload_size = order_take(&body, type == PERF_AUXTRACE ? 8 : 4, big_endian);
        scan->payload_is_formats = type == PERF_TRACING_DATA && !header->tracing_data.data;
        if (!scan->payload_is_formats || scan->payload_size <= PERF_SECTION_LIMIT)
            return STEP_MORE;
        error_store("the tracepoints' formats are past the limit of %d MiB",
                    PERF_SECTION_LIMIT >> 20);
        return refuse(scan);
    default:
        return perf_header_take(header, type, body) ? STEP_MORE : refuse(scan);
    }
}

static enum step take_payload(struct perf_scan *scan, const char *end)
{
    struct input *input = scan->input;
    size_t size = (size_t)MIN(scan->payload_size, (size_t)(end - input->at));
    if (scan->payload_is_formats)
        buffer_add(&scan->header->tracing_data, input->at, size);
    input->at += size;
    scan->payload_size -= size;
    if (!scan->payload_size && scan->payload_is_formats && !perf_header_take_formats(scan->header))
        refuse(scan);
    return STEP_MORE;
}

static bool is_known_type(uint32_t type)
{
    return type && (type & ~(uint32_t)SIMPLEPERF_TYPES) <= LAST_PERF_TYPE;
}

static bool may_be_sample(const struct perf_layout *layout, const char *head)
{
    uint64_t mode = order_load(head + 4, 2, layout->big_endian) & PERF_RECORD_MISC_CPUMODE_MASK;
    return perf_type_at(layout, head) == PERF_RECORD_SAMPLE &&
           perf_size_at(layout, head) % 8 == 0 &&
           (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER);
}

/* Takes the whole records that lie before `end`. */
static enum step take_records(struct perf_scan *scan, const char *end)
{
    const struct perf_layout *layout = &scan->header->layout;
    struct input *input = scan->input;
    enum step step = STEP_MORE;
    while (step == STEP_MORE && input->at < end) {
        if (UNLIKELY(scan->payload_size)) {
            step = take_payload(scan, end);
            continue;
        }
        if (end - input->at < PERF_HEAD_SIZE)
            break;
        if (UNLIKELY(scan->is_astray) && !may_be_sample(layout, input->at)) {
            input->at++;
            continue;
        }
        uint32_t type = perf_type_at(layout, input->at);
        size_t size = perf_size_at(layout, input->at);
        if (is_known_type(type) && size > (size_t)(end - input->at))
            break;
        struct span bytes = {input->at, input->at + (is_known_type(type) ? size : 0)};
        scan->is_astray = false;
        if (span_size(bytes) < PERF_HEAD_SIZE)
            step = go_astray(scan, "no record begins there");
        else if (type < PERF_ATTR)
            step = take_kernel_records(scan, &bytes, end,
                                       scan->is_in_order_file ? offset_of(scan) : PERF_NO_OFFSET);
        else
            step = take_own_record(scan, type,
                                   (struct cursor){bytes.at + PERF_HEAD_SIZE, bytes.end, false});
        input->at += scan->is_astray ? 1 : span_size(bytes);
    }
    return step;
}

/* If the input was cut, any CPU may be missing records that perf had yet to copy out. */
static enum step finish(struct perf_scan *scan)
{
    struct input *input = scan->input;
    bool is_cut = (offset_of(scan) < scan->end && input_available(input)) || scan->payload_size ||
                  scan->unpacked.size;
    if (is_cut && !input->interrupted) {
        error_store("%s: the records are cut short at offset %" PRIu64 "; copy the file again",
                    input->name, offset_of(scan));
        perf_fail_later(scan->header);
    }
    bool is_unfinished = input->interrupted || (scan->header->failure && scan->end == UINT64_MAX);
    scan->gaps.breaks += is_cut || (is_unfinished && scan->is_in_round);
    return STEP_DONE;
}

/* Ctrl-C also reaches perf, which only then copies out what its buffers hold. So reading goes on
 * until the pipe ends, falls silent, or shows that its writer is not stopping. */
static bool read_more(struct perf_scan *scan)
{
    struct input *input = scan->input;
    if (scan->drain_end)
        input->stops_on_interrupt =
            clock_now() > scan->drain_end || !input_is_ready(input, DRAIN_SILENCE);
    if (!input_more(input))
        return false;
    if (input->interrupted && input->live && !input->inner && !scan->drain_end) {
        scan->drain_end = clock_now() + DRAIN_TIME;
        input->ended = input->interrupted = false;
    }
    return true;
}

enum step perf_scan_step(struct perf_scan *scan)
{
    struct input *input = scan->input;
    if (scan->needs_more && !read_more(scan)) {
        perf_fail_later(scan->header);
        scan->gaps.breaks++;
        return STEP_DONE;
    }
    scan->needs_more = true;
    uint64_t left = scan->end - offset_of(scan);
    bool is_last = input->ended || left <= input_available(input);
    enum step step = take_records(scan, input->at + MIN(left, input_available(input)));
    return step == STEP_MORE && is_last ? finish(scan) : step;
}
