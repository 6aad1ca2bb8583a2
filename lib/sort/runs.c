#include "sort/runs.h"

#include <stdlib.h>

#include "base/mem.h"

/* A run that is being read can take 2 MB, for its strings and buffers. */
enum { FAN_IN = 12 };

struct lane {
    struct input *input;
    struct decoder decoder;
    struct type_cache columns;
    struct copier copier;
    struct keyed head;
    struct rank rank;
    bool ended;
};

static inline bool advance(const struct order *order, struct lane *lane)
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

static inline bool is_before(const struct order *order, const struct lane *a, const struct lane *b)
{
    if (a->rank.number != b->rank.number)
        return a->rank.number < b->rank.number;
    size_t first = a->rank.exact && b->rank.exact;
    int sign = first < order->fields->count ? order_compare(order, &a->head, &b->head, first) : 0;
    return sign ? sign < 0 : a < b;
}

/* The queue is in order but for its first lane, which moves back to its place. */
static inline void settle(const struct order *order, struct lane **queue, struct lane **end)
{
    struct lane *lane = *queue;
    if (queue + 1 == end || !is_before(order, queue[1], lane))
        return;
    struct lane **place = queue + 1;
    while (end - place > 1) {
        struct lane **middle = place + (end - place) / 2;
        if (is_before(order, *middle, lane))
            place = middle;
        else
            end = middle;
    }
    for (; queue < place; queue++)
        *queue = queue[1];
    *queue = lane;
}

static bool merge_lanes(const struct order *order, struct lane *lanes, size_t count,
                        struct outlet *outlet)
{
    struct lane *places[FAN_IN], **end = places + FAN_IN, **queue = end;
    for (struct lane *lane = lanes; lane < lanes + count; lane++) {
        if (!advance(order, lane))
            return false;
        if (!lane->ended) {
            *--queue = lane;
            settle(order, queue, end);
        }
    }
    while (queue < end) {
        struct lane *lane = *queue;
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

/* Merges the last `count` runs, and removes them. */
static bool merge_last(struct runs *runs, size_t count, struct outlet *outlet)
{
    struct lane lanes[FAN_IN] = {0};
    struct run *first = runs->items + runs->count - count;
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        decoder_init(&lanes[i].decoder);
        lanes[i].copier.writer = outlet->writer;
        ok = ok && (lanes[i].input = spool_input(&first[i].spool));
    }
    ok = ok && merge_lanes(runs->order, lanes, count, outlet);
    for (size_t i = 0; i < count; i++) {
        input_close(lanes[i].input);
        decoder_free(&lanes[i].decoder);
        type_cache_free(&lanes[i].columns);
        copier_free(&lanes[i].copier);
        spool_close(&first[i].spool);
    }
    runs->count -= count;
    return ok;
}

static bool join_last(struct runs *runs, size_t count)
{
    struct run joined = {.level = runs->items[runs->count - count].level + 1};
    if (!spool_open(&joined.spool))
        return false;
    bool ok = merge_last(runs, count, &(struct outlet){joined.spool.writer, .room = runs->room}) &&
              spool_seal(&joined.spool);
    runs->items[runs->count++] = joined;
    return ok;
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
    bool ok = spool_seal(&runs->items[runs->count - 1].spool);
    /* The newest stays out, so that input of just FAN_IN runs is merged only once. */
    struct run newest = runs->items[--runs->count];
    while (ok && runs->count >= FAN_IN &&
           runs->items[runs->count - FAN_IN].level == runs->items[runs->count - 1].level)
        ok = join_last(runs, FAN_IN);
    runs->items[runs->count++] = newest;
    return ok;
}

bool runs_drain(struct runs *runs, struct outlet *outlet)
{
    while (runs->count > FAN_IN)
        if (!join_last(runs, MIN(runs->count - FAN_IN + 1, FAN_IN)))
            return false;
    return merge_last(runs, runs->count, outlet);
}

void runs_free(struct runs *runs)
{
    while (runs->count)
        spool_close(&runs->items[--runs->count].spool);
    free(runs->items);
}
