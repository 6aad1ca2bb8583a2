#include "read/text/body.h"

#include "kernel/task_state.h"
#include "read/text/graph.h"
#include "read/text/losses.h"
#include "read/text/stack.h"
#include "read/text/syscall.h"

enum {
    KIND_CAP = 8192, /* past it, the events are forgotten and learnt again */
    TEMPLATES_PER_EVENT = 8,
    FAILURES_BEFORE_PAUSE = 16, /* then only one line in RETRY_PERIOD is tried for a template */
    RETRY_PERIOD = 256,
};

struct event_kind {
    const struct known_event *known;
    bool names_tasks;
    bool is_special;    /* its payload decides how it is read */
    size_t field_count; /* on the latest line that was read here */
    unsigned templates, failures;
};

static struct event_kind *find_kind(struct reader *reader, struct span event)
{
    if (reader->kinds.count >= KIND_CAP)
        map_free(&reader->kinds);
    bool added;
    reader->kinds.value_size = sizeof(struct event_kind);
    struct event_kind *kind = map_put(&reader->kinds, event.at, span_size(event), &added);
    if (added) {
        kind->known = known_event_find(event);
        kind->names_tasks = event_is_among(event, "sched_switch sched_waking sched_wakeup "
                                                  "sched_wakeup_new task_rename");
        kind->is_special =
            event_is_among(event, MARKER_EVENT " 0 print bprint bputs kernel_stack user_stack "
                                               "sys_enter_* sys_exit_* funcgraph_*");
    }
    return kind;
}

static void learn(struct reader *reader, const struct line *line, struct event_kind *kind,
                  struct lesson lesson)
{
    /* Only a body that directly follows the time is ever matched. */
    if (!reader->templates || reader->is_cut || line->body.at[-1] != ':' ||
        kind->templates == TEMPLATES_PER_EVENT ||
        (++kind->failures > FAILURES_BEFORE_PAUSE && kind->failures % RETRY_PERIOD))
        return;
    lesson.line = line;
    lesson.trace = reader->feed->trace;
    lesson.kernel_version = reader->kernel_version;
    if (templates_learn(reader->templates, &lesson)) {
        kind->templates++;
        kind->failures = 0;
    }
}

/* An event that is left out needs only enough of its line to be sure which it is. */
static void learn_to_skip(struct reader *reader, const struct line *line, struct event_kind *kind,
                          struct span payload)
{
    if (kind->known ? span_is_empty(payload) : !text_begins_with_key(payload))
        return;
    const char *rest = kind->known ? payload.at : span_find(payload, "=") + 1;
    learn(reader, line, kind, (struct lesson){.action = ACTION_SKIP, .rest = rest});
}

static struct naming name_tasks(struct reader *reader)
{
    static const char *const pairs[][2] = {
        {"prev_comm", "prev_pid"}, {"next_comm", "next_pid"}, {"comm", "pid"}, {"newcomm", "pid"}};
    struct fields *fields = &reader->fields;
    struct naming naming = {0};
    for (size_t i = 0; i < COUNT_OF(pairs) && naming.count < COUNT_OF(naming.pairs); i++) {
        const struct text_field *comm = fields_find(fields, pairs[i][0]);
        const struct text_field *pid = comm ? fields_find(fields, pairs[i][1]) : NULL;
        if (!pid || pid->value.kind != VALUE_INT || comm->value.kind != VALUE_STRING)
            continue;
        struct short_text name = short_text_of(comm->text);
        tasks_name(&reader->tasks, (uint32_t)pid->value.u, &name);
        naming.pairs[naming.count].comm = (uint8_t)(comm - fields->items);
        naming.pairs[naming.count++].pid = (uint8_t)(pid - fields->items);
    }
    return naming;
}

static enum outcome read_event(struct reader *reader, const struct line *line,
                               struct event_kind *kind, struct span event, struct span payload)
{
    struct fields *fields = &reader->fields;
    char letters[TASK_STATE_ROOM];
    bool wanted = payloads_want(reader->payloads, event);
    bool parsed = wanted || kind->names_tasks || reader->is_cut;
    fields->count = 0;
    if (parsed) {
        bool fits = kind->known && known_event_parse(kind->known, payload, fields);
        if (!fits)
            fields_parse(fields, payload);
        if (reader->is_cut && ((kind->known && kind->known->is_fixed && !fits) ||
                               (!fits && fields->count < kind->field_count)))
            return LINE_CUT;
        kind->field_count = fields->count;
    }
    struct text_field *state =
        span_is(event, "sched_switch") ? fields_find(fields, "prev_state") : NULL;
    if (state && state->value.kind == VALUE_INT) {
        state->value = task_state_decode(state->value.i, reader->kernel_version, letters);
        state->hint = HINT_NONE;
    }
    reader_arrive(reader, &line->head);
    struct naming naming = kind->names_tasks ? name_tasks(reader) : (struct naming){0};
    reader_put(reader, line, event);
    if (!kind->is_special && parsed)
        learn(reader, line, kind,
              (struct lesson){.action = wanted ? ACTION_WRITE : ACTION_SKIP,
                              .event = event,
                              .fields = fields,
                              .state = state,
                              .naming = naming});
    else if (!kind->is_special)
        learn_to_skip(reader, line, kind, payload);
    return LINE_READ;
}

/* A marker if there is no `event`. */
static enum outcome read_written(struct reader *reader, const struct line *line, const char *event,
                                 struct span caller, struct span text)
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

static void read_marker(struct reader *reader, const struct line *line, struct event_kind *kind,
                        struct span text)
{
    read_written(reader, line, NULL, span_of(""), text);
    if (text.at[-1] == ' ' || text.at[-1] == '=')
        learn(reader, line, kind, (struct lesson){.action = ACTION_MARKER, .rest = text.at});
}

static bool read_special(struct reader *reader, const struct line *line, struct event_kind *kind,
                         struct span event, struct span payload)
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

static enum outcome read_named(struct reader *reader, const struct line *line, struct span event,
                               struct span payload)
{
    struct event_kind *kind = find_kind(reader, event);
    if (kind->is_special && read_special(reader, line, kind, event, payload))
        return LINE_READ;
    payload = span_trim(payload);
    if (!kind->known && is_named_printk(payload))
        return read_written(reader, line, "bprint", event, payload);
    return read_event(reader, line, kind, event, payload);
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
static enum outcome read_perf_sample(struct reader *reader, struct line *line)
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
static enum outcome read_tracer_line(struct reader *reader, const struct line *line,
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

enum outcome body_read(struct reader *reader, struct line *line)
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
        losses_read_perf(reader, line, body) ||
        (is_perf && read_perf_sample(reader, line) == LINE_READ))
        return LINE_READ;
    return read_tracer_line(reader, line, body);
}
