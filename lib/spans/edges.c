#include "spans/edges.h"

static enum edge_source source_of(const struct dialect *dialect, const struct type *type)
{
    if (strcmp(type->event, "funcgraph_entry") == 0)
        return EDGES_CALL;
    if (strcmp(type->event, "funcgraph_exit") == 0)
        return EDGES_RETURN;
    if (!dialect->ts)
        return EDGES_NONE;
    if (strcmp(type->event, "tracing_mark_write") == 0)
        return EDGES_MARKER;
    if (strcmp(type->event, "track_event") == 0)
        return EDGES_TRACK_EVENT;
    bool is_irq = dialect_is_interrupt(dialect) && dialect->event != EVENT_SOFTIRQ_RAISE;
    return is_irq && dialect->cpu ? EDGES_IRQ : EDGES_NONE;
}

void edges_bind(struct edge_fields *fields, const struct dialect *dialect, const struct type *type)
{
    enum edge_source source = source_of(dialect, type);
    bool is_call = source == EDGES_CALL || source == EDGES_RETURN;
    *fields = (struct edge_fields){
        .source = source,
        .phase = type_find(type, "ph"),
        .name = type_find(type, is_call ? "func" : "name"),
        .category = type_find(type, "category"),
        .tgid = source == EDGES_MARKER ? type_find_int(type, "tgid") : NULL,
        .cookie = type_find_int(type, "cookie"),
        .track = type_find_int(type, "track"),
        .track_name = type_find(type, "track_name"),
        .depth = type_find_int(type, "depth"),
        .dur = type_find_int(type, is_call ? "dur" : "duration"),
    };
}

static void see_irq(struct stacks *stacks, const struct dialect *dialect,
                    const struct record *record, struct edge *edge)
{
    struct track track = {.nest = NEST_IRQ, .id = edge->cpu.i};
    edge->mark = value_int(record_int(record, dialect->number));
    edge->is_softirq = dialect->event >= EVENT_SOFTIRQ_ENTRY;
    edge->name = edge->is_softirq ? value_text(softirq_name(edge->mark.i))
                                  : record_value(record, dialect->name);
    if (dialect->event == EVENT_IRQ_ENTRY || dialect->event == EVENT_SOFTIRQ_ENTRY)
        stacks_begin(stacks, track, edge);
    else
        stacks_end(stacks, track, edge);
}

/* Every CPU has an idle task of pid 0, and function_graph may not show the task at all. */
static struct track thread_track(enum nest nest, const struct edge *edge)
{
    return (struct track){nest, edge->pid.i, edge->pid.i ? 0 : edge->cpu.i, NO_VALUE};
}

static void see_call(struct stacks *stacks, const struct edge_fields *fields,
                     const struct record *record, struct edge *edge)
{
    edge->mark = record_value(record, fields->depth);
    if (fields->source == EDGES_CALL) {
        stacks_begin(stacks, thread_track(NEST_FUNCTION, edge), edge);
        return;
    }
    edge->dur = record_value(record, fields->dur);
    stacks_end(stacks, thread_track(NEST_FUNCTION, edge), edge);
}

static void see_phased(struct stacks *stacks, const struct edge_fields *fields,
                       const struct record *record, struct edge *edge)
{
    struct value phase = record_value(record, fields->phase);
    if (phase.kind != VALUE_STRING || phase.size != 1)
        return;
    char letter = *phase.bytes;
    bool is_async = letter == 'S' || letter == 'F' || letter == 'b' || letter == 'e';
    bool is_marker = fields->source == EDGES_MARKER;
    /* A thread's own track has no name; those under it nest apart from it. */
    bool is_side_track = record_value(record, fields->track_name).kind;
    struct track track = thread_track(is_marker ? NEST_MARKER : NEST_THREAD_TRACK, edge);
    int64_t process = record_int_or(record, fields->tgid, edge->tgid.i);
    if (!edge->tgid.kind)
        edge->tgid = record_value(record, fields->tgid);
    if (!is_marker && fields->track && (is_async || !edge->pid.kind || is_side_track))
        track = (struct track){.nest = NEST_TRACK, .id = record_int(record, fields->track)};
    else if (is_async)
        track = (struct track){NEST_ASYNC, process, record_int_or(record, fields->cookie, 0),
                               edge->name};
    /* A thread may move to another CPU before the slice ends. */
    edge->cpu = NO_VALUE;
    edge->category = record_value(record, fields->category);
    if (letter == 'X')
        edge->dur = record_value(record, fields->dur);
    if (letter == 'B' || letter == 'S' || letter == 'b' || edge->dur.kind)
        stacks_begin(stacks, track, edge);
    else if (letter == 'E' || letter == 'F' || letter == 'e')
        stacks_end(stacks, track, edge);
}

void edges_see(struct stacks *stacks, const struct edge_fields *fields,
               const struct dialect *dialect, const struct record *record)
{
    struct edge edge = {.ts = record_value(record, dialect->ts),
                        .cpu = record_value(record, dialect->cpu)};
    if (fields->source == EDGES_IRQ) {
        see_irq(stacks, dialect, record, &edge);
        return;
    }
    edge.pid = record_value(record, dialect->current.pid);
    edge.tgid = record_value(record, dialect->current.tgid);
    edge.comm = record_value(record, dialect->current.comm);
    edge.name = record_value(record, fields->name);
    if (fields->source == EDGES_CALL || fields->source == EDGES_RETURN)
        see_call(stacks, fields, record, &edge);
    else
        see_phased(stacks, fields, record, &edge);
}
