#include "select/select.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "select/projection.h"
#include "select/window.h"
#include "stream/copier.h"
#include "stream/loss.h"

enum { BATCH = 256 };

/* What is done with the records of one type. */
struct route {
    struct expr_code *code;
    struct projection *projection; /* NULL if they are copied */
};

struct binding {
    bool is_marker;
    bool is_plain; /* a row that passes the gate is copied, with no more to ask */
    struct timing timing;
    struct route whole;

    /* For clipped intervals, once there has been one. */
    struct type *widened;
    struct route clipped;
};

struct select {
    struct stage stage;
    const struct select_options *options;
    struct expr *expr;
    struct writer *writer;
    struct copier copier;
    struct window window;
    bool windowed;
    struct reach reach; /* followed only until it meets the window */
    struct buffer clipped_row;

    /* Both by type id. A type is declared before its rows, so neither can be stale. */
    struct gate *gates;
    struct binding *bindings;
    size_t gate_capacity, binding_capacity;

    uint64_t matched, untimed;
    bool can_match, doubted;
    int64_t live_since; /* 0 unless the input is live */
};

static void release_route(struct route *route)
{
    projection_free(route->projection);
    expr_code_free(route->code);
}

static void release(struct binding *binding)
{
    release_route(&binding->whole);
    release_route(&binding->clipped);
    free(binding->widened);
    *binding = (struct binding){0};
}

static struct route make_route(struct select *select, const struct type *type)
{
    struct expr_code *code = expr_compile(select->expr, type);
    return (struct route){code, projection_new(type, &select->options->fields, select->expr, code)};
}

static struct gate bind_data(struct select *select, struct binding *binding,
                             const struct type *type)
{
    struct route *route = &binding->whole;
    *route = make_route(select, type);
    if (projection_changes_nothing(route->projection)) {
        projection_free(route->projection);
        route->projection = NULL;
        copier_declare(&select->copier, type);
    } else {
        projection_declare(route->projection, select->writer);
    }
    /* Clipping changes the fields that the condition sees. */
    bool clips = select->windowed && binding->timing.start;
    select->can_match |= !expr_is_never(route->code);
    binding->is_plain = !select->windowed && !route->projection && expr_gate_decides(route->code) &&
                        !select->options->fail && select->options->head < 0;
    return clips ? (struct gate){0} : expr_gate(route->code);
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct select *select = (struct select *)stage;
    const struct list *events = &select->options->events;
    GROW(select->gates, select->gate_capacity, (size_t)type->id + 1);
    GROW(select->bindings, select->binding_capacity, (size_t)type->id + 1);
    struct binding *binding = &select->bindings[type->id];
    struct gate *gate = &select->gates[type->id];
    release(binding);
    binding->timing = timing_find(type);
    binding->is_marker = type->flags & TYPE_MARKER && !select->copier.unmarks;
    if (binding->is_marker) {
        *gate = (struct gate){0};
        copier_declare(&select->copier, type);
    } else if (!events->count || event_is_listed(events, type->event)) {
        *gate = bind_data(select, binding, type);
    } else {
        *gate = CLOSED_GATE;
    }
    return true;
}

/* Its stamp moves into the window, to stay in order; `since` and `until` tell the truth. */
static void pass_marker(struct select *select, const struct record *record)
{
    if (!select->windowed || !type_is_loss(record->type)) {
        copier_put(&select->copier, record);
        return;
    }
    struct loss loss = loss_read(record);
    if (loss.ts.kind == VALUE_INT)
        loss.ts.i = window_clamp(&select->window, loss.ts.i);
    loss_put(select->writer, record->type->trace, &loss, false);
}

static inline void follow(struct select *select, const struct route *route,
                          const struct record *record)
{
    if (!expr_test(route->code, record))
        return;
    if (select->options->fail)
        writer_tell_match(select->writer);
    if (route->projection)
        projection_put(route->projection, select->writer, record);
    else
        copier_put(&select->copier, record);
    select->stage.done = ++select->matched == (uint64_t)select->options->head;
}

static void follow_clipped(struct select *select, struct binding *binding,
                           const struct record *record)
{
    if (!binding->widened) {
        binding->widened = window_widen(record->type, &binding->timing);
        binding->clipped = make_route(select, binding->widened);
    }
    struct record clipped = window_clip(&select->window, &binding->timing, record, binding->widened,
                                        &select->clipped_row);
    select->can_match |= !expr_is_never(binding->clipped.code);
    follow(select, &binding->clipped, &clipped);
}

static inline void consider(struct select *select, const struct record *record)
{
    struct binding *binding = &select->bindings[record->type->id];
    if (UNLIKELY(binding->is_marker)) {
        pass_marker(select, record);
        return;
    }
    enum placement placement =
        select->windowed ? window_place(&select->window, &binding->timing, record) : PLACED_INSIDE;
    if (placement == PLACED_INSIDE)
        follow(select, &binding->whole, record);
    else if (placement == PLACED_ACROSS)
        follow_clipped(select, binding, record);
    else
        select->untimed += placement == PLACED_NOWHERE;
}

/* Which type comes next cannot be predicted, so this loop does not branch on it or on a row. */
static size_t pass_gates(const struct gate *gates, struct rows *rows, const char **passed)
{
    struct rows walk = *rows;
    size_t count = 0;
    for (struct record record; count < BATCH && rows_next(&walk, &record);) {
        passed[count] = record.row;
        count += gate_passes(&gates[load_u16(record.row)], record.row);
    }
    rows->at = walk.at;
    return count;
}

static void take_passed(struct select *select, const struct rows *frame, const char **rows,
                        size_t count)
{
    for (size_t i = 0; i < count && !select->stage.done; i++) {
        size_t first = i;
        while (i < count && select->bindings[load_u16(rows[i])].is_plain)
            i++;
        if (i > first)
            copier_put_rows(&select->copier, frame, rows + first, i - first);
        select->matched += i - first;
        if (i < count)
            consider(select,
                     &(struct record){frame->types[load_u16(rows[i])], rows[i], frame->strings});
    }
}

/* The gates hide most rows, so this is a pass of its own. */
static void follow_reach(struct select *select, struct rows rows)
{
    struct record record;
    while (window_misses(&select->window, select->reach) && rows_next(&rows, &record)) {
        const struct binding *binding = &select->bindings[record.type->id];
        if (!binding->is_marker)
            reach_add(&select->reach, &binding->timing, &record);
    }
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct select *select = (struct select *)stage;
    const char *passed[BATCH];
    stage->done = select->options->head == 0;
    if (select->windowed && !stage->done)
        follow_reach(select, *rows);
    for (size_t count = BATCH; count == BATCH && !stage->done;) {
        count = pass_gates(select->gates, rows, passed);
        take_passed(select, rows, passed, count);
    }
    return true;
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    ((struct select *)stage)->live_since = segment.live ? clock_now() : 0;
    return true;
}

static bool pause_select(struct stage *stage)
{
    struct select *select = (struct select *)stage;
    if (!select->live_since || clock_now() - select->live_since < NS_PER_SECOND)
        return true;
    while (expr_next_doubt(select->expr)) {
        report_warning("so far, %s", error_text());
        select->doubted = true;
    }
    return true;
}

static bool finish(struct stage *stage)
{
    static const struct counter_kind untimed = {
        "untimed_outside_window", "records left out of the window because they have no time", true};
    struct select *select = (struct select *)stage;
    counters_add(&stage->counters, &untimed, select->untimed);
    window_warn(&select->window, select->reach);
    expr_add_counts(select->expr, &stage->counters);
    for (; expr_next_doubt(select->expr); select->doubted = true)
        report_warning("%s", error_text());
    if (!select->options->fail)
        return true;
    if (select->matched)
        stage->status = status_worse(stage->status, STATUS_MATCHED);
    return select->can_match || !select->doubted ||
           error_set("the expression cannot be true of this input, so --fail would check nothing");
}

static void close_select(struct stage *stage)
{
    struct select *select = (struct select *)stage;
    for (size_t i = 0; i < select->binding_capacity; i++)
        release(&select->bindings[i]);
    free(select->bindings);
    free(select->gates);
    buffer_free(&select->clipped_row);
    copier_free(&select->copier);
    expr_free(select->expr);
    free(select);
}

struct stage *select_new(struct writer *writer, const struct select_options *options,
                         struct expr *expr)
{
    struct select *select = NEW(struct select);
    *select = (struct select){
        .stage = {.begin_trace = begin_trace,
                  .declare = declare,
                  .take = take,
                  .pause = pause_select,
                  .finish = finish,
                  .close = close_select,
                  .mirror = writer},
        .options = options,
        .expr = expr,
        .writer = writer,
        .copier = {.writer = writer, .unmarks = list_has(&options->events, LOST_EVENT)},
        .window = {options->from, options->to},
        .windowed = options->from.given || options->to.given,
        .reach = NO_REACH,
    };
    struct names *names = &select->stage.names;
    expr_want_names(expr, names);
    for (size_t i = 0; i < options->events.count; i++)
        names_want_event(names, options->events.items[i]);
    for (size_t i = 0; i < options->fields.count; i++)
        if (expr_find_definition(expr, options->fields.items[i]) < 0)
            names_want_field(names, options->fields.items[i]);
    return &select->stage;
}
