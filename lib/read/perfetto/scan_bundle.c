#include "read/perfetto/scan.h"

enum { FTRACE_CLOCK_MONO_RAW = 4, DENSE_GENERIC_FIRST = 65536, DESCRIPTOR_LIMIT = 64 * 1024 };

/* What is remembered of a CPU from one bundle to the next. */
struct cpu_history {
    bool has_events;
    bool has_lost;  /* and no event has come yet to end the gap */
    int64_t latest; /* on ftrace's clock */
    uint32_t drops; /* packets that were lost or unreadable by then */
};

/* One bundle being read. */
struct walk {
    struct scan *scan;
    uint32_t cpu, clock;
    int64_t first, last;
};

/* Room for the kind, the numbers, and `more`. */
static inline char *begin_item(struct walk *walk, enum item_kind kind, uint64_t time, size_t more)
{
    walk->first = MIN(walk->first, (int64_t)time);
    walk->last = MAX(walk->last, (int64_t)time);
    struct buffer *item = scan_begin(walk->scan, (struct stamp){walk->clock, (int64_t)time});
    char *to = buffer_room(item, 6 * VARINT_ROOM + more);
    *to++ = (char)kind;
    return varint_put(to, walk->cpu);
}

static inline void add_rest(struct scan *scan, char *to, struct value rest)
{
    struct buffer *item = &scan->target->bytes;
    memcpy(to, rest.bytes, rest.size);
    item->size = (size_t)(to + rest.size - item->data);
}

static bool take_switches(struct walk *walk, const Pf__CompactSched *compact)
{
    size_t count = compact->n_switch_timestamp;
    if (compact->n_switch_prev_state != count || compact->n_switch_next_pid != count ||
        compact->n_switch_next_prio != count || compact->n_switch_next_comm_index != count)
        return false;
    uint64_t time = 0;
    for (size_t i = 0; i < count && !walk->scan->has_failed; i++) {
        if (compact->switch_next_comm_index[i] >= compact->n_intern_table)
            return false;
        struct value comm =
            value_of_bytes(compact->intern_table[compact->switch_next_comm_index[i]]);
        comm.size = MIN(comm.size, NAME_LIMIT);
        char *to = begin_item(walk, SORTED_SWITCH, time += compact->switch_timestamp[i], comm.size);
        to = varint_put(to, (uint64_t)compact->switch_prev_state[i]);
        to = varint_put(to, (uint32_t)compact->switch_next_pid[i]);
        to = varint_put(to, (uint32_t)compact->switch_next_prio[i]);
        add_rest(walk->scan, to, comm);
        scan_end(walk->scan, true);
    }
    return true;
}

static bool take_wakings(struct walk *walk, const Pf__CompactSched *compact)
{
    size_t count = compact->n_waking_timestamp;
    if (compact->n_waking_pid != count || compact->n_waking_target_cpu != count ||
        compact->n_waking_prio != count || compact->n_waking_comm_index != count)
        return false;
    bool has_flags = compact->n_waking_common_flags == count;
    uint64_t time = 0;
    for (size_t i = 0; i < count && !walk->scan->has_failed; i++) {
        if (compact->waking_comm_index[i] >= compact->n_intern_table)
            return false;
        struct value comm = value_of_bytes(compact->intern_table[compact->waking_comm_index[i]]);
        comm.size = MIN(comm.size, NAME_LIMIT);
        char *to = begin_item(walk, SORTED_WAKING, time += compact->waking_timestamp[i], comm.size);
        to = varint_put(to, (uint32_t)compact->waking_pid[i]);
        to = varint_put(to, (uint32_t)compact->waking_prio[i]);
        to = varint_put(to, (uint32_t)compact->waking_target_cpu[i]);
        to = varint_put(to, has_flags ? (uint64_t)compact->waking_common_flags[i] + 1 : 0);
        add_rest(walk->scan, to, comm);
        scan_end(walk->scan, true);
    }
    return true;
}

/* A field that comes again replaces the first, so a symbol's name is put after its id. */
static void add_symbols(struct scan *scan, uint32_t id, struct value body)
{
    const ProtobufCFieldDescriptor *event = ftrace_event_numbered(id);
    struct cursor cursor = {.at = body.bytes, .end = body.bytes + body.size};
    size_t added = 0;
    for (struct wire_field field; event && added < 4 && wire_next(&cursor, &field);) {
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(event->descriptor, field.number);
        struct value name = known && field.type == WIRE_VARINT && ftrace_is_symbol(known)
                                ? scan_interned(scan, INTERNED_SYMBOL, field.value)
                                : NO_VALUE;
        if (name.kind)
            wire_add_bytes(&scan->target->bytes, field.number, name.bytes,
                           MIN(name.size, NAME_LIMIT));
        added += name.kind != VALUE_ABSENT;
    }
}

static inline bool has_symbols(uint32_t id)
{
    return id == FTRACE_ID(SCHED_BLOCKED_REASON) || id == FTRACE_ID(FUNCGRAPH_ENTRY) ||
           id == FTRACE_ID(FUNCGRAPH_EXIT) ||
           (id >= FTRACE_ID(WORKQUEUE_EXECUTE_END) && id <= FTRACE_ID(WORKQUEUE_QUEUE_WORK));
}

static bool take_event(struct walk *walk, struct value bytes)
{
    struct cursor cursor = {.at = bytes.bytes, .end = bytes.bytes + bytes.size};
    struct value body = NO_VALUE;
    uint64_t time = 0, pid = 0;
    uint32_t id = 0;
    bool has_time = false;
    for (struct wire_field field; wire_next(&cursor, &field);) {
        if (field.type == WIRE_BYTES) {
            id = field.number;
            body = value_string(field.bytes, (size_t)field.value);
        } else if (field.number == FTRACE_TIMESTAMP) {
            time = field.value;
            has_time = true;
        } else if (field.number == FTRACE_PID) {
            pid = (uint64_t)(uint32_t)field.value + 1;
        }
    }
    if (cursor.overrun || !has_time || !id)
        return false;
    char *to = begin_item(walk, SORTED_FTRACE, time, body.size);
    add_rest(walk->scan, varint_put(varint_put(to, pid), id), body);
    if (UNLIKELY(has_symbols(id)))
        add_symbols(walk->scan, id, body);
    scan_end(walk->scan, true);
    return true;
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
                         const struct cpu_history *history)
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
static void note_history(const struct walk *walk, const Pf__Bundle *bundle, bool is_whole)
{
    struct scan *scan = walk->scan;
    size_t count = scan->cpus.count;
    scan->cpus.value_size = sizeof(struct cpu_history);
    struct cpu_history *history =
        int_map_put(&scan->cpus, (int64_t)scan->machine << 32 | walk->cpu);
    scan->catalog->bytes += (scan->cpus.count - count) * 64;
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

void scan_bundle(struct scan *scan, const Pf__Bundle *bundle)
{
    static const struct counter_kind unparsed = {
        "perfetto_recorder_errors", "ftrace pages that the recorder could not parse", true};
    static const struct counter_kind no_cpu = {
        "perfetto_bad_cpu", "ftrace bundles skipped because they name no CPU below 8192", true};
    for (size_t i = 0; i < bundle->n_generic_event_descriptors; i++)
        take_descriptor(scan, bundle->generic_event_descriptors[i]);
    counters_add_at(scan->feed->counters, &unparsed, bundle->n_error, "%s", scan->name);
    struct walk walk = {scan, bundle->cpu, take_clock(scan, bundle), INT64_MAX, INT64_MIN};
    const Pf__CompactSched *compact = bundle->compact_sched;
    if (!bundle->has_cpu || bundle->cpu >= PERFETTO_CPU_LIMIT) {
        if (compact || bundle->n_event)
            scan_skip(scan, &no_cpu);
        return;
    }
    bool is_whole = true;
    if (compact) {
        is_whole = take_switches(&walk, compact);
        is_whole &= take_wakings(&walk, compact);
        if (!is_whole)
            scan_skip(scan, &perfetto_malformed);
    }
    for (size_t i = 0; i < bundle->n_event && !scan->has_failed; i++)
        if (UNLIKELY(!take_event(&walk, value_of_bytes(bundle->event[i]))))
            scan_skip(scan, &perfetto_malformed);
    note_history(&walk, bundle, is_whole);
}
