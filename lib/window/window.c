#include "window/window.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "slices/edges.h"
#include "stream/copier.h"
#include "stream/interval.h"
#include "stream/loss.h"
#include "window/lead_in.h"

struct window_binding {
    struct timing timing;
    const struct field *self;
    bool is_marker, is_loss;
    struct shape *shape; /* for clipped intervals, once there has been one */
};

struct window {
    struct stage stage;
    struct window_options options;
    int64_t from, last; /* both are inside */
    struct copier copier;
    struct type_cache bindings;
    uint64_t untimed;

    /* Of one trace. */
    struct lead_in lead_in;
    bool is_open;        /* the lead-in has been written */
    struct extent reach; /* the times that the input covers, inside the window or not */
    char *trace;

    /* Of the whole input. */
    bool has_met;
    char *miss; /* the warning for the latest trace that it missed */
};

static void release(void *entry)
{
    shape_free(((struct window_binding *)entry)->shape);
}

static struct window_binding *bind(struct window *window, const struct type *type)
{
    struct window_binding *binding = type_cache_add(&window->bindings, type, sizeof *binding);
    binding->timing = timing_find(type);
    /* funcgraph_exit has a duration, but goes by `_ts`: tk-spans has yet to make its slice. */
    if (!window->options.clips || edges_source(type->event) == EDGES_RETURN)
        binding->timing.start = binding->timing.dur = NULL;
    binding->self = type_find_int(type, "self");
    binding->is_marker = type->flags & TYPE_MARKER;
    binding->is_loss = type_is_loss(type);
    return binding;
}

static int64_t clamp(const struct window *window, int64_t time)
{
    return MAX(window->options.to.given ? MIN(time, window->options.to.ns) : time, window->from);
}

static void open_window(struct window *window)
{
    struct writer *writer = window->copier.writer;
    window->is_open = true;
    writer_tell(writer, (struct fact){FACT_FIRST, MAX(window->reach.first, window->from), NULL});
    lead_in_write(&window->lead_in, writer, window->from);
}

/* Its `_ts` is moved into the window to keep the order; `since` and `until` stay as they are. */
static void pass_loss(struct window *window, const struct record *record)
{
    struct loss loss = loss_read(record);
    if (loss.ts.kind) {
        if (MAX(loss.ts.i, loss.until.kind ? loss.until.i : INT64_MIN) < window->from ||
            MIN(loss.ts.i, loss.since.kind ? loss.since.i : INT64_MAX) > window->last)
            return;
        loss.ts.i = MIN(clamp(window, loss.ts.i), window->last);
    }
    loss_put(window->copier.writer, record->type->trace, &loss,
             !(record->type->flags & TYPE_MARKER));
}

static void put_clipped(struct window *window, struct window_binding *binding,
                        const struct record *record, struct interval when)
{
    const struct timing *timing = &binding->timing;
    const struct field *fields = record->type->fields;
    struct value values[FIELD_LIMIT];
    if (!binding->shape)
        binding->shape = shape_from_type(record->type);
    record_values(record, values);
    struct value dur = value_int(time_subtract(when.end, when.start));
    if (binding->self)
        values[binding->self - fields] =
            piece_self(record_int(record, binding->self), record_int(record, timing->dur), dur,
                       &window->stage.counters);
    if (timing->ts)
        values[timing->ts - fields] = value_int(when.end);
    values[timing->start - fields] = value_int(when.start);
    values[timing->dur - fields] = dur;
    shape_put(binding->shape, window->copier.writer, values);
}

static void pass(struct window *window, struct window_binding *binding, const struct record *record,
                 struct interval when)
{
    struct interval inside = {clamp(window, when.start), clamp(window, when.end)};
    if (when.start == when.end ? when.end < window->from || when.end > window->last
                               : inside.start == inside.end)
        return;
    if (inside.start == when.start && inside.end == when.end)
        copier_put(&window->copier, record);
    else
        put_clipped(window, binding, record, inside);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct window *window = (struct window *)stage;
    for (struct record record; rows_next(rows, &record);) {
        struct window_binding *binding = type_cache_get(&window->bindings, record.type);
        if (UNLIKELY(!binding))
            binding = bind(window, record.type);
        struct interval when;
        bool is_timed = timing_read(&binding->timing, &record, &when),
             is_data = !binding->is_marker;
        if (LIKELY(is_timed && is_data)) {
            extent_add(&window->reach, when.start);
            extent_add(&window->reach, when.end);
        }
        bool is_lead_in = record.type->flags & TYPE_LEAD_IN;
        if (UNLIKELY(!window->is_open) && is_timed && !is_lead_in && when.end >= window->from)
            open_window(window);
        if (!window->is_open && !lead_in_see(&window->lead_in, &record))
            return false;
        if (UNLIKELY(binding->is_loss))
            pass_loss(window, &record);
        else if (UNLIKELY(!is_data) && (window->is_open || !is_lead_in))
            copier_put(&window->copier, &record);
        else if (UNLIKELY(!is_timed))
            window->untimed += is_data;
        else if (window->is_open)
            pass(window, binding, &record, when);
    }
    return lead_in_tidy(&window->lead_in);
}

static bool declare(struct stage *stage, const struct type *type)
{
    copier_declare(&((struct window *)stage)->copier, type);
    return true;
}

static void before_reset(struct stage *stage)
{
    lead_in_before_reset(&((struct window *)stage)->lead_in);
}

static bool learn(struct stage *stage, struct fact *fact)
{
    struct window *window = (struct window *)stage;
    if (fact->kind == FACT_FIRST)
        window->reach.first = MIN(window->reach.first, fact->number);
    if (fact->kind == FACT_LAST)
        window->reach.last = MAX(window->reach.last, fact->number);
    if (fact->kind == FACT_FIRST)
        fact->number = MAX(fact->number, window->from);
    return true;
}

static bool tick(struct stage *stage, int64_t now)
{
    struct window *window = (struct window *)stage;
    if (window->is_open)
        writer_tick(stage->mirror, clamp(window, now));
    return true;
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct window *window = (struct window *)stage;
    free(window->trace);
    window->trace =
        mem_string(strspn(segment.name, "-") < strlen(segment.name) ? segment.name : "the input");
    window->reach = NO_EXTENT;
    window->is_open = !window->options.from.given;
    return true;
}

static void note_miss(struct window *window)
{
    bool is_late = window->reach.last < window->from;
    char edge[NUMBER_ROOM];
    *put_seconds(edge, is_late ? window->reach.last : window->reach.first) = '\0';
    free(window->miss);
    window->miss = mem_format(
        "the window misses %s, whose %s event is at %ss%s", window->trace,
        is_late ? "last" : "first", edge,
        window->options.is_relative
            ? ""
            : "; give times with a unit, or count from its start with tk-read --relative");
}

static bool end_trace(struct stage *stage)
{
    struct window *window = (struct window *)stage;
    struct extent reach = window->reach;
    bool misses = reach.last < window->from || reach.first > window->last;
    if (!window->is_open && !extent_is_empty(reach) && !misses)
        open_window(window);
    if (!extent_is_empty(reach) && misses)
        note_miss(window);
    window->has_met |= !extent_is_empty(reach) && !misses;
    /* The extent of a trace that the window misses is empty. */
    if (reach.first != INT64_MAX)
        writer_tell(stage->mirror, (struct fact){FACT_FIRST, MAX(reach.first, window->from), NULL});
    stage->facts.extent.last = MIN(reach.last, misses ? window->last : time_add(window->last, 1));
    lead_in_free(&window->lead_in);
    lead_in_init(&window->lead_in);
    return true;
}

static bool finish(struct stage *stage)
{
    static const struct counter_kind untimed = {
        "untimed_outside_window", "records left out of the window because they have no time", true};
    struct window *window = (struct window *)stage;
    counters_add_at(&stage->counters, &untimed, window->untimed, "%s", window->trace);
    if (window->miss && !window->has_met && stage->status != STATUS_INTERRUPTED)
        report_warning("%s", window->miss);
    return true;
}

static void close_window(struct stage *stage)
{
    struct window *window = (struct window *)stage;
    lead_in_free(&window->lead_in);
    copier_free(&window->copier);
    type_cache_free(&window->bindings);
    free(window->trace);
    free(window->miss);
    free(window);
}

struct stage *window_new(struct writer *writer, struct window_options options)
{
    struct window *window = NEW(struct window);
    *window = (struct window){.stage = {.begin_trace = begin_trace,
                                        .declare = declare,
                                        .learn = learn,
                                        .take = take,
                                        .tick = tick,
                                        .end_trace = end_trace,
                                        .before_reset = before_reset,
                                        .finish = finish,
                                        .close = close_window,
                                        .mirror = writer,
                                        .writes_ticks = true},
                              .options = options,
                              .from = options.from.given ? options.from.ns : INT64_MIN,
                              .last = options.to.given ? time_add(options.to.ns, -1) : INT64_MAX,
                              .copier = copier_to(writer),
                              .bindings.release = release};
    lead_in_init(&window->lead_in);
    return &window->stage;
}
