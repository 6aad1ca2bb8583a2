#include "slices/edges.h"

/* binder's TF_ONE_WAY: a transaction that has no reply. */
enum { ONE_WAY = 1 };

enum edge_source edges_source(const char *event)
{
    static const char *const events[] = {[EDGES_MARKER] = "tracing_mark_write",
                                         [EDGES_TRACK_EVENT] = "track_event",
                                         [EDGES_CALL] = "funcgraph_entry",
                                         [EDGES_RETURN] = "funcgraph_exit",
                                         [EDGES_TRANSACTION] = "binder_transaction",
                                         [EDGES_RECEIPT] = "binder_transaction_received"};
    enum edge_source source = EDGES_RECEIPT;
    while (source && strcmp(event, events[source]) != 0)
        source--;
    return source;
}

void edges_bind(struct edge_fields *fields, const struct dialect *dialect, const struct type *type)
{
    enum edge_source source = edges_source(type->event);
    bool is_call = source == EDGES_CALL || source == EDGES_RETURN;
    *fields = (struct edge_fields){
        .source = dialect->ts || is_call ? source : EDGES_NONE,
        .phase = type_find(type, "ph"),
        .name = type_find(type, is_call ? "func" : "name"),
        .category = type_find(type, "category"),
        .tgid = source == EDGES_MARKER ? type_find_int(type, "tgid") : NULL,
        .cookie = type_find_int(type, "cookie"),
        .track = type_find_int(type, "track"),
        .track_name = type_find(type, "track_name"),
        .mark = type_find_int(type, is_call ? "depth" : "debug_id"),
        .dur = type_find_int(type, is_call ? "dur" : "duration"),
        .reply = type_find_int(type, "reply"),
        .flags = type_find_int(type, "flags"),
        .to_thread = type_find_int(type, "to_thread"),
        .self = type_find_int(type, SELF_FIELD),
        .resumed = type_find_int(type, RESUMED_FIELD),
        .children = type_find_int(type, CHILDREN_FIELD),
    };
    /* The kernel measures a function in nanoseconds, whatever the clock. */
    if (dialect->ts && dialect->ts->hint == HINT_TICK)
        fields->dur = NULL;
}

/* Every CPU has an idle task of pid 0, and function_graph may not show the task at all. */
static struct slice_track thread_track(enum nest nest, const struct edge *edge)
{
    return (struct slice_track){nest, edge->pid.i, edge->pid.i ? 0 : edge->cpu.i, NO_VALUE};
}

static bool read_call(const struct edge_fields *fields, const struct record *record,
                      struct edge *edge)
{
    edge->kind = fields->source == EDGES_CALL ? EDGE_BEGIN : EDGE_END;
    edge->track = thread_track(NEST_FUNCTION, edge);
    edge->mark = record_value(record, fields->mark);
    if (edge->kind == EDGE_END)
        edge->dur = record_value(record, fields->dur);
    return true;
}

static bool read_binder(const struct edge_fields *fields, const struct record *record,
                        struct edge *edge)
{
    edge->kind = fields->source == EDGES_RECEIPT           ? EDGE_RECEIPT
                 : record_int_or(record, fields->reply, 0) ? EDGE_REPLY
                                                           : EDGE_BEGIN;
    edge->track = (struct slice_track){
        .nest = NEST_BINDER,
        .id = edge->kind == EDGE_REPLY ? record_int_or(record, fields->to_thread, 0) : edge->pid.i};
    edge->cpu = NO_VALUE;
    if (edge->kind != EDGE_BEGIN)
        edge->mark = record_value(record, fields->mark);
    return edge->track.id && fields->mark &&
           (edge->kind != EDGE_BEGIN || !(record_int_or(record, fields->flags, 0) & ONE_WAY));
}

static bool read_phased(const struct edge_fields *fields, const struct record *record,
                        struct edge *edge)
{
    struct value phase = record_value(record, fields->phase);
    if (phase.kind != VALUE_STRING || phase.size != 1 || !*phase.bytes)
        return false;
    char letter = *phase.bytes;
    bool is_on_named_track = letter == 'G' || letter == 'H';
    bool is_async = is_on_named_track || strchr("SFbe", letter);
    bool is_marker = fields->source == EDGES_MARKER;
    /* A thread's own track has no name. A named track under the thread nests separately. */
    struct value track_name = record_value(record, fields->track_name);
    int64_t process = record_int_or(record, fields->tgid, edge->tgid.i);
    edge->track = thread_track(is_marker ? NEST_MARKER : NEST_THREAD_TRACK, edge);
    if (!edge->tgid.kind)
        edge->tgid = record_value(record, fields->tgid);
    if (!is_marker && fields->track && (is_async || !edge->pid.kind || track_name.kind))
        edge->track =
            (struct slice_track){.nest = NEST_TRACK, .id = record_int(record, fields->track)};
    else if (is_async)
        edge->track =
            (struct slice_track){NEST_ASYNC, process, record_int_or(record, fields->cookie, 0),
                                 is_on_named_track ? track_name : edge->name};
    /* A thread may move to another CPU before the slice ends. */
    edge->cpu = NO_VALUE;
    edge->category = record_value(record, fields->category);
    if (letter == 'X')
        edge->dur = record_value(record, fields->dur);
    edge->kind = strchr("BSGb", letter) || edge->dur.kind ? EDGE_BEGIN : EDGE_END;
    return edge->kind == EDGE_BEGIN || strchr("EFHe", letter);
}

bool edges_read(const struct edge_fields *fields, const struct dialect *dialect,
                const struct record *record, struct edge *edge)
{
    *edge = (struct edge){.ts = record_value(record, dialect->ts),
                          .cpu = record_value(record, dialect->cpu),
                          .pid = record_value(record, dialect->current.pid),
                          .tgid = record_value(record, dialect->current.tgid),
                          .comm = record_value(record, dialect->current.comm),
                          .name = record_value(record, fields->name),
                          .self = record_value(record, fields->self),
                          .resumed = record_value(record, fields->resumed),
                          .children = record_value(record, fields->children)};
    if (fields->source >= EDGES_TRANSACTION)
        return read_binder(fields, record, edge);
    return fields->source >= EDGES_CALL ? read_call(fields, record, edge)
                                        : read_phased(fields, record, edge);
}
