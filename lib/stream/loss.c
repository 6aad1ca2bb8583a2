#include "stream/loss.h"

#include <inttypes.h>

#include "base/error.h"

static const struct counter_kind gaps = {"lost_gaps", "gaps where events are missing", false};
static const struct counter_kind events = {"lost_events", "events known to be lost", false};
static const struct counter_kind uncounted = {"lost_gaps_uncounted", "gaps of unknown size", false};

static struct shape *loss_shape(const char *trace, bool as_data)
{
    struct shape *shape = shape_new(LOST_EVENT, trace, as_data ? 0 : TYPE_MARKER);
    shape_add(shape, "_ts", HINT_TIME);
    shape_add(shape, "_cpu", HINT_NONE);
    shape_add(shape, "count", HINT_NONE);
    shape_add(shape, "since", HINT_TIME);
    shape_add(shape, "until", HINT_TIME);
    return shape;
}

void loss_put(struct writer *writer, const char *trace, const struct loss *loss, bool as_data)
{
    struct shape *shape = loss_shape(trace, as_data);
    shape_put(shape, writer,
              (struct value[]){loss->ts, loss->cpu, loss->count, loss->since, loss->until});
    shape_free(shape);
}

void loss_declare(struct writer *writer, const char *trace, bool as_data)
{
    struct shape *shape = loss_shape(trace, as_data);
    shape_declare(shape, writer);
    shape_free(shape);
}

bool type_is_loss(const struct type *type)
{
    return strcmp(type->event, LOST_EVENT) == 0;
}

static struct value number(const struct record *record, const char *name)
{
    return record_value(record, type_find_int(record->type, name));
}

struct loss loss_read(const struct record *record)
{
    return (struct loss){number(record, "_ts"), number(record, "_cpu"), number(record, "count"),
                         number(record, "since"), number(record, "until")};
}

void loss_count(struct counters *counters, const char *trace, const struct loss *loss)
{
    counters_add_at(counters, &gaps, 1, "%s", trace);
    if (loss->count.kind == VALUE_ABSENT)
        counters_add(counters, &uncounted, 1);
    else
        counters_add(counters, &events, loss->count.u);
}

void loss_uncount(struct counters *counters)
{
    counters_remove(counters, &gaps);
    counters_remove(counters, &events);
    counters_remove(counters, &uncounted);
}

void loss_warn(const struct counters *counters, bool has_failed)
{
    const struct counter *gap = counters_find(counters, &gaps);
    const struct counter *lost = counters_find(counters, &events);
    if (!gap)
        return;
    bool has_uncounted = counters_find(counters, &uncounted);
    bool may_be_damage = has_failed && has_uncounted;
    struct buffer text = {0};
    if (lost)
        buffer_format(&text, "%s%" PRIu64 " ", has_uncounted ? "at least " : "", lost->value);
    report_warning("the %s %sevents in %" PRIu64 " gap%s (first in %s); %slist the gaps with "
                   "tk-read -e _lost",
                   may_be_damage ? "input lacks" : "recorder lost", buffer_text(&text), gap->value,
                   gap->value == 1 ? "" : "s", gap->place ? gap->place : "the input",
                   may_be_damage ? "" : "record with a larger buffer, or ");
    buffer_free(&text);
}
