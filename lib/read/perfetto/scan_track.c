#include "read/perfetto/scan.h"

enum { NS_PER_US = 1000, CATEGORY_LIMIT = 64 };

static struct value cut_to(struct value text, size_t limit)
{
    text.size = (uint32_t)MIN(text.size, limit);
    return text;
}

static struct value name_of(struct scan *scan, const Pf__TrackEvent *event)
{
    uint64_t id = event->name_iid       ? event->name_iid
                  : event->legacy_event ? event->legacy_event->name_iid
                                        : 0;
    struct value name = event->has_name ? value_of_bytes(event->name)
                        : id            ? scan_needed(scan, INTERNED_NAME, id)
                                        : NO_VALUE;
    return cut_to(name, STRING_LIMIT);
}

/* Several are joined with commas. */
static struct value category_of(struct scan *scan, const Pf__TrackEvent *event)
{
    static const struct counter_kind too_many = {
        "perfetto_categories_left_out", "track events with categories left out, past 64", true};
    struct buffer *joined = &scan->scratch;
    size_t ids = event->n_category_iids;
    if (ids + event->n_categories > CATEGORY_LIMIT)
        scan_skip(scan, &too_many);
    if (!event->n_categories && ids <= 1) {
        struct value only =
            ids ? scan_needed(scan, INTERNED_CATEGORY, *event->category_iids) : NO_VALUE;
        return only.size ? cut_to(only, NAME_LIMIT) : NO_VALUE;
    }
    joined->size = 0;
    for (size_t i = 0; i < MIN(ids + event->n_categories, CATEGORY_LIMIT); i++) {
        struct value one = i < ids ? scan_needed(scan, INTERNED_CATEGORY, event->category_iids[i])
                                   : value_of_bytes(event->categories[i - ids]);
        buffer_repeat(joined, ",", joined->size && one.size);
        buffer_add(joined, one.bytes, MIN(one.size, NAME_LIMIT));
    }
    return joined->size ? value_string(joined->data, joined->size) : NO_VALUE;
}

static struct value add_numbers(struct value a, struct value b)
{
    if (a.kind == VALUE_INT && b.kind == VALUE_INT)
        return value_int(time_add(a.i, b.i));
    return value_float(value_to_float(a) + value_to_float(b));
}

struct track_counter *scan_counter(struct scan *scan, uint64_t uuid)
{
    struct track_counter *counter = int_map_put(&scan->sequence->totals, (int64_t)uuid);
    if (LIKELY(counter->version == scan->catalog->counter_version + 1))
        return counter;
    size_t added = counter->version ? 0 : 2 * sizeof *counter;
    struct track_entry track;
    scan->sequence->bytes += added;
    scan->catalog->bytes += added;
    catalog_track(scan->catalog, scan->machine, uuid, &track);
    counter->version = scan->catalog->counter_version + 1;
    counter->multiplier = track.multiplier;
    counter->is_incremental = track.is_incremental;
    counter->name_size = (uint8_t)MIN(track.name_size, sizeof counter->name);
    memcpy(counter->name, track.name, counter->name_size);
    counter->shared_name =
        shared_text_keep(&scan->catalog->shared, value_string(counter->name, counter->name_size));
    return counter;
}

struct value scan_count(struct track_counter *counter, struct value number)
{
    if (counter->multiplier > 1)
        number = number.kind == VALUE_INT
                     ? value_int(time_scale(number.i, (uint64_t)counter->multiplier))
                     : value_float(number.f * (double)counter->multiplier);
    if (counter->is_incremental)
        number = counter->total =
            counter->total.kind ? add_numbers(counter->total, number) : number;
    return number;
}

/* The older fields count microseconds of MONOTONIC, which is the trace's clock if nothing ties it
 * to another. */
static bool find_time(struct scan *scan, const Pf__TrackEvent *event, const struct stamp *of_packet,
                      struct stamp *stamp)
{
    struct sequence *sequence = scan->sequence;
    int64_t us = event->timestamp_absolute_us;
    if (event->has_timestamp_delta_us) {
        if (!sequence->has_reference)
            return false;
        us = sequence->reference_us = time_add(sequence->reference_us, event->timestamp_delta_us);
    } else if (!us) {
        if (of_packet)
            *stamp = *of_packet;
        return of_packet;
    }
    *stamp = (struct stamp){
        0, scan_time(scan, (struct stamp){PF_CLOCK_MONOTONIC, time_scale(us, NS_PER_US)})};
    return true;
}

static char phase_of(const Pf__TrackEvent *event)
{
    int32_t phase = event->legacy_event ? event->legacy_event->phase : 0;
    if (phase > ' ' && phase < 0x7f)
        return (char)(phase == 'i' ? 'I' : phase);
    return (char)(event->type >= MARK_BEGIN && event->type <= MARK_COUNTER ? "BEIC"[event->type - 1]
                                                                           : 'I');
}

static uint64_t hash_text(uint64_t seed, struct value text)
{
    return hash_mix(seed ^ (text.size ? hash_bytes(text.bytes, text.size) : 0));
}

/* As in Chrome's own viewer, an id is within its category, or for S and F its name. */
static void take_legacy(struct track_head *head, const Pf__LegacyEvent *legacy, struct value name,
                        struct value category)
{
    if (legacy->has_pid_override || legacy->has_tid_override) {
        head->uuid = 0;
        head->pid = legacy->has_pid_override ? legacy->pid_override : head->pid;
        head->tid = legacy->has_tid_override ? legacy->tid_override : 0;
    }
    if ((head->has_dur = head->phase == 'X'))
        head->dur = time_scale(MAX(legacy->duration_us, 0), NS_PER_US);
    head->has_cookie = legacy->has_unscoped_id || legacy->has_global_id || legacy->has_local_id;
    head->cookie = legacy->unscoped_id | legacy->global_id | legacy->local_id;
    head->is_local = legacy->has_local_id;
    if (head->has_cookie && strchr("benSTpF", head->phase)) {
        uint64_t hash =
            hash_text(hash_mix(head->cookie), strchr("ben", head->phase) ? category : name);
        head->async = hash_text(hash, value_of_bytes(legacy->id_scope)) | 1;
    }
}

static struct value number_named(struct scan *scan, const Pf__TrackEvent *event, const char *name)
{
    for (size_t i = 0; i < event->n_debug_annotations; i++) {
        Pf__Annotation note = PF__ANNOTATION__INIT;
        if (unpack(&scan->unpacker, &note.base, event->debug_annotations[i]) &&
            note.has_int_value &&
            value_is(scan_interned(scan, INTERNED_ARGUMENT_NAME, note.name_iid), name))
            return value_int(note.int_value);
    }
    return NO_VALUE;
}

/* tk-writepf draws a marker as a slice, since the format's own flag counts as an error. */
static void take_drawn_loss(struct scan *scan, const Pf__TrackEvent *event)
{
    if (event->type != MARK_END)
        scan_put_loss(scan, (struct loss){number_named(scan, event, "_ts"),
                                          number_named(scan, event, "_cpu"),
                                          number_named(scan, event, "count"),
                                          number_named(scan, event, "since"),
                                          number_named(scan, event, "until")});
}

static void note_progress(struct scan *scan, int64_t ts)
{
    struct sequence *sequence = scan->sequence;
    if (sequence->has_lost) {
        struct value since = sequence->has_events ? value_int(MIN(sequence->latest, ts)) : NO_VALUE;
        scan_put_loss(scan, (struct loss){.ts = since.kind ? since : value_int(ts),
                                          .since = since,
                                          .until = value_int(ts)});
    }
    sequence->latest = sequence->has_events ? MAX(sequence->latest, ts) : ts;
    sequence->has_events = true;
    sequence->has_lost = false;
}

struct buffer *scan_begin_track(struct scan *scan, struct stamp time)
{
    time = clocks_convert(&scan_machine(scan)->clocks, time);
    note_progress(scan, time.ns);
    return scan_begin(scan, SORTED_TRACK, time);
}

bool scan_put_track(struct scan *scan, const Pf__TrackEvent *event, const struct stamp *stamp,
                    struct cursor *made)
{
    const struct sequence *sequence = scan->sequence;
    struct stamp time;
    if (!find_time(scan, event, stamp, &time)) {
        scan_skip(scan, &perfetto_untimed);
        return false;
    }
    struct value name = name_of(scan, event), category = category_of(scan, event);
    if (value_is(category, LOST_EVENT)) {
        take_drawn_loss(scan, event);
        return false;
    }

    struct track_head head = BLANK_TRACK_HEAD;
    head.uuid = event->has_track_uuid ? event->track_uuid : sequence->default_track;
    head.phase = phase_of(event);
    head.writer = scan->writer;
    /* A track of 0 is the trace's own, unless the event is of the older form. */
    if (head.uuid || !event->has_track_uuid || !event->has_type) {
        head.pid = sequence->pid;
        head.tid = sequence->tid;
    }
    if (event->legacy_event)
        take_legacy(&head, event->legacy_event, name, category);
    struct value number = event->has_counter_value ? value_int(event->counter_value)
                          : event->has_double_counter_value
                              ? value_float(event->double_counter_value)
                              : NO_VALUE;

    struct buffer *item = scan_begin_track(scan, time);
    size_t start = item->size;
    const struct shared_texts *shared = &scan->catalog->shared;
    buffer_extend(item, TRACK_HEAD_SIZE);
    shared_pack(shared, item, name);
    shared_pack(shared, item, category);
    shared_pack(shared, item,
                number.kind ? scan_count(scan_counter(scan, head.uuid), number) : number);
    scan_arguments(scan, event, &head, item);
    if ((head.has_rest = event->legacy_event || head.cpu >= 0 || head.thread >= 0))
        buffer_add(item, (const char *)&head + TRACK_HEAD_SIZE, TRACK_REST_SIZE);
    memcpy(item->data + start, &head, TRACK_HEAD_SIZE);
    *made = (struct cursor){.at = item->data + start, .end = item->data + item->size};
    return true;
}
