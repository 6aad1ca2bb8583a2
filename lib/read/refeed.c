#include "read/refeed.h"

#include "stream/interval.h"

struct refeed_binding {
    const struct field *ts;
    bool wanted, is_loss, is_lead_in, is_declared;
    bool counts_ticks;
    struct shape *shape; /* made when times first have to move */
};

static void release(void *entry)
{
    shape_free(((struct refeed_binding *)entry)->shape);
}

void refeed_init(struct refeed *refeed, struct feed *feed)
{
    *refeed = (struct refeed){feed, {.writer = feed->writer}, .bindings.release = release};
}

static inline struct refeed_binding *bind(struct refeed *refeed, const struct type *type)
{
    struct refeed_binding *binding = type_cache_get(&refeed->bindings, type);
    if (LIKELY(binding))
        return binding;
    binding = type_cache_add(&refeed->bindings, type, sizeof *binding);
    binding->ts = type_find_int(type, "_ts");
    /* A `_lost` that -e has once made an ordinary record stays one, unless another -e would drop
     * it. */
    const struct list *events = &refeed->feed->options->events;
    binding->is_loss = type_is_loss(type) && (type->flags & TYPE_MARKER || events->count);
    binding->is_lead_in = type->flags & TYPE_LEAD_IN;
    binding->wanted = (binding->is_lead_in && *type->event == '_') ||
                      feed_wants(refeed->feed, type->event) || !events->count;
    for (size_t i = 0; i < type->field_count; i++)
        binding->counts_ticks |= hint_counts_ticks(type->fields[i].hint);
    return binding;
}

static bool is_converted(const struct refeed *refeed, const struct refeed_binding *binding)
{
    return binding->counts_ticks && refeed->feed->options->clock_rate;
}

static void start(struct refeed *refeed, bool counts_ticks)
{
    if (counts_ticks && !refeed->feed->started)
        feed_count_ticks(refeed->feed);
    if (refeed->first.kind && !refeed->feed->started)
        feed_start(refeed->feed, refeed->first.i);
    refeed->first = NO_VALUE;
}

void refeed_learn(struct refeed *refeed, struct fact fact)
{
    if (fact.kind == FACT_FIRST) {
        refeed->first = value_int(fact.number);
    } else if (fact.kind == FACT_LAST) {
        start(refeed, false);
        feed_observe(refeed->feed, fact.number);
    } else {
        writer_tell(refeed->feed->writer, fact);
    }
}

void refeed_declare(struct refeed *refeed, const struct type *type)
{
    const struct refeed_binding *binding = bind(refeed, type);
    if (binding->wanted && !binding->is_loss && !is_converted(refeed, binding))
        copier_declare(&refeed->copier, type);
}

bool refeed_time(struct refeed *refeed, const struct record *record, int64_t *ts)
{
    const struct field *field = bind(refeed, record->type)->ts;
    *ts = record_int_or(record, field, 0);
    return field;
}

static void put_moved(const struct feed *feed, struct refeed_binding *binding,
                      const struct record *record)
{
    struct value values[FIELD_LIMIT];
    if (!binding->shape)
        binding->shape = shape_from_type(record->type);
    for (size_t i = 0; i < record->type->field_count; i++) {
        const struct field *field = &record->type->fields[i];
        values[i] = record_value(record, field);
        if (values[i].kind == VALUE_INT && (hint_is_point(field->hint) || field == binding->ts))
            values[i].i = feed_time(feed, values[i].i);
        else if (values[i].kind == VALUE_INT && field->hint == HINT_TICKS && feed->rate)
            values[i].i = feed_convert(feed, values[i].i);
        else if (values[i].kind == VALUE_FLOAT && field->hint == HINT_TIME)
            values[i].f -= (double)feed->origin;
        /* A float, such as a mean, stays in ticks. */
        if (feed->rate && values[i].kind != VALUE_FLOAT && hint_counts_ticks(field->hint))
            shape_set_hint(binding->shape, i, field->hint == HINT_TICK ? HINT_TIME : HINT_DURATION);
    }
    /* `start` and `_ts` are rounded separately, so `dur` must be their difference. */
    struct timing timing = feed->rate ? timing_find(record->type) : (struct timing){0};
    struct interval when;
    if (timing_read(&timing, record, &when) == MOMENT_INTERVAL)
        values[timing.dur - record->type->fields].i =
            time_subtract(feed_time(feed, when.end), feed_time(feed, when.start));
    shape_put(binding->shape, feed->writer, values);
}

void refeed_put(struct refeed *refeed, const struct record *record)
{
    struct refeed_binding *binding = bind(refeed, record->type);
    struct feed *feed = refeed->feed;
    int64_t ts = record_int_or(record, binding->ts, 0);
    if (UNLIKELY(!feed->started))
        start(refeed, binding->counts_ticks);
    if (binding->is_loss) {
        refeed->recounts_losses = true;
        feed_loss_of(feed, record->type->trace, loss_read(record));
    } else if (!binding->wanted) {
        if (binding->ts && !binding->is_lead_in)
            feed_observe(feed, ts);
    } else if (binding->is_lead_in ||
               (binding->ts ? feed_admit(feed, &ts) : feed_admit_untimed(feed))) {
        if (feed->origin || feed->rate)
            put_moved(feed, binding, record);
        else
            copier_put(&refeed->copier, record);
    } else if (!binding->is_declared && !is_converted(refeed, binding)) {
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
