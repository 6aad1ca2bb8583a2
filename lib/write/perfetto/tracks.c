#include "write/perfetto/tracks.h"

#include "base/mem.h"
#include "perfetto/wire.h"

/* Past any limit on this line, every sequence starts its interning afresh. */
enum { NAME_COUNT_LIMIT = 32 * 1024, NAME_BYTES_LIMIT = 2 << 20, INTERNED_LIMIT = 60 * 1024 };
enum { DESCRIBED_LIMIT = 60 * 1024, LANE_LIMIT = 256, NOTE_BYTES_LIMIT = 4 << 20 };
enum { UNIT_NANOSECONDS = 1, OPEN_TRACK_LIMIT = 128 * 1024 };

/* Field numbers, as in trace.proto. */
enum name_table { CATEGORIES = 1, EVENT_NAMES, NOTE_NAMES };
enum { ENTRY_ID = 1, ENTRY_TEXT };
enum { EVENT_CATEGORY = 3, EVENT_NOTE, EVENT_TYPE = 9, EVENT_NAME, EVENT_TRACK };
enum { EVENT_CATEGORY_TEXT = 22, EVENT_NAME_TEXT, EVENT_INT = 30, EVENT_DOUBLE = 44 };
enum { EVENT_FLOW = 47, EVENT_LAST_FLOW };
enum { NOTE_NAME = 1, NOTE_UINT = 3, NOTE_INT, NOTE_DOUBLE, NOTE_STRING, NOTE_POINTER };
enum { NOTE_NAME_TEXT = 10, NOTE_ELEMENT = 12 };
enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PARENT = 5, TRACK_COUNTER = 8, COUNTER_UNIT = 3 };

void tracks_init(struct tracks *tracks, struct owners *owners)
{
    *tracks = (struct tracks){.owners = owners,
                              .names = MAP_OF(uint32_t),
                              .interned = INT_MAP_OF(uint64_t),
                              .described = INT_MAP_OF(char),
                              .open = INT_MAP_OF(uint32_t)};
}

static void forget_names(struct tracks *tracks)
{
    /* What is held back was written for the generation that ends here. */
    owners_release(tracks->owners);
    map_free(&tracks->names);
    int_map_free(&tracks->interned);
    tracks->name_bytes = tracks->interned_count = 0;
    tracks->generation++;
    tracks->sequences_then = tracks->owners->packets->sequence_count;
}

static void open_sequence(struct tracks *tracks, struct owner *owner, int64_t ts)
{
    uint32_t begun = tracks->owners->packets->sequence_count - tracks->sequences_then;
    if (UNLIKELY(!tracks->generation || begun >= SEQUENCE_PATIENCE / 2 ||
                 tracks->names.count > NAME_COUNT_LIMIT || tracks->name_bytes > NAME_BYTES_LIMIT ||
                 tracks->interned_count > INTERNED_LIMIT))
        forget_names(tracks);
    if (UNLIKELY(owner->generation != tracks->generation))
        owners_open(tracks->owners, owner, ts);
    owner->generation = tracks->generation;
}

static void add_text(struct tracks *tracks, struct buffer *out, uint32_t number, struct value value)
{
    struct value text = packets_text(tracks->owners->packets, value);
    wire_add_bytes(out, number, text.bytes, text.size);
}

static uint32_t intern(struct tracks *tracks, const struct owner *owner, enum name_table table,
                       struct value text)
{
    bool added;
    if (text.kind != VALUE_STRING)
        text = packets_text(tracks->owners->packets, text);
    uint32_t *id = map_put(&tracks->names, text.bytes, text.size, &added);
    if (added) {
        *id = (uint32_t)tracks->names.count;
        tracks->name_bytes += text.size;
    }
    uint32_t place = *id << 2 | table;
    uint64_t bit = UINT64_C(1) << place % 64;
    uint64_t *told =
        int_map_put(&tracks->interned, (int64_t)((uint64_t)owner->sequence << 32 | place / 64));
    if (LIKELY(*told & bit))
        return *id;
    *told |= bit;
    tracks->interned_count++;
    size_t start = wire_begin(&tracks->entries, table);
    wire_add_int(&tracks->entries, ENTRY_ID, *id);
    add_text(tracks, &tracks->entries, ENTRY_TEXT, text);
    wire_end(&tracks->entries, start);
    return *id;
}

/* With no owner, the packet depends on no sequence, and so spells the name out. */
static void add_name(struct tracks *tracks, const struct owner *owner, enum name_table table,
                     struct value text)
{
    static const uint8_t numbers[][2] = {[CATEGORIES] = {EVENT_CATEGORY_TEXT, EVENT_CATEGORY},
                                         [EVENT_NAMES] = {EVENT_NAME_TEXT, EVENT_NAME},
                                         [NOTE_NAMES] = {NOTE_NAME_TEXT, NOTE_NAME}};
    if (text.kind && owner)
        wire_add_int(&tracks->packet, numbers[table][1], intern(tracks, owner, table, text));
    else if (text.kind)
        add_text(tracks, &tracks->packet, numbers[table][0], text);
}

static void add_scalar(struct tracks *tracks, struct value value, enum hint hint)
{
    struct buffer *out = &tracks->packet;
    if (value.kind == VALUE_STRING)
        add_text(tracks, out, NOTE_STRING, value);
    else if (value.kind == VALUE_FLOAT)
        wire_add_double(out, NOTE_DOUBLE, value.f);
    else if (hint == HINT_HEX && (value.kind == VALUE_UINT || value.i >= 0))
        wire_add_int(out, NOTE_POINTER, value.i);
    else
        wire_add_int(out, value.kind == VALUE_UINT ? NOTE_UINT : NOTE_INT, value.i);
}

static void add_array(struct tracks *tracks, struct value array, enum hint hint)
{
    for (struct value element; value_shift(&array, &element);) {
        size_t start = wire_begin(&tracks->packet, NOTE_ELEMENT);
        add_scalar(tracks, element, hint);
        wire_end(&tracks->packet, start);
    }
}

/* False if the note is not a list of flows, which the viewer draws as arrows. */
static bool add_flows(struct buffer *out, struct note note)
{
    bool is_last = strcmp(note.name, "terminating_flow_ids") == 0;
    if (note.value.kind != VALUE_UINT_ARRAY || (!is_last && strcmp(note.name, "flow_ids") != 0))
        return false;
    for (struct value id; value_shift(&note.value, &id);) {
        varint_add(out, (uint64_t)(is_last ? EVENT_LAST_FLOW : EVENT_FLOW) << 3 | WIRE_FIXED64);
        buffer_add_u64(out, id.u);
    }
    return true;
}

static void add_notes(struct tracks *tracks, const struct owner *owner, const struct mark *mark)
{
    static const struct counter_kind too_large = {
        "perfetto_fields_left_out", "fields left out because their event passed 4 MB", true};
    struct buffer *out = &tracks->packet;
    size_t size = 0;
    for (size_t i = 0; i < mark->note_count; i++) {
        const struct note *note = &mark->notes[i];
        if (!note->value.kind || (value_is_array(note->value) && add_flows(out, *note)))
            continue;
        if (note->value.kind >= VALUE_STRING && size + note->value.size > NOTE_BYTES_LIMIT) {
            counters_add(tracks->owners->packets->counters, &too_large, 1);
            continue;
        }
        size += note->value.kind >= VALUE_STRING ? note->value.size : 0;
        size_t start = wire_begin(out, EVENT_NOTE);
        add_name(tracks, owner, NOTE_NAMES, value_text(note->name));
        (value_is_array(note->value) ? add_array : add_scalar)(tracks, note->value, note->hint);
        wire_end(out, start);
    }
}

/* Returns what end_packet needs. */
static size_t begin_packet(struct tracks *tracks, struct owner *owner, int64_t ts)
{
    struct buffer *out = &tracks->packet;
    open_sequence(tracks, owner, ts);
    out->size = tracks->entries.size = 0;
    size_t start = wire_begin(out, TRACE_PACKET);
    if (ts < owner->clock) {
        wire_add_int(out, PACKET_TIMESTAMP, ts);
        wire_add_int(out, PACKET_CLOCK, PF_CLOCK_BOOTTIME);
    } else {
        wire_add_int(out, PACKET_TIMESTAMP, ts - owner->clock);
        owner->clock = ts;
    }
    return start;
}

static void end_packet(struct tracks *tracks, struct owner *owner, size_t start)
{
    struct buffer *out = &tracks->packet;
    if (tracks->entries.size)
        wire_add_bytes(out, PACKET_INTERNED, tracks->entries.data, tracks->entries.size);
    wire_add_int(out, PACKET_FLAGS, SEQUENCE_NEEDS_STATE);
    packets_end(tracks->owners->packets, out, start, owner->sequence);
    owners_put(tracks->owners, owner, out);
}

static void add_event(struct tracks *tracks, const struct owner *owner, const struct mark *mark)
{
    struct buffer *out = &tracks->packet;
    size_t event = wire_begin(out, PACKET_EVENT);
    add_name(tracks, owner, CATEGORIES, mark->category);
    add_notes(tracks, owner, mark);
    wire_add_int(out, EVENT_TYPE, mark->type);
    add_name(tracks, owner, EVENT_NAMES, mark->name);
    if (mark->track)
        wire_add_field(out, EVENT_TRACK, WIRE_VARINT, mark->track);
    if (mark->number.kind == VALUE_INT)
        wire_add_int(out, EVENT_INT, mark->number.i);
    else if (mark->number.kind)
        wire_add_double(out, EVENT_DOUBLE, value_to_float(mark->number));
    wire_end(out, event);
}

void tracks_put(struct tracks *tracks, struct owner *owner, const struct mark *mark)
{
    size_t packet = begin_packet(tracks, owner, mark->ts);
    add_event(tracks, owner, mark);
    end_packet(tracks, owner, packet);
}

void tracks_put_edge(struct tracks *tracks, struct owner *owner, const struct mark *mark)
{
    int64_t uuid = (int64_t)(mark->track ? mark->track : owner->track);
    uint32_t *open = int_map_find(&tracks->open, uuid);
    if (mark->type == MARK_BEGIN && (open || tracks->open.count < OPEN_TRACK_LIMIT))
        ++*(open ? open : (uint32_t *)int_map_add(&tracks->open, uuid));
    else if (mark->type == MARK_END && open && !--*open)
        int_map_remove(&tracks->open, uuid);
    tracks_put(tracks, owner, mark);
}

void tracks_end_window(struct tracks *tracks, int64_t ts)
{
    for (size_t i = 0; i < tracks->open.count; i++)
        for (uint32_t left = *(uint32_t *)int_map_at(&tracks->open, i); left; left--)
            tracks_put(
                tracks, owners_trace(tracks->owners, ts),
                &(struct mark){MARK_END, ts, (uint64_t)tracks->open.keys[i], .note_count = 0});
    int_map_free(&tracks->open);
    for (struct owner *owner = map_first(&tracks->owners->map); owner; owner = map_next(owner))
        owner->calls = 0;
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

uint64_t tracks_describe(struct tracks *tracks, struct owner *owner, struct drawn_track track,
                         int64_t ts)
{
    if (LIKELY(int_map_find(&tracks->described, (int64_t)track.uuid)))
        return track.uuid;
    if (tracks->described.count > DESCRIBED_LIMIT)
        int_map_free(&tracks->described);
    int_map_add(&tracks->described, (int64_t)track.uuid);

    struct buffer *out = &tracks->packet;
    size_t packet = begin_packet(tracks, owner, ts), descriptor = wire_begin(out, PACKET_TRACK);
    wire_add_field(out, TRACK_UUID, WIRE_VARINT, track.uuid);
    if (track.name.kind)
        add_text(tracks, out, TRACK_NAME, track.name);
    if (track.parent)
        wire_add_field(out, TRACK_PARENT, WIRE_VARINT, track.parent);
    if (track.is_counter) {
        size_t counter = wire_begin(out, TRACK_COUNTER);
        if (track.counts_time)
            wire_add_int(out, COUNTER_UNIT, UNIT_NANOSECONDS);
        wire_end(out, counter);
    }
    wire_end(out, descriptor);
    end_packet(tracks, owner, packet);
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
    *lane =
        (struct lane){family, track_uuid(family, value_uint(tracks->lane_serial)), start, end, 0};
    return tracks_describe(
        tracks, owner,
        (struct drawn_track){.uuid = lane->track, .parent = owner->track, .name = name}, start);
}

/* Events of equal time are taken in the order of the file: here ends, then beginnings by depth. */
static void hold_back(struct tracks *tracks, const struct mark *mark, int32_t depth)
{
    struct packets *packets = tracks->owners->packets;
    struct buffer *out = &tracks->packet;
    uint32_t sequence = packets_main_sequence(packets);
    out->size = 0;
    size_t start = wire_begin(out, TRACE_PACKET);
    wire_add_int(out, PACKET_TIMESTAMP, mark->ts);
    add_event(tracks, NULL, mark);
    packets_end(packets, out, start, sequence);
    buffer_add(sorter_begin(&tracks->inner), out->data, out->size);
    sorter_end(&tracks->inner, (uint32_t)depth, mark->ts);
}

bool tracks_put_nested(struct tracks *tracks, struct owner *owner, struct value name,
                       struct mark begin, int64_t end, int32_t depth)
{
    uint64_t family = track_uuid(owner->track + 1, name);
    struct lane *own = NULL;
    for (struct lane *lane = owner->lanes;
         owner->lane_count && lane < owner->lanes + owner->lane_count; lane++) {
        bool is_within = lane->depth > depth && lane->start >= begin.ts && lane->end <= end;
        if (lane->family == family && lane->end > begin.ts && !is_within)
            return false;
        own = lane->family == family && lane->depth == depth ? lane : own;
    }
    *(own ? own : new_lane(tracks, owner)) = (struct lane){family, family, begin.ts, end, depth};
    begin.track = tracks_describe(
        tracks, owner, (struct drawn_track){.uuid = family, .parent = owner->track, .name = name},
        begin.ts);
    struct mark last = {.type = MARK_END, .ts = end, .track = begin.track};
    if (depth)
        hold_back(tracks, &begin, depth);
    else
        tracks_put(tracks, owner, &begin);
    if (depth && end == begin.ts)
        hold_back(tracks, &last, depth);
    else
        tracks_put(tracks, owner, &last);
    return true;
}

bool tracks_flush(struct tracks *tracks)
{
    owners_release(tracks->owners);
    sorter_seal(&tracks->inner);
    for (struct sorted item; sorter_next(&tracks->inner, &item);)
        packets_write(tracks->owners->packets, item.bytes.at, cursor_left(&item.bytes));
    bool ok = !tracks->inner.has_failed;
    sorter_free(&tracks->inner);
    return ok;
}

void tracks_free(struct tracks *tracks)
{
    map_free(&tracks->names);
    int_map_free(&tracks->interned);
    int_map_free(&tracks->described);
    buffer_free(&tracks->packet);
    buffer_free(&tracks->entries);
    int_map_free(&tracks->open);
    sorter_free(&tracks->inner);
    tracks_init(tracks, tracks->owners);
}
