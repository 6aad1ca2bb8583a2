#include "write/perfetto/perfetto.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "stream/type_cache.h"
#include "write/perfetto/android.h"
#include "write/perfetto/benchmark.h"
#include "write/perfetto/profiles.h"
#include "write/perfetto/repeats.h"

static const struct counter_kind untimed = {"perfetto_untimed",
                                            "records left out because they have no time", true};

struct binding {
    struct dialect dialect;
    struct kernel_binding kernel;
    struct figure figure;
    struct android_binding android;
    struct profile_binding profile;
    struct repeat_binding repeat;
    bool tells_of_tasks, shows_name, has_counters, is_benchmark;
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
    struct android android;
    struct profiles profiles;
    struct repeats repeats;
    struct list benchmark; /* pairs from the machine's records */
    struct buffer name;
    /* Markers that came before any time was known wait for the first one. */
    struct loss early_losses[BUNDLE_CPU_LIMIT];
    size_t early_count;
    int64_t latest;     /* -1 until this machine has had a time */
    int64_t release_at; /* in wall time; 0 while nothing is held back */
    bool is_live, has_drawn, has_benchmark;

    /* A trace that has ended keeps its machine until the next has shown whether it is a later
     * window of the same. */
    char *trace_name, *ended_name;
    int64_t ended_at;   /* the end of its extent */
    int64_t open_since; /* nothing is drawn before this, which is in an earlier window */
    bool is_placed;     /* the open trace has its machine */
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
    const struct field *comm = binding->dialect.current.comm;
    binding->shows_name = binding->dialect.current.pid && comm && comm->storage == STORAGE_STRING &&
                          !binding->figure.timing.start;
    binding->is_benchmark = strcmp(type->event, BENCHMARK_EVENT) == 0;
    android_bind(&binding->android, type);
    binding->profile = profiles_bind(type);
    repeats_bind(&binding->repeat, &binding->figure, &binding->dialect, type);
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
    if (record->type->flags & TYPE_TABLE && binding->figure.timing.start)
        ts = MAX(record_int(record, binding->figure.timing.start), 0);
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

static ALWAYS_INLINE void draw(struct perfetto *perfetto, const struct binding *binding,
                               const struct record *record, enum moment moment,
                               struct interval when)
{
    const struct dialect *dialect = &binding->dialect;
    int64_t ts = when.end;
    if (binding->shows_name && (binding->kernel.id || perfetto->bundles.count))
        kernel_show_name(&perfetto->kernel, dialect, record, ts);
    bool is_drawn =
        binding->kernel.id && kernel_put(&perfetto->kernel, &binding->kernel, dialect, record, ts);
    if (UNLIKELY(is_drawn && !binding->kernel.is_viewed))
        draw_vector(&perfetto->tracks, dialect, record, ts);
    if (binding->repeat.role || (is_drawn && binding->repeat.views & ~perfetto->repeats.views))
        is_drawn |= repeats_see(&perfetto->repeats, &binding->repeat, &binding->figure, dialect,
                                record, &perfetto->stage.facts, when);
    if (!is_drawn && binding->android.kind)
        is_drawn = android_put(&perfetto->android, &binding->android, record,
                               record_sighting(record, &dialect->current, ts), when);
    if (!is_drawn)
        draw_record(&perfetto->tracks, &perfetto->bundles, &binding->figure, dialect, record,
                    moment, when);
    if (UNLIKELY(binding->profile.period || binding->profile.caller))
        profiles_put(&perfetto->profiles, binding->profile, record,
                     record_sighting(record, &dialect->current, ts),
                     record_id(record, dialect->cpu));
    if (UNLIKELY(binding->tells_of_tasks))
        kernel_note_tasks(&perfetto->kernel, dialect, record, ts);
    if (UNLIKELY(binding->has_counters))
        put_counters(perfetto, binding, record, ts);
}

/* What was in force in the window before has been drawn up to that one's end, and goes on from
 * there. tk-read gives it its true time again. */
static NEVER_INLINE void draw_resumed(struct perfetto *perfetto, const struct binding *binding,
                                      const struct record *record, int64_t true_time)
{
    int64_t ts = perfetto->open_since;
    bundles_flush(&perfetto->bundles);
    perfetto->packets.aside = (struct aside){.has_true_time = true, .true_time = true_time};
    draw(perfetto, binding, record, MOMENT_POINT, (struct interval){ts, ts});
    bundles_flush(&perfetto->bundles);
    perfetto->packets.aside = (struct aside){0};
}

/* False, with an error, if Perfetto cannot hold it. */
static bool put_record(struct perfetto *perfetto, const struct binding *binding,
                       const struct record *record)
{
    static const struct counter_kind cut = {"perfetto_intervals_cut", "intervals cut at time 0",
                                            true};
    const struct dialect *dialect = &binding->dialect;
    unsigned flags = record->type->flags;
    if (UNLIKELY(dialect->event == EVENT_LOSS)) {
        struct loss loss = loss_read(record);
        put_loss(perfetto, &loss);
        return true;
    }
    if (UNLIKELY(binding->is_benchmark)) {
        benchmark_read(&perfetto->benchmark, record, &perfetto->packets);
        return true;
    }
    if (UNLIKELY(dialect->event == EVENT_STATE))
        kernel_note_tasks(&perfetto->kernel, dialect, record,
                          MAX(perfetto->stage.facts.extent.first, 0));
    struct interval when;
    enum moment moment = timing_read(&binding->figure.timing, record, &when);
    if (UNLIKELY(!moment || (flags & (TYPE_MARKER | TYPE_LEAD_IN)) == TYPE_MARKER)) {
        counters_add(&perfetto->stage.counters, &untimed, !(flags & TYPE_MARKER));
        return true;
    }
    if (UNLIKELY(when.start < 0)) {
        if (when.end < 0)
            return error_set(
                "a record of %s is before time 0, where Perfetto's times begin; read the trace "
                "with tk-read --relative",
                record->type->event);
        counters_add(&perfetto->stage.counters, &cut, 1);
        when.start = 0;
    }
    perfetto->latest = MAX(when.end, perfetto->open_since);
    perfetto->has_drawn = true;
    if (UNLIKELY(perfetto->early_count))
        put_early_losses(perfetto);
    if (UNLIKELY(when.end < perfetto->open_since) && flags & TYPE_LEAD_IN)
        draw_resumed(perfetto, binding, record, when.end);
    else
        draw(perfetto, binding, record, moment, when);
    return true;
}

/* The pairs of --meta come last, and so win. */
static void put_benchmark(struct perfetto *perfetto)
{
    const struct list *given = &perfetto->options->meta;
    Pf__Packet packet = PF__PACKET__INIT;
    Pf__Benchmark benchmark;
    for (size_t i = 0; i < given->count; i++)
        list_add(&perfetto->benchmark, given->items[i], strlen(given->items[i]));
    packet.chrome_benchmark_metadata = &benchmark;
    if (perfetto->benchmark.count &&
        benchmark_parse(&benchmark, &perfetto->benchmark, &perfetto->packets))
        packets_put(&perfetto->packets, &packet);
    list_free(&perfetto->benchmark);
    perfetto->has_benchmark = true;
}

/* Each trace is a machine of its own to the viewer, so that their CPUs and pids do not mix. */
static void end_machine(struct perfetto *perfetto)
{
    struct packets *packets = &perfetto->packets;
    if (perfetto->benchmark.count || !perfetto->has_benchmark)
        put_benchmark(perfetto);
    owners_end(&perfetto->owners);
    bundles_free(&perfetto->bundles);
    tracks_free(&perfetto->tracks);
    kernel_free(&perfetto->kernel);
    profiles_free(&perfetto->profiles);
    android_init(&perfetto->android, &perfetto->owners);
    if (perfetto->latest >= 0) {
        packets->machine++;
        packets->main_sequence = 0;
    }
    perfetto->latest = -1;
    perfetto->open_since = 0;
}

/* Nothing is known of the time between two windows, so all that is open ends with the first. */
static void begin_window(struct perfetto *perfetto)
{
    struct packets *packets = &perfetto->packets;
    Pf__Aside aside = PF__ASIDE__INIT;
    packets->aside.is_for_viewer = true;
    bundles_end_window(&perfetto->bundles, perfetto->ended_at);
    tracks_end_window(&perfetto->tracks, perfetto->ended_at);
    packets->aside.is_for_viewer = false;
    SET_FIELD(aside, begins_window, true);
    packets_put_aside(packets, &aside, -1);
    kernel_forget_shown(&perfetto->kernel); /* a lead-in tells them again, at earlier times */
    perfetto->open_since = perfetto->ended_at;
}

static void place_trace(struct perfetto *perfetto)
{
    int64_t first = perfetto->stage.facts.extent.first;
    perfetto->is_placed = true;
    if (!perfetto->ended_name)
        return;
    if (strcmp(perfetto->ended_name, perfetto->trace_name) == 0 && perfetto->latest >= 0 &&
        first >= perfetto->ended_at && first != NO_EXTENT.first)
        begin_window(perfetto);
    else
        end_machine(perfetto);
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct timing timing = timing_find(type);
    const struct field *time = timing.ts ? timing.ts : timing.start;
    (void)stage;
    return !time || !hint_counts_ticks(time->hint) ||
           error_set("Perfetto's times are nanoseconds, and " TICKS_CURE);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct perfetto *perfetto = (struct perfetto *)stage;
    struct output *output = perfetto->packets.output;
    if (UNLIKELY(!perfetto->is_placed))
        place_trace(perfetto);
    for (struct record record; rows_next(rows, &record);) {
        const struct binding *binding = type_cache_get(&perfetto->bindings, record.type);
        if (!put_record(perfetto, binding ? binding : bind(perfetto, record.type), &record))
            return false;
        owners_trim(&perfetto->owners);
        arena_clear(&perfetto->packets.arena);
    }
    if (UNLIKELY(perfetto->bundles.is_out_of_order))
        return error_set("a CPU's switches are out of time order, which would spoil its track; put "
                         "'tk-sort _trace,_ts' first");
    return !output->failure || output_flush(output);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct perfetto *perfetto = (struct perfetto *)stage;
    perfetto->is_live = segment.live;
    free(perfetto->trace_name);
    perfetto->trace_name = mem_string(segment.name ? segment.name : "");
    perfetto->is_placed = false;
    return true;
}

static void put_lack(struct packets *packets, const char *event, unsigned bits)
{
    Pf__Aside aside = PF__ASIDE__INIT;
    Pf__Interned lack = PF__INTERNED__INIT;
    SET_FIELD(lack, iid, bits);
    SET_FIELD(lack, text, bytes_of_value(value_text(event)));
    aside.lacks = &(Pf__Interned *){&lack};
    aside.n_lacks = 1;
    packets_put_aside(packets, &aside, -1);
}

/* So that analyses of the file know what was filtered out of it. */
static void put_lacks(struct perfetto *perfetto)
{
    const struct map *lacks = &perfetto->stage.facts.lacks;
    for (const unsigned *bits = map_first(lacks); bits; bits = map_next(bits)) {
        const char *event = map_key(lacks, bits, NULL);
        bool is_drawn_as_track =
            strcmp(event, "tracing_mark_write") == 0 || strncmp(event, "funcgraph_e", 11) == 0;
        put_lack(&perfetto->packets, event, *bits);
        if (is_drawn_as_track && lack_thinning(*bits))
            put_lack(&perfetto->packets, TRACK_EVENT, lack_thinning(*bits));
    }
}

static bool end_trace(struct stage *stage)
{
    struct perfetto *perfetto = (struct perfetto *)stage;
    if (!perfetto->is_placed)
        return true;
    bundles_flush(&perfetto->bundles);
    repeats_free(&perfetto->repeats);
    if (perfetto->latest >= 0)
        put_lacks(perfetto);
    counters_add(&stage->counters, &untimed, perfetto->early_count);
    perfetto->early_count = 0;
    free(perfetto->ended_name);
    perfetto->ended_name = mem_string(perfetto->trace_name);
    perfetto->ended_at = MAX(stage->facts.extent.last, perfetto->latest);
    return tracks_flush(&perfetto->tracks) && output_drain(perfetto->packets.output);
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
    bool ok = true;
    if (!perfetto->owners.held_size && !perfetto->tracks.inner.total)
        perfetto->release_at = 0;
    else if (!perfetto->release_at)
        perfetto->release_at = now + NS_PER_SECOND;
    else if (now >= perfetto->release_at)
        ok = tracks_flush(&perfetto->tracks);
    bundles_flush(&perfetto->bundles);
    packets_flush(&perfetto->packets);
    return ok;
}

static bool finish(struct stage *stage)
{
    struct perfetto *perfetto = (struct perfetto *)stage;
    struct packets *packets = &perfetto->packets;
    if (!perfetto->has_drawn && counters_find(&stage->counters, &untimed))
        return error_set("no record has a time, so there is nothing to draw; keep _ts in the "
                         "stream, and give tk-stats --every");
    end_machine(perfetto);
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
    profiles_free(&perfetto->profiles);
    tracks_free(&perfetto->tracks);
    owners_free(&perfetto->owners);
    bundles_free(&perfetto->bundles);
    packets_free(&perfetto->packets);
    type_cache_free(&perfetto->bindings);
    list_free(&perfetto->counter_events);
    list_free(&perfetto->counter_fields);
    buffer_free(&perfetto->name);
    repeats_free(&perfetto->repeats);
    list_free(&perfetto->benchmark);
    free(perfetto->trace_name);
    free(perfetto->ended_name);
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
    struct packets packets;
    packets_init(&packets, NULL, NULL, false);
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
                                     .declare = declare,
                                     .take = take,
                                     .end_trace = end_trace,
                                     .pause = pause_stage,
                                     .finish = finish,
                                     .close = close_stage};
    perfetto->options = options;
    perfetto->bindings.release = release;
    packets_init(&perfetto->packets, output, &perfetto->stage.counters, options->compress);
    bundles_init(&perfetto->bundles, &perfetto->packets);
    owners_init(&perfetto->owners, &perfetto->packets);
    tracks_init(&perfetto->tracks, &perfetto->owners);
    kernel_init(&perfetto->kernel, &perfetto->bundles, &perfetto->owners);
    android_init(&perfetto->android, &perfetto->owners);
    profiles_init(&perfetto->profiles, &perfetto->owners);
    perfetto->repeats = NO_REPEATS;
    perfetto->latest = -1;
    want_counters(perfetto);
    return &perfetto->stage;
}
