#include "read/perfetto/scan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "kernel/task_state.h"

/* Roughly what an entry costs in a table, beside its value. */
enum { ENTRY_SIZE = 96, SEQUENCE_SIZE = 1024 };
/* Compression and interning could make a small file fill the disk. */
enum { GROWTH_LIMIT = 1000, GROWTH_GRACE = 256 << 20 };
enum { COUNTS_THREAD_TIME = 1, COUNTS_INSTRUCTIONS };

const struct counter_kind perfetto_malformed = {
    "perfetto_malformed", "packets or events skipped because they are malformed", true};

void scan_skip(struct scan *scan, const struct counter_kind *kind)
{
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

bool scan_unreadable(struct scan *scan)
{
    scan->unreadable++;
    if (scan_check(scan))
        scan_skip(scan, &perfetto_malformed);
    return !scan->has_failed;
}

bool scan_unpack(struct scan *scan, ProtobufCMessage *message, ProtobufCBinaryData bytes)
{
    if (unpack(&scan->unpacker, message, bytes))
        return true;
    scan_skip(scan, &perfetto_malformed);
    return false;
}

struct buffer *scan_begin_elsewhere(struct scan *scan, struct stamp stamp)
{
    scan->stamp = clocks_convert(&scan_machine(scan)->clocks, stamp);
    struct buffer *item =
        sorter_begin(scan->target = scan->stamp.clock ? &scan->waiting : &scan->catalog->sorter);
    if (scan->stamp.clock)
        varint_add(item, scan->stamp.clock);
    return item;
}

void scan_put_loss(struct scan *scan, struct loss loss)
{
    struct buffer *item = scan_begin(scan, (struct stamp){0, loss.ts.kind ? loss.ts.i : INT64_MIN});
    buffer_add_byte(item, SORTED_LOSS);
    value_pack(item, loss.cpu);
    value_pack(item, loss.count);
    value_pack(item, loss.since);
    value_pack(item, loss.until);
    scan_end(scan, false);
}

/* Ids are small in practice, though the format allows any. */
static int64_t interned_key(enum interned_kind kind, uint64_t id)
{
    return (int64_t)(id ^ hash_mix(kind));
}

struct value scan_interned(const struct scan *scan, enum interned_kind kind, uint64_t id)
{
    const struct sequence *sequence = scan->sequence;
    const struct pooled *text = int_map_find(&sequence->interned, interned_key(kind, id));
    return text ? value_string(sequence->texts.data + text->offset, text->size) : NO_VALUE;
}

struct value scan_needed(struct scan *scan, enum interned_kind kind, uint64_t id)
{
    static const struct counter_kind unknown = {
        "perfetto_names_lost", "names of track events that were never interned", true};
    struct value text = scan_interned(scan, kind, id);
    if (!text.kind)
        scan_skip(scan, &unknown);
    return text;
}

static void intern(struct scan *scan, enum interned_kind kind, uint64_t id, struct value text)
{
    struct sequence *sequence = scan->sequence;
    if (value_compare(scan_interned(scan, kind, id), text) == 0)
        return;
    *(struct pooled *)int_map_put(&sequence->interned, interned_key(kind, id)) =
        (struct pooled){(uint32_t)sequence->texts.size, text.size};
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
            intern(scan, kind, entry.iid, value_of_bytes(entry.text));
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
#undef INTERN
    for (size_t i = 0; i < data->n_source_locations && scan_check(scan); i++) {
        Pf__SourceLocation location = PF__SOURCE_LOCATION__INIT;
        if (scan_unpack(scan, &location.base, data->source_locations[i]))
            intern(scan, INTERNED_LOCATION, location.iid, scan_location(scan, &location));
    }
}

static void take_defaults(struct scan *scan, const Pf__PacketDefaults *defaults)
{
    static const Pf__EventDefaults none = PF__EVENT_DEFAULTS__INIT;
    struct sequence *sequence = scan->sequence;
    const Pf__EventDefaults *event =
        defaults->track_event_defaults ? defaults->track_event_defaults : &none;
    struct buffer *tracks = sequence->counter_tracks;
    sequence->default_clock = defaults->timestamp_clock_id;
    sequence->default_track = event->track_uuid;
    tracks[0].size = tracks[1].size = 0;
    for (size_t i = 0; i < MIN(event->n_extra_counter_track_uuids, EXTRA_COUNTER_LIMIT); i++)
        buffer_add_u64(&tracks[0], event->extra_counter_track_uuids[i]);
    for (size_t i = 0; i < MIN(event->n_extra_double_counter_track_uuids, EXTRA_COUNTER_LIMIT); i++)
        buffer_add_u64(&tracks[1], event->extra_double_counter_track_uuids[i]);
}

static void clear_state(struct scan *scan, struct sequence *sequence)
{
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
    scan->machine_ids.value_size = sizeof(uint32_t);
    uint32_t *index = int_map_find(&scan->machine_ids, id);
    if (!index) {
        if (catalog->machine_count == MACHINE_LIMIT)
            return error_set("%s: more than the limit of %d machines", scan->name, MACHINE_LIMIT);
        GROW(catalog->machines, catalog->machine_capacity, catalog->machine_count + 1);
        *(index = int_map_add(&scan->machine_ids, id)) = (uint32_t)catalog->machine_count++;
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
    scan->sequences.value_size = sizeof(struct sequence);
    struct sequence *sequence = int_map_find(&scan->sequences, key);
    if (!sequence) {
        if (++scan->sequences_begun - scan->sequences_swept >
            MAX(scan->sequences.count, SEQUENCE_PATIENCE) / 8)
            forget_silent(scan);
        sequence = int_map_add(&scan->sequences, key);
        sequence->interned = INT_MAP_OF(struct pooled);
        sequence->totals = INT_MAP_OF(struct value);
        scan->catalog->bytes += SEQUENCE_SIZE;
    } else if (packet->previous_packet_dropped) {
        /* The first packet of every sequence says so too, which means nothing. */
        sequence->drops++;
        sequence->has_lost = true;
        sequence->is_valid = sequence->has_reference = false;
    }
    scan->sequence = sequence;
    sequence->used = scan->sequences_begun;
    sequence->is_ftrace |=
        packet->ftrace_events || (packet->interned_data && packet->interned_data->n_kernel_symbols);
    if (packet->sequence_flags & SEQUENCE_CLEARED || packet->incremental_state_cleared) {
        clear_state(scan, sequence);
        sequence->is_valid = true;
    }
}

/* It is noted for the whole trace if it is the first word on that task, and takes effect at its
 * time in any case, since pids are used again. */
static void put_task(struct scan *scan, struct stamp stamp, bool is_process, int64_t pid,
                     int32_t tgid, struct value name)
{
    if (pid <= 0 || pid > INT32_MAX)
        return;
    struct tasks *tasks = &scan->catalog->tasks;
    name.size = MIN(name.size, TASK_NAME_LIMIT);
    tgid = MAX(tgid, 0);
    if (tasks->map.count < TASK_LIMIT / 2) {
        struct task *task = tasks_put(tasks, task_key(scan->machine, (int32_t)pid, is_process));
        task->tgid = task->tgid ? task->tgid : tgid;
        if (!task->name.size)
            task_name_set(&task->name, name);
    }
    struct buffer *item = scan_begin(scan, (struct stamp){0, scan_time(scan, stamp)});
    buffer_add_byte(item, SORTED_TASK);
    buffer_add_byte(item, is_process);
    varint_add(item, (uint64_t)pid);
    varint_add(item, (uint64_t)tgid);
    buffer_add(item, name.bytes, name.size);
    scan_end(scan, false);
}

static void put_process(struct scan *scan, struct stamp stamp, int32_t pid, struct value name)
{
    if (name.size)
        put_task(scan, stamp, true, pid, pid, name);
    put_task(scan, stamp, false, pid, pid, NO_VALUE);
}

/* Some programs rewrite their command line as one string. */
static struct value first_word(const ProtobufCBinaryData *words, size_t count)
{
    struct value word = count ? value_of_bytes(words[0]) : NO_VALUE;
    const char *space = count == 1 ? memchr(word.bytes, ' ', word.size) : NULL;
    return space ? value_string(word.bytes, (size_t)(space - word.bytes)) : word;
}

static void take_tree(struct scan *scan, const Pf__ProcessTree *tree, struct stamp stamp)
{
    for (size_t i = 0; i < tree->n_processes; i++) {
        Pf__TreeProcess process = PF__TREE_PROCESS__INIT;
        if (scan_unpack(scan, &process.base, tree->processes[i]))
            put_process(scan, stamp, process.pid, first_word(process.cmdline, process.n_cmdline));
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        Pf__TreeThread thread = PF__TREE_THREAD__INIT;
        if (scan_unpack(scan, &thread.base, tree->threads[i]))
            put_task(scan, stamp, false, thread.tid, thread.tgid, value_of_bytes(thread.name));
    }
}

static void take_process(struct scan *scan, const Pf__Process *process, struct stamp stamp)
{
    put_process(scan, stamp, process->pid,
                process->process_name.len ? value_of_bytes(process->process_name)
                                          : first_word(process->cmdline, process->n_cmdline));
}

static int32_t tid_of(const Pf__Thread *thread)
{
    return thread->tid > 0 && thread->tid <= INT32_MAX ? (int32_t)thread->tid : 0;
}

static void take_thread(struct scan *scan, const Pf__Thread *thread, struct stamp stamp)
{
    struct sequence *sequence = scan->sequence;
    put_task(scan, stamp, false, thread->tid, thread->pid, value_of_bytes(thread->thread_name));
    sequence->pid = thread->pid;
    sequence->tid = tid_of(thread);
    sequence->reference_us = thread->reference_timestamp_us;
    /* After a loss, deltas count again only from a descriptor that follows a clear. */
    sequence->has_reference = sequence->is_valid || !sequence->drops;
}

static struct value track_name(const Pf__Track *track)
{
    int type = track->counter ? track->counter->type : 0;
    return track->thread                 ? value_of_bytes(track->thread->thread_name)
           : track->has_name             ? value_of_bytes(track->name)
           : track->has_static_name      ? value_of_bytes(track->static_name)
           : type == COUNTS_THREAD_TIME  ? value_text("thread_time")
           : type == COUNTS_INSTRUCTIONS ? value_text("thread_instruction_count")
                                         : value_of_bytes(track->atrace_name);
}

static void take_track(struct scan *scan, const Pf__Track *track, struct stamp stamp)
{
    struct catalog *catalog = scan->catalog;
    struct track_entry entry;
    catalog_track(catalog, scan->machine, track->uuid, &entry);
    struct value name = track_name(track);
    if (name.size) {
        entry.name_size = MIN(name.size, NAME_LIMIT);
        memcpy(entry.name, name.bytes, entry.name_size);
    }
    entry.parent = track->parent_uuid;
    if (track->counter) {
        entry.is_incremental = track->counter->is_incremental;
        entry.multiplier = track->counter->unit_multiplier;
    }
    if (track->thread) {
        entry.is_thread = true;
        entry.pid = track->thread->pid;
        entry.tid = tid_of(track->thread);
        take_thread(scan, track->thread, stamp);
    } else if (track->process) {
        entry.is_process = true;
        entry.pid = track->process->pid;
        take_process(scan, track->process, stamp);
    }
    catalog->bytes +=
        track_table_put(&catalog->tracks, catalog_key(scan->machine, track->uuid), &entry);
}

static void take_release(struct scan *scan, const Pf__Utsname *names)
{
    char *release = mem_copy(value_of_bytes(names->release).bytes, MIN(names->release.len, 64));
    int version = kernel_version_parse(release);
    if (version)
        scan_machine(scan)->version = version;
    free(release);
}

static void take_descriptors(struct scan *scan, const Pf__Packet *packet, struct stamp stamp)
{
    if (packet->process_tree)
        take_tree(scan, packet->process_tree, stamp);
    if (packet->track_descriptor)
        take_track(scan, packet->track_descriptor, stamp);
    if (packet->process_descriptor)
        take_process(scan, packet->process_descriptor, stamp);
    if (packet->thread_descriptor)
        take_thread(scan, packet->thread_descriptor, stamp);
    if (packet->system_info && packet->system_info->utsname)
        take_release(scan, packet->system_info->utsname);
}

static void take_data(struct scan *scan, const Pf__Packet *packet)
{
    static const struct counter_kind stateless = {
        "perfetto_state_lost",
        "track events skipped because the packets that they depend on are not in the trace", true};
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
    take_descriptors(scan, packet, stamp);
    if (packet->ftrace_events)
        scan_bundle(scan, packet->ftrace_events);
    if (packet->track_event && is_usable) {
        scan_track_event(scan, packet->track_event, is_timed ? &stamp : NULL);
    } else if (packet->track_event) {
        scan_skip(scan, &stateless);
    }
}

bool scan_packet(struct scan *scan, const Pf__Packet *packet)
{
    if (!enter_machine(scan, packet->machine_id))
        return false;
    enter_sequence(scan, packet);
    if (packet->trace_packet_defaults)
        take_defaults(scan, packet->trace_packet_defaults);
    if (packet->interned_data)
        take_interned(scan, packet->interned_data);
    take_data(scan, packet);
    return scan_check(scan);
}

/* A clock that leads nowhere is taken for the trace's own if it is ftrace's, or the only one. */
static void place_waiting(struct scan *scan)
{
    static const struct counter_kind adrift = {
        "perfetto_no_clock", "events skipped because no snapshot ties their clock to the trace's",
        true};
    for (struct sorted item; !scan->has_failed && sorter_next(&scan->waiting, &item);) {
        scan->machine = item.group;
        struct machine *machine = scan_machine(scan);
        struct stamp stamp = {(uint32_t)varint_take(&item.bytes), item.ts};
        stamp = clocks_convert(&machine->clocks, stamp);
        if (stamp.clock && !machine->has_events)
            machine->clocks.primary = stamp.clock;
        else if (stamp.clock && *item.bytes.at == SORTED_TRACK) {
            scan_skip(scan, &adrift);
            continue;
        }
        buffer_add(scan_begin(scan, (struct stamp){0, stamp.ns}), item.bytes.at,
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
    arena_free(&scan->unpacker.arena);
    arena_free(&scan->element_unpacker.arena);
    sorter_free(&scan->waiting);
    buffer_free(&scan->scratch);
}
