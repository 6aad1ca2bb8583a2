/* Track events. The first of each set of fields goes through a shape, and those that follow are
 * laid out straight into rows of the type that this gave. */
#include <stdlib.h>

#include "base/mem.h"
#include "read/perfetto/emit.h"

enum { ANCESTOR_LIMIT = 32, TRACK_CACHE_SIZE = 1024, PLANNED_FIELD_LIMIT = 32768 };
/* The envelope, and the fields that are no arguments. */
enum { OWN_FIELD_LIMIT = 16 };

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
    return place;
}

static uint64_t async_track(const struct track_head *head, int32_t pid)
{
    return hash_mix(head->async + (head->is_local ? (uint32_t)pid : 0)) >> 2;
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

/* The item of a track event, taken apart. */
struct track_event {
    int64_t ts;
    struct track_head head;
    struct shared_value name, category;
    struct value number;
    struct cursor values, names; /* of its arguments */
};

/* An argument that would be taken for one of the record's own fields gives way, as it does when
 * that field is there. */
static void add_arguments(struct emitter *emitter, const struct track_event *event)
{
    const struct shared_texts *shared = &emitter->catalog->shared;
    const char *values = event->values.at;
    for (const char *at = event->names.at; at < event->names.end; at += 3 + (at[2] ? at[2] : 4)) {
        struct value text = at[2] ? value_string(at + 3, (size_t)at[2])
                                  : shared_text_at(shared, load_u32(at + 3))->text;
        struct span name = {text.bytes, text.bytes + text.size};
        /* tk-writepf keeps this time of a slice that reaches into a window. */
        enum hint hint = span_is(name, "_resumed") ? HINT_TIME : (enum hint)at[0];
        if (span_is(name, "dur") || span_is(name, "track_name"))
            name = span_of(*name.at == 'd' ? "dur_2" : "track_name_2");
        fields_add(&emitter->fields, name, shared_unpack(shared, &values).value)->hint = hint;
    }
}

/* Fills the envelope and the emitter's fields, which borrow from the entries. */
static void spell_out(struct emitter *emitter, const struct track_event *event, bool is_counter,
                      struct value *envelope, struct track_entry entries[2])
{
    const struct track_head *head = &event->head;
    struct track_place place = find_place(emitter, head, entries);
    struct value process = emit_process_name(emitter, place.pid), number = event->number;
    struct fields *fields = &emitter->fields;
    if (head->async) {
        place.track = async_track(head, place.pid);
        place.track_name = NO_VALUE;
    }
    envelope[ENVELOPE_TS] = value_int(event->ts);
    envelope[ENVELOPE_CPU] = head->cpu >= 0 ? value_int(head->cpu) : NO_VALUE;
    if (place.tid <= 0 && head->thread >= 0)
        emit_fill_task(emitter, head->thread, envelope);
    fill_envelope(emitter, &place, envelope);
    fields_clear(fields, 0);
    if (is_counter) {
        add(fields, "name", event->name.value, HINT_NONE);
        add(fields, "value", number, HINT_NONE);
        if (place.pid > 0)
            add(fields, "process", process, HINT_NONE);
    } else {
        add(fields, "ph", value_string(&head->phase, 1), HINT_NONE);
        add(fields, "name",
            number.kind && place.track_name.size ? place.track_name : event->name.value, HINT_NONE);
        add(fields, "category", event->category.value, HINT_NONE);
        add(fields, "track", value_uint(place.track), HINT_HEX);
        add_present(fields, "track_name", place.track_name);
        add(fields, "process", process, HINT_NONE);
        add_present(fields, "value", number);
        add_present(fields, "cookie", head->has_cookie ? value_uint(head->cookie) : NO_VALUE);
        /* A complete slice is stamped with its start, so that the slices inside it come after
         * it. */
        if (head->has_dur)
            add(fields, "duration", value_int(head->dur), HINT_DURATION);
    }
    add_arguments(emitter, event);
}

/* A place, with its texts as ids in the writer. */
struct track_ids {
    uint64_t uuid, track;
    int32_t given[3]; /* the head's pid, tid and writer */
    int32_t pid, tid;
    uint32_t version;
    uint16_t thread_name, track_name, process;
    bool has_thread_name, has_track_name, has_process;
};

static const struct track_ids *find_ids(struct emitter *emitter, const struct track_head *head)
{
    const int32_t given[3] = {head->uuid ? 0 : head->pid, head->uuid ? 0 : head->tid,
                              head->uuid ? 0 : head->writer};
    if (UNLIKELY(!emitter->tracks))
        emitter->tracks = mem_alloc(TRACK_CACHE_SIZE, sizeof *emitter->tracks);
    struct track_ids *ids =
        &emitter->tracks[hash_u64(head->uuid + (uint32_t)given[1]) % TRACK_CACHE_SIZE];
    if (LIKELY(ids->version == emitter->version && ids->uuid == head->uuid &&
               ids->given[0] == given[0] && ids->given[1] == given[1] && ids->given[2] == given[2]))
        return ids;
    struct writer *writer = emitter->feed->writer;
    struct track_entry entries[2];
    struct track_place place = find_place(emitter, head, entries);
    struct value process = emit_process_name(emitter, place.pid);
    *ids =
        (struct track_ids){head->uuid,
                           place.track,
                           {given[0], given[1], given[2]},
                           place.pid,
                           place.tid,
                           emitter->version,
                           writer_string(writer, place.thread_name.bytes, place.thread_name.size),
                           writer_string(writer, place.track_name.bytes, place.track_name.size),
                           writer_string(writer, process.bytes, process.size),
                           place.thread_name.kind,
                           place.track_name.kind,
                           process.kind};
    return ids;
}

/* The values that a record has, as a row holds them, and the kind of each field that it may have
 * beside its arguments. */
struct row_cells {
    size_t count;
    uint64_t kinds;  /* four bits each */
    uint64_t *cells; /* apart, so that the other two can stay in registers */
};

static ALWAYS_INLINE void add_cell(struct row_cells *row, enum value_kind kind, uint64_t cell)
{
    row->kinds = row->kinds << 4 | kind;
    row->cells[row->count] = cell;
    row->count += kind != VALUE_ABSENT;
}

static ALWAYS_INLINE uint64_t cell_of(struct emitter *emitter, struct shared_value shared)
{
    struct value value = shared.value;
    if (shared.kept)
        return emit_text_id(emitter, shared.kept);
    return value.kind >= VALUE_STRING
               ? writer_string(emitter->feed->writer, value.bytes, value.size)
               : value.u;
}

static ALWAYS_INLINE enum value_kind kind_if(bool is_present, enum value_kind kind)
{
    return is_present ? kind : VALUE_ABSENT;
}

/* In the order of spell_out, and by its rules. */
static void make_cells(struct emitter *emitter, const struct track_event *event, int64_t ts,
                       struct row_cells *row)
{
    const struct track_head *head = &event->head;
    const struct track_ids *ids = find_ids(emitter, head);
    int32_t tid = ids->tid > 0 ? ids->tid : head->thread;
    const struct task_ids *task =
        tid < 0 ? &(struct task_ids){0}
                : emit_task(emitter, head->cpu < 0 ? tid : task_or_idle(tid, (size_t)head->cpu));
    bool is_renamed = ids->tid > 0 && ids->has_thread_name && task->tgid != ids->pid;
    bool has_track_name = ids->has_track_name && !head->async;
    bool takes_track_name = event->number.kind && has_track_name && ids->track_name;
    int32_t tgid = ids->pid > 0 ? ids->pid : task->tgid;
    uint64_t track = head->async ? async_track(head, ids->pid) : ids->track;
    struct cached_text *phase = &emitter->phases[head->phase & INT8_MAX];
    phase->text = value_string(&head->phase, 1);
    add_cell(row, VALUE_INT, (uint64_t)ts);
    add_cell(row, kind_if(head->cpu >= 0, VALUE_INT), (uint64_t)head->cpu);
    add_cell(row, kind_if(tid >= 0, VALUE_INT), (uint64_t)tid);
    add_cell(row, kind_if(tgid, VALUE_INT), (uint64_t)tgid);
    add_cell(row, kind_if(is_renamed || task->has_comm, VALUE_STRING),
             is_renamed ? ids->thread_name : task->comm);
    add_cell(row, VALUE_STRING, emit_text_id(emitter, phase));
    phase->text = NO_VALUE; /* only its id outlasts the event */
    add_cell(row, takes_track_name ? VALUE_STRING : event->name.value.kind,
             takes_track_name ? ids->track_name : cell_of(emitter, event->name));
    add_cell(row, event->category.value.kind, cell_of(emitter, event->category));
    add_cell(row, value_uint(track).kind, track);
    add_cell(row, kind_if(has_track_name, VALUE_STRING), ids->track_name);
    add_cell(row, kind_if(ids->has_process, VALUE_STRING), ids->process);
    add_cell(row, event->number.kind, event->number.u);
    add_cell(row, kind_if(head->has_cookie, value_uint(head->cookie).kind), head->cookie);
    add_cell(row, kind_if(head->has_dur, VALUE_INT), (uint64_t)head->dur);
    for (const char *at = event->values.at; at < event->values.end;)
        row->cells[row->count++] = cell_of(emitter, shared_unpack(&emitter->catalog->shared, &at));
}

/* How the cells of one set of fields go into rows, while the writer's epoch lasts. */
struct row_plan {
    uint64_t kinds; /* these three are its key */
    const char *names;
    size_t names_size;
    struct shape *shape;
    const struct type *type;
    unsigned epoch;
    struct row_slot *slots;
};

void emit_forget_tracks(struct emitter *emitter)
{
    for (struct row_plan *plan = map_first(&emitter->row_plans); plan; plan = map_next(plan)) {
        shape_free(plan->shape);
        free(plan->slots);
    }
    map_free(&emitter->row_plans);
    memset(emitter->recent_plans, 0, sizeof emitter->recent_plans);
    free(emitter->tracks);
    emitter->tracks = NULL;
    emitter->planned_fields = 0;
}

static struct row_plan *find_plan(struct emitter *emitter, const struct track_event *event,
                                  const struct row_cells *row)
{
    size_t size = cursor_left(&event->names);
    /* Every name takes 4 bytes at least. The first and the last tell most sets apart. */
    uint64_t ends = size ? load_u32(event->names.at + (size > 6 ? 3 : 0)) * UINT64_C(31) +
                               load_u32(event->names.end - 4)
                         : 0;
    struct row_plan **recent = &emitter->recent_plans[hash_u64(row->kinds + (ends << 8) + size) %
                                                      COUNT_OF(emitter->recent_plans)];
    if (LIKELY(*recent && (*recent)->kinds == row->kinds && (*recent)->names_size == size &&
               memcmp((*recent)->names, event->names.at, size) == 0))
        return *recent;
    struct buffer *key = &emitter->text;
    key->size = 0;
    buffer_add_u64(key, row->kinds);
    buffer_add(key, event->names.at, size);
    emitter->row_plans.value_size = sizeof(struct row_plan);
    struct row_plan *plan = *recent = map_put(&emitter->row_plans, key->data, key->size, NULL);
    plan->kinds = row->kinds;
    plan->names = map_key(&emitter->row_plans, plan, NULL) + sizeof row->kinds;
    plan->names_size = size;
    return plan;
}

static bool put_planned(struct writer *writer, const struct row_plan *plan,
                        const struct row_cells *row)
{
    char *to = writer_room(writer).at;
    const struct row_slot *slots = plan->slots;
    for (size_t i = 0, count = row->count; i < count; i++)
        if (UNLIKELY(!row_slot_put(&slots[i], to, row->cells[i])))
            return false;
    return writer_row(writer, plan->type);
}

static void learn_plan(struct row_plan *plan, struct writer *writer, const struct value *values)
{
    const struct type *type = plan->type = shape_latest_type(plan->shape);
    struct row_slot *slot = plan->slots = mem_resize(plan->slots, type->field_count, sizeof *slot);
    plan->epoch = writer_epoch(writer);
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        if (!field->storage)
            continue;
        while (!values->kind)
            values++;
        *slot++ = row_slot_of(field, values++->kind != VALUE_INT);
        if (field > type->fields && hint_is_point(field->hint))
            plan->epoch = 0; /* it needs the feed's origin */
    }
}

static NEVER_INLINE void put_shaped(struct emitter *emitter, const struct track_event *event,
                                    struct row_plan *plan, struct value ts)
{
    struct value values[ENVELOPE_COUNT + PAYLOAD_FIELD_LIMIT];
    struct track_entry entries[2];
    const struct fields *fields = &emitter->fields;
    struct writer *writer = emitter->feed->writer;
    memset(values, 0, ENVELOPE_COUNT * sizeof *values);
    spell_out(emitter, event, false, values, entries);
    if (!plan->shape) {
        plan->shape = payload_shape(TRACK_EVENT, emitter->feed->trace, fields);
        emitter->planned_fields += shape_count(plan->shape);
    }
    if (!ts.kind) {
        shape_declare_once(plan->shape, writer);
        return;
    }
    values[ENVELOPE_TS] = ts;
    for (size_t i = 0; i < fields->count; i++) {
        struct value value = fields->items[i].value;
        bool is_time = fields->items[i].hint == HINT_TIME && value.kind == VALUE_INT;
        values[ENVELOPE_COUNT + i] = is_time ? value_int(feed_time(emitter->feed, value.i)) : value;
    }
    shape_put(plan->shape, writer, values);
    if (!writer->failure)
        learn_plan(plan, writer, values);
}

static NEVER_INLINE void put_counter(struct emitter *emitter, const struct track_event *event)
{
    struct value envelope[ENVELOPE_COUNT] = {0};
    struct track_entry entries[2];
    spell_out(emitter, event, true, envelope, entries);
    payloads_put(emitter->payloads, envelope, span_of(COUNTER_EVENT), &emitter->fields);
}

void emit_track_event(struct emitter *emitter, int64_t ts, struct span item)
{
    struct track_event event;
    event.ts = ts;
    event.head = BLANK_TRACK_HEAD;
    memcpy(&event.head, item.at, TRACK_HEAD_SIZE);
    item.at += TRACK_HEAD_SIZE;
    if (event.head.has_rest)
        memcpy((char *)&event.head + TRACK_HEAD_SIZE, item.end -= TRACK_REST_SIZE, TRACK_REST_SIZE);
    event.name = shared_unpack(&emitter->catalog->shared, &item.at);
    event.category = shared_unpack(&emitter->catalog->shared, &item.at);
    event.number = value_unpack(&item.at);
    event.names = (struct cursor){.at = item.end - event.head.names_size, .end = item.end};
    event.values = (struct cursor){.at = item.at, .end = event.names.at};
    if (UNLIKELY(value_is(event.category.value, COUNTER_CATEGORY))) {
        put_counter(emitter, &event);
        return;
    }
    if (UNLIKELY(!emitter->has_asked))
        emitter->wants_track_events = feed_wants(emitter->feed, TRACK_EVENT);
    emitter->has_asked = true;
    if (!emitter->wants_track_events) {
        feed_observe(emitter->feed, ts);
        return;
    }
    if (UNLIKELY(emitter->planned_fields > PLANNED_FIELD_LIMIT))
        emit_forget_tracks(emitter);
    uint64_t cells[OWN_FIELD_LIMIT + PAYLOAD_FIELD_LIMIT];
    struct row_cells row = {.cells = cells};
    bool is_admitted = feed_admit(emitter->feed, &ts);
    emit_prepare(emitter);
    make_cells(emitter, &event, ts, &row);
    if (catalog_has_failed(emitter->catalog))
        return;
    struct row_plan *plan = find_plan(emitter, &event, &row);
    if (UNLIKELY(!is_admitted || plan->epoch != emitter->epoch ||
                 !put_planned(emitter->feed->writer, plan, &row)))
        put_shaped(emitter, &event, plan, is_admitted ? value_int(ts) : NO_VALUE);
}
