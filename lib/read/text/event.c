#include "read/text/event.h"

#include "kernel/task_state.h"
#include "read/text/process_dump.h"

enum {
    KIND_CAP = 8192, /* past it, the events are forgotten and learnt again */
    TEMPLATES_PER_EVENT = 8,
    FAILURES_BEFORE_PAUSE = 16, /* then only one line in RETRY_PERIOD is tried for a template */
    RETRY_PERIOD = 256,
    FIRST_WITH_FIELDS_OPTION = 604,
};

struct event_kind *event_kind_of(struct text_reader *reader, struct span event)
{
    if (reader->kinds.count >= KIND_CAP)
        map_free(&reader->kinds);
    bool added;
    reader->kinds.value_size = sizeof(struct event_kind);
    struct event_kind *kind = map_put(&reader->kinds, event.at, span_size(event), &added);
    if (added) {
        kind->known = known_event_find(event);
        kind->renaming = known_renaming_find(event);
        kind->names_tasks = tasks_event_names(event);
        kind->is_special =
            event_is_among(event, MARKER_EVENT
                           " 0 print bprint bputs kernel_stack user_stack "
                           "sys_enter_* sys_exit_* funcgraph_* fgraph_retaddr_entry") ||
            span_ends(event, "_" MARKER_EVENT);
    }
    return kind;
}

/* Without a blank after the name's colon, a template could take a line of another event. */
static bool has_plain_name(const struct line *line)
{
    struct span body = line->body;
    return span_ends(span_take_token(&body), ":");
}

void event_learn(struct text_reader *reader, const struct line *line, struct event_kind *kind,
                 struct template_sample sample)
{
    /* Only a body that directly follows the time is ever matched. */
    if (!reader->templates || reader->is_cut || line->body.at[-1] != ':' ||
        kind->address == ADDRESS_FOLLOWS || !has_plain_name(line) ||
        kind->templates == TEMPLATES_PER_EVENT ||
        (++kind->failures > FAILURES_BEFORE_PAUSE && kind->failures % RETRY_PERIOD))
        return;
    sample.line = line;
    sample.trace = reader->feed->trace;
    sample.kernel_version = reader->kernel_version;
    if (templates_learn(reader->templates, &sample)) {
        kind->templates++;
        kind->failures = 0;
    }
}

static struct naming name_tasks(struct text_reader *reader)
{
    struct fields *fields = &reader->fields;
    struct naming naming = {0};
    for (const struct naming_fields *pair = tasks_naming_fields;
         pair->name && naming.count < COUNT_OF(naming.pairs); pair++) {
        const struct text_field *comm = fields_find(fields, pair->name);
        const struct text_field *pid = comm ? fields_find(fields, pair->pid) : NULL;
        if (!pid || pid->value.kind != VALUE_INT || comm->value.kind != VALUE_STRING)
            continue;
        struct short_text name =
            short_text_of((struct span){comm->value.bytes, comm->value.bytes + comm->value.size});
        comm_learn(&reader->tasks, (uint32_t)pid->value.u, &name);
        naming.pairs[naming.count].comm = (uint8_t)(comm - fields->items);
        naming.pairs[naming.count++].pid = (uint8_t)(pid - fields->items);
    }
    return naming;
}

/* Some kernels' task_rename has no `pid`, and is about the line's own task. */
static bool rename_own_task(struct text_reader *reader, const struct head *head)
{
    const struct text_field *comm = fields_find(&reader->fields, "newcomm");
    if (!comm)
        return false;
    struct short_text name = short_text_of(comm->text);
    comm_learn(&reader->tasks, (uint32_t)head->pid, &name);
    return true;
}

/* Whether a line that has no newline holds less than any earlier one of its kind. */
static bool lacks_its_end(const struct event_kind *kind, const struct fields *fields,
                          struct span payload, bool is_misfit)
{
    return fields->count + 1 < kind->fewest_fields || span_ends(payload, "=") ||
           (is_misfit && kind->known->traits & KNOWN_FIXED && !kind->has_misfits);
}

/* A vendor's kernel may add numbers to a known event. Any other template from a line that fits no
 * known layout might take lines that do. */
static bool is_only_extended(const struct fields *fields, const struct text_field *state)
{
    for (const struct text_field *field = fields->items; field < fields->items + fields->count;
         field++)
        if (field->form != FORM_INTEGER && field->form != FORM_NAME && field != state)
            return false;
    return fields->count && fields->items[fields->count - 1].form == FORM_INTEGER;
}

/* Makes `prev_state` the kernel's letters, and returns it; NULL if there is none. */
static const struct text_field *decode_state(struct text_reader *reader, char room[TASK_STATE_ROOM])
{
    struct text_field *state = fields_find(&reader->fields, "prev_state");
    if (state && state->value.kind == VALUE_INT) {
        /* Only the option `fields` prints a number twice. */
        bool is_recent = !reader->kernel_version && span_ends(state->text, ")");
        state->value = task_state_decode(
            state->value.i, is_recent ? FIRST_WITH_FIELDS_OPTION : reader->kernel_version, room);
        state->hint = HINT_NONE;
    } else if (state && is_plugin_state(state)) {
        state->value = span_value(mend_plugin_state(state->text));
    }
    return state;
}

static enum line_outcome parse_event(struct text_reader *reader, const struct line *line,
                                     struct event_kind *kind, struct span event,
                                     struct span payload, const struct perf_address *address)
{
    struct fields *fields = &reader->fields;
    char letters[TASK_STATE_ROOM];
    bool is_misfit = kind->known && !known_event_parse(kind->known, payload, fields);
    if (is_misfit || !kind->known)
        fields_parse(fields, payload);
    if (reader->is_cut && lacks_its_end(kind, fields, payload, is_misfit))
        return LINE_CUT;
    kind->has_misfits |= is_misfit;
    if (!kind->fewest_fields || fields->count + 1 < kind->fewest_fields)
        kind->fewest_fields = fields->count + 1;

    struct template_sample sample = {.event = event, .fields = fields};
    sample.action = payloads_want(reader->payloads, event) ? ACTION_WRITE : ACTION_SKIP;
    /* What trace-cmd could not print has the true names, and decimal numbers. */
    if (kind->renaming && !span_begins(payload, "[FAILED TO PARSE]"))
        known_rename(kind->renaming, fields);
    if (kind->known && kind->known->traits & KNOWN_DURATIONS)
        known_scale_durations(event, fields);
    bool is_switch = span_is(event, "sched_switch");
    if (is_switch)
        sample.state = decode_state(reader, letters);
    if (address)
        perf_add_address(fields, address);
    reader_arrive(reader, &line->head);
    if (kind->names_tasks)
        sample.naming = name_tasks(reader);
    bool renames =
        kind->names_tasks && !sample.naming.count && rename_own_task(reader, &line->head);
    bool has_process = is_switch && reader->knows_tgids;
    if (has_process)
        process_dump_add_fields(reader);
    reader_put(reader, line, event);
    if (!kind->is_special && !renames && !has_process &&
        (!is_misfit || is_only_extended(fields, sample.state)))
        event_learn(reader, line, kind, sample);
    return LINE_READ;
}

/* An event that is left out needs only enough of its line to be sure which it is. */
static enum line_outcome skip_event(struct text_reader *reader, const struct line *line,
                                    struct event_kind *kind, struct span payload)
{
    reader_arrive(reader, &line->head);
    if (line->head.traits & HEAD_HAS_TS)
        feed_observe(reader->feed, line->head.ts);
    if (kind->is_special || (kind->known ? span_is_empty(payload) : !text_begins_with_key(payload)))
        return LINE_READ;
    const char *rest = kind->known ? payload.at : span_find(payload, "=") + 1;
    event_learn(reader, line, kind, (struct template_sample){.action = ACTION_SKIP, .rest = rest});
    return LINE_READ;
}

enum line_outcome event_read(struct text_reader *reader, const struct line *line,
                             struct event_kind *kind, struct span event, struct span payload,
                             const struct perf_address *address)
{
    if (kind->names_tasks || reader->is_cut || payloads_want(reader->payloads, event))
        return parse_event(reader, line, kind, event, payload, address);
    return skip_event(reader, line, kind, payload);
}
