#include "join/attach.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "join/latest.h"
#include "join/order.h"
#include "stream/copier.h"
#include "stream/loss.h"

enum role {
    ROLE_MARKER,
    ROLE_GIVES,
    ROLE_TAKES,
    ROLE_KEYLESS, /* it passes as it is */
};

struct binding {
    enum role role;
    const struct field *ts; /* NULL unless time matters */
    struct key key;
    struct shape *shape;
    size_t places[]; /* of the taken fields in the shape */
};

struct attach {
    struct stage stage;
    const struct attach_options *options;
    struct writer *writer;
    struct copier copier;
    struct latest latest;
    struct side takers;
    struct type_cache bindings;
    struct order order;
    struct buffer key;
    struct value values[2 * FIELD_LIMIT], taken[FIELD_LIMIT];
    uint64_t given, matched, unmatched, forgotten;
};

static void release(void *entry)
{
    shape_free(((struct binding *)entry)->shape);
}

/* A field that the type declares without a value is no clash: it is filled in. */
static bool bind_taker(struct attach *attach, struct binding *binding, const struct type *type)
{
    binding->shape = shape_from_type(type);
    for (size_t i = 0; i < attach->latest.field_count; i++) {
        const struct taken_field *taken = &attach->latest.fields[i];
        const struct field *own = type_find(type, taken->name);
        if (own && own->storage != STORAGE_ABSENT)
            return error_set("event %s has a field '%s' already; give the new one another name, "
                             "as in --take other_%s=%s",
                             type->event, taken->name, taken->name, taken->source_name);
        binding->places[i] = own ? (size_t)(own - type->fields)
                                 : shape_add(binding->shape, taken->name, taken->hint);
    }
    shape_declare(binding->shape, attach->writer);
    return true;
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct attach *attach = (struct attach *)stage;
    const char *event = attach->options->event;
    struct binding *binding = type_cache_add(
        &attach->bindings, type, sizeof *binding + attach->latest.field_count * sizeof(size_t));
    if (type->flags & TYPE_MARKER) {
        binding->role = ROLE_MARKER;
    } else if (event && event_matches(event, type->event)) {
        binding->role = ROLE_GIVES;
    } else {
        side_bind(&attach->takers, type, &binding->key);
        binding->role = binding->key.is_declared ? ROLE_TAKES : ROLE_KEYLESS;
    }
    if (event && binding->role != ROLE_MARKER)
        binding->ts = type_find_int(type, "_ts");
    if (binding->role == ROLE_TAKES)
        return bind_taker(attach, binding, type);
    copier_declare(&attach->copier, type);
    return binding->role != ROLE_GIVES || latest_declare(&attach->latest, type);
}

static void put_taker(struct attach *attach, const struct binding *binding,
                      const struct record *record)
{
    const struct latest *latest = &attach->latest;
    bool has_key = key_pack(&binding->key, record, &attach->key);
    bool found = latest_find(latest, has_key ? &attach->key : NULL, attach->taken);
    attach->matched += found;
    attach->unmatched += !found;
    record_values(record, attach->values);
    for (size_t i = 0; i < latest->field_count; i++) {
        attach->values[binding->places[i]] = attach->taken[i];
        shape_set_hint(binding->shape, binding->places[i], latest->fields[i].hint);
    }
    shape_put(binding->shape, attach->writer, attach->values);
}

/* A lost event may have replaced any value, and may yet replace one from inside the gap. */
static void see_loss(struct attach *attach, const struct record *marker)
{
    order_see_loss(&attach->order, marker);
    attach->forgotten += attach->latest.entries.count;
    latest_clear(&attach->latest);
}

static bool see_giver(struct attach *attach, const struct binding *binding,
                      const struct record *record)
{
    if (record_int_or(record, binding->ts, INT64_MAX) < attach->order.blind_until) {
        attach->forgotten++;
        return true;
    }
    attach->given++;
    return latest_put(&attach->latest, record);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct attach *attach = (struct attach *)stage;
    for (struct record record; rows_next(rows, &record);) {
        const struct binding *binding = type_cache_get(&attach->bindings, record.type);
        if (binding->ts)
            order_see(&attach->order, &stage->counters, record.type,
                      record_int(&record, binding->ts));
        if (binding->role == ROLE_TAKES) {
            put_taker(attach, binding, &record);
            continue;
        }
        copier_put(&attach->copier, &record);
        if (binding->role == ROLE_KEYLESS)
            attach->unmatched++;
        else if (binding->role == ROLE_GIVES && !see_giver(attach, binding, &record))
            return false;
        else if (binding->role == ROLE_MARKER && attach->options->event &&
                 type_is_loss(record.type))
            see_loss(attach, &record);
    }
    return true;
}

static bool end_trace(struct stage *stage)
{
    struct attach *attach = (struct attach *)stage;
    attach->order = ORDER_AT_START;
    if (attach->options->event)
        latest_clear(&attach->latest);
    return true;
}

static bool finish(struct stage *stage)
{
    static const struct counter_kind kinds[] = {
        {"join_unmatched", "records passed on with no match", false},
        {"join_without_key", "records to join with that lack a key", true},
        {"asof_across_loss", "records to join with that were forgotten because events were lost",
         true},
    };
    struct attach *attach = (struct attach *)stage;
    const char *event = attach->options->event;
    if (event && stage->status != STATUS_INTERRUPTED &&
        !(side_check(&attach->latest.side, event) &&
          side_check(&attach->takers, "among the other events")))
        return false;
    counters_add(&stage->counters, &kinds[0], attach->unmatched);
    counters_add(&stage->counters, &kinds[1], attach->latest.keyless_count);
    counters_add(&stage->counters, &kinds[2], attach->forgotten);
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
    copier_free(&attach->copier);
    buffer_free(&attach->key);
    free(attach);
}

struct stage *attach_new(struct writer *writer, const struct attach_options *options)
{
    struct attach *attach = NEW(struct attach);
    struct names *names = &attach->stage.names;
    attach->stage = (struct stage){.declare = declare,
                                   .take = take,
                                   .end_trace = end_trace,
                                   .finish = finish,
                                   .close = close_attach,
                                   .mirror = writer};
    attach->options = options;
    attach->writer = attach->copier.writer = writer;
    attach->takers.keys = &options->keys.right;
    attach->bindings.release = release;
    attach->order = ORDER_AT_START;
    latest_init(&attach->latest, &options->keys.left, &options->taken,
                options->event ? names : NULL);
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
        if (record.type->flags & TYPE_MARKER)
            continue;
        attach->given++;
        if (!latest_put(&attach->latest, &record))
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
        loss_warn(&loader.stage.upstream);
    input_close(input);
    stage_close(&loader.stage);
    return ok;
}
