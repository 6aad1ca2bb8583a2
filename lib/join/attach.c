#include "join/attach.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "join/flow.h"
#include "join/latest.h"
#include "stream/interval.h"
#include "stream/loss.h"

/* Bytes of former values. Unless --at asks for them, they serve only for records that come late. */
enum { LONG_HISTORY = 16 << 20, SHORT_HISTORY = 1 << 20 };

enum role {
    ROLE_MARKER,
    ROLE_GIVES,
    ROLE_TAKES,
    ROLE_KEYLESS, /* it passes as it is */
};

struct binding {
    enum role role;
    bool is_lead_in;
    struct timing timing; /* none for a lookup */
    const struct field *self;
    struct key key;
    struct shape *shape;
    size_t places[]; /* of the taken fields in the shape */
};

struct attach {
    struct stage stage;
    const struct attach_options *options;
    struct flow flow;
    struct latest latest;
    struct side takers;
    struct type_cache bindings;
    struct buffer key;
    struct value values[2 * FIELD_LIMIT], taken[FIELD_LIMIT];
    bool lead_in_is_complete;
    uint64_t given, matched, unmatched, unmatched_in_window, keyless, forgotten;
};

static void release(void *entry)
{
    shape_free(((struct binding *)entry)->shape);
}

/* A field that the type declares without a value is no clash: it is filled in. */
static const struct taken_field *find_clash(const struct attach *attach, const struct type *type)
{
    for (size_t i = 0; i < attach->latest.field_count; i++) {
        const struct field *own = type_find(type, attach->latest.fields[i].name);
        if (own && own->storage != STORAGE_ABSENT)
            return &attach->latest.fields[i];
    }
    return NULL;
}

static bool bind_taker(struct attach *attach, struct binding *binding, const struct type *type)
{
    const struct taken_field *clash = find_clash(attach, type);
    if (clash)
        return error_set("event %s has a field '%s' already; give the new one another name, "
                         "as in --take other_%s=%s",
                         type->event, clash->name, clash->name, clash->source_name);
    binding->shape = shape_from_type(type);
    binding->self = type_find_int(type, "self");
    for (size_t i = 0; i < attach->latest.field_count; i++) {
        const struct taken_field *taken = &attach->latest.fields[i];
        const struct field *own = type_find(type, taken->name);
        binding->places[i] = own ? (size_t)(own - type->fields)
                                 : shape_add(binding->shape, taken->name, taken->hint);
    }
    shape_declare(binding->shape, attach->flow.out.writer);
    return true;
}

static enum role choose_role(const struct attach *attach, const struct type *type)
{
    const char *event = attach->options->event;
    bool is_lead_in = type->flags & TYPE_LEAD_IN && type_find_int(type, "_ts");
    if (type->flags & TYPE_MARKER && !is_lead_in)
        return ROLE_MARKER;
    if (event && event_matches(event, type->event))
        return is_lead_in &&
                       side_judge_lead_in(&attach->latest.side, type->event) == LEAD_IN_USELESS
                   ? ROLE_MARKER
                   : ROLE_GIVES;
    /* The lead-in may hold events that the user has left out to avoid a clash. */
    return is_lead_in && find_clash(attach, type) ? ROLE_MARKER : ROLE_TAKES;
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct attach *attach = (struct attach *)stage;
    const char *event = attach->options->event;
    struct binding *binding = type_cache_add(
        &attach->bindings, type, sizeof *binding + attach->latest.field_count * sizeof(size_t));
    binding->is_lead_in = type->flags & TYPE_LEAD_IN;
    binding->role = choose_role(attach, type);
    attach->flow.is_windowed |= binding->is_lead_in;
    if (binding->role == ROLE_TAKES) {
        side_bind(&attach->takers, type, &binding->key);
        binding->role = binding->key.is_declared ? ROLE_TAKES : ROLE_KEYLESS;
    }
    if (event && binding->role != ROLE_MARKER)
        binding->timing = timing_find(type);
    if (binding->role == ROLE_TAKES)
        return bind_taker(attach, binding, type);
    copier_declare(&attach->flow.out, type);
    return binding->role != ROLE_GIVES || latest_declare(&attach->latest, type);
}

/* The record's own values are in place. */
static void put_taker(struct attach *attach, const struct binding *binding,
                      const struct held_value *found)
{
    const struct latest *latest = &attach->latest;
    if (!binding->is_lead_in) {
        attach->matched += found->bytes != NULL;
        attach->unmatched += !found->bytes;
        attach->unmatched_in_window +=
            !found->bytes && attach->flow.is_windowed && !attach->lead_in_is_complete;
    }
    latest_unpack(latest, found, attach->taken);
    for (size_t i = 0; i < latest->field_count; i++) {
        attach->values[binding->places[i]] = attach->taken[i];
        shape_set_hint(binding->shape, binding->places[i], latest->fields[i].hint);
    }
    shape_put(binding->shape, attach->flow.out.writer, attach->values);
}

static void set_value(struct attach *attach, const struct record *record, const struct field *field,
                      struct value value)
{
    if (field)
        attach->values[field - record->type->fields] = value;
}

static void set_piece(struct attach *attach, const struct binding *binding,
                      const struct record *record, struct interval piece)
{
    const struct timing *timing = &binding->timing;
    struct value dur = value_uint((uint64_t)piece.end - (uint64_t)piece.start);
    set_value(attach, record, timing->ts, value_int(piece.end));
    set_value(attach, record, timing->start, value_int(piece.start));
    set_value(attach, record, timing->dur, dur);
    if (binding->self)
        set_value(attach, record, binding->self,
                  piece_self(record_int(record, binding->self), record_int(record, timing->dur),
                             dur, &attach->stage.counters));
}

static bool refuse_change(const struct record *record, struct interval when)
{
    char time[NUMBER_ROOM];
    *put_seconds(time, when.end) = '\0';
    return error_set("the value to take changed during the %s that ends at %ss; say which it gets, "
                     "with --at start, --at end or --at split",
                     record->type->event, time);
}

static bool refuse_forgotten(const struct record *record, struct interval when)
{
    char time[NUMBER_ROOM];
    *put_seconds(time, when.start) = '\0';
    return error_set("the value for the %s at %ss has changed too often since to be remembered; "
                     "shorten intervals with --cut where they are made, or put records in order "
                     "with 'tk-sort _trace,_ts'",
                     record->type->event, time);
}

static bool see_taker(struct attach *attach, const struct binding *binding,
                      const struct record *record)
{
    const struct buffer *key = key_pack(&binding->key, record, &attach->key) ? &attach->key : NULL;
    enum at at = attach->options->at;
    struct interval when;
    bool is_timed = timing_read(&binding->timing, record, &when) != MOMENT_UNKNOWN;
    if (!is_timed)
        when.start = when.end = INT64_MAX;
    else if (at == AT_ITS_END || binding->is_lead_in)
        when.start = when.end;
    else if (at == AT_ITS_START)
        when.end = when.start;
    /* Notes the time, so that a value which arrives too late for this record is refused. The record
     * itself may be late, since it finds its value in the history. */
    if (key && is_timed)
        flow_key_is_in_order(&attach->flow, key, when.end);
    struct held_value found;
    if (!latest_find(&attach->latest, key, when.start, &found))
        return at == AT_UNSAID && when.start < when.end ? refuse_change(record, when)
                                                        : refuse_forgotten(record, when);
    record_values(record, attach->values);
    if (found.until < when.end && at == AT_UNSAID)
        return refuse_change(record, when);
    while (found.until < when.end) {
        set_piece(attach, binding, record, (struct interval){when.start, found.until});
        put_taker(attach, binding, &found);
        when.start = found.until;
        latest_find(&attach->latest, key, when.start, &found);
        set_piece(attach, binding, record, when);
    }
    if (found.bytes && is_timed && !binding->is_lead_in)
        attach->flow.answered_until = MAX(attach->flow.answered_until, when.end);
    put_taker(attach, binding, &found);
    return true;
}

/* A lost event may have replaced any value, and may yet replace one from inside the gap. */
static bool see_loss(struct attach *attach, const struct record *marker)
{
    attach->forgotten += attach->latest.entries.count;
    latest_clear(&attach->latest);
    return flow_see_loss(&attach->flow, marker);
}

/* Without `ts` the order of the records is all that counts. */
static bool see_giver(struct attach *attach, const struct record *record, const struct field *ts)
{
    bool is_lead_in = record->type->flags & TYPE_LEAD_IN;
    int64_t since = record_int_or(record, ts, INT64_MIN);
    if (is_lead_in)
        attach->lead_in_is_complete =
            side_judge_lead_in(&attach->latest.side, record->type->event) == LEAD_IN_COMPLETE;
    if (!latest_pack_key(&attach->latest, record, &attach->key)) {
        attach->keyless += !is_lead_in;
        return true;
    }
    if (ts && !flow_key_is_in_order(&attach->flow, &attach->key, since))
        return flow_refuse_order(record, since);
    if (ts && timeline_is_blind(&attach->flow.timeline, since)) {
        attach->forgotten++;
        return true;
    }
    attach->given++;
    /* Between two records of a lead-in there may have been others. */
    return latest_put(&attach->latest, &attach->key, record, since, ts && !is_lead_in);
}

static bool see(struct attach *attach, const struct binding *binding, const struct record *record)
{
    if (binding->role == ROLE_TAKES)
        return see_taker(attach, binding, record);
    copier_put(&attach->flow.out, record);
    if (binding->role == ROLE_GIVES)
        return see_giver(attach, record, binding->timing.ts);
    attach->unmatched += binding->role == ROLE_KEYLESS && !binding->is_lead_in;
    return binding->role != ROLE_MARKER || !attach->options->event || !type_is_loss(record->type) ||
           see_loss(attach, record);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct attach *attach = (struct attach *)stage;
    for (struct record record; rows_next(rows, &record);)
        if (!see(attach, type_cache_get(&attach->bindings, record.type), &record))
            return false;
    return writer_ok(attach->flow.out.writer);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct attach *attach = (struct attach *)stage;
    attach->lead_in_is_complete = false;
    return flow_begin(&attach->flow, stage, segment, 0, attach->options->at == AT_EACH_CHANGE);
}

static bool end_trace(struct stage *stage)
{
    struct attach *attach = (struct attach *)stage;
    latest_clear(&attach->latest);
    return flow_end(&attach->flow);
}

static bool finish(struct stage *stage)
{
    static const struct counter_kind kinds[] = {
        {"join_unmatched", "records passed on with no match", false},
        {"join_without_key", "records to join with that lack a key", true},
        {"asof_across_loss", "records to join with that were forgotten because events were lost",
         true},
        {"asof_in_window",
         "records whose match may lie before the window; to keep it, cut after the join, with "
         "tk-select --from",
         true},
    };
    struct attach *attach = (struct attach *)stage;
    const char *event = attach->options->event;
    if (event && stage->status != STATUS_INTERRUPTED &&
        !(side_check(&attach->latest.side, event) &&
          side_check(&attach->takers, "among the other events")))
        return false;
    counters_add(&stage->counters, &kinds[0], attach->unmatched);
    counters_add(&stage->counters, &kinds[1], attach->keyless);
    counters_add(&stage->counters, &kinds[2], attach->forgotten);
    counters_add(&stage->counters, &kinds[3], event ? attach->unmatched_in_window : 0);
    if (attach->given && attach->unmatched && !attach->matched)
        report_warning("no record found a match; check that --on names the same thing on both "
                       "sides, and not a number on one and a string on the other");
    return true;
}

static void close_attach(struct stage *stage)
{
    struct attach *attach = (struct attach *)stage;
    latest_free(&attach->latest);
    side_free(&attach->takers);
    type_cache_free(&attach->bindings);
    flow_free(&attach->flow);
    buffer_free(&attach->key);
    free(attach);
}

struct stage *attach_new(struct writer *writer, const struct attach_options *options)
{
    struct attach *attach = NEW(struct attach);
    struct names *names = &attach->stage.names;
    attach->stage = (struct stage){.begin_trace = options->event ? begin_trace : NULL,
                                   .declare = declare,
                                   .take = take,
                                   .end_trace = options->event ? end_trace : NULL,
                                   .finish = finish,
                                   .close = close_attach,
                                   .mirror = writer};
    attach->options = options;
    flow_init(&attach->flow, writer, &options->keys);
    side_init(&attach->takers, &options->keys.right);
    attach->bindings.release = release;
    bool looks_back = options->at == AT_ITS_START || options->at == AT_EACH_CHANGE;
    latest_init(&attach->latest, &options->keys.left, &options->taken,
                options->event ? names : NULL, looks_back ? LONG_HISTORY : SHORT_HISTORY);
    side_want(&attach->takers, names, attach->takers.keys);
    if (options->event)
        names_want_event(names, options->event);
    return &attach->stage;
}

struct loader {
    struct stage stage;
    struct attach *attach;
};

static bool declare_loaded(struct stage *stage, const struct type *type)
{
    return type->flags & TYPE_MARKER ||
           latest_declare(&((struct loader *)stage)->attach->latest, type);
}

static bool take_loaded(struct stage *stage, struct rows *rows)
{
    struct attach *attach = ((struct loader *)stage)->attach;
    for (struct record record; rows_next(rows, &record);) {
        if (!(record.type->flags & TYPE_MARKER) && !see_giver(attach, &record, NULL))
            return false;
    }
    return true;
}

static bool check_loaded(const struct latest *latest, const char *name)
{
    if (!latest->side.seen)
        return error_set("%s: it declares no records to look up", name);
    return side_check(&latest->side, name) &&
           (latest->field_count ||
            error_set("%s: its records have no fields but the key; name one with --take", name));
}

bool attach_load(struct stage *stage, const char *path)
{
    struct attach *attach = (struct attach *)stage;
    struct loader loader = {{.declare = declare_loaded, .take = take_loaded}, attach};
    struct input *input = input_open(path);
    if (!input)
        return false;
    input->stops_on_interrupt = !input->live;
    bool ok = stage_read(&loader.stage, input, (struct idle_hook){0});
    /* A check that matched in the baseline says nothing about this run. */
    if (loader.stage.status == STATUS_INTERRUPTED)
        stage->status = STATUS_INTERRUPTED;
    else if (ok)
        ok = check_loaded(&attach->latest, input->name);
    if (ok && !input->live)
        loss_warn(&loader.stage.upstream, false);
    input_close(input);
    stage_close(&loader.stage);
    return ok;
}
