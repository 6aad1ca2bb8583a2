#include "spans/slices.h"

/* The outermost names of a deeper stack are left out. */
enum { STACK_DEPTH_CAP = 256, STACK_SIZE_CAP = 1 << 20 };

struct span_slice {
    struct open_slice open;
    struct piece piece;      /* of the slice, or with --by-state of its stretch */
    bool is_cut;             /* its stretch goes on from a cut, in the state of its thread */
    struct buffer arguments; /* for each a hint, a name with its NUL, and a packed value */
};

static bool is_split(const struct spans *spans, const struct open_slice *slice)
{
    return spans->options.by_state && slice->nest <= NEST_THREAD_TRACK;
}

static enum span_kind kind_of(const struct open_slice *slice)
{
    return slice->nest == NEST_BINDER ? SPAN_BINDER : SPAN_SLICE;
}

/* Any field of a track event is an argument, except those that a slice has or is made from. */
static bool is_argument(const char *name)
{
    static const char *const taken[] = {"ph",
                                        "track",
                                        "track_name",
                                        "duration",
                                        "cookie",
                                        "thread_time",
                                        "thread_instruction_count"};
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (strcmp(name, taken[i]) == 0)
            return false;
    for (const struct result_column *column = span_kinds[SPAN_SLICE].columns; column->name;
         column++)
        if (strcmp(name, column->name) == 0)
            return false;
    return *name != '_';
}

static void add_arguments(struct spans *spans, struct span_slice *slice)
{
    const struct record *record = spans->edge_record;
    struct buffer *arguments = &slice->arguments;
    spans->nests.name_size -= arguments->capacity;
    for (size_t i = 0; record && i < record->type->field_count; i++) {
        const struct field *field = &record->type->fields[i];
        if (!field->storage || !is_argument(field->name))
            continue;
        buffer_add_byte(arguments, field->hint);
        buffer_add(arguments, field->name, strlen(field->name) + 1);
        value_pack(arguments, record_value(record, field));
    }
    spans->nests.name_size += arguments->capacity;
}

static struct value stack_of(struct spans *spans, const struct open_slice *slice)
{
    struct buffer *stack = &spans->scratch;
    stack->size = 0;
    for (size_t depth = 0; slice && depth < STACK_DEPTH_CAP; slice = slice->below, depth++) {
        const char *texts = slice->texts.data;
        value_unpack(&texts);
        size_t start = stack->size;
        buffer_add_u32(stack, 0);
        value_format(stack, value_unpack(&texts));
        store_u32(stack->data + start, (uint32_t)(stack->size - start - 4));
        if (stack->size > STACK_SIZE_CAP)
            return value_bytes(VALUE_STRING_ARRAY, stack->data, start);
    }
    return value_bytes(VALUE_STRING_ARRAY, stack->data, stack->size);
}

/* Adds the stack and the arguments to the held pieces, since a result_row cannot carry them. */
static void add_details(struct spans *spans, struct span_slice *slice)
{
    const struct buffer *arguments = &slice->arguments;
    if (slice->piece.ticket && spans->options.stacks)
        span_amend(spans, &slice->piece, "stack", stack_of(spans, &slice->open));
    for (const char *at = arguments->data;
         slice->piece.ticket && arguments->size && at < arguments->data + arguments->size;) {
        struct amendment argument = {at + 1, (enum hint)at[0], NO_VALUE};
        at += strlen(argument.name) + 2;
        argument.value = value_unpack(&at);
        holdback_amend(&spans->analysis.results.holdback, slice->piece.ticket, argument);
    }
}

/* A name may have been read as a number. */
static void add_name(struct spans *spans, struct result_row *row, struct value name)
{
    if (name.kind == VALUE_INT) {
        result_number(row, true, name.i);
        return;
    }
    if (name.kind && name.kind != VALUE_STRING) {
        spans->scratch.size = 0;
        value_format(&spans->scratch, name);
        name = value_string(spans->scratch.data, spans->scratch.size);
    }
    result_text(row, name);
}

static struct process add_task(struct spans *spans, struct result_row *row,
                               const struct open_slice *slice, struct value comm)
{
    struct process process =
        spans_process(spans, slice->pid.kind ? slice->pid.i : NO_PID, slice->tgid);
    struct label label = label_from_value(&spans->analysis.tracker.labels, comm);
    result_task(row, slice->pid.kind ? slice->pid.i : NO_PID, &label, process.tgid);
    return process;
}

static void write_call(struct spans *spans, struct span_slice *call, int64_t now,
                       enum ending ending)
{
    const char *texts = call->open.texts.data;
    struct value values[6] = {0};
    for (size_t i = 0; texts < call->open.texts.data + call->open.texts.size; i++)
        values[i] = value_unpack(&texts);
    struct value server_pid = values[3], server_comm = values[5];
    struct process server =
        spans_process(spans, server_pid.kind ? server_pid.i : NO_PID, values[4]);
    struct result_row row;
    if (!span_begin(spans, &row, SPAN_BINDER, &call->piece, now, ending, NOT_KNOWN))
        return;
    result_time(&row, now);
    struct process process = add_task(spans, &row, &call->open, values[0]);
    span_times(&row, &call->piece, now);
    result_number(&row, server_pid.kind, server_pid.i);
    add_name(spans, &row, server_comm);
    result_process(&row, server);
    result_process(&row, process);
    span_end(spans, &row, ending, false);
    if (ending == ENDS_AT_CUT)
        return;
    span_amend(spans, &call->piece, "server_pid", server_pid);
    span_amend(spans, &call->piece, "server_comm", server_comm);
    span_amend(spans, &call->piece, "server_process", process_name(server));
}

/* `now` is absent for a function whose trace has no times; the piece then starts at minus `dur`. */
static void write_slice(struct spans *spans, struct span_slice *slice, struct value now,
                        enum ending ending, int64_t self, struct label *state)
{
    static const char *const kinds[] = {"marker", "function", "track_event", "track_event",
                                        "async"};
    const struct open_slice *open = &slice->open;
    const char *texts = open->texts.data;
    bool has_details = spans->options.stacks || slice->arguments.size;
    struct result_row row;
    if (!span_begin(spans, &row, SPAN_SLICE, &slice->piece, now.i, ending,
                    has_details ? INT64_MAX : NOT_KNOWN))
        return;
    if (now.kind)
        result_time(&row, now.i);
    else
        result_absent(&row);
    result_number(&row, open->cpu.kind, open->cpu.i);
    struct process process = add_task(spans, &row, open, value_unpack(&texts));
    add_name(spans, &row, value_unpack(&texts));
    result_number(&row, true, open->depth);
    if (now.kind) {
        span_times(&row, &slice->piece, now.i);
    } else {
        result_absent(&row);
        result_number(&row, true, -slice->piece.start);
    }
    result_number(&row, self >= 0, self);
    result_text(&row, value_text(kinds[open->nest]));
    add_name(spans, &row, value_unpack(&texts));
    result_process(&row, process);
    if (spans->options.by_state)
        result_label(&row, state ? state : &(struct label){0});
    span_end(spans, &row, ending, true);
    if (ending == ENDS_AT_CUT && !spans->analysis.is_live)
        return;
    add_details(spans, slice);
    span_amend(spans, &slice->piece, "state", state ? label_value(state) : NO_VALUE);
    span_confirm(spans, &slice->piece);
}

static void hear(void *user, struct open_slice *open, const struct edge *edge)
{
    struct spans *spans = user;
    struct span_slice *slice = (struct span_slice *)open;
    if (edge->kind != EDGE_BEGIN)
        return;
    const struct task *task = tracker_find(&spans->analysis.tracker, open->pid.i);
    /* In a lead-in, the stretch may have begun with the thread's state. */
    if (edge->resumed.kind && is_split(spans, open) && task &&
        PHASE_BIT(task->phase) & TIMED_PHASES)
        open->resumed = MAX(open->resumed, task->since);
    slice->piece = (struct piece){open->start, 0};
    slice->is_cut = false;
    slice->arguments.size = 0;
    add_arguments(spans, slice);
}

static void end_stretch(void *user, struct open_slice *open, int64_t now)
{
    struct spans *spans = user;
    struct span_slice *slice = (struct span_slice *)open;
    if (!is_split(spans, open) || !spans_want(spans, SPAN_SLICE))
        return;
    struct task *task = tracker_find(&spans->analysis.tracker, open->pid.i);
    /* A stretch that begins inside a state begins with an event of the thread, which was running.
     */
    bool runs =
        !task || task->phase < PHASE_ASLEEP || (open->resumed > task->since && !slice->is_cut);
    struct label *state = runs                    ? &spans->running
                          : spans->state_is_false ? NULL
                                                  : spans_state_of(spans, task);
    slice->piece.start = open->resumed;
    slice->is_cut = spans->stretch_ending >= ENDS_AT_CUT && !runs;
    write_slice(spans, slice, value_int(now), spans->stretch_ending,
                time_subtract(now, open->resumed), state);
}

static void end_slice(void *user, struct open_slice *open, const struct edge *edge,
                      enum outcome outcome)
{
    struct spans *spans = user;
    struct span_slice *slice = (struct span_slice *)open;
    bool is_measured = edge->dur.kind && outcome == OUTCOME_WHOLE && !spans->options.cut &&
                       !spans->options.by_state;
    bool is_timed = open->is_timed && edge->ts.kind;
    if (outcome == OUTCOME_WHOLE && is_timed && !is_measured && edge->ts.i < open->start)
        outcome = OUTCOME_BACKWARD;
    if (is_timed && (open->nest <= NEST_THREAD_TRACK || open->nest == NEST_BINDER) &&
        !spans->options.by_state)
        spans_measure(spans, kind_of(open), open->start, edge->ts.i, outcome);
    if (!spans_keep(spans, kind_of(open), &slice->piece, open->start, outcome))
        return;
    if (edge->kind == EDGE_END && outcome == OUTCOME_WHOLE)
        add_arguments(spans, slice);
    if (is_measured) {
        /* A function's own duration is finer than the times of text, and is there without them. */
        int64_t dur = MAX(edge->dur.i, 0);
        slice->piece.start = time_subtract(edge->ts.i, dur);
        write_slice(spans, slice, edge->ts, ENDS_WHOLE, MAX(dur - open->children, 0), NULL);
    } else if (!is_timed) {
        spans->untimed++;
    } else if (open->nest == NEST_BINDER) {
        write_call(spans, slice, edge->ts.i, ending_of(outcome));
    } else if (!is_split(spans, open)) {
        write_slice(spans, slice, edge->ts, ending_of(outcome), open->self, NULL);
    }
    span_confirm(spans, &slice->piece);
}

void slices_init(struct spans *spans)
{
    struct nest_hooks hooks = {sizeof(struct span_slice), hear,
                               spans->options.by_state ? end_stretch : NULL, end_slice};
    nests_init(&spans->nests, &hooks, spans);
    spans->stretch_ending = ENDS_WHOLE;
}

bool slices_see(struct spans *spans, const struct edge_fields *fields,
                const struct dialect *dialect, const struct record *record)
{
    struct edge edge;
    if (!edges_read(fields, dialect, record, &edge) || spans->lost_nests >> edge.track.nest & 1)
        return true;
    spans->edge_record = fields->source == EDGES_TRACK_EVENT ? record : NULL;
    bool ok = nests_see(&spans->nests, &edge);
    spans->edge_record = NULL;
    return ok;
}

void slices_end_state(struct spans *spans, struct task *task, int64_t now, enum outcome outcome)
{
    spans->state_is_false = outcome != OUTCOME_WHOLE && outcome != OUTCOME_OPEN;
    for (enum nest nest = NEST_MARKER; nest <= NEST_THREAD_TRACK; nest++)
        nests_settle(&spans->nests, nests_top(&spans->nests, nest, task->pid), now);
    spans->state_is_false = false;
}

static void cut_slice(struct spans *spans, struct span_slice *slice, bool is_innermost, int64_t now,
                      enum ending ending)
{
    struct open_slice *open = &slice->open;
    bool is_known = open->resumed <= now;
    spans->cut_count++;
    if (is_innermost)
        nests_settle(&spans->nests, open, now);
    if (!open->is_timed || is_split(spans, open) || now <= slice->piece.start)
        return;
    if (open->nest == NEST_BINDER)
        write_call(spans, slice, now, ending);
    else
        write_slice(spans, slice, value_int(now), ending, open->self, NULL);
    open->self = is_known ? 0 : UNKNOWN_TOTAL;
}

void slices_cut(struct spans *spans, int64_t now, enum ending ending)
{
    spans->stretch_ending = ending;
    for (struct open_slice **top = map_first(&spans->nests.tops); top; top = map_next(top))
        for (struct open_slice *open = *top; open; open = open->below)
            cut_slice(spans, (struct span_slice *)open, open == *top, now, ending);
    spans->stretch_ending = ENDS_WHOLE;
}

void slices_free(struct spans *spans)
{
    for (size_t i = 0; i < spans->nests.slice_count; i++)
        buffer_free(&((struct span_slice *)spans->nests.slices[i])->arguments);
    nests_free(&spans->nests);
}
