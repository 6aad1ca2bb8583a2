#include "write/perfetto/perfetto.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "stream/type_cache.h"
#include "write/perfetto/benchmark.h"
#include "write/perfetto/drawing.h"

static const struct counter_kind untimed = {"perfetto_untimed",
                                            "records left out because they have no time", true};
static const struct counter_kind negative = {
    "perfetto_before_zero", "records left out because Perfetto has no time before 0", true};

struct binding {
    struct dialect dialect;
    struct kernel_binding kernel;
    struct figure figure;
    bool tells_of_tasks, has_counters;
    /* One for each --counter, then one for each field of --counter-by. */
    struct column columns[];
};

struct perfetto {
    struct stage stage;
    const struct perfetto_options *options;
    struct list counter_events, counter_fields;
    struct type_cache bindings;
    struct packets packets;
    struct bundles bundles;
    struct owners owners;
    struct tracks tracks;
    struct kernel kernel;
    struct buffer name;
    /* Markers that came before any time was known wait for the first one. */
    struct loss early_losses[BUNDLE_CPU_LIMIT];
    size_t early_count;
    int64_t latest;     /* -1 until this trace has had a time */
    int64_t release_at; /* in wall time; 0 while nothing is held back */
    bool is_live, has_drawn;
};

static struct binding *bind(struct perfetto *perfetto, const struct type *type)
{
    const struct list *by = &perfetto->options->counter_by;
    size_t count = perfetto->counter_events.count;
    struct binding *binding = type_cache_add(
        &perfetto->bindings, type, sizeof *binding + (count + by->count) * sizeof(struct column));
    dialect_bind(&binding->dialect, type);
    kernel_bind(&binding->kernel, &binding->dialect, type);
    figure_bind(&binding->figure, type);
    enum kernel_event event = binding->dialect.event;
    binding->tells_of_tasks =
        event == EVENT_FORK || event == EVENT_NEW_TASK || event == EVENT_TASK_INFO;
    for (size_t i = 0; i < count; i++) {
        if (event_matches(perfetto->counter_events.items[i], type->event)) {
            binding->columns[i] = type_column(type, perfetto->counter_fields.items[i]);
            binding->has_counters = true;
        }
    }
    for (size_t i = 0; i < by->count; i++)
        binding->columns[count + i] = type_column(type, by->items[i]);
    return binding;
}

static void release(void *entry)
{
    figure_free(&((struct binding *)entry)->figure);
}

/* `index` is that of an array's element, or negative. */
static struct value counter_name(struct perfetto *perfetto, const struct binding *binding,
                                 const struct record *record, size_t counter, ptrdiff_t index)
{
    const struct list *by = &perfetto->options->counter_by;
    struct buffer *name = &perfetto->name;
    name->size = 0;
    buffer_format(name, "%s.%s", record->type->event, perfetto->counter_fields.items[counter]);
    if (index >= 0)
        value_format(name, value_int(index));
    for (size_t i = 0; i < by->count; i++) {
        struct value key =
            record_column(record, binding->columns[perfetto->counter_fields.count + i]);
        if (key.kind)
            buffer_format(name, " %s=", by->items[i]);
        value_format(name, key);
    }
    return value_string(name->data, name->size);
}

static void put_counters(struct perfetto *perfetto, const struct binding *binding,
                         const struct record *record, int64_t ts)
{
    static const struct counter_kind no_number = {
        "perfetto_counter_gaps", "values of a --counter left out because they are not numbers",
        true};
    /* A counter holds its value from then on, and a table's row is about the time before it. */
    if (record->type->flags & TYPE_TABLE && binding->figure.start)
        ts = MAX(record_int(record, binding->figure.start), 0);
    for (size_t i = 0; i < perfetto->counter_fields.count; i++) {
        struct column column = binding->columns[i];
        struct value rest = record_column(record, column), number = rest;
        bool is_array = value_is_array(rest);
        for (ptrdiff_t index = 0; is_array ? value_shift(&rest, &number) : !index && number.kind;
             index++) {
            if (number.kind == VALUE_STRING)
                number = value_read_fraction(number);
            if (value_is_number(number))
                draw_counter(&perfetto->tracks,
                             counter_name(perfetto, binding, record, i, is_array ? index : -1),
                             number, column.field->hint == HINT_DURATION, ts);
            else
                counters_add(&perfetto->stage.counters, &no_number, 1);
        }
    }
}

static void put_loss(struct perfetto *perfetto, const struct loss *loss)
{
    struct value time = loss->ts.kind ? loss->ts : loss->until;
    int64_t ts = time.kind == VALUE_INT ? MAX(time.i, 0) : perfetto->latest;
    if (ts >= 0) {
        /* The events before it go first, so that it is read back between the same two. */
        bundles_note_loss(&perfetto->bundles, loss->cpu, loss->until.kind ? loss->until.i : ts);
        bundles_flush(&perfetto->bundles);
        draw_loss(&perfetto->tracks, loss, ts);
    } else if (perfetto->early_count < COUNT_OF(perfetto->early_losses)) {
        perfetto->early_losses[perfetto->early_count++] = *loss;
    } else {
        counters_add(&perfetto->stage.counters, &untimed, 1);
    }
}

static void put_early_losses(struct perfetto *perfetto)
{
    for (size_t i = 0; i < perfetto->early_count; i++)
        put_loss(perfetto, &perfetto->early_losses[i]);
    perfetto->early_count = 0;
}

/* False if it has none that Perfetto can hold. An interval needs no stamp. */
static inline bool find_time(struct perfetto *perfetto, const struct binding *binding,
                             const struct record *record, int64_t *ts)
{
    const struct figure *figure = &binding->figure;
    if (LIKELY(binding->dialect.ts))
        *ts = record_int(record, binding->dialect.ts);
    else if (figure->start)
        *ts = time_add(record_int(record, figure->start), record_int(record, figure->dur));
    if (LIKELY(*ts >= 0))
        return true;
    counters_add(&perfetto->stage.counters,
                 binding->dialect.ts || figure->start ? &negative : &untimed, 1);
    return false;
}

static void put_record(struct perfetto *perfetto, const struct binding *binding,
                       const struct record *record)
{
    const struct dialect *dialect = &binding->dialect;
    int64_t ts = -1;
    if (UNLIKELY(dialect->event == EVENT_LOSS)) {
        struct loss loss = loss_read(record);
        put_loss(perfetto, &loss);
        return;
    }
    if (UNLIKELY(record->type->flags & TYPE_MARKER) || !find_time(perfetto, binding, record, &ts))
        return;
    perfetto->latest = ts;
    perfetto->has_drawn = true;
    if (UNLIKELY(perfetto->early_count))
        put_early_losses(perfetto);
    if (!binding->kernel.id ||
        !kernel_put(&perfetto->kernel, &binding->kernel, dialect, record, ts))
        draw_record(&perfetto->tracks, &perfetto->bundles, &binding->figure, dialect, record, ts);
    if (UNLIKELY(binding->tells_of_tasks))
        kernel_note_tasks(&perfetto->kernel, dialect, record, ts);
    if (UNLIKELY(binding->has_counters))
        put_counters(perfetto, binding, record, ts);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct perfetto *perfetto = (struct perfetto *)stage;
    struct output *output = perfetto->packets.output;
    for (struct record record; rows_next(rows, &record);) {
        const struct binding *binding = type_cache_get(&perfetto->bindings, record.type);
        put_record(perfetto, binding ? binding : bind(perfetto, record.type), &record);
        owners_trim(&perfetto->owners);
        arena_clear(&perfetto->packets.arena);
    }
    return !output->failure || output_flush(output);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    ((struct perfetto *)stage)->is_live = segment.live;
    return true;
}

/* Each trace is a machine of its own to the viewer, so that their CPUs and pids do not mix. */
static bool end_trace(struct stage *stage)
{
    struct perfetto *perfetto = (struct perfetto *)stage;
    struct packets *packets = &perfetto->packets;
    bundles_flush(&perfetto->bundles);
    owners_end(&perfetto->owners);
    bundles_free(&perfetto->bundles);
    tracks_free(&perfetto->tracks);
    kernel_free(&perfetto->kernel);
    counters_add(&stage->counters, &untimed, perfetto->early_count);
    perfetto->early_count = 0;
    if (perfetto->latest >= 0) {
        packets->machine++;
        packets->main_sequence = 0;
    }
    perfetto->latest = -1;
    return output_drain(packets->output);
}

/* A stored trace is not cut up by the clock, so that it always gives the same bytes. */
static bool pause_stage(struct stage *stage)
{
    struct perfetto *perfetto = (struct perfetto *)stage;
    if (!perfetto->is_live)
        return true;
    /* A recording that comes through a pipe is live too, so threads get a moment to tell their
     * process. */
    int64_t now = clock_now();
    if (!perfetto->owners.held_size)
        perfetto->release_at = 0;
    else if (!perfetto->release_at)
        perfetto->release_at = now + NS_PER_SECOND;
    else if (now >= perfetto->release_at)
        owners_release(&perfetto->owners);
    bundles_flush(&perfetto->bundles);
    packets_flush(&perfetto->packets);
    return true;
}

static bool finish(struct stage *stage)
{
    struct perfetto *perfetto = (struct perfetto *)stage;
    struct packets *packets = &perfetto->packets;
    if (!perfetto->has_drawn && counters_find(&stage->counters, &untimed))
        return error_set("no record has a time, so there is nothing to draw; keep _ts in the "
                         "stream, and give tk-stats --every");
    /* A file with no bytes would not be recognised as a trace. */
    if (!packets->sequence_count)
        packets_main_sequence(packets);
    packets_flush(packets);
    return output_flush(packets->output);
}

static void close_stage(struct stage *stage)
{
    struct perfetto *perfetto = (struct perfetto *)stage;
    kernel_free(&perfetto->kernel);
    tracks_free(&perfetto->tracks);
    owners_free(&perfetto->owners);
    bundles_free(&perfetto->bundles);
    packets_free(&perfetto->packets);
    type_cache_free(&perfetto->bindings);
    list_free(&perfetto->counter_events);
    list_free(&perfetto->counter_fields);
    buffer_free(&perfetto->name);
    free(perfetto);
}

bool perfetto_check(const struct perfetto_options *options)
{
    for (size_t i = 0; i < options->counters.count; i++) {
        const char *text = options->counters.items[i], *dot = strrchr(text, '.');
        if (!dot || dot == text || !dot[1])
            return error_set("--counter %s: write it as EVENT.FIELD", text);
    }
    if (options->counter_by.count && !options->counters.count)
        return error_set("--counter-by needs a --counter");
    Pf__Benchmark benchmark;
    struct packets packets = {0};
    bool ok = benchmark_parse(&benchmark, &options->meta, &packets);
    packets_free(&packets);
    return ok;
}

static void want_counters(struct perfetto *perfetto)
{
    const struct perfetto_options *options = perfetto->options;
    for (size_t i = 0; i < options->counters.count; i++) {
        const char *text = options->counters.items[i], *field = strrchr(text, '.') + 1;
        list_add(&perfetto->counter_events, text, (size_t)(field - 1 - text));
        list_add(&perfetto->counter_fields, field, strlen(field));
        names_want_event(&perfetto->stage.names, perfetto->counter_events.items[i]);
        names_want_field(&perfetto->stage.names, field);
    }
    for (size_t i = 0; i < options->counter_by.count; i++)
        names_want_field(&perfetto->stage.names, options->counter_by.items[i]);
}

struct stage *perfetto_new(struct output *output, const struct perfetto_options *options)
{
    struct perfetto *perfetto = NEW(struct perfetto);
    perfetto->stage = (struct stage){.begin_trace = begin_trace,
                                     .take = take,
                                     .end_trace = end_trace,
                                     .pause = pause_stage,
                                     .finish = finish,
                                     .close = close_stage};
    perfetto->options = options;
    perfetto->bindings.release = release;
    perfetto->packets = (struct packets){
        .output = output, .counters = &perfetto->stage.counters, .compress = options->compress};
    perfetto->bundles.packets = perfetto->owners.packets = &perfetto->packets;
    perfetto->tracks.owners = perfetto->kernel.owners = &perfetto->owners;
    perfetto->kernel.bundles = &perfetto->bundles;
    perfetto->latest = -1;
    want_counters(perfetto);

    Pf__Packet packet = PF__PACKET__INIT;
    Pf__Benchmark benchmark;
    packet.chrome_benchmark_metadata = &benchmark;
    if (options->meta.count && benchmark_parse(&benchmark, &options->meta, &perfetto->packets))
        packets_put(&perfetto->packets, &packet);
    return &perfetto->stage;
}
