#include "sort/sort.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "sort/batch.h"
#include "sort/runs.h"

/* With a head of N, the batch is cut back to N after N more records, or after this many. */
enum { CUT_PERIOD = 2048 };

struct sort {
    struct stage stage;
    const struct sort_options *options;
    struct writer *writer;
    struct copier declarations;
    struct type_cache columns;
    struct segments segments;
    bool by_time;
    uint64_t in_ticks, in_nanoseconds; /* a bit for each key */
    struct batch batch;
    struct runs runs;

    uint64_t record_count; /* without markers */
    uint64_t cut_at;       /* a count of entries in the batch */
    /* Once the head is full: its last record. A new one is kept only if it comes before this. */
    struct batch last_kept;
};

static bool write_batch(const struct batch *batch, struct outlet *outlet)
{
    enum { AHEAD = 8 };
    struct copier copier = copier_to(outlet->writer);
    for (size_t i = 0; i < batch->count && !outlet->writer->failure; i++) {
        if (i + AHEAD < batch->count)
            __builtin_prefetch(batch->rows.data + batch->entries[i + AHEAD].offset);
        struct record record = batch_record(batch, &batch->entries[i]);
        outlet_put(outlet, &copier, &record);
    }
    copier_free(&copier);
    return writer_ok(outlet->writer);
}

static void restart(struct batch *batch)
{
    const struct order *order = batch->order;
    batch_free(batch);
    batch_init(batch, order);
}

static bool spill_sorted(struct sort *sort)
{
    struct outlet outlet;
    bool ok = runs_begin(&sort->runs, &outlet) && write_batch(&sort->batch, &outlet);
    restart(&sort->batch);
    return ok && runs_end(&sort->runs);
}

static void copy_entry(struct batch *to, struct batch *from, size_t index)
{
    struct keyed keyed = batch_keyed(from, &from->entries[index]);
    batch_add(to, &keyed.record, order_rank(to->order, &keyed.record, keyed.columns[0]));
}

/* Leaves only the head and the markers in the sorted batch, and notes the last of the head. */
static void cut_to_head(struct sort *sort)
{
    struct batch *batch = &sort->batch;
    uint64_t room = sort->options->head;
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        bool is_marker = batch_record(batch, &batch->entries[i]).type->flags & TYPE_MARKER;
        if (!is_marker && !room)
            continue;
        if (!is_marker && !--room) {
            restart(&sort->last_kept);
            copy_entry(&sort->last_kept, batch, i);
        }
        batch->entries[kept++] = batch->entries[i];
    }
    batch->count = kept;
}

/* Moves the entries to a new batch, and so drops the rows and strings of all others. False if they
 * would take over half the budget. */
static bool compact(struct sort *sort)
{
    struct batch fresh;
    bool fits = true;
    batch_init(&fresh, sort->batch.order);
    for (size_t i = 0; fits && i < sort->batch.count; i++) {
        copy_entry(&fresh, &sort->batch, i);
        fits =
            !batch_is_full(&fresh, sort->options->budget / 2) && fresh.strings.count < ID_COUNT / 2;
    }
    batch_free(fits ? &sort->batch : &fresh);
    if (fits)
        sort->batch = fresh;
    return fits;
}

static void plan_cut(struct sort *sort)
{
    uint64_t head = MIN(sort->options->head, UINT32_MAX), count = sort->batch.count;
    sort->cut_at = count + MAX(MAX(head, count), CUT_PERIOD);
}

static bool make_room(struct sort *sort)
{
    bool is_cut = sort->batch.count > sort->options->head;
    batch_sort(&sort->batch);
    if (is_cut)
        cut_to_head(sort);
    bool ok = (is_cut && compact(sort)) || spill_sorted(sort);
    plan_cut(sort);
    return ok;
}

static inline bool misses_head(struct sort *sort, const struct keyed *keyed, struct rank rank)
{
    const struct batch_entry *bound = sort->last_kept.entries;
    if (!sort->last_kept.count || rank.number < bound->rank ||
        keyed->record.type->flags & TYPE_MARKER)
        return false;
    if (rank.number > bound->rank)
        return true;
    struct keyed last = batch_keyed(&sort->last_kept, bound);
    return order_compare(&sort->options->order, keyed, &last, rank.exact && bound->exact) >= 0;
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct sort *sort = (struct sort *)stage;
    const struct order *order = &sort->options->order;
    for (struct keyed keyed; rows_next(rows, &keyed.record);) {
        keyed.columns = order_columns(order, &sort->columns, keyed.record.type);
        const struct field *field = keyed.columns->field;
        if (sort->by_time && field && storage_is_int(field->storage))
            extent_add(&sort->segments.current->stamps, record_int(&keyed.record, field));
        else if (sort->by_time && keyed.record.type->flags & TYPE_LEAD_IN)
            sort->segments.current->stamps.first = INT64_MIN; /* it goes before every time */
        sort->record_count += !(keyed.record.type->flags & TYPE_MARKER);
        struct rank rank = order_rank(order, &keyed.record, *keyed.columns);
        if (misses_head(sort, &keyed, rank))
            continue;
        bool full =
            batch_is_full(&sort->batch, sort->options->budget) || sort->batch.count > sort->cut_at;
        if (UNLIKELY(full) && !make_room(sort))
            return false;
        batch_add(&sort->batch, &keyed.record, rank);
    }
    return true;
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    segments_begin(&((struct sort *)stage)->segments, segment.name);
    return true;
}

static bool end_trace(struct stage *stage)
{
    segments_end(&((struct sort *)stage)->segments, &stage->facts);
    return true;
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct sort *sort = (struct sort *)stage;
    const struct list *keys = sort->options->order.fields;
    /* The keys after `_trace` compare only records of one clock. */
    for (size_t i = 0; i < keys->count && strcmp(keys->items[i], "_trace") != 0; i++) {
        const struct field *field = type_find_int(type, keys->items[i]);
        unsigned hint = field && !(type->flags & TYPE_MARKER) ? field->hint : HINT_NONE;
        sort->in_ticks |= (uint64_t)hint_counts_ticks(hint) << i;
        sort->in_nanoseconds |= (uint64_t)hint_is_temporal(hint) << i;
        if (sort->in_ticks & sort->in_nanoseconds)
            return error_set("%s is in nanoseconds in one trace, and in another " TICKS_CURE,
                             keys->items[i]);
    }
    copier_declare(&sort->declarations, type);
    return writer_ok(sort->writer);
}

static bool write_all(struct sort *sort)
{
    struct outlet outlet = {sort->writer, sort->options->head, &sort->segments};
    batch_sort(&sort->batch);
    return sort->runs.count ? spill_sorted(sort) && runs_drain(&sort->runs, &outlet)
                            : write_batch(&sort->batch, &outlet);
}

static bool finish(struct stage *stage)
{
    struct sort *sort = (struct sort *)stage;
    struct segments *segments = &sort->segments;
    if (sort->record_count > sort->options->head)
        facts_add(&segments->facts,
                  (struct fact){FACT_LACK, LACK_BY_OTHER | (sort->by_time ? LACK_BY_TIME : 0),
                                EVERY_EVENT});
    segments_plan(segments, &sort->options->order, sort->writer, &stage->counters);
    if (!write_all(sort))
        return false;
    segments_finish(segments, sort->writer);
    return true;
}

static void close_sort(struct stage *stage)
{
    struct sort *sort = (struct sort *)stage;
    copier_free(&sort->declarations);
    type_cache_free(&sort->columns);
    segments_free(&sort->segments);
    batch_free(&sort->batch);
    batch_free(&sort->last_kept);
    runs_free(&sort->runs);
    free(sort);
}

struct stage *sort_new(struct writer *writer, const struct sort_options *options)
{
    struct sort *sort = NEW(struct sort);
    const struct list *fields = options->order.fields;
    sort->stage = (struct stage){.begin_trace = begin_trace,
                                 .declare = declare,
                                 .take = take,
                                 .end_trace = end_trace,
                                 .finish = finish,
                                 .close = close_sort};
    sort->options = options;
    sort->writer = writer;
    sort->declarations = copier_to(writer);
    sort->by_time = strcmp(fields->items[0], "_ts") == 0;
    runs_init(&sort->runs, &options->order, options->head);
    segments_init(&sort->segments);
    batch_init(&sort->batch, &options->order);
    batch_init(&sort->last_kept, &options->order);
    plan_cut(sort);
    for (size_t i = 0; i < fields->count; i++)
        names_want_field(&sort->stage.names, fields->items[i]);
    return &sort->stage;
}

struct time_sort {
    struct stage_link link;
    struct writer *writer;
};

struct time_sort *time_sort_new(struct writer *out)
{
    static char *names[] = {"_ts"};
    static const struct list keys = {names, 1, 0};
    static const struct sort_options options = {{&keys, false}, UINT64_MAX, 8 << 20};
    struct time_sort *sort = NEW(struct time_sort);
    sort->writer = writer_new(stage_link_open(&sort->link, sort_new(out, &options)));
    return sort;
}

struct writer *time_sort_writer(const struct time_sort *sort)
{
    return sort->writer;
}

bool time_sort_finish(struct time_sort *sort)
{
    return writer_flush(sort->writer) && write_all((struct sort *)sort->link.stage);
}

void time_sort_free(struct time_sort *sort)
{
    if (!sort)
        return;
    writer_free(sort->writer);
    stage_link_close(&sort->link);
    stage_close(sort->link.stage);
    free(sort);
}
