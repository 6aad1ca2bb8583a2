#include "read/merge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/heap.h"
#include "base/int_map.h"
#include "base/interrupt.h"
#include "base/mem.h"
#include "read/refeed.h"

enum { RECORDS_A_STEP = 4096 };

/* Each trace writes a stream of its own into memory, a step at a time, and is read back from it. */
struct merge_lane {
    struct trace trace;
    struct feed feed;
    struct counters counters;
    struct buffer frames;
    struct cursor unread;
    struct decoder decoder;
    struct refeed refeed;
    struct record record;
    int64_t ts;
    size_t segment_count;
    struct facts left_out; /* not yet told, since another lane may have those events */
    struct type_cache bindings;
    struct int_map cpus;
    bool exhausted;
};

struct merge_binding {
    const struct field *cpu;
    bool is_switch;
};

/* The lane that has last switched on a CPU, and how many switches all have had there. */
struct cpu_driver {
    const struct merge_lane *lane;
    uint64_t switches;
};

/* What one lane has had on one CPU. */
struct cpu_use {
    bool has_events, has_switches;
    uint64_t switches_seen; /* cpu_driver.switches at its latest event */
    const struct merge_lane *rival;
};

struct merge {
    struct source source;
    struct feed *feed;
    struct read_options lane_options;
    struct merge_lane *lanes;
    size_t count;
    struct heap heap;
    struct int_map drivers;            /* by CPU */
    struct map events;                 /* that some lane has declared with values */
    const struct merge_lane *windowed; /* the one with a lead-in */
    bool primed;
};

static enum step refill(struct merge_lane *lane)
{
    if (lane->exhausted)
        return STEP_DONE;
    lane->frames.size = 0;
    enum step step = lane->trace.source->step(lane->trace.source);
    if (step == STEP_FAILED || !writer_flush(lane->feed.writer))
        return STEP_FAILED;
    /* Live input ends by itself on Ctrl-C, but not at the end of the window. */
    bool is_live = trace_is_live(&lane->trace), is_cut = !is_live && interrupt_seen();
    if (is_cut)
        feed_note_status(&lane->feed, STATUS_INTERRUPTED);
    lane->exhausted =
        step == STEP_DONE || is_cut || (is_live && feed_is_well_past_window(&lane->feed));
    const char *frames = buffer_text(&lane->frames);
    lane->unread = (struct cursor){.at = frames, .end = frames + lane->frames.size};
    return STEP_MORE;
}

static void learn(struct merge_lane *lane, struct fact fact)
{
    if (fact.kind == FACT_LACK && lack_is_whole((unsigned)fact.number) &&
        event_is_listed(&lane->feed.options->events, fact.text))
        facts_add(&lane->left_out, fact);
    else if (fact.kind > FACT_LAST)
        refeed_learn(&lane->refeed, fact);
}

static void tell_left_out(struct merge *merge, struct merge_lane *lane)
{
    const struct map *lacks = &lane->left_out.lacks;
    for (const unsigned *lack = map_first(lacks); lack; lack = map_next(lack)) {
        size_t size;
        const char *event = map_key(lacks, lack, &size);
        if (!map_find(&merge->events, event, size))
            refeed_learn(&lane->refeed, (struct fact){FACT_LACK, *lack, event});
    }
    facts_free(&lane->left_out);
}

/* Moves to the lane's next record. One without a time stays behind the one before it. */
static enum step advance(struct merge *merge, struct merge_lane *lane)
{
    while (!rows_next(&lane->decoder.rows, &lane->record)) {
        enum item item = decoder_next(&lane->decoder, &lane->unread);
        enum step step = item == ITEM_MORE ? refill(lane) : STEP_MORE;
        const struct type *type = lane->decoder.type;
        if (item == ITEM_TYPE)
            refeed_declare(&lane->refeed, type);
        if (item == ITEM_TYPE && type_has_values(type))
            map_put(&merge->events, type->event, strlen(type->event), NULL);
        if (item == ITEM_FACT)
            learn(lane, lane->decoder.fact);
        if (item == ITEM_TRACE_BEGIN && ++lane->segment_count > 1) {
            error_store("%s: holds several traces, which --merge cannot read side by side; name "
                        "each one, or use 'tk-sort _ts'",
                        lane->feed.trace);
            return STEP_FAILED;
        }
        if (item == ITEM_ERROR || step != STEP_MORE)
            return item == ITEM_ERROR ? STEP_FAILED : step;
    }
    int64_t ts;
    if (refeed_time(&lane->refeed, &lane->record, &ts))
        lane->ts = ts;
    return STEP_MORE;
}

static int64_t first_of(const struct merge_lane *lane)
{
    return feed_time(&lane->feed, lane->feed.first);
}

/* --relative counts from the first event of any kind, which only the lanes have seen. */
static bool prime(struct merge *merge)
{
    const struct merge_lane *earliest = NULL;
    for (size_t i = 0; i < merge->count; i++) {
        struct merge_lane *lane = &merge->lanes[i];
        enum step step = advance(merge, lane);
        if (step == STEP_FAILED)
            return false;
        if (step == STEP_MORE)
            heap_push(&merge->heap, (struct heap_entry){lane->ts, i});
        if (lane->feed.started && earliest &&
            lane->feed.writer->counts_ticks != earliest->feed.writer->counts_ticks)
            return error_set("%s and %s do not share a clock; in one, " TICKS_CURE,
                             earliest->feed.trace, lane->feed.trace);
        if (lane->feed.started && (!earliest || first_of(lane) < first_of(earliest)))
            earliest = lane;
    }
    if (earliest)
        feed_start(merge->feed, first_of(earliest));
    return merge->primed = true;
}

static const struct merge_binding *bind(struct merge_lane *lane)
{
    const struct type *type = lane->record.type;
    struct merge_binding *binding = type_cache_get(&lane->bindings, type);
    if (UNLIKELY(!binding)) {
        binding = type_cache_add(&lane->bindings, type, sizeof *binding);
        binding->cpu = type->flags & TYPE_MARKER ? NULL : type_find_int(type, "_cpu");
        binding->is_switch = event_matches("*sched_switch", type->event);
    }
    return binding;
}

/* Two traces that both have the switches of a CPU may follow each other, as rotated files do. But
 * if one has a switch between two events of the other, they are of two machines. */
static bool check_driver(struct merge *merge, struct merge_lane *lane)
{
    const struct merge_binding *binding = bind(lane);
    if (!binding->cpu)
        return true;
    int64_t cpu = record_int(&lane->record, binding->cpu);
    struct cpu_driver *driver = int_map_put(&merge->drivers, cpu);
    struct cpu_use *use = int_map_put(&lane->cpus, cpu);
    if (use->has_events && driver->lane != lane && driver->switches != use->switches_seen)
        use->rival = driver->lane;
    if (binding->is_switch)
        *driver = (struct cpu_driver){lane, driver->switches + 1};
    use->has_events = true;
    use->has_switches |= binding->is_switch;
    use->switches_seen = driver->switches;
    return !use->rival || !use->has_switches ||
           error_set("%s and %s both have switches of CPU %" PRId64 " at the same time, so they "
                     "are not of one machine; read them without --merge",
                     use->rival->feed.trace, lane->feed.trace, cpu);
}

/* The scheduler's state in a lead-in holds only at the start of its own window. */
static bool check_lead_in(struct merge *merge, struct merge_lane *lane)
{
    const struct type *type = lane->record.type;
    if (LIKELY(!(type->flags & TYPE_LEAD_IN)) || *type->event != '_')
        return true;
    /* Analyses must know now what was left out: no event will end those parts of the lead-in. */
    tell_left_out(merge, lane);
    const struct merge_lane *other = merge->windowed;
    merge->windowed = lane;
    return !other || other == lane ||
           error_set(
               "%s and %s are both windows of the scheduler; merge the whole traces, and give "
               "--from there",
               other->feed.trace, lane->feed.trace);
}

static enum step step_merge(struct source *source)
{
    struct merge *merge = (struct merge *)source;
    if (!merge->primed && !prime(merge))
        return STEP_FAILED;
    for (int i = 0; i < RECORDS_A_STEP && merge->heap.count; i++) {
        struct merge_lane *lane = &merge->lanes[merge->heap.entries[0].index];
        if (!check_driver(merge, lane) || !check_lead_in(merge, lane))
            return STEP_FAILED;
        refeed_put(&lane->refeed, &lane->record);
        enum step step = advance(merge, lane);
        if (step == STEP_FAILED)
            return step;
        if (step == STEP_DONE)
            heap_pop(&merge->heap);
        else
            heap_retime_top(&merge->heap, lane->ts);
    }
    for (size_t i = 0; !merge->heap.count && i < merge->count; i++)
        tell_left_out(merge, &merge->lanes[i]);
    return merge->heap.count ? STEP_MORE : STEP_DONE;
}

static void close_merge(struct source *source)
{
    struct merge *merge = (struct merge *)source;
    for (struct merge_lane *lane = merge->lanes; lane < merge->lanes + merge->count; lane++) {
        trace_close(&lane->trace);
        /* Only the lanes have seen the events outside the window. */
        if (merge->feed->started && lane->feed.started)
            feed_observe(merge->feed,
                         MAX(merge->feed->latest, feed_time(&lane->feed, lane->feed.latest)));
        refeed_add_counters(&lane->refeed, &lane->counters);
        feed_note_status(merge->feed, lane->feed.status);
        counters_free(&lane->counters);
        facts_free(&lane->left_out);
        refeed_free(&lane->refeed);
        type_cache_free(&lane->bindings);
        int_map_free(&lane->cpus);
        decoder_free(&lane->decoder);
        feed_free(&lane->feed);
        writer_free(lane->feed.writer);
        buffer_free(&lane->frames);
    }
    heap_free(&merge->heap);
    int_map_free(&merge->drivers);
    map_free(&merge->events);
    free(merge->lanes);
    free(merge);
}

struct source *merge_open(const struct list *paths, struct feed *feed, struct idle_hook idle,
                          bool *live)
{
    struct merge *merge = NEW(struct merge);
    merge->source = (struct source){.step = step_merge, .close = close_merge};
    merge->feed = feed;
    merge->drivers = INT_MAP_OF(struct cpu_driver);
    merge->lanes = mem_alloc(paths->count, sizeof *merge->lanes);
    /* Lanes keep the traces' own times; a window that counts from the start is applied here. */
    merge->lane_options = *feed->options;
    merge->lane_options.jobs = MAX(feed->options->jobs / (int64_t)MAX(paths->count, 1), 1);
    merge->lane_options.relative = false;
    if (feed->options->relative)
        merge->lane_options.from.given = merge->lane_options.to.given = false;
    while (merge->count < paths->count) {
        struct merge_lane *lane = &merge->lanes[merge->count];
        lane->feed = feed_new(writer_new(sink_to_buffer(&lane->frames)), &merge->lane_options,
                              paths->items[merge->count++], &lane->counters, feed->names);
        lane->ts = INT64_MIN;
        lane->left_out = NO_FACTS;
        lane->cpus = INT_MAP_OF(struct cpu_use);
        decoder_init(&lane->decoder);
        refeed_init(&lane->refeed, feed);
        if (!trace_open(&lane->trace, &lane->feed, idle)) {
            close_merge(&merge->source);
            return NULL;
        }
        *live |= trace_is_live(&lane->trace);
    }
    return &merge->source;
}
