#include "read/tracepoint/merge.h"

enum {
    RUN_LENGTH = 256,
    STEP_BYTES = 256 * 1024, /* of events */
};

/* The batch that one buffer has reached. */
struct ring_lane {
    const struct page_entry *next, *end;
    const char *pages;
    uint32_t cpu;
    const struct page_batch *batch;
};

struct ring_merge {
    struct tracepoints *events;
    struct feed *feed;
    next_page_batch *next;
    void *context;
    struct ring_lane *lanes;
    size_t lane_count;
    struct tournament order;
};

struct ring_merge *ring_merge_new(struct tracepoints *events, struct feed *feed,
                                  size_t buffer_count, next_page_batch *next, void *context)
{
    struct ring_merge *merge = NEW(struct ring_merge);
    *merge = (struct ring_merge){events,
                                 feed,
                                 next,
                                 context,
                                 mem_alloc(buffer_count, sizeof *merge->lanes),
                                 buffer_count,
                                 tournament_new(buffer_count)};
    return merge;
}

void ring_merge_free(struct ring_merge *merge)
{
    if (!merge)
        return;
    tournament_free(merge->order);
    free(merge->lanes);
    free(merge);
}

/* Enters a lane's next time, from its next batch if need be. */
static void advance(struct ring_merge *merge, size_t index)
{
    struct ring_lane *lane = &merge->lanes[index];
    while (lane->next == lane->end && (lane->batch = merge->next(merge->context, index))) {
        const struct page_batch *batch = lane->batch;
        if (batch->count)
            *lane = (struct ring_lane){batch->entries, batch->entries + batch->count,
                                       batch->pages.data, batch->cpu, batch};
    }
    if (lane->batch)
        tournament_enter(merge->order, index, lane->next->time);
    else
        tournament_end(merge->order, index);
}

void ring_merge_resume(struct ring_merge *merge)
{
    for (size_t i = 0; i < merge->lane_count; i++)
        if (!merge->lanes[i].batch)
            advance(merge, i);
}

/* Merges until the run is full, a gap comes next, or a lane needs another batch, which must wait
 * until the run has been used. The winner's time is then still to be entered. */
static size_t take_run(struct ring_merge *merge, int64_t until, struct occurrence *run,
                       size_t *bytes)
{
    struct tournament order = merge->order;
    struct ring_lane *lanes = merge->lanes;
    size_t count = 0, size = 0;
    for (size_t winner = tournament_winner(order);;) {
        struct ring_lane *lane = &lanes[winner];
        const struct page_entry *entry = lane->next;
        if (!entry->size || entry->time > until)
            break;
        const char *data = lane->pages + entry->offset;
        __builtin_prefetch(data + 32);
        run[count++] = (struct occurrence){entry->time, data, entry->size, lane->cpu};
        size += entry->size;
        if (++lane->next == lane->end || count == RUN_LENGTH)
            break;
        winner = tournament_enter(order, winner, entry[1].time);
    }
    *bytes += size;
    return count;
}

enum step ring_merge_step(struct ring_merge *merge, int64_t until)
{
    struct feed *feed = merge->feed;
    struct occurrence run[RUN_LENGTH];
    for (size_t bytes = 0; bytes < STEP_BYTES; bytes += sizeof(struct loss)) {
        if (tournament_is_over(merge->order))
            return STEP_DONE;
        struct ring_lane *lane = &merge->lanes[tournament_winner(merge->order)];
        int64_t time = lane->next->time;
        if (time > until || (feed_is_past_window(feed) && time > feed->last))
            return STEP_DONE;
        size_t count = take_run(merge, until, run, &bytes);
        if (!count) {
            struct loss loss;
            memcpy(&loss, lane->batch->losses.data + lane->next++->offset, sizeof loss);
            feed_loss(feed, loss);
        } else if (!tracepoints_put(merge->events, run, count)) {
            return STEP_FAILED;
        }
        advance(merge, tournament_winner(merge->order));
    }
    return STEP_MORE;
}
