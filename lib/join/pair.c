#include "join/pair.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "join/flow.h"
#include "join/pair_writer.h"
#include "stream/loss.h"

enum drop {
    DROP_AT_LOSS,
    DROP_IN_GAP,
    DROP_AT_END,
    DROP_LONGEST,
    DROP_KEYLESS,
    DROP_UNTIMED,
    DROP_REPEATED,
    DROP_UNBEGUN,
    DROP_BEFORE_WINDOW,
    DROP_COUNT
};

static const struct counter_kind drop_kinds[DROP_COUNT] = {
    [DROP_AT_LOSS] = {"pairs_across_loss", "open pairs dropped because events were lost", true},
    [DROP_IN_GAP] = {"pairs_in_gap", "pairs not begun because events were being lost", true},
    [DROP_AT_END] = {"pairs_left_open",
                     "pairs still open at the end of their trace, which --open would write", false},
    [DROP_LONGEST] = {"longest_pairs_left_open",
                      "pairs still open at the end of their trace and longer than any that ended, "
                      "which --open would write",
                      true},
    [DROP_KEYLESS] = {"pair_records_without_key", "records not paired because they lack a key",
                      true},
    [DROP_UNTIMED] = {"pair_records_without_time", "records not paired because they have no time",
                      true},
    [DROP_REPEATED] = {"pair_begins_not_kept", "beginnings that --keep left out", false},
    [DROP_UNBEGUN] = {"pair_ends_unmatched", "ends with no open beginning", false},
    [DROP_BEFORE_WINDOW] = {"pair_ends_in_window",
                            "ends whose beginning may lie before the window; to keep those pairs, "
                            "cut after the join, with tk-select --from",
                            true},
};

struct binding {
    struct dialect dialect;
    bool is_marker, is_lead_in, begins, ends; /* a lead-in does not count as a marker here */
    struct key begin_key, end_key;
    struct origin *origin; /* if it begins */
};

struct pair {
    struct stage stage;
    const struct pair_options *options;
    struct side begin, end;
    struct type_cache bindings;
    struct flow flow;
    struct pair_writer out;
    struct buffer key;
    uint64_t drops[DROP_COUNT];

    /* Of the current trace. */
    struct open_set open;
    int64_t longest;
    /* Live input has its pieces written as time passes. Otherwise they wait for their pair's end,
     * which may drop them and has fields for them, and the flow puts them in order. */
    bool cuts_early;
    struct processes processes;
    struct label_store labels;
};

static void release(void *entry)
{
    origin_release(((struct binding *)entry)->origin);
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct pair *pair = (struct pair *)stage;
    struct binding *binding = type_cache_add(&pair->bindings, type, sizeof *binding);
    dialect_bind(&binding->dialect, type);
    binding->is_lead_in = type->flags & TYPE_LEAD_IN;
    binding->is_marker = type->flags & TYPE_MARKER && !binding->is_lead_in;
    binding->begins = !binding->is_marker && event_matches(pair->options->begin, type->event);
    binding->ends = !binding->is_marker && event_matches(pair->options->end, type->event);
    if (binding->is_lead_in && side_judge_lead_in(&pair->begin, type->event) == LEAD_IN_USELESS)
        binding->begins = false;
    pair->flow.is_windowed |= binding->is_lead_in;
    if (binding->is_marker || pair->options->pass)
        copier_declare(&pair->flow.out, type);
    if (binding->ends) {
        side_bind(&pair->end, type, &binding->end_key);
        pair_writer_declare(&pair->out, NULL, type);
    }
    if (binding->begins) {
        side_bind(&pair->begin, type, &binding->begin_key);
        binding->origin = origin_new(type);
        pair_writer_declare(&pair->out, type, NULL);
    }
    return true;
}

/* Writes a pair from its start to `until`, in pieces if --cut asks for them. */
static bool write_pair(struct pair *pair, const struct open_pair *open, const struct record *end,
                       int64_t until, bool is_open)
{
    struct interval when = {open->start, until};
    if (pair->options->cut) {
        const struct facts none = NO_FACTS;
        struct timeline cuts = timeline_new(&none, pair->options->cut);
        if (open->origin->type->flags & TYPE_LEAD_IN)
            when.start = MIN(timeline_piece_start(&pair->flow.timeline, when.start), until);
        timeline_advance(&cuts, when.start);
        timeline_advance(&cuts, until);
        for (int64_t cut; timeline_cut_is_due(&cuts); when.start = cut) {
            if (!timeline_take_cut(&cuts, &cut) || !writer_ok(pair->flow.out.writer))
                return false;
            pair_writer_put(&pair->out, open, end, (struct interval){when.start, cut}, is_open);
        }
    }
    pair_writer_put(&pair->out, open, end, when, is_open);
    return true;
}

static bool cut_open_pairs(struct pair *pair)
{
    struct timeline *timeline = &pair->flow.timeline;
    if (!pair->cuts_early || !pair->open.count)
        timeline_skip_cuts(timeline);
    for (int64_t cut; timeline_cut_is_due(timeline);) {
        if (!timeline_take_cut(timeline, &cut) || !writer_ok(pair->flow.out.writer))
            return false;
        for (struct open_pair *each = pair->open.first; each; each = each->later) {
            if (each->start < cut && !write_pair(pair, each, NULL, cut, false))
                return false;
            each->start = MAX(each->start, cut);
        }
    }
    return true;
}

static inline bool reach(struct pair *pair, int64_t now)
{
    timeline_advance(&pair->flow.timeline, now);
    return LIKELY(!timeline_cut_is_due(&pair->flow.timeline)) || cut_open_pairs(pair);
}

static bool end_pair(struct pair *pair, const struct binding *binding, const struct record *record,
                     int64_t ts)
{
    struct open_pair *open = open_set_find(&pair->open, &pair->key);
    if (!open) {
        pair->drops[pair->flow.is_windowed ? DROP_BEFORE_WINDOW : DROP_UNBEGUN] +=
            !binding->is_lead_in;
        return true;
    }
    /* A piece has been written up to a later time. */
    if (ts < open->start)
        return flow_refuse_order(record, ts);
    if (!binding->is_lead_in) {
        pair->longest = MAX(pair->longest, time_subtract(ts, open->start));
        pair->flow.answered_until = MAX(pair->flow.answered_until, ts);
        if (!write_pair(pair, open, record, ts, false))
            return false;
    }
    open->has_ended = true;
    if (pair->options->keep != KEEP_ALL)
        open_set_remove(&pair->open, open);
    return true;
}

static bool begin_pair(struct pair *pair, const struct binding *binding,
                       const struct record *record, int64_t ts)
{
    if (timeline_is_blind(&pair->flow.timeline, ts)) {
        pair->drops[DROP_IN_GAP]++;
        return true;
    }
    enum keep keep = pair->options->keep;
    struct open_pair *rival = keep == KEEP_STACK ? NULL : open_set_find(&pair->open, &pair->key);
    pair->drops[DROP_REPEATED] += rival && !rival->has_ended && !binding->is_lead_in;
    if (rival && keep == KEEP_FIRST)
        return true;
    if (rival)
        open_set_remove(&pair->open, rival);
    return open_set_add(&pair->open, &pair->key, binding->origin, record, ts);
}

static ALWAYS_INLINE bool see_edge(struct pair *pair, const struct binding *binding, bool is_end,
                                   const struct record *record, int64_t ts)
{
    if (!key_pack(is_end ? &binding->end_key : &binding->begin_key, record, &pair->key)) {
        pair->drops[DROP_KEYLESS] += !binding->is_lead_in;
        return true;
    }
    if (!flow_key_is_in_order(&pair->flow, &pair->key, ts))
        return flow_refuse_order(record, ts);
    return is_end ? end_pair(pair, binding, record, ts) : begin_pair(pair, binding, record, ts);
}

static bool see_marker(struct pair *pair, const struct record *record)
{
    copier_put(&pair->flow.out, record);
    if (!type_is_loss(record->type))
        return true;
    pair->drops[DROP_AT_LOSS] += pair->open.count;
    open_set_free(&pair->open);
    return flow_see_loss(&pair->flow, record);
}

static inline bool see_data(struct pair *pair, const struct binding *binding,
                            const struct record *record)
{
    const struct field *time = binding->dialect.ts;
    int64_t ts = record_int_or(record, time, 0);
    if (time && LIKELY(!binding->is_lead_in) && !reach(pair, ts))
        return false;
    processes_see(&pair->processes, &binding->dialect, record);
    if (pair->options->pass)
        copier_put(&pair->flow.out, record);
    if (!time) {
        pair->drops[DROP_UNTIMED] += (binding->begins || binding->ends) && !binding->is_lead_in;
        return true;
    }
    return (!binding->ends || see_edge(pair, binding, true, record, ts)) &&
           (!binding->begins || see_edge(pair, binding, false, record, ts));
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct pair *pair = (struct pair *)stage;
    for (struct record record; rows_next(rows, &record);) {
        const struct binding *binding = type_cache_get(&pair->bindings, record.type);
        if (!(UNLIKELY(binding->is_marker) ? see_marker(pair, &record)
                                           : see_data(pair, binding, &record)))
            return false;
    }
    return label_store_ok(&pair->labels) && writer_ok(pair->flow.out.writer);
}

static bool tick(struct stage *stage, int64_t now)
{
    return reach((struct pair *)stage, now);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct pair *pair = (struct pair *)stage;
    const struct pair_options *options = pair->options;
    pair->longest = 0;
    pair->cuts_early = stage->is_live && options->keep != KEEP_ALL;
    return flow_begin(&pair->flow, stage, segment, options->cut, options->cut);
}

static void forget_trace(struct pair *pair)
{
    open_set_free(&pair->open);
    processes_free(&pair->processes);
    label_store_free(&pair->labels);
}

/* A pair whose END was cut off by time would seem to last until the end of the trace. */
static bool check_open(const struct pair *pair)
{
    const struct map *lacks = &pair->stage.facts.lacks;
    for (const unsigned *lack = map_first(lacks); lack && pair->open.count; lack = map_next(lack)) {
        const char *event = map_key(lacks, lack, NULL);
        if (*lack & LACK_BY_TIME && (!*event || event_matches(pair->options->end, event)))
            return error_set(
                "--open cannot tell which pairs are open, since an earlier stage chose "
                "records by _ts; cut time with --from and --to");
    }
    return true;
}

static bool end_trace(struct stage *stage)
{
    struct pair *pair = (struct pair *)stage;
    struct timeline *timeline = &pair->flow.timeline;
    bool has_end = timeline_reach_end(timeline), writes = has_end && pair->options->open;
    bool ok = !writes || (check_open(pair) && cut_open_pairs(pair));
    for (const struct open_pair *each = pair->open.first; ok && each; each = each->later) {
        if (each->has_ended)
            continue;
        if (writes) {
            ok = write_pair(pair, each, NULL, MAX(timeline->latest, each->start), true);
            continue;
        }
        pair->drops[DROP_AT_END]++;
        pair->drops[DROP_LONGEST] +=
            has_end && time_subtract(timeline->latest, each->start) > pair->longest;
    }
    forget_trace(pair);
    return ok && flow_end(&pair->flow);
}

static bool finish(struct stage *stage)
{
    struct pair *pair = (struct pair *)stage;
    for (size_t i = 0; i < DROP_COUNT; i++)
        counters_add(&stage->counters, &drop_kinds[i], pair->drops[i]);
    if (stage->status == STATUS_INTERRUPTED)
        return true;
    bool ok = side_check(&pair->begin, pair->options->begin) &&
              side_check(&pair->end, pair->options->end);
    /* The counts would only bury their cause. */
    if (!ok)
        counters_free(&stage->counters);
    return ok;
}

static void close_pair(struct stage *stage)
{
    struct pair *pair = (struct pair *)stage;
    forget_trace(pair);
    type_cache_free(&pair->bindings);
    side_free(&pair->begin);
    side_free(&pair->end);
    flow_free(&pair->flow);
    pair_writer_free(&pair->out);
    buffer_free(&pair->key);
    free(pair);
}

struct stage *pair_new(struct writer *writer, const struct pair_options *options)
{
    struct pair *pair = NEW(struct pair);
    *pair = (struct pair){
        .stage = {.begin_trace = begin_trace,
                  .declare = declare,
                  .take = take,
                  .tick = tick,
                  .end_trace = end_trace,
                  .finish = finish,
                  .close = close_pair,
                  .mirror = writer},
        .options = options,
        .bindings.release = release,
        .processes.labels = &pair->labels,
    };
    side_init(&pair->begin, &options->keys.left);
    side_init(&pair->end, &options->keys.right);
    flow_init(&pair->flow, writer, &options->keys);
    pair_writer_init(&pair->out, &pair->flow.out, options, &pair->processes);
    names_want_event(&pair->stage.names, options->begin);
    names_want_event(&pair->stage.names, options->end);
    side_want(&pair->begin, &pair->stage.names, pair->begin.keys);
    side_want(&pair->end, &pair->stage.names, pair->end.keys);
    pair_writer_declare(&pair->out, NULL, NULL);
    return &pair->stage;
}
