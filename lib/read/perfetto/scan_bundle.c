/* Ftrace bundles. A CPU's events are nearly always in order already, so long runs of them are
 * sorted as one item, which only says where they lie in the file. */
#include "read/perfetto/scan.h"

enum { FTRACE_CLOCK_MONO_RAW = 4, DENSE_GENERIC_FIRST = 65536, DESCRIPTOR_LIMIT = 64 * 1024 };
enum { STATS_AT_START = 1 };

/* The second pass holds up to three runs of each CPU at once, so the CPUs share a budget. A short
 * run is cheaper to copy than to read from the file again. */
enum { RUN_BUDGET = 2 << 20, RUN_SIZE_LIMIT = 256 * 1024, RUN_COPY_LIMIT = 1024 };

/* What is remembered of a CPU from one bundle to the next. */
struct bundle_cpu {
    bool has_events;
    bool has_lost;                       /* and no event has come yet to end the gap */
    int64_t latest;                      /* on ftrace's clock */
    uint32_t drops;                      /* packets that were lost or unreadable by then */
    int64_t run_ends[SORTED_RUN];        /* by the kind of their events */
    uint64_t lost_at_start, lost_at_end; /* by the kernel's statistics */
};

/* One bundle being read. */
struct bundle_walk {
    struct scan *scan;
    struct bundle_cpu *history;
    uint32_t cpu, clock;
    size_t run_size_limit;
    int64_t first, last;
};

static struct bundle_cpu *history_of(struct scan *scan, uint32_t cpu)
{
    size_t count = scan->cpus.count;
    scan->cpus.value_size = sizeof(struct bundle_cpu);
    struct bundle_cpu *history = int_map_put(&scan->cpus, (int64_t)scan->machine << 32 | cpu);
    scan->catalog->bytes += (scan->cpus.count - count) * 2 * sizeof *history;
    return history;
}

static struct buffer *begin_item(struct bundle_walk *walk, enum item_kind kind, int64_t ts)
{
    walk->first = MIN(walk->first, ts);
    walk->last = MAX(walk->last, ts);
    struct buffer *item = scan_begin(walk->scan, kind, (struct stamp){walk->clock, ts});
    varint_add(item, walk->cpu);
    return item;
}

/* False if the events must be sorted one by one. */
static bool put_run(struct bundle_walk *walk, enum item_kind kind, struct cursor bytes,
                    struct event_range range)
{
    struct scan *scan = walk->scan;
    struct machine *machine = scan_machine(scan);
    size_t size = cursor_left(&bytes);
    /* Opening a run costs a little for each of the others that are open. */
    if (range.count < 2 * scan->cpus.count || size > walk->run_size_limit || !range.is_ordered ||
        scan->aside->has_true_time || range.first < walk->history->run_ends[kind] ||
        !clocks_is_primary(&machine->clocks, walk->clock))
        return false;
    bool is_copied = !scan->packet_in_file || size <= RUN_COPY_LIMIT;
    struct buffer *item = begin_item(walk, SORTED_RUN, range.first);
    varint_add(item, kind);
    varint_add(item, size);
    varint_add(item,
               is_copied ? 0 : scan->packet_offset + (size_t)(bytes.at - scan->packet_in_file) + 1);
    buffer_add(item, bytes.at, is_copied ? size : 0);
    scan_end(scan, true);
    walk->history->run_ends[kind] = range.last;
    walk->last = MAX(walk->last, range.last);
    machine->latest = MAX(machine->latest, range.last);
    return true;
}

static bool take_compact(struct bundle_walk *walk, enum item_kind kind, struct cursor bytes)
{
    struct compact *compact = &walk->scan->compact;
    struct event_range range;
    if (!compact_open(compact, bytes, kind == SORTED_WAKING) || !compact_survey(compact, &range))
        return false;
    if (put_run(walk, kind, bytes, range))
        return true;
    for (struct compact_event event;
         !walk->scan->has_failed && compact_take(compact, &event, sizeof event, 1);) {
        struct buffer *item = begin_item(walk, kind, event.ts);
        for (size_t i = 0; i < COMPACT_NUMBER_COUNT; i++)
            varint_add(item, event.numbers[i]);
        buffer_add(item, event.name->text.bytes, event.name->text.size);
        scan_end(walk->scan, true);
    }
    return true;
}

/* A bit for each field of the event that is a symbol's id, and bit 0 once that is known. */
static inline uint32_t symbol_fields(struct scan *scan, uint32_t number)
{
    if (!scan->sequence->has_symbols || number >= FTRACE_NUMBER_LIMIT)
        return 0;
    uint32_t *fields = &scan->symbol_fields[number];
    struct ftrace_event event;
    if (UNLIKELY(!*fields) && ftrace_event_read(number, &event))
        for (size_t i = 0; i < event.field_count; i++)
            *fields |= (uint32_t)(event.fields[i].type == FTRACE_SYMBOL) << event.fields[i].number;
    *fields |= 1;
    return *fields - 1;
}

/* A field that comes again replaces the first, so a symbol's name is put after its id. */
static void put_plain(struct bundle_walk *walk, struct plain_event event)
{
    struct buffer *item = begin_item(walk, SORTED_FTRACE, event.ts);
    varint_add(item, event.pid);
    varint_add(item, event.number);
    buffer_add(item, event.body.at, cursor_left(&event.body));
    uint32_t symbols = symbol_fields(walk->scan, event.number);
    for (struct wire_field field; symbols && wire_next(&event.body, &field);) {
        uint32_t bit = field.number < FTRACE_FIELD_LIMIT ? symbols & 1U << field.number : 0;
        struct value name =
            bit ? scan_interned(walk->scan, INTERNED_SYMBOL, field.value) : NO_VALUE;
        if (name.kind && field.type == WIRE_VARINT)
            wire_add_bytes(item, field.number, name.bytes, MIN(name.size, NAME_LIMIT));
        symbols ^= bit;
    }
    scan_end(walk->scan, true);
}

static void put_stretch(struct bundle_walk *walk, struct cursor stretch, struct event_range range)
{
    if (!range.count || put_run(walk, SORTED_FTRACE, stretch, range))
        return;
    struct plain_event event;
    for (struct cursor bytes; !walk->scan->has_failed && bundle_next_event(&stretch, &bytes);)
        if (plain_event_read(&event, bytes))
            put_plain(walk, event);
}

/* An event with symbols stands alone, since what their ids mean may change with the next packet. */
static void take_plain(struct bundle_walk *walk, struct cursor bundle)
{
    struct cursor stretch = {.at = bundle.at, .end = bundle.at}, bytes;
    struct event_range range = {.is_ordered = true};
    while (!walk->scan->has_failed && bundle_next_event(&bundle, &bytes)) {
        struct plain_event event;
        bool is_whole = plain_event_read(&event, bytes);
        bool is_alone = !is_whole || symbol_fields(walk->scan, event.number);
        if (UNLIKELY(is_alone || event.ts < range.last ||
                     (size_t)(bundle.at - stretch.at) > walk->run_size_limit)) {
            put_stretch(walk, stretch, range);
            stretch.at = is_alone ? bundle.at : stretch.end;
            range.count = 0;
        }
        stretch.end = bundle.at;
        if (UNLIKELY(!is_whole)) {
            scan_damage(walk->scan);
        } else if (UNLIKELY(is_alone)) {
            put_plain(walk, event);
        } else {
            range.first = range.count++ ? range.first : event.ts;
            range.last = event.ts;
        }
    }
    put_stretch(walk, stretch, range);
}

static void take_descriptor(struct scan *scan, const Pf__GenericDescriptor *generic)
{
    struct catalog *catalog = scan->catalog;
    struct value message = value_of_bytes(generic->event_descriptor);
    if (!message.size || message.size > DESCRIPTOR_LIMIT ||
        generic->field_id < DENSE_GENERIC_FIRST) {
        scan_skip(scan, &perfetto_malformed);
        return;
    }
    size_t count = catalog->generics.count;
    struct pooled *kept =
        int_map_put(&catalog->generics, catalog_key(scan->machine, (uint64_t)generic->field_id));
    catalog->bytes += (catalog->generics.count - count) * 64;
    catalog_keep(catalog, kept, message);
}

static uint32_t take_clock(struct scan *scan, const Pf__Bundle *bundle)
{
    uint32_t clock = !bundle->ftrace_clock                           ? PF_CLOCK_BOOTTIME
                     : bundle->ftrace_clock == FTRACE_CLOCK_MONO_RAW ? PF_CLOCK_MONOTONIC_RAW
                                                                     : FTRACE_OWN_CLOCK;
    if (bundle->ftrace_clock && bundle->has_ftrace_timestamp && bundle->has_boot_timestamp)
        clocks_link(&scan_machine(scan)->clocks, (struct stamp){clock, bundle->ftrace_timestamp},
                    (struct stamp){PF_CLOCK_BOOTTIME, bundle->boot_timestamp},
                    &scan->catalog->bytes);
    return clock;
}

/* The kernel's buffer may have overrun, or Perfetto's. Then packets were dropped in the middle, or
 * the CPU's first bundle speaks of an earlier one. */
static bool follows_loss(const struct scan *scan, const Pf__Bundle *bundle,
                         const struct bundle_cpu *history)
{
    if (bundle->lost_events)
        return true;
    if (!history->has_events)
        return bundle->previous_bundle_end_timestamp || bundle->last_read_event_timestamp;
    if (bundle->has_previous_bundle_end_timestamp)
        return (int64_t)bundle->previous_bundle_end_timestamp > history->latest;
    return history->drops != scan->sequence->drops + scan->unreadable;
}

/* Compact switches that could not be read are a loss too: the next would name the wrong task. */
static void note_history(const struct bundle_walk *walk, const Pf__Bundle *bundle, bool is_whole)
{
    struct scan *scan = walk->scan;
    struct bundle_cpu *history = walk->history;
    bool has_lost = history->has_lost || follows_loss(scan, bundle, history);
    history->drops = scan->sequence->drops + scan->unreadable;
    history->has_lost = has_lost || !is_whole;
    if (walk->first > walk->last)
        return;
    if (has_lost) {
        struct stamp since = {walk->clock, MIN(history->latest, walk->first)};
        struct loss loss = {
            .cpu = value_int(walk->cpu),
            .since = history->has_events ? value_int(scan_time(scan, since)) : NO_VALUE,
            .until = value_int(scan_time(scan, (struct stamp){walk->clock, walk->first}))};
        loss.ts = loss.since;
        scan_put_loss(scan, loss);
    }
    history->latest = history->has_events ? MAX(history->latest, walk->last) : walk->last;
    history->has_events = true;
    history->has_lost = !is_whole;
}

/* A bundle's plain events. They count as in order if they can go as one stretch: none is damaged,
 * out of order, or may have symbols. */
struct plain_survey {
    struct cursor stretch;
    struct event_range range;
};

/* Passes over the events that come next, and adds them to the survey. */
static void survey_plain(struct plain_survey *survey, struct cursor *bundle)
{
    struct cursor rest = *bundle, bytes;
    struct event_range range = survey->range;
    for (struct plain_event event; bundle_take_event(&rest, &bytes);) {
        if (!range.is_ordered ||
            !(range.is_ordered = plain_event_read(&event, bytes) && event.ts >= range.last))
            continue;
        if (UNLIKELY(!range.count++))
            range.first = event.ts;
        range.last = event.ts;
    }
    survey->stretch.end = range.count > survey->range.count ? rest.at : survey->stretch.end;
    survey->range = range;
    *bundle = rest;
}

/* The events are surveyed here, rather than listed. */
static bool unpack_bundle(struct scan *scan, Pf__Bundle *bundle, struct cursor bytes,
                          struct plain_survey *survey)
{
    *survey = (struct plain_survey){{.at = bytes.at, .end = bytes.at},
                                    {0, 0, INT64_MIN, !scan->sequence->has_symbols}};
    for (;;) {
        struct wire_field field;
        survey_plain(survey, &bytes);
        const char *start = bytes.at;
        if (!wire_next(&bytes, &field))
            return !bytes.overrun;
        ProtobufCBinaryData whole = {(size_t)(bytes.at - start), (uint8_t *)start};
        if (field.number == BUNDLE_EVENT) /* with a tag that is longer than it need be */
            survey->range.is_ordered = false;
        else if (!unpack(&scan->unpacker, &bundle->base, whole))
            return false;
    }
}

void scan_bundle(struct scan *scan, struct cursor bytes)
{
    static const struct counter_kind unparsed = {
        "perfetto_recorder_errors", "ftrace pages that the recorder could not parse", true};
    static const struct counter_kind no_cpu = {
        "perfetto_bad_cpu", "ftrace bundles skipped because they name no CPU below 8192", true};
    Pf__Bundle bundle = PF__BUNDLE__INIT;
    struct plain_survey plain;
    if (!unpack_bundle(scan, &bundle, bytes, &plain)) {
        scan_unreadable(scan, NULL);
        return;
    }
    for (size_t i = 0; i < bundle.n_generic_event_descriptors; i++)
        take_descriptor(scan, bundle.generic_event_descriptors[i]);
    counters_add_at(scan->feed->counters, &unparsed, bundle.n_error, "%s", scan->name);
    uint32_t clock = take_clock(scan, &bundle);
    if (!bundle.has_cpu || bundle.cpu >= PERFETTO_CPU_LIMIT) {
        if (bundle.has_compact_sched || bundle_next_event(&bytes, &(struct cursor){0}))
            scan_skip(scan, &no_cpu);
        return;
    }
    struct bundle_walk walk = {scan,  history_of(scan, bundle.cpu), bundle.cpu,
                               clock, .first = INT64_MAX,           .last = INT64_MIN};
    walk.run_size_limit = MIN(RUN_BUDGET / scan->cpus.count, RUN_SIZE_LIMIT);
    bool is_whole = take_compact(&walk, SORTED_SWITCH, cursor_of_bytes(bundle.compact_sched));
    is_whole &= take_compact(&walk, SORTED_WAKING, cursor_of_bytes(bundle.compact_sched));
    if (!is_whole)
        scan_damage(scan);
    if (plain.range.is_ordered && cursor_left(&plain.stretch) <= walk.run_size_limit)
        put_stretch(&walk, plain.stretch, plain.range);
    else
        take_plain(&walk, bytes);
    note_history(&walk, &bundle, is_whole);
}

void scan_ftrace_stats(struct scan *scan, const Pf__FtraceStats *stats)
{
    for (size_t i = 0; i < stats->n_cpu_stats; i++) {
        const Pf__CpuStats *cpu = stats->cpu_stats[i];
        if (cpu->cpu >= PERFETTO_CPU_LIMIT)
            continue;
        struct bundle_cpu *history = history_of(scan, (uint32_t)cpu->cpu);
        *(stats->phase == STATS_AT_START ? &history->lost_at_start : &history->lost_at_end) =
            cpu->overrun + cpu->commit_overrun + cpu->dropped_events;
    }
}

/* The statistics tell how many events were lost but not when, so the marker stands at the end. */
void scan_put_counted_losses(struct scan *scan)
{
    for (size_t i = 0; i < scan->cpus.count; i++) {
        const struct bundle_cpu *history = int_map_at(&scan->cpus, i);
        scan->machine = (uint32_t)(scan->cpus.keys[i] >> 32);
        const struct machine *machine = scan_machine(scan);
        struct loss loss = {.ts = machine->has_events ? value_int(machine->latest) : NO_VALUE,
                            .cpu = value_int((uint32_t)scan->cpus.keys[i]),
                            .count = value_uint(history->lost_at_end - history->lost_at_start)};
        if (history->lost_at_end > history->lost_at_start)
            scan_put_loss(scan, loss);
    }
}
