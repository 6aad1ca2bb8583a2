#include "agg/intake.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "write/print.h"

static const struct counter_kind
    lacking = {"values_absent", "values left out because the record lacks the field", false},
    not_numbers = {"values_not_numbers", "values left out because they are not numbers", true},
    unweighed = {"records_unweighed", "records left out because they lack the weight", true},
    untimed = {"records_untimed", "records left out because they have no time", true};

/* The unit in a type that has records wins over one that was only declared. */
static void learn_hint(struct intake_field *field, const struct field *found, bool has_records)
{
    if (!found || (field->is_bound && !(has_records && found->storage)))
        return;
    field->hint =
        field->is_bound && field->hint != found->hint ? HINT_NONE : (enum hint)found->hint;
    field->is_bound = has_records && found->storage;
}

static bool check_clock(struct intake_field *field, const struct field *found)
{
    unsigned hint = found && found->storage ? found->hint : HINT_NONE;
    field->has_ticks |= hint_counts_ticks(hint);
    field->has_nanoseconds |= hint_is_temporal(hint);
    return !field->has_ticks || !field->has_nanoseconds ||
           error_set("%s is in nanoseconds in one trace, and in another " TICKS_CURE, field->name);
}

static struct intake_field *field_at(struct intake *intake, size_t i)
{
    return i < intake->key_count ? &intake->keys[i] : &intake->values[i - intake->key_count];
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct intake *intake = (struct intake *)stage;
    for (size_t i = 0; !(type->flags & TYPE_MARKER) && i < intake->key_count + intake->value_count;
         i++)
        learn_hint(field_at(intake, i), type_column(type, field_at(intake, i)->name).field, false);
    return true;
}

/* A table has no envelope, but may have been grouped by task. */
static void bind_task(struct intake_binding *binding, const struct type *type)
{
    binding->pid = type_find_int(type, "_pid");
    binding->comm = type_find(type, "_comm");
    if (!binding->pid && !binding->comm) {
        binding->pid = type_find_int(type, "pid");
        binding->comm = type_find(type, "comm");
    }
    if (binding->comm && binding->comm->storage != STORAGE_STRING)
        binding->comm = NULL;
}

const struct intake_binding *intake_bind_new(struct intake *intake, const struct type *type)
{
    size_t count = intake->key_count + intake->value_count;
    struct intake_binding *binding =
        type_cache_add(&intake->bindings, type, sizeof *binding + count * sizeof(struct column));
    binding->is_marker = type->flags & TYPE_MARKER;
    if (binding->is_marker)
        return binding;
    binding->trace = key_set_put(&intake->traces, type->trace, strlen(type->trace) + 1);
    if (binding->trace >= TRACE_NAME_LIMIT) {
        error_store("more than the limit of %d traces in one stream, or of %d MiB of their names",
                    TRACE_NAME_LIMIT, KEY_BYTES_LIMIT >> 20);
        return NULL;
    }
    intake->traces_differ |= intake->last_trace != NO_KEY && intake->last_trace != binding->trace;
    intake->last_trace = binding->trace;
    for (size_t i = 0; i < count; i++) {
        binding->columns[i] = type_column(type, field_at(intake, i)->name);
        learn_hint(field_at(intake, i), binding->columns[i].field, true);
        if (!check_clock(field_at(intake, i), binding->columns[i].field))
            return NULL;
    }
    for (size_t i = intake->key_count; i < count; i++) {
        const struct field *found = binding->columns[i].field;
        intake->lacks_self |= found && !found->storage && strcmp(found->name, "self") == 0;
    }
    group_plan_init(&binding->plan, binding->columns, intake->key_count);
    binding->values = binding->columns + intake->key_count;
    binding->timing = timing_find(type);
    const struct field *time = binding->timing.ts ? binding->timing.ts : binding->timing.start;
    if (time)
        intake->clock = hint_point(time->hint);
    bind_task(binding, type);
    return !intake->has_one_clock || check_clock(&intake->time, time) ? binding : NULL;
}

const char *intake_trace_name(const struct intake *intake, uint32_t trace)
{
    size_t size;
    return key_set_at(&intake->traces, trace, &size);
}

const char *intake_trace(const struct intake *intake)
{
    return intake->traces_differ || intake->last_trace == NO_KEY
               ? ""
               : intake_trace_name(intake, intake->last_trace);
}

void intake_describe(const struct intake *intake, struct buffer *out, const struct value *keys,
                     size_t first, size_t end, bool with_names)
{
    for (size_t i = first; i < end; i++) {
        buffer_repeat(out, ", ", i > first);
        if (with_names) {
            print_readably(out, value_text(intake->keys[i].name), HINT_NONE);
            buffer_add_byte(out, '=');
        }
        print_readably(out, keys[i].kind ? keys[i] : value_text("(absent)"), intake->keys[i].hint);
    }
}

static bool emit(struct intake *intake, int index)
{
    bool ok = intake->emit(intake, index);
    groups_clear(&intake->periods[index].groups);
    intake->periods[index].is_open = false;
    intake->has_emitted = true;
    return ok;
}

/* Emits the periods that end before `now`, or all of them, the earlier first. */
static bool emit_periods(struct intake *intake, bool all)
{
    int first = intake->periods[1].start < intake->periods[0].start;
    for (int i = 0; i < PERIOD_COUNT; i++) {
        struct period *period = &intake->periods[i ^ first];
        if (!period->is_open || !(all || period->end < intake->now))
            continue;
        struct extent told = intake->stage.facts.extent;
        int64_t last = told.last > INT64_MIN && all ? told.last : intake->now;
        period->start = MAX(period->start, MIN(told.first, intake->seen.first));
        period->end = MIN(period->end, MAX(last, intake->seen.last));
        if (!emit(intake, i ^ first))
            return false;
    }
    return true;
}

static bool tick(struct stage *stage, int64_t now)
{
    struct intake *intake = (struct intake *)stage;
    intake->now = MAX(intake->now, now);
    return emit_periods(intake, false);
}

/* Stored input can be sorted and read again. Live input cannot, so it goes on, and fails at its
 * end.
 */
static int refuse_late(struct intake *intake, const struct record *record, int64_t ts)
{
    struct buffer time = {0};
    if (intake->late++)
        return PERIOD_NONE;
    print_readably(&time, value_int(ts), intake->clock);
    error_store("time steps back to %s%s%s, into a period of --every that is finished; "
                "put 'tk-sort _ts' before this stage",
                buffer_text(&time), *record->type->trace ? " in " : "", record->type->trace);
    buffer_free(&time);
    if (intake->is_live)
        report_warning("%s", error_text());
    return intake->is_live ? PERIOD_NONE : PERIOD_FAILED;
}

int intake_place(struct intake *intake, const struct intake_binding *binding, struct record record)
{
    struct interval when;
    if (!timing_read(&binding->timing, &record, &when)) {
        intake->untimed++;
        return PERIOD_NONE;
    }
    if (!tick(&intake->stage, when.end))
        return PERIOD_FAILED;
    int64_t start = time_floor(when.end - (when.start < when.end), intake->every);
    int64_t end = time_add(start, intake->every);
    if (end < intake->now)
        return refuse_late(intake, &record, when.end);
    /* Where the trace's start was not told, an interval shows only that it came earlier. */
    if (intake->stage.facts.extent.first > when.end && when.start < when.end)
        extent_add(&intake->seen, start);
    extent_add(&intake->seen, when.end);
    struct period *periods = intake->periods;
    int index = periods[1].is_open ? periods[1].start == start
                                   : periods[0].is_open && periods[0].start != start;
    periods[index].is_open = true;
    periods[index].start = start;
    periods[index].end = end;
    return intake->current = index;
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct intake *intake = (struct intake *)stage;
    intake->is_live = segment.live;
    intake->now = INT64_MIN;
    intake->seen = NO_EXTENT;
    if (intake->every) {
        type_cache_free(&intake->bindings);
        intake->last_trace = NO_KEY;
        intake->traces_differ = false;
        for (size_t i = 0; i < intake->key_count + intake->value_count; i++) {
            struct intake_field *field = field_at(intake, i);
            field->is_bound = field->has_ticks = field->has_nanoseconds = false;
        }
    }
    return true;
}

/* The next trace has a clock of its own. */
static bool end_trace(struct stage *stage)
{
    struct intake *intake = (struct intake *)stage;
    facts_merge(&intake->facts, &stage->facts);
    return intake->conclude ? emit(intake, 0) : emit_periods(intake, true);
}

static bool finish(struct stage *stage)
{
    struct intake *intake = (struct intake *)stage;
    struct counter_kind absent = {lacking.name, lacking.text, intake->warns_of_absence};
    if (intake->lacks_self && counters_find(&stage->upstream, &unknown_self))
        return error_set(
            "self is not known for intervals that a window or --at split has cut; make "
            "them with tk-spans --by-state, or with a --cut that falls on the window's ends");
    for (size_t i = 0; i < intake->value_count; i++) {
        const struct intake_field *field = &intake->values[i];
        if (field->not_numbers && !field->has_numbers)
            return error_set("the field %s holds no numbers; tally its values with "
                             "'tk-hist --count %s', or see its type with tk-info",
                             field->name, field->name);
        counters_add_at(&stage->counters, &absent, field->absent, "field %s", field->name);
        counters_add_at(&stage->counters, &not_numbers, field->not_numbers, "field %s",
                        field->name);
    }
    if (intake->unweighed && !intake->total_weight)
        return error_set("the records to be counted lack the weight %s; tk-info lists their fields",
                         intake->values[intake->weight - 1].name);
    counters_add(&stage->counters, &unweighed, intake->unweighed);
    counters_add(&stage->counters, &untimed, intake->untimed);
    if (intake->conclude)
        return intake->conclude(intake);
    return emit_periods(intake, true) && (intake->has_emitted || emit(intake, 0)) &&
           (!intake->late ||
            error_set("the rows of --every lack %" PRIu64 " of the records, as time stepped back; "
                      "store the input, and put 'tk-sort _ts' before this stage",
                      intake->late));
}

bool intake_read_weight(struct intake *intake, struct value value, uint64_t *weight)
{
    const char *name = intake->values[intake->weight - 1].name;
    value = value.kind == VALUE_INT ? value : value_canonical(value);
    intake->unweighed += !value.kind;
    *weight = value.kind ? value.u : 0;
    if (value.kind && (value.kind != VALUE_INT || value.i < 0))
        return error_set("a weight is a whole number from 0 up, and %s is not always one; "
                         "compute one with tk-select -s",
                         name);
    return (intake->total_weight += *weight) <= INT64_MAX ||
           error_set("the sum of %s does not fit in 63 bits; scale it down with tk-select -s",
                     name);
}

struct value intake_other_number(struct intake_field *field, struct value value, bool finite)
{
    if (value.kind == VALUE_STRING)
        value = value_read_fraction(value);
    if (value.kind == VALUE_UINT ||
        (value.kind == VALUE_FLOAT && (finite ? isfinite(value.f) : !isnan(value.f)))) {
        field->has_numbers = true;
        return value;
    }
    field->absent += !value.kind;
    field->not_numbers += !!value.kind;
    return NO_VALUE;
}

void intake_init(struct intake *intake, const struct intake_calls *calls, const struct list *keys,
                 int64_t every)
{
    *intake = (struct intake){.stage = {.begin_trace = begin_trace,
                                        .declare = declare,
                                        .tick = tick,
                                        .end_trace = end_trace,
                                        .take = calls->take,
                                        .finish = finish,
                                        .close = calls->close},
                              .emit = calls->emit,
                              .every = every,
                              .now = INT64_MIN,
                              .clock = HINT_TIME,
                              .time.name = "_ts",
                              .facts = NO_FACTS,
                              .seen = NO_EXTENT,
                              .last_trace = NO_KEY};
    for (size_t i = 0; i < keys->count; i++)
        intake_add_key(intake, keys->items[i]);
    if (every)
        names_want_field(&intake->stage.names, "_ts");
}

void intake_add_key(struct intake *intake, const char *name)
{
    intake->keys[intake->key_count++].name = name;
    names_want_field(&intake->stage.names, name);
}

size_t intake_add_value(struct intake *intake, const char *name)
{
    for (size_t i = 0; i < intake->value_count; i++)
        if (strcmp(intake->values[i].name, name) == 0)
            return i;
    intake->values = mem_resize(intake->values, intake->value_count + 1, sizeof *intake->values);
    intake->values[intake->value_count] = (struct intake_field){.name = name};
    names_want_field(&intake->stage.names, name);
    return intake->value_count++;
}

void intake_weigh_by(struct intake *intake, const char *name)
{
    intake->weight = name ? 1 + intake_add_value(intake, name) : 0;
}

bool intake_check_keys(const struct list *keys, const char *const *taken)
{
    if (keys->count > GROUP_FIELD_LIMIT)
        return error_set("-g takes at most %d fields", GROUP_FIELD_LIMIT);
    for (size_t i = 0; i < keys->count; i++)
        if (list_has(&(struct list){keys->items, i, i}, keys->items[i]))
            return error_set("-g names %s twice", keys->items[i]);
    for (; taken && *taken; taken++)
        if (list_has(keys, *taken))
            return error_set("the result has a column %s of its own, so -g cannot name it; "
                             "copy the field with 'tk-select -s NAME=%s'",
                             *taken, *taken);
    return true;
}

void intake_free(struct intake *intake)
{
    for (size_t i = 0; i < PERIOD_COUNT; i++)
        groups_free(&intake->periods[i].groups);
    type_cache_free(&intake->bindings);
    key_set_free(&intake->traces);
    facts_free(&intake->facts);
    free(intake->values);
}
