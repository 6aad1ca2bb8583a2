#include "read/text/graph.h"

#include <stdlib.h>

#include "base/mem.h"
#include "read/text/function.h"
#include "read/text/graph_line.h"
#include "read/text/held.h"

/* Past either, the open calls are forgotten, and their exits have no `func`. */
enum { OPEN_CALL_CAP = 65536, NAMES_SIZE_CAP = 8 << 20, NAME_COST = 64 };

struct call {
    struct span function; /* among the graph's names; empty if it is not known */
    int64_t depth;
    struct value duration, result;
};

struct leaf {
    struct held held; /* with the time of its end */
    struct call call;
    unsigned cpu;
};

struct running {
    struct head head;
    struct short_text comm;
};

struct graph {
    bool has_begun;
    struct map names; /* of functions */
    size_t names_size;
    struct map open;     /* owner and depth, to struct call */
    struct map running;  /* CPU to struct running, from the lines that tell of a switch */
    struct leaf *leaves; /* at most one for each CPU */
    size_t leaf_count, leaf_capacity;
    struct fields fields;
};

struct graph *graph_new(void)
{
    struct graph *graph = NEW(struct graph);
    graph->open = MAP_OF(struct call);
    graph->running = MAP_OF(struct running);
    return graph;
}

void graph_free(struct graph *graph)
{
    map_free(&graph->names);
    map_free(&graph->open);
    map_free(&graph->running);
    free(graph->leaves);
    fields_free(&graph->fields);
    free(graph);
}

static struct fields *call_fields(struct graph *graph, struct span function, int64_t depth)
{
    graph->fields.count = 0;
    fields_add(&graph->fields, span_of("func"),
               span_is_empty(function) ? NO_VALUE : span_value(function));
    fields_add(&graph->fields, span_of("depth"), value_int(depth));
    return &graph->fields;
}

static struct fields *entry_fields(struct graph *graph, const struct graph_line *parsed)
{
    fields_clear(&graph->fields, span_size(parsed->arguments));
    struct fields *fields = call_fields(graph, parsed->function, parsed->depth);
    function_add_arguments(fields, parsed->arguments);
    if (!span_is_empty(parsed->caller))
        fields_add(fields, span_of("retaddr"), span_value(parsed->caller));
    return fields;
}

/* The duration is in nanoseconds on every clock. */
static void add_interval(const struct text_reader *reader, struct fields *fields, struct value end,
                         struct value duration)
{
    if (end.kind && duration.kind && !reader->counts_ticks)
        fields_add(fields, span_of("start"), value_int(time_subtract(end.i, duration.i)))->hint =
            HINT_TIME;
    fields_add(fields, span_of("dur"), duration)->hint = HINT_DURATION;
}

static void put_exit(struct text_reader *reader, struct held *held, const struct call *call)
{
    struct fields *fields = call_fields(reader->graph, call->function, call->depth);
    if (call->result.kind)
        fields_add(fields, span_of("retval"), call->result)->hint = HINT_HEX;
    add_interval(reader, fields, held->envelope[ENVELOPE_TS], call->duration);
    held_put(held, reader, "funcgraph_exit", fields);
}

static int64_t *leaf_end(struct leaf *leaf)
{
    return &leaf->held.envelope[ENVELOPE_TS].i;
}

bool graph_is_in_call(const struct graph *graph, uint64_t cpu, struct value *end)
{
    for (size_t i = 0; i < graph->leaf_count; i++) {
        if (graph->leaves[i].cpu == cpu) {
            *end = graph->leaves[i].held.envelope[ENVELOPE_TS];
            return true;
        }
    }
    return false;
}

bool graph_has_exits(const struct graph *graph)
{
    return graph->leaf_count;
}

bool graph_put_next_exit(struct text_reader *reader, const struct head *next)
{
    struct graph *graph = reader->graph;
    int64_t now = next && next->traits & HEAD_HAS_TS ? next->ts : INT64_MAX;
    struct leaf *first = graph->leaves;
    for (size_t i = 0; i < graph->leaf_count; i++) {
        struct leaf *leaf = &graph->leaves[i];
        /* Printed times are coarse: a call has ended when its CPU goes on to something else. */
        if (next && leaf->cpu == next->cpu)
            *leaf_end(leaf) = MIN(*leaf_end(leaf), now);
        first = *leaf_end(leaf) < *leaf_end(first) ? leaf : first;
    }
    if (!graph->leaf_count || *leaf_end(first) > now)
        return false;
    put_exit(reader, &first->held, &first->call);
    *first = graph->leaves[--graph->leaf_count];
    return true;
}

static void put_leaf_exit(struct text_reader *reader, struct leaf *leaf)
{
    struct graph *graph = reader->graph;
    if (!leaf->held.envelope[ENVELOPE_TS].kind || reader->counts_ticks) {
        put_exit(reader, &leaf->held, &leaf->call);
        return;
    }
    *leaf_end(leaf) = time_add(*leaf_end(leaf), leaf->call.duration.i);
    GROW(graph->leaves, graph->leaf_capacity, graph->leaf_count + 1);
    graph->leaves[graph->leaf_count++] = *leaf;
    reader->waiting = true;
}

static struct span keep_name(struct text_reader *reader, struct span name)
{
    struct graph *graph = reader->graph;
    if (graph->names_size > NAMES_SIZE_CAP) {
        while (graph_put_next_exit(reader, NULL))
            continue;
        map_free(&graph->open);
        map_free(&graph->names);
        graph->names_size = 0;
    }
    bool added;
    const void *entry = map_put(&graph->names, name.at, span_size(name), &added);
    const char *copy = map_key(&graph->names, entry, NULL);
    graph->names_size += added ? span_size(name) + NAME_COST : 0;
    return (struct span){copy, copy + span_size(name)};
}

/* `owner` is whose calls a bare `}` closes. */
static void put_step(struct text_reader *reader, const struct graph_line *parsed, int64_t owner)
{
    struct graph *graph = reader->graph;
    struct leaf leaf = {
        .call = {.depth = parsed->depth, .duration = parsed->duration, .result = parsed->result},
        .cpu = parsed->line.head.cpu};
    int64_t key[] = {owner, parsed->depth};
    reader_arrive(reader, &parsed->line.head);
    if (!span_is_empty(parsed->function))
        leaf.call.function = keep_name(reader, parsed->function);
    held_keep(&leaf.held, reader, &parsed->line);
    if (parsed->step != GRAPH_EXIT)
        held_put(&leaf.held, reader, "funcgraph_entry", entry_fields(graph, parsed));
    if (parsed->step == GRAPH_ENTRY) {
        if (graph->open.count >= OPEN_CALL_CAP)
            map_free(&graph->open);
        *(struct call *)map_put(&graph->open, key, sizeof key, NULL) = leaf.call;
        return;
    }
    struct call *open = map_find(&graph->open, key, sizeof key);
    if (open && span_is_empty(leaf.call.function))
        leaf.call.function = open->function;
    if (open)
        map_remove(&graph->open, open);
    if (parsed->step == GRAPH_LEAF)
        put_leaf_exit(reader, &leaf);
    else
        put_exit(reader, &leaf.held, &leaf.call);
}

bool graph_is_line(struct span text)
{
    struct graph_line parsed = {0};
    return graph_line_parse(text, &parsed) && parsed.has_columns &&
           (parsed.line.head.traits || parsed.duration.kind);
}

/* Without the task's column, only a switch says whose calls follow. */
static void follow_task(struct graph *graph, struct graph_line *parsed)
{
    struct line *line = &parsed->line;
    if (parsed->step == GRAPH_SWITCH) {
        *(struct running *)map_put(&graph->running, &line->head.cpu, sizeof line->head.cpu, NULL) =
            (struct running){line->head, short_text_of(line->comm)};
        return;
    }
    const struct running *task = map_find(&graph->running, &line->head.cpu, sizeof line->head.cpu);
    if (task && !(line->head.traits & HEAD_HAS_PID)) {
        line->head.pid = task->head.pid;
        line->head.traits |= task->head.traits;
        line->comm = short_text_span(&task->comm);
    }
}

enum graph_outcome graph_read_line(struct text_reader *reader, struct span text, struct line *event)
{
    struct graph_line parsed = {.line.comm = {text.at, text.at}};
    bool expected = reader->graph->has_begun || strcmp(reader->tracer, "function_graph") == 0;
    if (!graph_line_parse(text, &parsed) || (!parsed.has_columns && !expected))
        return GRAPH_NOT_ITS_LINE;
    reader->graph->has_begun = true;
    follow_task(reader->graph, &parsed);
    if (parsed.step == GRAPH_COMMENT) {
        struct span rest = parsed.line.body;
        if (!span_is_empty(payload_take_word(&rest)) || span_begins(rest, "sys_")) {
            *event = parsed.line;
            return GRAPH_HOLDS_EVENT;
        }
        /* Markers and trace_printk are printed bare. */
        struct value envelope[ENVELOPE_COUNT];
        reader_arrive(reader, &parsed.line.head);
        reader_envelope(reader, &parsed.line, envelope);
        payloads_put_marker(reader->payloads, envelope, rest.at, span_size(rest));
    } else if (parsed.step >= GRAPH_ENTRY) {
        /* The kernel names the function at a `}` unless it is the last one that this CPU entered at
         * that depth. */
        put_step(reader, &parsed, -1 - parsed.line.head.cpu);
    }
    return GRAPH_LINE_READ;
}

/* trace-cmd prints these two in hexadecimal, with or without 0x. */
static void add_call_interval(struct text_reader *reader, const struct head *head)
{
    struct fields *fields = &reader->fields;
    struct text_field *called = fields_find(fields, "calltime");
    struct text_field *returned = fields_find(fields, "rettime");
    if (!called || !returned || !called->text.at || !returned->text.at ||
        fields->count + 2 > PAYLOAD_FIELD_LIMIT)
        return;
    called->value = text_to_hex(called->text);
    returned->value = text_to_hex(returned->text);
    called->hint = returned->hint = HINT_NONE;
    if (called->value.kind && returned->value.kind)
        add_interval(reader, fields, value_int(head->ts),
                     value_int(time_subtract(returned->value.i, called->value.i)));
}

bool graph_read_event(struct text_reader *reader, const struct line *line,
                      const struct known_event *known, struct span event, struct span payload)
{
    struct fields *fields = &reader->fields;
    struct graph_line parsed = {.line = *line};
    bool is_raw = text_begins_with_key(payload);
    bool fits = known && known_event_parse(known, payload, fields);
    if (fits && span_is(event, "funcgraph_entry")) {
        /* Its exit may be printed as a bare brace. */
        parsed.step = GRAPH_ENTRY;
        parsed.function = fields->items[0].text;
        parsed.depth = fields->items[1].value.i;
        parsed.caller = fields->count > 2 ? fields->items[2].text : parsed.caller;
    } else if (fits || is_raw) {
        if (is_raw)
            fields_parse(fields, payload);
        add_call_interval(reader, &line->head);
        reader_arrive(reader, &line->head);
        reader_put(reader, line, event);
        return true;
    } else if (!graph_line_parse(payload, &parsed) || parsed.step < GRAPH_ENTRY ||
               parsed.step > GRAPH_EXIT) {
        return false;
    }
    put_step(reader, &parsed, line->head.pid ? line->head.pid : -1 - line->head.cpu);
    return true;
}
