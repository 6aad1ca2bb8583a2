#include "join/pair.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "join/order.h"
#include "join/pair_writer.h"
#include "stream/copier.h"
#include "stream/loss.h"

/* Multiples of --cut between two records; more means a damaged time or a slip of the unit. */
enum { CUT_LIMIT = 10000000 };

enum drop {
    DROP_AT_LOSS,
    DROP_IN_GAP,
    DROP_AT_END,
    DROP_BACKWARDS,
    DROP_KEYLESS,
    DROP_UNTIMED,
    DROP_REPEATED,
    DROP_UNBEGUN,
    DROP_COUNT
};

static const struct counter_kind drop_kinds[DROP_COUNT] = {
    [DROP_AT_LOSS] = {"pairs_across_loss", "open pairs dropped because events were lost", true},
    [DROP_IN_GAP] = {"pairs_in_gap", "pairs not begun because events were being lost", true},
    [DROP_AT_END] = {"pairs_left_open",
                     "pairs still open at the end of their trace, which --open would write", true},
    [DROP_BACKWARDS] = {"pairs_backwards",
                        "pairs dropped for ending before they began, which 'tk-sort _ts' repairs",
                        true},
    [DROP_KEYLESS] = {"pair_records_without_key", "records not paired because they lack a key",
                      true},
    [DROP_UNTIMED] = {"pair_records_without_time", "records not paired because they have no time",
                      true},
    [DROP_REPEATED] = {"pair_begins_not_kept", "beginnings that --keep left out", false},
    [DROP_UNBEGUN] = {"pair_ends_unmatched", "ends with no open beginning", false},
};

struct binding {
    struct dialect dialect;
    bool is_marker, begins, ends;
    struct key begin_key, end_key;
    struct origin *origin; /* if it begins */
};

struct pair {
    struct stage stage;
    const struct pair_options *options;
    struct side begin, end;
    struct type_cache bindings;
    struct copier copier;
    struct pair_writer out;
    struct buffer key;
    uint64_t drops[DROP_COUNT];

    /* Of the current trace. */
    struct open_set open;
    struct order order;
    int64_t latest, next_cut;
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
    binding->is_marker = type->flags & TYPE_MARKER;
    binding->begins = !binding->is_marker && event_matches(pair->options->begin, type->event);
    binding->ends = !binding->is_marker && event_matches(pair->options->end, type->event);
    if (binding->is_marker || pair->options->pass)
        copier_declare(&pair->copier, type);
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

/* Only multiples below `now`: an interval may yet end at `now`, and that piece is its last. */
static bool cut_before(struct pair *pair, int64_t now)
{
    int64_t step = pair->options->cut;
    if (!pair->open.count) {
        int64_t rest = now % step;
        pair->next_cut = time_add(now, rest > 0 ? step - rest : -rest);
        return true;
    }
    if (((uint64_t)now - (uint64_t)pair->next_cut) / (uint64_t)step > CUT_LIMIT)
        return error_set("--cut would split an interval more than the limit of %d times between "
                         "two records; give it a longer time",
                         CUT_LIMIT);
    for (; pair->next_cut < now; pair->next_cut = time_add(pair->next_cut, step)) {
        for (struct interval *each = pair->open.first; each; each = each->later) {
            if (each->start >= pair->next_cut)
                continue;
            pair_writer_put(&pair->out, each, NULL, pair->next_cut, false);
            each->start = pair->next_cut;
        }
        if (!writer_ok(pair->out.writer))
            return false;
    }
    return true;
}

static inline bool reach(struct pair *pair, int64_t now)
{
    pair->latest = MAX(pair->latest, now);
    return LIKELY(now <= pair->next_cut) || cut_before(pair, now);
}

static void end_interval(struct pair *pair, const struct binding *binding,
                         const struct record *record, int64_t ts)
{
    if (!key_pack(&binding->end_key, record, &pair->key)) {
        pair->drops[DROP_KEYLESS]++;
        return;
    }
    struct interval *interval = open_set_find(&pair->open, &pair->key);
    if (!interval) {
        pair->drops[DROP_UNBEGUN]++;
        return;
    }
    if (ts >= interval->start)
        pair_writer_put(&pair->out, interval, record, ts, false);
    else
        pair->drops[DROP_BACKWARDS]++;
    open_set_remove(&pair->open, interval);
}

static bool begin_interval(struct pair *pair, const struct binding *binding,
                           const struct record *record, int64_t ts)
{
    bool has_key = key_pack(&binding->begin_key, record, &pair->key);
    if (!has_key || ts < pair->order.blind_until) {
        pair->drops[has_key ? DROP_IN_GAP : DROP_KEYLESS]++;
        return true;
    }
    enum keep keep = pair->options->keep;
    struct interval *rival = keep == KEEP_STACK ? NULL : open_set_find(&pair->open, &pair->key);
    pair->drops[DROP_REPEATED] += rival != NULL;
    if (rival && keep == KEEP_FIRST)
        return true;
    if (rival)
        open_set_remove(&pair->open, rival);
    return open_set_add(&pair->open, &pair->key, binding->origin, record, ts);
}

static void see_marker(struct pair *pair, const struct record *record)
{
    copier_put(&pair->copier, record);
    if (!type_is_loss(record->type))
        return;
    order_see_loss(&pair->order, record);
    pair->drops[DROP_AT_LOSS] += pair->open.count;
    open_set_free(&pair->open);
}

static inline bool see_data(struct pair *pair, const struct binding *binding,
                            const struct record *record)
{
    const struct field *time = binding->dialect.ts;
    int64_t ts = record_int_or(record, time, 0);
    if (time) {
        order_see(&pair->order, &pair->stage.counters, record->type, ts);
        if (!reach(pair, ts))
            return false;
    }
    processes_see(&pair->processes, &binding->dialect, record);
    if (pair->options->pass)
        copier_put(&pair->copier, record);
    if (!time) {
        pair->drops[DROP_UNTIMED] += binding->begins || binding->ends;
        return true;
    }
    if (binding->ends)
        end_interval(pair, binding, record, ts);
    return !binding->begins || begin_interval(pair, binding, record, ts);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct pair *pair = (struct pair *)stage;
    for (struct record record; rows_next(rows, &record);) {
        const struct binding *binding = type_cache_get(&pair->bindings, record.type);
        if (UNLIKELY(binding->is_marker))
            see_marker(pair, &record);
        else if (!see_data(pair, binding, &record))
            return false;
    }
    return label_store_ok(&pair->labels);
}

static bool tick(struct stage *stage, int64_t now)
{
    return reach((struct pair *)stage, now);
}

static void forget_trace(struct pair *pair)
{
    open_set_free(&pair->open);
    processes_free(&pair->processes);
    label_store_free(&pair->labels);
    pair->order = ORDER_AT_START;
    pair->latest = INT64_MIN;
    pair->next_cut = pair->options->cut ? INT64_MIN : INT64_MAX;
}

static bool end_trace(struct stage *stage)
{
    struct pair *pair = (struct pair *)stage;
    if (pair->options->open)
        for (const struct interval *each = pair->open.first; each; each = each->later)
            pair_writer_put(&pair->out, each, NULL, pair->latest, true);
    else
        pair->drops[DROP_AT_END] += pair->open.count;
    forget_trace(pair);
    return true;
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
    copier_free(&pair->copier);
    pair_writer_free(&pair->out);
    buffer_free(&pair->key);
    free(pair);
}

struct stage *pair_new(struct writer *writer, const struct pair_options *options)
{
    struct pair *pair = NEW(struct pair);
    *pair = (struct pair){
        .stage = {.declare = declare,
                  .take = take,
                  .tick = tick,
                  .end_trace = end_trace,
                  .finish = finish,
                  .close = close_pair,
                  .mirror = writer},
        .options = options,
        .begin.keys = &options->keys.left,
        .end.keys = &options->keys.right,
        .bindings.release = release,
        .copier.writer = writer,
        .out = {.writer = writer, .options = options, .processes = &pair->processes},
        .processes.labels = &pair->labels,
    };
    forget_trace(pair);
    names_want_event(&pair->stage.names, options->begin);
    names_want_event(&pair->stage.names, options->end);
    side_want(&pair->begin, &pair->stage.names, pair->begin.keys);
    side_want(&pair->end, &pair->stage.names, pair->end.keys);
    pair_writer_declare(&pair->out, NULL, NULL);
    return &pair->stage;
}
