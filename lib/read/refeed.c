#include "read/refeed.h"

struct binding {
    const struct field *ts;
    bool wanted, is_loss, is_declared;
    struct shape *shape; /* made when times first have to move */
};

static void release(void *entry)
{
    shape_free(((struct binding *)entry)->shape);
}

void refeed_init(struct refeed *refeed, struct feed *feed)
{
    *refeed = (struct refeed){feed, {.writer = feed->writer}, .bindings.release = release};
}

static inline struct binding *bind(struct refeed *refeed, const struct type *type)
{
    struct binding *binding = type_cache_get(&refeed->bindings, type);
    if (LIKELY(binding))
        return binding;
    binding = type_cache_add(&refeed->bindings, type, sizeof *binding);
    binding->ts = type_find_int(type, "_ts");
    /* A `_lost` that -e has once made an ordinary record stays one. */
    const struct list *events = &refeed->feed->options->events;
    binding->is_loss =
        type_is_loss(type) && (type->flags & TYPE_MARKER || list_has(events, LOST_EVENT));
    binding->wanted = feed_wants(refeed->feed, type->event) || !events->count;
    return binding;
}

void refeed_declare(struct refeed *refeed, const struct type *type)
{
    const struct binding *binding = bind(refeed, type);
    if (binding->wanted && !binding->is_loss)
        copier_declare(&refeed->copier, type);
}

bool refeed_time(struct refeed *refeed, const struct record *record, int64_t *ts)
{
    const struct field *field = bind(refeed, record->type)->ts;
    *ts = record_int_or(record, field, 0);
    return field;
}

static void put_moved(const struct feed *feed, struct binding *binding, const struct record *record)
{
    struct value values[FIELD_LIMIT];
    if (!binding->shape)
        binding->shape = shape_from_type(record->type);
    for (size_t i = 0; i < record->type->field_count; i++) {
        const struct field *field = &record->type->fields[i];
        values[i] = record_value(record, field);
        if (values[i].kind == VALUE_INT && (field->hint == HINT_TIME || field == binding->ts))
            values[i].i = feed_time(feed, values[i].i);
        else if (values[i].kind == VALUE_FLOAT && field->hint == HINT_TIME)
            values[i].f -= (double)feed->origin;
    }
    shape_put(binding->shape, feed->writer, values);
}

static void put_loss(struct feed *feed, const struct record *record)
{
    const char *trace = feed->trace;
    struct loss loss = loss_read(record);
    feed->trace = record->type->trace;
    feed_loss(feed, loss);
    feed->trace = trace;
}

void refeed_put(struct refeed *refeed, const struct record *record)
{
    struct binding *binding = bind(refeed, record->type);
    struct feed *feed = refeed->feed;
    int64_t ts = record_int_or(record, binding->ts, 0);
    if (binding->is_loss) {
        refeed->recounts_losses = true;
        put_loss(feed, record);
    } else if (!binding->wanted) {
        if (binding->ts)
            feed_observe(feed, ts);
    } else if (binding->ts ? feed_admit(feed, &ts) : feed_admit_untimed(feed)) {
        if (feed->origin)
            put_moved(feed, binding, record);
        else
            copier_put(&refeed->copier, record);
    } else if (!binding->is_declared) {
        binding->is_declared = true;
        copier_declare(&refeed->copier, record->type);
    }
}

void refeed_add_counters(const struct refeed *refeed, struct counters *counters)
{
    if (refeed->recounts_losses)
        loss_uncount(counters);
    feed_uncount_steps(counters);
    counters_merge(refeed->feed->counters, counters);
}

void refeed_free(struct refeed *refeed)
{
    copier_free(&refeed->copier);
    type_cache_free(&refeed->bindings);
}
