#include "read/text/body.h"

#include "read/text/event.h"
#include "read/text/graph.h"
#include "read/text/stack.h"
#include "read/text/syscall.h"

/* A marker if there is no `event`. */
static enum outcome read_written(struct text_reader *reader, const struct line *line,
                                 const char *event, struct span caller, struct span text)
{
    struct value envelope[ENVELOPE_COUNT], address = text_to_integer(caller);
    reader_arrive(reader, &line->head);
    reader_envelope(reader, line, envelope);
    if (event)
        payloads_put_printk(reader->payloads, envelope, event,
                            address.kind ? address : span_value(caller), text.at, span_size(text));
    else
        payloads_put_marker(reader->payloads, envelope, text.at, span_size(text));
    return LINE_READ;
}

/* trace-cmd prints `caller: text`, or with -R `ip=caller buf=text`. */
static bool split_printk(struct span payload, const char *event, struct span *caller,
                         struct span *text)
{
    span_take_all(&payload, is_blank);
    bool raw = span_take(&payload, "ip=");
    *caller = span_take_all(&payload, is_not_blank);
    if (raw ? strcmp(event, "print") != 0 || !span_take(&payload, " buf=")
            : !span_take_back(caller, ":"))
        return false;
    if (!raw)
        span_take(&payload, " ");
    /* Old versions print the address, and the s of its %ps. */
    if (span_begins(*caller, "0x") && !span_take_back(caller, "s"))
        span_take_back(caller, "S");
    *text = payload;
    return true;
}

/* The kernel prints a trace_printk as `caller: text`, just as it prints an event. Only a text that
 * begins `word: key=` is told from one. */
static bool is_named_printk(struct span payload)
{
    struct span word = payload_take_word(&payload);
    return !span_is_empty(word) && (text_begins_with_key(payload) || span_is(word, MARKER_EVENT));
}

static void read_marker(struct text_reader *reader, const struct line *line,
                        struct event_kind *kind, struct span text)
{
    read_written(reader, line, NULL, span_of(""), text);
    if (text.at[-1] == ' ' || text.at[-1] == '=')
        event_learn(reader, line, kind,
                    (struct template_sample){.action = ACTION_MARKER, .rest = text.at});
}

static bool read_special(struct text_reader *reader, const struct line *line,
                         struct event_kind *kind, struct span event, struct span payload)
{
    static const char *const printks[] = {"print", "bprint", "bputs"};
    struct span caller, text = payload;
    /* Old kernels had no name for a marker's caller. The text may begin with blanks of its own. */
    if (span_is(event, MARKER_EVENT) || span_is(event, "0")) {
        span_take(&text, " ");
        read_marker(reader, line, kind, text);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(printks); i++) {
        if (!span_is(event, printks[i]) || !split_printk(payload, printks[i], &caller, &text))
            continue;
        if (span_is(caller, MARKER_EVENT))
            read_marker(reader, line, kind, text);
        else
            read_written(reader, line, printks[i], caller, text);
        return true;
    }
    payload = span_trim(payload);
    if (span_begins(event, "funcgraph_"))
        return graph_read_event(reader, line, kind->known, event, payload);
    return stack_read_event(reader, line, event, payload) ||
           syscall_read_event(reader, line, event, payload);
}

/* trace-cmd report -w adds ` Latency: 169.323 usecs` to a switch. */
static struct span without_latency(struct span payload)
{
    struct span rest = payload;
    if (!span_take_back(&rest, " usecs"))
        return payload;
    span_take_all_back(&rest, is_not_blank);
    return span_take_back(&rest, " Latency: ") ? rest : payload;
}

static enum outcome read_named(struct text_reader *reader, const struct line *line,
                               struct span event, struct span payload)
{
    struct event_kind *kind = event_kind_of(reader, event);
    if (kind->is_special && read_special(reader, line, kind, event, payload))
        return LINE_READ;
    payload = span_trim(payload);
    if (span_is(event, "sched_switch"))
        payload = without_latency(payload);
    if (!kind->known && is_named_printk(payload))
        return read_written(reader, line, "bprint", event, payload);
    return event_read(reader, line, kind, event, payload);
}

static bool is_name_part(char c)
{
    return (unsigned char)c > ' ' && c != '(';
}

static bool is_not_colon(char c)
{
    return c != ':';
}

/* perf prints `system:event`, but `event:modifiers` for a counter such as cycles:ppp. */
static struct span perf_event_name(struct span name)
{
    struct span rest = name, first = span_take_all(&rest, is_not_colon);
    if (!span_take(&rest, ":"))
        return name;
    for (const char *at = rest.at; at < rest.end; at++)
        if (!strchr("ukhpPGHSDIWeb", *at))
            return rest;
    return first;
}

/* Takes `name:` off the front; empty if it is not there. */
static struct span take_event_name(struct span *body, bool is_perf)
{
    struct span rest = *body, none = {body->at, body->at};
    span_take_all(&rest, is_blank);
    struct span name = span_take_all(&rest, is_name_part);
    if (!span_take_back(&name, ":") || (!span_is_empty(rest) && !is_blank(*rest.at)))
        return none;
    name = is_perf ? perf_event_name(name) : name;
    if (span_is_empty(name) || span_size(name) > PAYLOAD_NAME_LIMIT || span_is(name, LOST_EVENT))
        return none;
    *body = rest;
    return name;
}

/* `250000 cpu-clock:ppp:  ffffffff8100 symbol+0x1 (library)`; tracepoints may have a period too. */
static enum outcome read_perf_sample(struct text_reader *reader, struct line *line)
{
    struct span rest = line->body;
    struct value period = text_to_integer(span_take_token(&rest));
    struct span event = take_event_name(&rest, true), payload = rest;
    if (!period.kind || span_is_empty(event))
        return LINE_UNKNOWN;
    struct value ip = text_to_hex(span_take_token(&rest));
    const char *library = span_ends(rest, ")") ? memrchr(rest.at, '(', span_size(rest)) : NULL;
    if (!span_is_empty(span_trim(payload)) && (!ip.kind || !library))
        return read_named(reader, line, event, payload);
    struct fields *fields = &reader->fields;
    reader_arrive(reader, &line->head);
    fields_clear(fields, 0);
    fields_add(fields, span_of("period"), period);
    if (library) {
        fields_add(fields, span_of("ip"), ip)->hint = HINT_HEX;
        fields_add(fields, span_of("sym"), span_value(span_trim((struct span){rest.at, library})));
        fields_add(fields, span_of("dso"), span_value((struct span){library + 1, rest.end - 1}));
    }
    reader_put(reader, line, event);
    return LINE_READ;
}

/* `callee <-caller`, or the callee alone. Tracers that print yet other things name their events. */
static enum outcome read_tracer_line(struct text_reader *reader, const struct line *line,
                                     struct span body)
{
    const char *arrow = span_find(body, " <-");
    bool is_call = arrow || strcmp(reader->tracer, "function") == 0;
    if (span_is_empty(body) || (reader->is_cut && !arrow) ||
        (!is_call && (!*reader->tracer || strcmp(reader->tracer, "nop") == 0)))
        return reader->is_cut ? LINE_CUT : LINE_UNKNOWN;
    struct fields *fields = &reader->fields;
    reader_arrive(reader, &line->head);
    fields_clear(fields, 0);
    fields_add(fields, span_of(is_call ? "ip" : "text"),
               span_value((struct span){body.at, arrow ? arrow : body.end}));
    if (arrow)
        fields_add(fields, span_of("parent_ip"), span_value((struct span){arrow + 3, body.end}));
    reader_put(reader, line, span_of(is_call ? "function" : reader->tracer));
    return LINE_READ;
}

/* trace-cmd report --ts-diff adds `(+123)`. */
static void skip_time_difference(struct span *body)
{
    struct span rest = *body, token = span_take_token(&rest);
    if (span_begins(token, "(+") && span_ends(token, ")"))
        *body = rest;
}

enum outcome body_read(struct text_reader *reader, struct line *line)
{
    bool is_perf = line->head.traits & HEAD_IS_PERF;
    reader->previous = line->head;
    reader->previous_comm = short_text_of(line->comm);
    skip_time_difference(&line->body);
    struct span payload = line->body, event = take_event_name(&payload, is_perf);
    if (!span_is_empty(event))
        return read_named(reader, line, event, payload);
    struct span body = span_trim(line->body);
    if (stack_read_title(reader, line, body) || syscall_read_call(reader, line, body) ||
        span_begins(line->body, PERF_LOSS) ||
        (is_perf && read_perf_sample(reader, line) == LINE_READ))
        return LINE_READ;
    return read_tracer_line(reader, line, body);
}
