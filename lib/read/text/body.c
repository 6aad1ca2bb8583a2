#include "read/text/body.h"

#include "read/perf_names.h"
#include "read/text/event.h"
#include "read/text/function.h"
#include "read/text/graph.h"
#include "read/text/stack.h"
#include "read/text/syscall.h"

/* A marker if there is no `event`. */
static enum line_outcome read_written(struct text_reader *reader, const struct line *line,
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

/* trace-cmd prints `caller: text`, or with -R `ip=caller (address) buf=text`. */
static bool split_printk(struct span payload, const char *event, struct span *caller,
                         struct span *text)
{
    span_take_all(&payload, is_blank);
    bool raw = span_take(&payload, "ip=");
    *caller = span_take_all(&payload, is_not_blank);
    const char *buf = raw && strcmp(event, "print") == 0 ? span_find(payload, " buf=") : NULL;
    if (raw ? !buf : !span_take_back(caller, ":"))
        return false;
    payload.at = raw ? buf + strlen(" buf=") : payload.at + span_begins(payload, " ");
    if (span_begins(*caller, MARKER_EVENT "+0x"))
        caller->end = caller->at + strlen(MARKER_EVENT);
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
    /* Old kernels had no name for a marker's caller, and drivers put their own name first. The text
     * may begin with blanks of its own. */
    if (span_ends(event, MARKER_EVENT) || span_is(event, "0")) {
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
    if (span_is(event, "fgraph_retaddr_entry"))
        event = span_of("funcgraph_entry");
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

static enum line_outcome read_named(struct text_reader *reader, const struct line *line,
                                    struct span event, struct span payload,
                                    const struct perf_address *address)
{
    struct event_kind *kind = event_kind_of(reader, event);
    if (kind->is_special && read_special(reader, line, kind, event, payload))
        return LINE_READ;
    payload = span_trim(payload);
    if (span_is(event, "sched_switch"))
        payload = without_latency(payload);
    if ((span_is(event, "function") || span_is(event, "func_repeats")) &&
        !span_begins(payload, "ip=")) {
        function_read(reader, line, payload);
        return LINE_READ;
    }
    if (!kind->known && !kind->renaming && is_named_printk(payload))
        return read_written(reader, line, "bprint", event, payload);
    return event_read(reader, line, kind, event, payload, address);
}

static bool is_name_part(char c)
{
    return (unsigned char)c > ' ' && c != '(';
}

/* Takes `name:` off the front; empty if it is not there. */
static struct span take_event_name(struct span *body, bool is_perf)
{
    struct span rest = *body, none = {body->at, body->at};
    span_take_all(&rest, is_blank);
    struct span start = rest, name = span_take_all(&rest, is_name_part);
    if (!span_take_back(&name, ":") || (!span_is_empty(rest) && !is_blank(*rest.at))) {
        /* Perfetto's traceconv may leave no blank after the colon. */
        rest = start;
        name = span_take_all(&rest, is_word_part);
        if (is_perf || !span_take(&rest, ":") || is_digit(*name.at))
            return none;
    }
    name = is_perf ? perf_event_name(name) : name;
    if (span_is_empty(name) || span_size(name) > PAYLOAD_NAME_LIMIT || span_is(name, LOST_EVENT))
        return none;
    *body = rest;
    return name;
}

/* `250000 cpu-clock:ppp:  ffffffff8100 symbol+0x1 (library)`. A tracepoint has its fields before
 * the address. All but the name may be left out. */
static enum line_outcome read_perf_event(struct text_reader *reader, const struct line *line)
{
    struct span payload = line->body, rest = payload;
    struct value period = text_to_integer(span_take_token(&rest));
    payload = period.kind ? rest : payload;
    struct span event = take_event_name(&payload, true);
    if (span_is_empty(event))
        return reader->is_cut ? LINE_CUT : LINE_UNKNOWN;
    struct event_kind *kind = event_kind_of(reader, event);
    struct perf_address address;
    bool has_address = kind->address != ADDRESS_ABSENT && perf_take_address(&payload, &address);
    bool is_sample =
        kind->address != ADDRESS_ABSENT && !kind->is_special && span_is_empty(span_trim(payload));
    if (!kind->address)
        kind->address = has_address || is_sample ? ADDRESS_FOLLOWS : ADDRESS_ABSENT;
    if (!is_sample)
        return read_named(reader, line, event, payload, has_address ? &address : NULL);
    reader_arrive(reader, &line->head);
    fields_clear(&reader->fields, 0);
    fields_add(&reader->fields, span_of("period"), period);
    if (has_address)
        perf_add_address(&reader->fields, &address);
    reader_put(reader, line, event);
    return LINE_READ;
}

/* The real-time tracers' lines are told by their look, since trace_pipe has no header. */
static bool read_measurement(struct text_reader *reader, const struct line *line, struct span body)
{
    static const char *const tracers[] = {"timerlat", "hwlat", "osnoise"};
    for (size_t i = 0; i < COUNT_OF(tracers) && (*body.at == '#' || is_digit(*body.at)); i++) {
        struct span event = span_of(tracers[i]);
        if (!known_event_parse(event_kind_of(reader, event)->known, body, &reader->fields))
            continue;
        known_scale_durations(event, &reader->fields);
        reader_arrive(reader, &line->head);
        reader_put(reader, line, event);
        return true;
    }
    return false;
}

/* What any other tracer prints is an event under that tracer's name. */
static enum line_outcome read_tracer_line(struct text_reader *reader, const struct line *line,
                                          struct span body)
{
    bool has_caller = span_find(body, " <-");
    if (span_is_empty(body) || (reader->is_cut && !has_caller))
        return reader->is_cut ? LINE_CUT : LINE_UNKNOWN;
    if (read_measurement(reader, line, body))
        return LINE_READ;
    if (has_caller || strcmp(reader->tracer, "function") == 0) {
        function_read(reader, line, body);
        return LINE_READ;
    }
    if (!*reader->tracer || strcmp(reader->tracer, "nop") == 0)
        return LINE_UNKNOWN;
    reader_arrive(reader, &line->head);
    fields_clear(&reader->fields, 0);
    fields_add(&reader->fields, span_of("text"), span_value(body));
    reader_put(reader, line, span_of(reader->tracer));
    return LINE_READ;
}

/* trace-cmd report --ts-diff adds `(+123)`. */
static void skip_time_difference(struct span *body)
{
    struct span rest = *body, token = span_take_token(&rest);
    if (span_begins(token, "(+") && span_ends(token, ")"))
        *body = rest;
}

enum line_outcome body_read(struct text_reader *reader, struct line *line)
{
    reader->previous = line->head;
    reader->previous_comm = short_text_of(line->comm);
    reader->long_comm.size = 0;
    if (!reader->previous_comm.size)
        buffer_add(&reader->long_comm, line->comm.at, span_size(line->comm));
    /* Of perf's own records, only those of --switch-events are events. */
    if (span_begins(line->body, " PERF_RECORD_"))
        return span_begins(line->body, " PERF_RECORD_SWITCH") ? LINE_UNKNOWN : LINE_READ;
    if (line->head.traits & HEAD_IS_PERF)
        return read_perf_event(reader, line);
    skip_time_difference(&line->body);
    struct span payload = line->body, event = take_event_name(&payload, false);
    if (!span_is_empty(event))
        return read_named(reader, line, event, payload, NULL);
    struct span body = span_trim(line->body);
    if (stack_read_title(reader, line, body) || syscall_read_call(reader, line, body))
        return LINE_READ;
    return read_tracer_line(reader, line, body);
}
