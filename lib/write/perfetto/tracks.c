#include "write/perfetto/tracks.h"

#include "base/mem.h"

/* Past the first three, every sequence starts its interning afresh. */
enum { NAME_COUNT_LIMIT = 32 * 1024, NAME_BYTES_LIMIT = 2 << 20, INTERNED_LIMIT = 60 * 1024 };
enum { DESCRIBED_LIMIT = 60 * 1024, LANE_LIMIT = 256, NOTE_BYTES_LIMIT = 4 << 20 };
enum { UNIT_NANOSECONDS = 1 };

enum table { CATEGORIES, EVENT_NAMES, NOTE_NAMES, TABLE_COUNT };

/* One packet being made. */
struct draft {
    struct tracks *tracks;
    struct packets *packets;
    uint32_t sequence;
    size_t room; /* in each of `entries` */
    Pf__Interned **entries[TABLE_COUNT];
    size_t counts[TABLE_COUNT];
};

static void forget_names(struct tracks *tracks)
{
    /* What is held back was written for the generation that ends here. */
    owners_release(tracks->owners);
    map_free(&tracks->names);
    int_map_free(&tracks->interned);
    tracks->names = MAP_OF(uint32_t);
    tracks->interned = INT_MAP_OF(char);
    tracks->name_bytes = 0;
    tracks->generation++;
    tracks->sequences_then = tracks->owners->packets->sequence_count;
}

static void open_sequence(struct tracks *tracks, struct owner *owner, int64_t ts)
{
    uint32_t begun = tracks->owners->packets->sequence_count - tracks->sequences_then;
    if (UNLIKELY(!tracks->generation || begun >= SEQUENCE_PATIENCE / 2 ||
                 tracks->names.count > NAME_COUNT_LIMIT || tracks->name_bytes > NAME_BYTES_LIMIT ||
                 tracks->interned.count > INTERNED_LIMIT))
        forget_names(tracks);
    if (UNLIKELY(owner->generation != tracks->generation))
        owners_open(tracks->owners, owner, ts);
    owner->generation = tracks->generation;
}

static uint64_t intern(struct draft *draft, enum table table, struct value text)
{
    struct tracks *tracks = draft->tracks;
    struct arena *arena = &draft->packets->arena;
    bool added;
    if (text.kind != VALUE_STRING)
        text = packets_text(draft->packets, text);
    uint32_t *id = map_put(&tracks->names, text.bytes, text.size, &added);
    if (added) {
        *id = (uint32_t)tracks->names.count;
        tracks->name_bytes += text.size;
    }
    int64_t key = (int64_t)((uint64_t)draft->sequence << 32 | *id << 2 | table);
    if (LIKELY(int_map_find(&tracks->interned, key)))
        return *id;
    int_map_add(&tracks->interned, key);
    Pf__Interned *entry = arena_take(arena, sizeof *entry);
    pf__interned__init(entry);
    SET_FIELD(*entry, iid, *id);
    SET_FIELD(*entry, text, bytes_of_value(packets_text(draft->packets, text)));
    if (!draft->counts[table])
        draft->entries[table] = arena_take(arena, draft->room * sizeof entry);
    draft->entries[table][draft->counts[table]++] = entry;
    return *id;
}

static void set_scalar(struct packets *packets, Pf__Annotation *note, struct value value,
                       enum hint hint)
{
    pf__annotation__init(note);
    if (value.kind == VALUE_STRING)
        SET_FIELD(*note, string_value, bytes_of_value(packets_text(packets, value)));
    else if (value.kind == VALUE_FLOAT)
        SET_FIELD(*note, double_value, value.f);
    else if (hint == HINT_HEX && (value.kind == VALUE_UINT || value.i >= 0))
        SET_FIELD(*note, pointer_value, value.u);
    else if (value.kind == VALUE_UINT)
        SET_FIELD(*note, uint_value, value.u);
    else
        SET_FIELD(*note, int_value, value.i);
}

static void set_array(struct packets *packets, Pf__Annotation *note, struct value array,
                      enum hint hint)
{
    pf__annotation__init(note);
    note->array_values =
        arena_take(&packets->arena, value_length(array) * sizeof *note->array_values);
    for (struct value value; value_shift(&array, &value);) {
        Pf__Annotation element;
        set_scalar(packets, &element, value, hint);
        uint8_t *bytes = arena_take(&packets->arena, pf__annotation__get_packed_size(&element));
        note->array_values[note->n_array_values++] =
            (ProtobufCBinaryData){pf__annotation__pack(&element, bytes), bytes};
    }
}

static void add_notes(struct draft *draft, Pf__TrackEvent *event, const struct mark *mark)
{
    static const struct counter_kind too_large = {
        "perfetto_fields_left_out", "fields left out because their event passed 4 MB", true};
    struct packets *packets = draft->packets;
    event->debug_annotations =
        arena_take(&packets->arena, mark->note_count * sizeof *event->debug_annotations);
    size_t size = 0;
    for (const struct note *from = mark->notes; from < mark->notes + mark->note_count; from++) {
        if (!from->value.kind)
            continue;
        if (from->value.kind >= VALUE_STRING && size + from->value.size > NOTE_BYTES_LIMIT) {
            counters_add(packets->counters, &too_large, 1);
            continue;
        }
        size += from->value.kind >= VALUE_STRING ? from->value.size : 0;
        Pf__Annotation *note = arena_take(&packets->arena, sizeof *note);
        (value_is_array(from->value) ? set_array : set_scalar)(packets, note, from->value,
                                                               from->hint);
        SET_FIELD(*note, name_iid, intern(draft, NOTE_NAMES, value_text(from->name)));
        event->debug_annotations[event->n_debug_annotations++] = note;
    }
}

static void stamp(struct owner *owner, Pf__Packet *packet, int64_t ts)
{
    if (ts < owner->clock) {
        SET_FIELD(*packet, timestamp, (uint64_t)ts);
        SET_FIELD(*packet, timestamp_clock_id, PF_CLOCK_BOOTTIME);
    } else {
        SET_FIELD(*packet, timestamp, (uint64_t)(ts - owner->clock));
        owner->clock = ts;
    }
    SET_FIELD(*packet, sequence_flags, SEQUENCE_NEEDS_STATE);
}

void tracks_put(struct tracks *tracks, struct owner *owner, const struct mark *mark)
{
    open_sequence(tracks, owner, mark->ts);
    struct draft draft = {.tracks = tracks,
                          .packets = tracks->owners->packets,
                          .sequence = owner->sequence,
                          .room = mark->note_count + 1};
    Pf__TrackEvent event = PF__TRACK_EVENT__INIT;
    uint64_t category;
    SET_FIELD(event, type, (int32_t)mark->type);
    if (mark->track)
        SET_FIELD(event, track_uuid, mark->track);
    if (mark->name.kind)
        SET_FIELD(event, name_iid, intern(&draft, EVENT_NAMES, mark->name));
    if (mark->category.kind) {
        category = intern(&draft, CATEGORIES, mark->category);
        event.category_iids = &category;
        event.n_category_iids = 1;
    }
    if (mark->number.kind == VALUE_INT)
        SET_FIELD(event, counter_value, mark->number.i);
    else if (mark->number.kind)
        SET_FIELD(event, double_counter_value, value_to_float(mark->number));
    if (mark->note_count)
        add_notes(&draft, &event, mark);

    Pf__Packet packet = PF__PACKET__INIT;
    Pf__InternedData interned = PF__INTERNED_DATA__INIT;
    interned.event_categories = draft.entries[CATEGORIES];
    interned.n_event_categories = draft.counts[CATEGORIES];
    interned.event_names = draft.entries[EVENT_NAMES];
    interned.n_event_names = draft.counts[EVENT_NAMES];
    interned.debug_annotation_names = draft.entries[NOTE_NAMES];
    interned.n_debug_annotation_names = draft.counts[NOTE_NAMES];
    if (draft.counts[CATEGORIES] || draft.counts[EVENT_NAMES] || draft.counts[NOTE_NAMES])
        packet.interned_data = &interned;
    packet.track_event = &event;
    stamp(owner, &packet, mark->ts);
    owners_put(tracks->owners, owner, &packet);
}

uint64_t track_uuid(uint64_t scope, struct value key)
{
    uint64_t hash = hash_mix(hash_mix(scope) ^ key.kind);
    if (key.kind < VALUE_STRING)
        return hash_mix(hash ^ (key.kind ? key.u : 0));
    for (size_t i = 0; i < key.size; i++)
        hash = hash_mix(hash ^ (uint8_t)key.bytes[i]);
    return hash;
}

uint64_t tracks_describe(struct tracks *tracks, struct owner *owner, struct track track, int64_t ts)
{
    if (LIKELY(int_map_find(&tracks->described, (int64_t)track.uuid)))
        return track.uuid;
    if (tracks->described.count > DESCRIBED_LIMIT)
        int_map_free(&tracks->described);
    tracks->described.value_size = 1;
    int_map_add(&tracks->described, (int64_t)track.uuid);
    open_sequence(tracks, owner, ts);

    Pf__Packet packet = PF__PACKET__INIT;
    Pf__Track descriptor = PF__TRACK__INIT;
    Pf__Counter counter = PF__COUNTER__INIT;
    SET_FIELD(descriptor, uuid, track.uuid);
    if (track.parent)
        SET_FIELD(descriptor, parent_uuid, track.parent);
    if (track.name.kind)
        SET_FIELD(descriptor, name,
                  bytes_of_value(packets_text(tracks->owners->packets, track.name)));
    if (track.counts_time)
        SET_FIELD(counter, unit, UNIT_NANOSECONDS);
    if (track.is_counter)
        descriptor.counter = &counter;
    packet.track_descriptor = &descriptor;
    stamp(owner, &packet, ts);
    owners_put(tracks->owners, owner, &packet);
    return track.uuid;
}

/* When all that are remembered are busy, one makes way for a new track. */
static struct lane *new_lane(struct tracks *tracks, struct owner *owner)
{
    size_t count = owner->lane_count;
    tracks->lane_serial++;
    if (count == LANE_LIMIT)
        return &owner->lanes[tracks->lane_serial % LANE_LIMIT];
    if (!(count & (count - 1)))
        owner->lanes = mem_resize(owner->lanes, MAX(2 * count, 1), sizeof *owner->lanes);
    tracks->owners->lane_total++;
    return &owner->lanes[owner->lane_count++];
}

uint64_t tracks_lane(struct tracks *tracks, struct owner *owner, struct value name, int64_t start,
                     int64_t end)
{
    uint64_t family = track_uuid(owner->track, name);
    for (size_t i = 0; i < owner->lane_count; i++) {
        struct lane *lane = &owner->lanes[i];
        if (lane->family == family && lane->end <= start) {
            lane->end = end;
            return lane->track;
        }
    }
    struct lane *lane = new_lane(tracks, owner);
    *lane = (struct lane){family, track_uuid(family, value_uint(tracks->lane_serial)), end};
    return tracks_describe(
        tracks, owner, (struct track){.uuid = lane->track, .parent = owner->track, .name = name},
        start);
}

void tracks_free(struct tracks *tracks)
{
    map_free(&tracks->names);
    int_map_free(&tracks->interned);
    int_map_free(&tracks->described);
    *tracks = (struct tracks){.owners = tracks->owners};
}
