#include "sort/runs.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"

/* What a run takes while it is read, in KiB: its buffers, and more with many strings and types. A
 * merge takes as many runs as its budget allows, since each further pass copies all records. */
enum {
    LEAST_COST = 272,
    MOST_COST = 2048,
    MERGE_BUDGET = 12 * MOST_COST,
    FAN_IN = MERGE_BUDGET / LEAST_COST,
    DESCRIPTOR_SHARES = 8,
};

struct run_reader {
    struct input *input;
    struct decoder decoder;
    struct type_cache columns;
    struct copier copier;
    struct keyed head;
    struct rank rank;
    bool ended;
};

static inline bool advance(const struct order *order, struct run_reader *lane)
{
    struct record *record = &lane->head.record;
    while (UNLIKELY(!rows_next(&lane->decoder.rows, record))) {
        enum item item = decoder_read(&lane->decoder, lane->input);
        if (item == ITEM_ERROR || item == ITEM_MORE) {
            lane->ended = true;
            return item == ITEM_MORE && writer_ok(lane->copier.writer);
        }
        if (!writer_ok(lane->copier.writer))
            return false;
    }
    lane->head.columns = order_columns(order, &lane->columns, record->type);
    lane->rank = order_rank(order, record, lane->head.columns[0]);
    return true;
}

static inline bool is_before(const struct order *order, const struct run_reader *a,
                             const struct run_reader *b)
{
    if (a->rank.number != b->rank.number)
        return a->rank.number < b->rank.number;
    size_t first = a->rank.exact && b->rank.exact;
    int sign = first < order->fields->count ? order_compare(order, &a->head, &b->head, first) : 0;
    return sign ? sign < 0 : a < b;
}

/* The queue is in order but for its first lane, which moves back to its place. */
static inline void settle(const struct order *order, struct run_reader **queue,
                          struct run_reader **end)
{
    struct run_reader *lane = *queue;
    if (queue + 1 == end || !is_before(order, queue[1], lane))
        return;
    struct run_reader **place = queue + 1;
    while (end - place > 1) {
        struct run_reader **middle = place + (end - place) / 2;
        if (is_before(order, *middle, lane))
            place = middle;
        else
            end = middle;
    }
    memmove(queue, queue + 1, (size_t)(place - queue) * sizeof *queue);
    *place = lane;
}

static bool merge_lanes(const struct order *order, struct run_reader *lanes, size_t count,
                        struct outlet *outlet)
{
    struct run_reader *places[FAN_IN], **end = places + FAN_IN, **queue = end;
    for (struct run_reader *lane = lanes; lane < lanes + count; lane++) {
        if (!advance(order, lane))
            return false;
        if (!lane->ended) {
            *--queue = lane;
            settle(order, queue, end);
        }
    }
    while (queue < end) {
        struct run_reader *lane = *queue;
        outlet_put(outlet, &lane->copier, &lane->head.record);
        if (!advance(order, lane))
            return false;
        if (lane->ended)
            queue++;
        else
            settle(order, queue, end);
    }
    return true;
}

/* Merges so many runs, and closes them. */
static bool merge(const struct order *order, struct run *first, size_t count, struct outlet *outlet)
{
    struct run_reader *lanes = mem_alloc(count, sizeof *lanes);
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        decoder_init(&lanes[i].decoder);
        lanes[i].copier = copier_to(outlet->writer);
        ok = ok && (lanes[i].input = spool_input(&first[i].spool));
    }
    ok = ok && merge_lanes(order, lanes, count, outlet);
    for (size_t i = 0; i < count; i++) {
        input_close(lanes[i].input);
        decoder_free(&lanes[i].decoder);
        type_cache_free(&lanes[i].columns);
        copier_free(&lanes[i].copier);
        spool_close(&first[i].spool);
    }
    free(lanes);
    return ok;
}

static bool seal(struct run *run)
{
    /* Tables take up to four times as much in memory as in their frames. */
    size_t tables = run->spool.writer->largest_table_size / (1024 / 4);
    /* Every run keeps a file open. Under a low limit on open files a run counts as larger, so that
     * runs are merged sooner. */
    size_t files = MERGE_BUDGET * DESCRIPTOR_SHARES / (size_t)sysconf(_SC_OPEN_MAX);
    run->cost = MIN(MAX(LEAST_COST + tables, files), MOST_COST);
    return spool_seal(&run->spool);
}

/* Makes one run of those from `first` to just before `end`. */
static bool join(struct runs *runs, size_t first, size_t end)
{
    struct run *items = runs->items, joined = {.level = items[first].level + 1};
    if (!spool_open(&joined.spool))
        return false;
    struct outlet outlet = {joined.spool.writer, .room = runs->room};
    bool ok = merge(runs->order, items + first, end - first, &outlet) && seal(&joined);
    items[first] = joined;
    memmove(items + first + 1, items + end, (runs->count - end) * sizeof *items);
    runs->count -= end - first - 1;
    return ok;
}

static size_t cost_of(const struct runs *runs, size_t first, size_t end)
{
    size_t cost = 0;
    while (first < end)
        cost += runs->items[first++].cost;
    return cost;
}

bool runs_begin(struct runs *runs, struct outlet *outlet)
{
    GROW(runs->items, runs->capacity, runs->count + 1);
    struct run *run = &runs->items[runs->count++];
    *run = (struct run){0};
    bool ok = spool_open(&run->spool);
    *outlet = (struct outlet){run->spool.writer, .room = runs->room};
    return ok;
}

bool runs_end(struct runs *runs)
{
    bool ok = seal(&runs->items[runs->count - 1]);
    /* When a level has too many runs for one merge, all but its newest become one run of the next.
     */
    for (size_t newest = runs->count - 1, first = newest; ok; newest = first) {
        while (first && runs->items[first - 1].level == runs->items[newest].level)
            first--;
        if (cost_of(runs, first, newest + 1) <= MERGE_BUDGET)
            break;
        ok = join(runs, first, newest);
    }
    return ok;
}

bool runs_drain(struct runs *runs, struct outlet *outlet)
{
    /* Joins as few runs as will make the rest fit one merge: the latest, which are the smallest. */
    while (cost_of(runs, 0, runs->count) > MERGE_BUDGET) {
        size_t first = runs->count - 2;
        while (cost_of(runs, 0, first) + MOST_COST > MERGE_BUDGET &&
               cost_of(runs, first - 1, runs->count) <= MERGE_BUDGET)
            first--;
        if (!join(runs, first, runs->count))
            return false;
    }
    return merge(runs->order, runs->items, runs->count, outlet);
}

void runs_free(struct runs *runs)
{
    while (runs->count)
        spool_close(&runs->items[--runs->count].spool);
    free(runs->items);
}
