#include "select/select.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/int_map.h"
#include "base/mem.h"
#include "base/number.h"
#include "select/projection.h"
#include "slices/edges.h"
#include "stream/copier.h"
#include "stream/loss.h"
#include "window/around.h"
#include "window/window.h"

enum { ROWS_AT_ONCE = 256, NAMED_TASK_CAP = 1 << 20 };

/* What is done with the records of one type. */
struct route {
    struct expr_code *code;         /* NULL if they pass in any case */
    struct projection *projection;  /* NULL if they are copied */
    bool is_data;                   /* so it counts as a match */
    bool is_plain;                  /* a row that passes the gate is copied, with no more to ask */
    const struct field *named_task; /* `_pid`, if these are slices that are chosen by `_comm` */
};

struct select {
    struct stage stage;
    struct select_options options;
    struct expr *expr;
    struct names read; /* by the expressions */
    bool sets_time;    /* so the times in the input's facts and markers no longer apply */
    struct writer *writer;
    struct copier copier;
    struct shape *match; /* if every record is passed on, with this marker after each match */

    /* Both by type id. A type is declared before its rows, so neither can be stale. */
    struct gate *gates;
    struct route *routes;
    size_t gate_capacity, route_capacity;

    /* By event, for the whole input, since types outlast traces. */
    struct facts removed, earlier; /* by this stage, and by those before it */
    struct map kept, announced;    /* events that may pass; events declared without values */
    struct int_map verdicts; /* per trace, by named_task's pid: bit 1 if kept, bit 0 if dropped */
    bool in_trace;
    int64_t first; /* of the input's extent */

    uint64_t matched;
    bool doubted, has_missed, has_met;
    int64_t live_since; /* 0 unless the input is live */
};

static void release(struct route *route)
{
    projection_free(route->projection);
    expr_code_free(route->code);
    *route = (struct route){0};
}

static void tell_lack(struct select *select, const char *event, unsigned lack)
{
    struct fact fact = {FACT_LACK, lack, event};
    facts_add(&select->removed, fact);
    if (select->in_trace)
        writer_tell(select->writer, fact);
}

static const char *const by_cpu[] = {"_cpu"}, *const by_task[] = {"_pid", "_tgid"},
                         *const by_name[] = {"_pid", "_tgid", "_comm"};

static bool reads_only(const struct select *select, const char *const *fields, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += list_has(&select->read.wanted_fields, fields[i]);
    return found == select->read.wanted_fields.count;
}

static bool selects_by_time(const struct select *select, const struct expr_code *code)
{
    const struct list *read = &select->read.wanted_fields;
    const char **others = mem_alloc(read->count + 1, sizeof *others);
    size_t count = 0;
    for (size_t i = 0; i < read->count; i++)
        if (strcmp(read->items[i], "_ts") != 0)
            others[count++] = read->items[i];
    bool does = count < read->count && !expr_uses_only(code, others, count);
    free((void *)others);
    return does;
}

static void tell_selection(struct select *select, const struct type *type,
                           const struct route *route)
{
    const struct expr_code *code = route->code;
    size_t size = strlen(type->event);
    if (expr_is_never(code))
        tell_lack(select, type->event, LACK_LEFT_OUT);
    else
        map_put(&select->kept, type->event, size, NULL);
    if (!expr_is_never(code) && !expr_is_always(code))
        tell_lack(select, type->event,
                  expr_uses_only(code, by_cpu, COUNT_OF(by_cpu)) ? LACK_BY_CPU
                  : route->named_task || expr_uses_only(code, by_task, COUNT_OF(by_task))
                      ? LACK_BY_TASK
                  : selects_by_time(select, code) ? LACK_BY_OTHER | LACK_BY_TIME
                                                  : LACK_BY_OTHER);
    /* The condition may be always false for just one of the event's types, which lacks a field that
     * it reads. Then the event is thinned, not left out. */
    const unsigned *lack = map_find(&select->removed.lacks, type->event, size);
    if (lack && *lack & LACK_LEFT_OUT && map_find(&select->kept, type->event, size))
        tell_lack(select, type->event,
                  reads_only(select, by_cpu, COUNT_OF(by_cpu))     ? LACK_BY_CPU
                  : reads_only(select, by_task, COUNT_OF(by_task)) ? LACK_BY_TASK
                                                                   : LACK_BY_OTHER);
}

static bool bind_data(struct select *select, struct route *route, struct gate *gate,
                      const struct type *type)
{
    route->code = expr_compile(select->expr, type);
    route->projection = projection_new(type, &select->options.fields, select->expr, route->code);
    route->is_data = !(type->flags & TYPE_LEAD_IN);
    if (projection_changes_nothing(route->projection)) {
        projection_free(route->projection);
        route->projection = NULL;
        copier_declare(&select->copier, type);
    } else {
        projection_declare(route->projection, select->writer);
    }
    if (!select->match && edges_source(type->event) &&
        expr_uses_only(route->code, by_name, COUNT_OF(by_name)) &&
        !expr_uses_only(route->code, by_task, COUNT_OF(by_task)))
        route->named_task = type_find_int(type, "_pid");
    route->is_plain = route->is_data && !route->named_task && !route->projection &&
                      expr_gate_decides(route->code) && !select->options.fail &&
                      select->options.head < 0 && !select->match;
    *gate = select->match || route->named_task ? (struct gate){0} : expr_gate(route->code);
    if (!route->is_data)
        return true;
    if (!type_has_values(type))
        map_put(&select->announced, type->event, strlen(type->event), NULL);
    else if (!select->match)
        tell_selection(select, type, route);
    return expr_check(route->code);
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct select *select = (struct select *)stage;
    const struct list *events = &select->options.events;
    GROW(select->gates, select->gate_capacity, (size_t)type->id + 1);
    GROW(select->routes, select->route_capacity, (size_t)type->id + 1);
    struct route *route = &select->routes[type->id];
    struct gate *gate = &select->gates[type->id];
    release(route);
    /* A lead-in's copies of events are filtered like the events. Its own records, whose names begin
     * with `_`, always pass. */
    bool is_marker = type->flags & TYPE_LEAD_IN
                         ? *type->event == '_'
                         : type->flags & TYPE_MARKER && !select->copier.unmarks;
    *gate = is_marker ? (struct gate){0} : CLOSED_GATE;
    if (is_marker)
        copier_declare(&select->copier, type);
    else if (events->count && !event_is_listed(events, type->event))
        tell_lack(select, type->event, LACK_LEFT_OUT);
    else if (!bind_data(select, route, gate, type))
        return false;
    /* If a loss is filtered out, or `_ts` is redefined, later stages cannot tell where events are
     * missing, so every event counts as thinned. */
    bool is_kept = is_marker || select->match || (route->code && expr_is_always(route->code));
    if ((is_marker || type_is_loss(type)) && type_has_values(type) &&
        (select->sets_time || !is_kept))
        tell_lack(select, EVERY_EVENT, LACK_BY_OTHER);
    return true;
}

static bool learn(struct stage *stage, struct fact *fact)
{
    struct select *select = (struct select *)stage;
    if (fact->kind == FACT_FIRST)
        select->first = MIN(select->first, fact->number);
    if (fact->kind == FACT_FIRST && select->sets_time)
        fact->number = INT64_MAX;
    return true;
}

/* A filter on `_comm` keeps or drops whole tasks, unless one is renamed. If a task is both kept and
 * dropped, tell later stages that its slices are incomplete. */
static void follow_name(struct select *select, const struct route *route,
                        const struct record *record, bool matches)
{
    uint64_t *verdicts = select->verdicts.count < NAMED_TASK_CAP
                             ? int_map_put(&select->verdicts, record_int(record, route->named_task))
                             : NULL;
    if (!verdicts || (*verdicts |= 1U << matches) == 3)
        tell_lack(select, record->type->event, LACK_BY_OTHER);
}

static inline void consider(struct select *select, const struct record *record)
{
    const struct route *route = &select->routes[record->type->id];
    bool matches = !route->code || expr_test(route->code, record);
    if (UNLIKELY(route->named_task))
        follow_name(select, route, record, matches);
    if (!matches && !select->match)
        return;
    matches &= route->is_data;
    if (matches && select->options.fail)
        writer_tell_match(select->writer);
    if (route->projection)
        projection_put(route->projection, select->writer, record);
    else
        copier_put(&select->copier, record);
    if (matches && select->match)
        shape_put(select->match, select->writer,
                  (struct value[]){record_value(record, type_find_int(record->type, "_ts"))});
    if (matches)
        select->stage.done = ++select->matched == (uint64_t)select->options.head;
}

/* Which type comes next cannot be predicted, so this loop does not branch on it or on a row. */
static size_t pass_gates(const struct gate *gates, struct rows *rows, const char **passed)
{
    struct rows walk = *rows;
    size_t count = 0;
    for (struct record record; count < ROWS_AT_ONCE && rows_next(&walk, &record);) {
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
        while (i < count && select->routes[load_u16(rows[i])].is_plain)
            i++;
        if (i > first)
            copier_put_rows(&select->copier, frame, rows + first, i - first);
        select->matched += i - first;
        if (i < count)
            consider(select,
                     &(struct record){frame->types[load_u16(rows[i])], rows[i], frame->strings});
    }
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct select *select = (struct select *)stage;
    const char *passed[ROWS_AT_ONCE];
    stage->done = select->options.head == 0;
    for (size_t count = ROWS_AT_ONCE; count == ROWS_AT_ONCE && !stage->done;) {
        count = pass_gates(select->gates, rows, passed);
        take_passed(select, rows, passed, count);
    }
    return expr_ok(select->expr);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct select *select = (struct select *)stage;
    select->live_since = segment.live ? clock_now() : 0;
    select->in_trace = true;
    select->first = INT64_MAX;
    writer_tell_facts(select->writer, &select->removed);
    return true;
}

static bool end_trace(struct stage *stage)
{
    struct select *select = (struct select *)stage;
    struct facts *facts = &stage->facts;
    bool is_missed = select->first > facts->extent.last && facts->extent.last != INT64_MIN;
    select->has_missed |= is_missed;
    select->has_met |= !is_missed;
    select->in_trace = false;
    int_map_free(&select->verdicts);
    if (select->sets_time && !is_missed)
        facts->extent.last = INT64_MIN;
    facts_merge(&select->earlier, facts);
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

static bool takes_all_of(const struct select *select, const char *event)
{
    struct buffer bytes = {0};
    type_encode(&bytes, event, "", 0, NULL, 0);
    struct type *type = type_decode(0, bytes.data, bytes.size);
    struct expr_code *code = type ? expr_compile(select->expr, type) : NULL;
    bool does = code && expr_is_always(code);
    expr_code_free(code);
    free(type);
    buffer_free(&bytes);
    return does;
}

/* Whether -e or the expression asks for an event of which the input has no record. A glob that also
 * matches an event that is there does not count. */
static bool asks_for(const struct select *select, const char *event)
{
    const struct list *patterns = &select->options.events;
    for (size_t i = 0; i < patterns->count; i++) {
        bool has_others = false;
        for (const void *each = map_first(&select->kept); each; each = map_next(each))
            has_others |= event_matches(patterns->items[i], map_key(&select->kept, each, NULL));
        if (!has_others && event_matches(patterns->items[i], event))
            return true;
    }
    /* tk-spans declares the kinds that it could not make. */
    bool was_due = !select->kept.count && map_find(&select->announced, event, strlen(event));
    return !patterns->count &&
           (was_due || (takes_all_of(select, event) && !takes_all_of(select, "?")));
}

/* A check that found nothing has passed only if it could have found something. */
static bool check_was_made(const struct select *select)
{
    const struct list *fields = &select->read.wanted_fields;
    for (size_t i = 0; i < fields->count; i++)
        if (names_is_untold(&select->stage.names, fields->items[i]))
            return error_set("--fail cannot be judged, since the trace never tells %s",
                             fields->items[i]);
    if (select->has_missed && !select->has_met)
        return error_set("--fail cannot be judged, since the window misses the trace");
    if (select->doubted && !expr_can_match(select->expr))
        return error_set("the expression cannot be true of this input, so --fail would check "
                         "nothing");
    const struct map *lacks = &select->earlier.lacks;
    for (const unsigned *lack = map_first(lacks); lack; lack = map_next(lack))
        if (lack_is_whole(*lack) && asks_for(select, map_key(lacks, lack, NULL)))
            return error_set("--fail cannot be judged, since an earlier stage left out %s",
                             map_key(lacks, lack, NULL));
    return true;
}

static bool finish(struct stage *stage)
{
    struct select *select = (struct select *)stage;
    expr_add_counts(select->expr, &stage->counters);
    for (; expr_next_doubt(select->expr); select->doubted = true)
        report_warning("%s", error_text());
    if (select->options.fail && select->matched)
        stage->status = status_worse(stage->status, STATUS_MATCHED);
    return !select->options.fail || select->matched || stage->status == STATUS_INTERRUPTED ||
           check_was_made(select);
}

static void close_select(struct stage *stage)
{
    struct select *select = (struct select *)stage;
    for (size_t i = 0; i < select->route_capacity; i++)
        release(&select->routes[i]);
    free(select->routes);
    free(select->gates);
    facts_free(&select->earlier);
    names_free(&select->read);
    facts_free(&select->removed);
    map_free(&select->kept);
    int_map_free(&select->verdicts);
    map_free(&select->announced);
    shape_free(select->match);
    copier_free(&select->copier);
    expr_free(select->expr);
    free(select);
}

static struct select *new_filter(struct writer *writer, struct select_options options,
                                 struct expr *expr)
{
    struct select *select = NEW(struct select);
    *select = (struct select){
        .stage = {.begin_trace = begin_trace,
                  .declare = declare,
                  .learn = learn,
                  .take = take,
                  .end_trace = end_trace,
                  .pause = pause_select,
                  .finish = finish,
                  .close = close_select,
                  .mirror = writer},
        .options = options,
        .expr = expr,
        .sets_time = expr_find_definition(expr, "_ts") >= 0,
        .writer = writer,
        .copier = {.writer = writer, .unmarks = list_has(&options.events, LOST_EVENT)},
        .removed = NO_FACTS,
        .verdicts = INT_MAP_OF(uint64_t),
        .earlier = NO_FACTS,
    };
    struct names *names = &select->stage.names;
    expr_want_names(expr, names);
    expr_want_names(expr, &select->read);
    for (size_t i = 0; i < options.events.count; i++)
        names_want_event(names, options.events.items[i]);
    for (size_t i = 0; i < options.fields.count; i++)
        if (expr_find_definition(expr, options.fields.items[i]) < 0)
            names_want_field(names, options.fields.items[i]);
    return select;
}

/* The windows go by `_ts`, so the columns are picked after them. */
static struct select *new_around(struct writer *writer, struct select_options options,
                                 struct expr *expr)
{
    struct select_options picking = {.fields = options.fields, .head = -1};
    struct stage *columns =
        options.fields.count ? &new_filter(writer, picking, expr_new())->stage : NULL;
    struct stage *around =
        around_new(columns ? stage_inlet(columns) : writer,
                   (struct around_options){options.before.ns, options.after.ns, options.head});
    around->next = columns;
    options.fields = (struct list){0};
    options.head = -1;
    struct select *select = new_filter(stage_inlet(around), options, expr);
    select->stage.next = around;
    select->match = shape_new(MATCH_EVENT, NULL, TYPE_MARKER);
    shape_add(select->match, "_ts", HINT_NONE);
    return select;
}

struct stage *select_new(struct writer *writer, const struct select_options *options,
                         struct expr *expr)
{
    struct select *select = options->before.given || options->after.given
                                ? new_around(writer, *options, expr)
                                : new_filter(writer, *options, expr);
    if (!options->from.given && !options->to.given)
        return &select->stage;
    struct stage *window =
        window_new(stage_inlet(&select->stage),
                   (struct window_options){options->from, options->to, .clips = true});
    window->next = &select->stage;
    return window;
}
