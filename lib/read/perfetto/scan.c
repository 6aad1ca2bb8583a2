#include "read/perfetto/scan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/payload/fields.h"

/* Roughly what an entry costs in a table, beside its value. */
enum { ENTRY_SIZE = 96, SEQUENCE_SIZE = 1024 };
/* Compression and interning could make a small file fill the disk. */
enum { GROWTH_LIMIT = 1000, GROWTH_GRACE = 256 << 20 };

const struct counter_kind perfetto_malformed = {
    "perfetto_malformed", "events skipped because they are malformed or past a limit", true};

const struct counter_kind perfetto_untimed = {
    "perfetto_no_time", "events skipped because their time cannot be told", true};

const struct counter_kind perfetto_not_interned = {
    "perfetto_names_lost", "names and stacks of events that were never interned", true};

static const Pf__Aside no_aside = PF__ASIDE__INIT;

void scan_init(struct scan *scan, struct catalog *catalog, struct feed *feed, const char *name)
{
    *scan = (struct scan){.catalog = catalog,
                          .feed = feed,
                          .name = name,
                          .aside = &no_aside,
                          .machine_ids = INT_MAP_OF(uint32_t),
                          .sequences = INT_MAP_OF(struct sequence),
                          .remembered = MAP_OF(struct pooled)};
}

void scan_skip(struct scan *scan, const struct counter_kind *kind)
{
    scan->skipped++;
    if (!scan->has_failed)
        scan->has_failed =
            !feed_skip(scan->feed, kind, "byte %" PRIu64 " of %s", scan->offset, scan->name);
}

static bool is_within_limits(const struct scan *scan)
{
    const struct sorter *sorter = &scan->catalog->sorter, *waiting = &scan->waiting;
    if (scan->unpacker.is_full)
        return error_set("%s: the parts of the packet at byte %" PRIu64
                         " take more than the limit of %d times its size, or %d MB",
                         scan->name, scan->offset, UNPACK_GROWTH, UNPACK_LIMIT >> 20);
    if (scan->catalog->bytes + (sorter->run_count + waiting->run_count) * SORTER_RUN_SIZE >
        STATE_LIMIT)
        return error_set(
            "%s: its sequences, tracks, clocks and interned names pass the limit of %d "
            "MB at byte %" PRIu64,
            scan->name, STATE_LIMIT >> 20, scan->offset);
    if (sorter->file_size + waiting->file_size > GROWTH_GRACE + scan->size_read * GROWTH_LIMIT)
        return error_set(
            "%s: its events take more than the limit of %d times its size, at byte %" PRIu64,
            scan->name, GROWTH_LIMIT, scan->offset);
    return true;
}

bool scan_check(struct scan *scan)
{
    scan->has_failed = scan->has_failed || catalog_has_failed(scan->catalog) ||
                       scan->waiting.has_failed || !is_within_limits(scan);
    return !scan->has_failed;
}

static void note_damage(struct scan *scan, const char *what)
{
    if (!scan->damage)
        scan->damage = mem_format("%s: the packet at byte %" PRIu64 " %s", scan->name, scan->offset,
                                  what ? what : "is damaged; copy the file again");
}

void scan_damage(struct scan *scan)
{
    note_damage(scan, NULL);
}

bool scan_unreadable(struct scan *scan, const char *what)
{
    scan->unreadable++;
    note_damage(scan, what);
    return scan_check(scan);
}

bool scan_unpack(struct scan *scan, ProtobufCMessage *message, ProtobufCBinaryData bytes)
{
    if (unpack(&scan->unpacker, message, bytes))
        return true;
    scan_damage(scan);
    return false;
}

/* An item that waits begins with its clock, in place of its number. */
struct buffer *scan_begin(struct scan *scan, enum item_kind kind, struct stamp stamp)
{
    struct sorter *sorter = &scan->catalog->sorter;
    const struct clocks *clocks = &scan_machine(scan)->clocks;
    if (UNLIKELY(scan->aside->has_true_time))
        stamp = (struct stamp){0, scan->aside->true_time};
    scan->stamp = LIKELY(clocks_is_primary(clocks, stamp.clock)) ? (struct stamp){0, stamp.ns}
                                                                 : clocks_convert(clocks, stamp);
    struct buffer *item = sorter_begin(scan->target = scan->stamp.clock ? &scan->waiting : sorter);
    char *to = buffer_room(item, VARINT_ROOM + 1);
    to = varint_put(to, scan->stamp.clock ? scan->stamp.clock : sorter->total);
    *to++ = (char)kind;
    item->size = (size_t)(to - item->data);
    return item;
}

struct buffer *scan_begin_record(struct scan *scan, enum item_kind kind, struct value event,
                                 struct record_head head)
{
    struct buffer *item = scan_begin(scan, kind, head.stamp);
    if (event.kind)
        event.size = (uint32_t)strnlen(event.bytes, MIN(event.size, PAYLOAD_NAME_LIMIT));
    varint_add(item, (uint64_t)head.key);
    value_pack(item, event);
    value_pack(item, head.cpu);
    value_pack(item, head.pid);
    value_pack(item, head.tgid);
    return item;
}

static struct pooled *find_remembered(struct scan *scan, enum remembered_kind kind, uint64_t id,
                                      struct value key)
{
    struct buffer *whole = &scan->scratch;
    bool added;
    whole->size = 0;
    buffer_add_u64(whole, (uint64_t)scan->machine << 8 | kind);
    buffer_add_u64(whole, id);
    value_pack(whole, key);
    struct pooled *bytes = map_put(&scan->remembered, whole->data, whole->size, &added);
    scan->catalog->bytes += added ? whole->size + ENTRY_SIZE : 0;
    return bytes;
}

void scan_remember(struct scan *scan, enum remembered_kind kind, uint64_t id, struct value key,
                   struct value bytes)
{
    catalog_keep(scan->catalog, find_remembered(scan, kind, id, key), bytes);
}

struct value scan_recall(struct scan *scan, enum remembered_kind kind, uint64_t id,
                         struct value key)
{
    return catalog_text(scan->catalog, *find_remembered(scan, kind, id, key));
}

void scan_put_loss(struct scan *scan, struct loss loss)
{
    struct buffer *item =
        scan_begin(scan, SORTED_LOSS, (struct stamp){0, loss.ts.kind ? loss.ts.i : INT64_MIN});
    value_pack(item, loss.cpu);
    value_pack(item, loss.count);
    value_pack(item, loss.since);
    value_pack(item, loss.until);
    scan_end(scan, false);
}

void scan_intern(struct scan *scan, enum interned_kind kind, uint64_t id, struct value text)
{
    struct sequence *sequence = scan->sequence;
    struct value known = scan_interned(scan, kind, id);
    if (value_compare(known, text) == 0)
        return;
    if (known.kind)
        scan_change_sequence(scan, sequence);
    struct value kept =
        kind < INTERNED_SYMBOL ? shared_text_keep(&scan->catalog->shared, text) : NO_VALUE;
    *(struct interned_text *)int_map_put(&sequence->interned, interned_key(kind, id)) =
        (struct interned_text){kept.kind ? kept.bytes : NULL,
                               {(uint32_t)sequence->texts.size, text.size}};
    if (!kept.kind)
        memcpy(buffer_extend(&sequence->texts, text.size), text.bytes, text.size);
    sequence->bytes += text.size + ENTRY_SIZE;
    scan->catalog->bytes += text.size + ENTRY_SIZE;
}

static void intern_all(struct scan *scan, enum interned_kind kind,
                       const ProtobufCBinaryData *entries, size_t count)
{
    for (size_t i = 0; i < count && scan_check(scan); i++) {
        Pf__Interned entry = PF__INTERNED__INIT;
        if (scan_unpack(scan, &entry.base, entries[i]))
            scan_intern(scan, kind, entry.iid, value_of_bytes(entry.text));
    }
}

/* Each is kept whole, under its first field. */
static void intern_messages(struct scan *scan, enum interned_kind kind,
                            const ProtobufCBinaryData *entries, size_t count)
{
    for (size_t i = 0; i < count && scan_check(scan); i++) {
        struct cursor cursor = cursor_of_bytes(entries[i]);
        uint64_t id = 0;
        for (struct wire_field field; wire_next(&cursor, &field);)
            id = field.number == 1 ? field.value : id;
        scan_intern(scan, kind, id, value_of_bytes(entries[i]));
    }
}

static void take_interned(struct scan *scan, const Pf__InternedData *data)
{
#define INTERN(kind, field) intern_all(scan, kind, data->field, data->n_##field)
    INTERN(INTERNED_CATEGORY, event_categories);
    INTERN(INTERNED_NAME, event_names);
    INTERN(INTERNED_ARGUMENT_NAME, debug_annotation_names);
    INTERN(INTERNED_STRING, debug_annotation_string_values);
    INTERN(INTERNED_LOG, log_message_body);
    INTERN(INTERNED_SYMBOL, kernel_symbols);
    INTERN(INTERNED_FUNCTION, function_names);
    INTERN(INTERNED_PATH, mapping_paths);
    INTERN(INTERNED_GPU_NAMES, gpu_counter_descriptors);
#undef INTERN
    intern_messages(scan, INTERNED_FRAME, data->frames, data->n_frames);
    intern_messages(scan, INTERNED_STACK, data->callstacks, data->n_callstacks);
    intern_messages(scan, INTERNED_MAPPING, data->mappings, data->n_mappings);
    scan->sequence->has_symbols |= data->n_kernel_symbols > 0;
    for (size_t i = 0; i < data->n_source_locations && scan_check(scan); i++) {
        Pf__SourceLocation location = PF__SOURCE_LOCATION__INIT;
        if (scan_unpack(scan, &location.base, data->source_locations[i]))
            scan_intern(scan, INTERNED_LOCATION, location.iid, scan_location(scan, &location));
    }
}

static void take_defaults(struct scan *scan, const Pf__PacketDefaults *defaults)
{
    static const Pf__EventDefaults none = PF__EVENT_DEFAULTS__INIT;
    struct sequence *sequence = scan->sequence;
    const Pf__EventDefaults *event =
        defaults->track_event_defaults ? defaults->track_event_defaults : &none;
    struct buffer *tracks = sequence->counter_tracks;
    scan_change_sequence(scan, sequence);
    sequence->default_clock = defaults->timestamp_clock_id;
    sequence->default_track = event->track_uuid;
    if (defaults->perf_sample_defaults && defaults->perf_sample_defaults->timebase)
        scan_sample_defaults(scan, defaults->perf_sample_defaults->timebase);
    tracks[0].size = tracks[1].size = 0;
    for (size_t i = 0; i < MIN(event->n_extra_counter_track_uuids, EXTRA_COUNTER_LIMIT); i++)
        buffer_add_u64(&tracks[0], event->extra_counter_track_uuids[i]);
    for (size_t i = 0; i < MIN(event->n_extra_double_counter_track_uuids, EXTRA_COUNTER_LIMIT); i++)
        buffer_add_u64(&tracks[1], event->extra_double_counter_track_uuids[i]);
}

static void clear_state(struct scan *scan, struct sequence *sequence)
{
    scan_change_sequence(scan, sequence);
    scan->catalog->bytes -= sequence->bytes;
    sequence->bytes = 0;
    sequence->default_clock = 0;
    sequence->default_track = 0;
    int_map_free(&sequence->interned);
    int_map_free(&sequence->totals);
    buffer_free(&sequence->texts);
    buffer_free(&sequence->counter_tracks[0]);
    buffer_free(&sequence->counter_tracks[1]);
}

static bool enter_machine(struct scan *scan, uint32_t id)
{
    struct catalog *catalog = scan->catalog;
    if (LIKELY(scan->sequence && id == scan->machine_id))
        return true;
    uint32_t *index = int_map_find(&scan->machine_ids, scan->machine_id = id);
    if (!index) {
        if (catalog->machine_count == MACHINE_LIMIT)
            return error_set("%s: more than the limit of %d machines", scan->name, MACHINE_LIMIT);
        GROW(catalog->machines, catalog->machine_capacity, catalog->machine_count + 1);
        *(index = int_map_add(&scan->machine_ids, id)) = (uint32_t)catalog->machine_count++;
        catalog_add_trace(catalog, *index);
    }
    scan->machine = *index;
    return true;
}

/* A loss that no later event ends. */
static void put_last_loss(struct scan *scan, size_t index)
{
    const struct sequence *sequence = int_map_at(&scan->sequences, index);
    struct value since = value_int(sequence->latest);
    uint32_t machine = scan->machine;
    scan->machine = (uint32_t)(scan->sequences.keys[index] >> 32);
    if (sequence->has_lost && sequence->has_events)
        scan_put_loss(scan, (struct loss){.ts = since, .since = since});
    scan->machine = machine;
}

/* Nothing says that a thread has ended. Should one speak again, its events are counted as skipped
 * until it clears its state. */
static void forget_silent(struct scan *scan)
{
    scan->sequences_swept = scan->sequences_begun;
    for (size_t i = scan->sequences.count; i-- > 0;) {
        struct sequence *sequence = int_map_at(&scan->sequences, i);
        if (sequence->is_ftrace || scan->sequences_begun - sequence->used <= SEQUENCE_PATIENCE)
            continue;
        put_last_loss(scan, i);
        clear_state(scan, sequence);
        own_clocks_free(&sequence->clocks, &scan->catalog->bytes);
        scan->catalog->bytes -= SEQUENCE_SIZE;
        int_map_remove(&scan->sequences, scan->sequences.keys[i]);
    }
}

static void enter_sequence(struct scan *scan, const Pf__Packet *packet)
{
    int64_t key = (int64_t)scan->machine << 32 | packet->trusted_packet_sequence_id;
    struct sequence *sequence = scan->sequence;
    if (!sequence || key != scan->sequence_key)
        sequence = int_map_find(&scan->sequences, scan->sequence_key = key);
    if (!sequence) {
        if (++scan->sequences_begun - scan->sequences_swept >
            MAX(scan->sequences.count, SEQUENCE_PATIENCE) / 8)
            forget_silent(scan);
        sequence = int_map_add(&scan->sequences, key);
        scan_change_sequence(scan, sequence);
        sequence->id = packet->trusted_packet_sequence_id;
        sequence->interned = INT_MAP_OF(struct interned_text);
        sequence->totals = INT_MAP_OF(struct track_counter);
        scan->catalog->bytes += SEQUENCE_SIZE;
    } else if (packet->previous_packet_dropped) {
        /* Not for a sequence's first packet, which always has this flag. */
        sequence->drops++;
        sequence->has_lost = true;
        sequence->is_valid = sequence->has_reference = false;
    }
    scan->sequence = sequence;
    sequence->used = scan->sequences_begun;
    sequence->is_ftrace |= packet->has_ftrace_events ||
                           (packet->interned_data && packet->interned_data->n_kernel_symbols);
    if (packet->sequence_flags & SEQUENCE_CLEARED || packet->incremental_state_cleared) {
        clear_state(scan, sequence);
        sequence->is_valid = true;
    }
}

/* A message that comes twice is merged, as the format says. */
static ALWAYS_INLINE struct span track_event_of(struct scan *scan, const Pf__Packet *packet)
{
    struct cursor first = cursor_of_bytes(*packet->track_event);
    if (LIKELY(packet->n_track_event == 1))
        return (struct span){first.at, first.end};
    struct buffer *joined = &scan->joined;
    joined->size = 0;
    for (size_t i = 0; i < packet->n_track_event; i++)
        buffer_add(joined, packet->track_event[i].data, packet->track_event[i].len);
    const char *bytes = buffer_text(joined);
    return (struct span){bytes, bytes + joined->size};
}

static void take_data(struct scan *scan, const Pf__Packet *packet)
{
    static const struct counter_kind stateless = {
        "perfetto_state_lost",
        "events skipped because the packets that they depend on are not in the trace", true};
    struct sequence *sequence = scan->sequence;
    struct machine *machine = scan_machine(scan);
    if (packet->clock_snapshot) {
        clocks_add_snapshot(&machine->clocks, &sequence->clocks, packet->clock_snapshot,
                            &scan->catalog->bytes);
        return;
    }
    bool is_usable = sequence->is_valid || !(packet->sequence_flags & SEQUENCE_NEEDS_STATE);
    uint32_t clock =
        packet->has_timestamp_clock_id ? packet->timestamp_clock_id : sequence->default_clock;
    struct stamp stamp = {0, machine->has_events ? machine->latest : INT64_MIN};
    bool is_timed =
        is_usable && packet->has_timestamp &&
        clocks_read(&machine->clocks, &sequence->clocks, clock, packet->timestamp, &stamp);
    if (LIKELY(packet->n_track_event && is_timed && !packet->track_descriptor && !packet->aside)) {
        /* A packet holds one kind of data. */
        scan_track_event(scan, track_event_of(scan, packet), &stamp);
        return;
    }
    scan_descriptors(scan, packet, stamp);
    scan_about(scan, packet);
    if (scan->aside->is_for_viewer)
        return;
    if (packet->has_ftrace_events)
        scan_bundle(scan, cursor_of_bytes(packet->ftrace_events));
    if (packet->ftrace_stats)
        scan_ftrace_stats(scan, packet->ftrace_stats);
    if (packet->android_log)
        scan_logs(scan, packet->android_log);
    bool needs_time = packet->sys_stats || packet->process_stats || packet->battery ||
                      packet->gpu_counter_event || packet->gpu_mem_total_event ||
                      packet->frame_timeline_event || packet->perf_sample;
    Pf__TrackEvent unused;
    if (!is_usable && packet->n_track_event &&
        !scan_unpack_track(scan, &unused, track_event_of(scan, packet)))
        return;
    if (!is_usable && (needs_time || packet->n_track_event || packet->streaming_profile_packet))
        scan_skip(scan, &stateless);
    else if (packet->n_track_event)
        scan_track_event(scan, track_event_of(scan, packet), is_timed ? &stamp : NULL);
    else if (packet->streaming_profile_packet)
        scan_thread_samples(scan, packet->streaming_profile_packet);
    else if (needs_time && !is_timed)
        scan_skip(scan, &perfetto_untimed);
    else if (packet->frame_timeline_event)
        scan_frame(scan, packet->frame_timeline_event, stamp);
    else if (packet->perf_sample)
        scan_sample(scan, packet->perf_sample, stamp);
    else
        scan_counters(scan, packet, stamp);
}

bool scan_packet(struct scan *scan, const Pf__Packet *packet)
{
    if (!enter_machine(scan, packet->machine_id))
        return false;
    enter_sequence(scan, packet);
    scan->writer = packet->trusted_pid;
    scan->aside = packet->aside ? packet->aside : &no_aside;
    if (scan->aside->begins_window)
        catalog_add_trace(scan->catalog, scan->machine);
    if (packet->trace_packet_defaults)
        take_defaults(scan, packet->trace_packet_defaults);
    if (packet->interned_data)
        take_interned(scan, packet->interned_data);
    take_data(scan, packet);
    scan->aside = &no_aside;
    return scan_check(scan);
}

/* A clock that leads nowhere is taken for the trace's own if it is ftrace's, or the only one. */
static void place_waiting(struct scan *scan)
{
    static const struct counter_kind adrift = {
        "perfetto_no_clock", "events skipped because no snapshot ties their clock to the trace's",
        true};
    for (struct sorted item; !scan->has_failed && sorter_next(&scan->waiting, &item);) {
        scan->machine = scan->catalog->traces[item.group];
        struct machine *machine = scan_machine(scan);
        struct stamp stamp = {(uint32_t)varint_take(&item.bytes), item.ts};
        enum item_kind kind = (enum item_kind) * item.bytes.at++;
        if (kind == SORTED_TASK) {
            scan_waiting_task(scan, item.ts, item.bytes);
            continue;
        }
        stamp = clocks_convert(&machine->clocks, stamp);
        if (stamp.clock && !machine->has_events)
            machine->clocks.primary = stamp.clock;
        else if (stamp.clock && kind >= SORTED_TRACK) {
            scan_skip(scan, &adrift);
            continue;
        }
        buffer_add(scan_begin(scan, kind, (struct stamp){0, stamp.ns}), item.bytes.at,
                   cursor_left(&item.bytes));
        scan_end(scan, true);
    }
}

bool scan_finish(struct scan *scan)
{
    for (size_t i = 0; i < scan->sequences.count; i++)
        put_last_loss(scan, i);
    if (!sorter_seal(&scan->waiting))
        return false;
    place_waiting(scan);
    scan_put_counted_losses(scan);
    scan_count_recorder_losses(scan);
    return scan_check(scan) && sorter_seal(&scan->catalog->sorter);
}

void scan_free(struct scan *scan)
{
    for (size_t i = 0; i < scan->sequences.count; i++) {
        struct sequence *sequence = int_map_at(&scan->sequences, i);
        clear_state(scan, sequence);
        own_clocks_free(&sequence->clocks, &scan->catalog->bytes);
    }
    int_map_free(&scan->sequences);
    int_map_free(&scan->machine_ids);
    int_map_free(&scan->cpus);
    proto_unpacker_free(&scan->unpacker);
    proto_unpacker_free(&scan->element_unpacker);
    compact_free(&scan->compact);
    map_free(&scan->remembered);
    sorter_free(&scan->waiting);
    buffer_free(&scan->scratch);
    buffer_free(&scan->joined);
    buffer_free(&scan->argument_names);
    free(scan->repeats);
    scan->repeats = NULL;
    free(scan->damage);
    scan->damage = NULL;
}
