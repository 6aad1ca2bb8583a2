/* Stack samples, as perf's are read: a record named after the counter, then a `callchain`. */
#include <inttypes.h>

#include "read/perfetto/scan.h"
#include "read/perfetto/word_lists.h"

enum { NS_PER_MICROSECOND = 1000, CPU_CLOCK = 1, TASK_CLOCK = 3, SKIPPED_AS_OUT_OF_SCOPE = 4 };

/* perf's names for the counters of a Timebase. */
static const char timebase_names[] =
    "cpu-clock page-faults task-clock context-switches cpu-migrations minor-faults major-faults "
    "alignment-faults emulation-faults cycles instructions cache-references cache-misses branches "
    "branch-misses bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles dummy ";

void scan_sample_defaults(struct scan *scan, const Pf__Timebase *timebase)
{
    struct sequence *sequence = scan->sequence;
    uint32_t counter = timebase->counter || timebase->tracepoint || timebase->has_raw_event
                           ? timebase->counter
                           : CPU_CLOCK;
    struct value name = timebase->name.len     ? value_of_bytes(timebase->name)
                        : timebase->tracepoint ? value_of_bytes(timebase->tracepoint->name)
                        : counter              ? span_value(word_list_at(timebase_names, counter))
                                               : NO_VALUE;
    scan_intern(scan, INTERNED_TIMEBASE, 0, name.size ? name : value_text("raw"));
    /* The kernel turns the frequency of a clock into a fixed period. */
    bool is_clock = counter == CPU_CLOCK || counter == TASK_CLOCK;
    sequence->sample_period = is_clock && timebase->frequency > 0
                                  ? NS_PER_SECOND / timebase->frequency
                                  : timebase->period;
}

static bool unpack_interned(struct scan *scan, ProtobufCMessage *message, enum interned_kind kind,
                            uint64_t id)
{
    struct value bytes = scan_needed(scan, kind, id);
    return bytes.kind && unpack(&scan->element_unpacker, message, bytes_of_value(bytes));
}

/* Its function, or else its file and its place in that. */
static void add_frame(struct scan *scan, struct buffer *callers, uint64_t id)
{
    Pf__StackFrame frame = PF__STACK_FRAME__INIT;
    Pf__Mapping mapping = PF__MAPPING__INIT;
    proto_unpacker_reset(&scan->element_unpacker, 0);
    unpack_interned(scan, &frame.base, INTERNED_FRAME, id);
    struct value name = scan_interned(scan, INTERNED_FUNCTION, frame.function_name_id);
    bool is_named = name.size;
    if (!is_named && frame.has_mapping_id &&
        unpack_interned(scan, &mapping.base, INTERNED_MAPPING, frame.mapping_id) &&
        mapping.n_path_string_ids)
        name = scan_interned(scan, INTERNED_PATH,
                             mapping.path_string_ids[mapping.n_path_string_ids - 1]);
    size_t start = callers->size;
    buffer_add_sized(callers, name.bytes, MIN(name.size, NAME_LIMIT));
    if (!is_named)
        buffer_format(callers, "%s0x%" PRIx64, name.size ? "+" : "", frame.rel_pc);
    store_u32(callers->data + start, (uint32_t)(callers->size - start - sizeof(uint32_t)));
}

static void put_callchain(struct scan *scan, struct record_head head, uint64_t id)
{
    static const struct counter_kind too_deep = {
        "perfetto_stacks_cut", "stacks whose outer frames were left out, past 2 MB of names", true};
    Pf__Callstack stack = PF__CALLSTACK__INIT;
    struct buffer *callers = &scan->scratch;
    if (!scan_unpack(scan, &stack.base, bytes_of_value(scan_needed(scan, INTERNED_STACK, id))))
        return;
    size_t count = 0;
    callers->size = 0;
    while (count < stack.n_frame_ids && callers->size < STRING_LIMIT - 2 * NAME_LIMIT)
        add_frame(scan, callers, stack.frame_ids[stack.n_frame_ids - ++count]);
    if (count < stack.n_frame_ids)
        scan_skip(scan, &too_deep);
    if (!count)
        return;
    struct buffer *item = scan_begin_record(scan, SORTED_RECORD, value_text("callchain"), head);
    item_add_field(item, "size", value_uint(count));
    item_add_field(item, "caller", value_bytes(VALUE_STRING_ARRAY, callers->data, callers->size));
    scan_end(scan, true);
}

/* The counter's own reading, which a skipped sample has too. */
static void put_reading(struct scan *scan, struct record_head head, struct value name,
                        int64_t count)
{
    head.pid = head.tgid = NO_VALUE;
    struct buffer *item = scan_begin_record(scan, SORTED_RECORD, value_text(COUNTER_EVENT), head);
    item_add_field(item, "name", name);
    item_add_field(item, "value", value_int(count));
    item_add_field(item, "session", value_int(scan->sequence->id));
    scan_end(scan, true);
}

void scan_sample(struct scan *scan, const Pf__PerfSample *sample, struct stamp stamp)
{
    static const struct counter_kind lost = {"perfetto_samples_lost",
                                             "stack samples that the kernel lost", true};
    static const struct counter_kind skipped = {
        "perfetto_samples_skipped", "samples whose stack the recorder could not read", false};
    counters_add(scan->feed->counters, &lost, sample->kernel_records_lost);
    if (sample->kernel_records_lost || sample->has_producer_event)
        return;
    bool is_skipped = sample->has_sample_skipped_reason;
    counters_add(scan->feed->counters, &skipped,
                 is_skipped && sample->sample_skipped_reason != SKIPPED_AS_OUT_OF_SCOPE);
    const struct sequence *sequence = scan->sequence;
    struct value name = scan_interned(scan, INTERNED_TIMEBASE, 0);
    struct record_head head = {stamp, value_int(sample->cpu), value_int(sample->tid),
                               sample->pid > 0 ? value_int(sample->pid) : NO_VALUE,
                               (int64_t)((uint64_t)sequence->id << 32 | sample->cpu)};
    name = name.kind ? name : value_text("cpu-clock");
    if (scan->feed->options->tasks && sample->has_timebase_count)
        put_reading(scan, head, name, sample->timebase_count);
    name = is_skipped ? NO_VALUE : name;
    /* Where the period varies, a skipped sample still tells where the next one began. */
    bool is_fixed = sequence->sample_period > 0;
    if (is_fixed && is_skipped)
        return;
    item_add_field(scan_begin_record(scan, is_fixed ? SORTED_RECORD : SORTED_TOTAL, name, head),
                   "period",
                   value_int(is_fixed ? sequence->sample_period : sample->timebase_count));
    scan_end(scan, !is_skipped);
    if (!is_skipped && sample->has_callstack_iid)
        put_callchain(scan, head, sample->callstack_iid);
}

/* Their times count on from their thread's descriptor, in microseconds of MONOTONIC. */
void scan_thread_samples(struct scan *scan, const Pf__ThreadSamples *samples)
{
    struct sequence *sequence = scan->sequence;
    for (size_t i = 0; i < samples->n_callstack_iid; i++) {
        if (!sequence->has_reference || i >= samples->n_timestamp_delta_us) {
            scan_skip(scan, &perfetto_untimed);
            continue;
        }
        sequence->reference_us = time_add(sequence->reference_us, samples->timestamp_delta_us[i]);
        struct stamp stamp = {PF_CLOCK_MONOTONIC,
                              time_scale(sequence->reference_us, NS_PER_MICROSECOND)};
        struct record_head head = {.stamp = {0, scan_time(scan, stamp)},
                                   .pid = value_int(sequence->tid),
                                   .tgid = value_int(sequence->pid)};
        scan_begin_record(scan, SORTED_RECORD, value_text("sample"), head);
        scan_end(scan, true);
        put_callchain(scan, head, samples->callstack_iid[i]);
    }
}
