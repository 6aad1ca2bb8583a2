#include "read/perfetto/emit.h"

enum { ANCESTOR_LIMIT = 32 };

/* Whose an event is, and on which track. */
struct track_place {
    int32_t pid, tid;
    uint64_t track;
    struct value thread_name;
    struct value track_name; /* absent for a thread's own track */
};

/* A thread has one track of its own, whether an event names it by uuid or by its sequence. Real
 * uuids are random or small, so this stays clear of them. */
static uint64_t thread_track(int32_t pid, int32_t tid)
{
    return UINT64_C(1) << 62 | (uint64_t)((uint32_t)pid & INT32_MAX) << 31 |
           ((uint32_t)tid & INT32_MAX);
}

static struct track_place host_place(const struct emitter *emitter, int32_t writer, int32_t pid,
                                     int32_t tid)
{
    return (struct track_place){
        .pid = catalog_host_id(emitter->catalog, emitter->machine, writer, pid),
        .tid = catalog_host_id(emitter->catalog, emitter->machine, writer, tid)};
}

/* The place borrows its names from the two entries: the track's own, and an ancestor's. */
static struct track_place find_described(const struct emitter *emitter, uint64_t uuid,
                                         struct track_entry entries[2])
{
    struct track_entry *own = &entries[0], *entry = own;
    catalog_track(emitter->catalog, emitter->machine, uuid, own);
    for (int i = 0; !entry->is_thread && !entry->is_process && entry->parent && i < ANCESTOR_LIMIT;
         i++) {
        catalog_track(emitter->catalog, emitter->machine, entry->parent, &entries[1]);
        entry = &entries[1];
    }
    struct track_place place = host_place(emitter, entry->writer, entry->pid, entry->tid);
    place.track = uuid;
    if (entry->is_thread && entry->name_size)
        place.thread_name = track_entry_name(entry);
    if (own->is_thread)
        place.track = thread_track(place.pid, place.tid);
    else
        place.track_name = track_entry_name(own);
    return place;
}

static struct track_place find_place(const struct emitter *emitter, const struct track_head *head,
                                     struct track_entry entries[2])
{
    struct track_place place = host_place(emitter, head->writer, head->pid, head->tid);
    if (head->uuid)
        place = find_described(emitter, head->uuid, entries);
    else if (head->pid > 0 || head->tid > 0)
        place.track = thread_track(place.pid, MAX(place.tid, 0));
    if (head->async) {
        place.track = hash_mix(head->async + (head->is_local ? (uint32_t)place.pid : 0)) >> 2;
        place.track_name = NO_VALUE;
    }
    return place;
}

static void fill_envelope(struct emitter *emitter, const struct track_place *place,
                          struct value *envelope)
{
    if (place->tid > 0) {
        emit_fill_task(emitter, place->tid, envelope);
        /* Sandboxed processes number their threads alike. */
        if (place->thread_name.kind && envelope[ENVELOPE_TGID].i != place->pid)
            envelope[ENVELOPE_COMM] = place->thread_name;
    }
    if (place->pid > 0)
        envelope[ENVELOPE_TGID] = value_int(place->pid);
}

static void add(struct fields *fields, const char *name, struct value value, enum hint hint)
{
    fields_add(fields, span_of(name), value)->hint = hint;
}

static void add_present(struct fields *fields, const char *name, struct value value)
{
    if (value.kind)
        add(fields, name, value, HINT_NONE);
}

/* An argument that would be taken for one of the record's own fields gives way, as it does when
 * that field is there. tk-writepf keeps the CPU as an argument. */
static void add_arguments(struct fields *fields, struct cursor item, struct value *envelope)
{
    while (cursor_left(&item)) {
        enum hint hint = (enum hint) * item.at++;
        struct value name = value_unpack(&item.at), value = value_unpack(&item.at);
        if (value_is(name, "_cpu") && value.kind == VALUE_INT)
            envelope[ENVELOPE_CPU] = value;
        else if (value_is(name, "dur"))
            add(fields, "dur_2", value, hint);
        else if (value_is(name, "track_name"))
            add(fields, "track_name_2", value, hint);
        else
            fields_add(fields, (struct span){name.bytes, name.bytes + name.size}, value)->hint =
                hint;
    }
}

void emit_track_event(struct emitter *emitter, int64_t ts, struct cursor item)
{
    struct track_head head;
    memcpy(&head, item.at, sizeof head);
    item.at += sizeof head;
    struct value name = value_unpack(&item.at), category = value_unpack(&item.at);
    struct value number = value_unpack(&item.at);
    bool is_counter = value_is(category, COUNTER_CATEGORY);
    struct span event = is_counter ? span_of(COUNTER_EVENT) : span_of(TRACK_EVENT);
    if (!payloads_want(emitter->payloads, event)) {
        feed_observe(emitter->feed, ts);
        return;
    }
    struct track_entry entries[2];
    struct track_place place = find_place(emitter, &head, entries);
    if (catalog_has_failed(emitter->catalog))
        return;
    struct value envelope[ENVELOPE_COUNT] = {[ENVELOPE_TS] = value_int(ts)};
    fill_envelope(emitter, &place, envelope);
    struct value process = emit_process_name(emitter, place.pid);

    struct fields *fields = &emitter->fields;
    fields_clear(fields, 0);
    if (is_counter) {
        add(fields, "name", name, HINT_NONE);
        add(fields, "value", number, HINT_NONE);
        if (place.pid > 0)
            add(fields, "process", process, HINT_NONE);
        add_arguments(fields, item, envelope);
        payloads_put(emitter->payloads, envelope, event, fields);
        return;
    }
    add(fields, "ph", value_string(&head.phase, 1), HINT_NONE);
    add(fields, "name", number.kind && place.track_name.size ? place.track_name : name, HINT_NONE);
    add(fields, "category", category, HINT_NONE);
    add(fields, "track", value_uint(place.track), HINT_HEX);
    add_present(fields, "track_name", place.track_name);
    add(fields, "process", process, HINT_NONE);
    add_present(fields, "value", number);
    add_present(fields, "cookie", head.has_cookie ? value_uint(head.cookie) : NO_VALUE);
    /* It stands at its beginning, like a B, since the slices inside it must come after it. */
    if (head.has_dur)
        add(fields, "duration", value_int(head.dur), HINT_DURATION);
    add_arguments(fields, item, envelope);
    payloads_put(emitter->payloads, envelope, event, fields);
}
