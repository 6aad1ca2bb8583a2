#include "read/perfetto/merge.h"

#include "base/ahead.h"
#include "base/error.h"
#include "base/file.h"
#include "base/tournament.h"

enum { BATCH_SIZE = 96 * 1024, BATCH_DEPTH = 8, ENDED_SIZE = 256 * 1024 };
/* Decoding some events of one run at a time keeps its branches predictable. */
enum { BLOCK_LENGTH = 64 };

struct event_run {
    uint64_t serial;
    enum item_kind kind;
    struct buffer bytes;
    struct cursor unread; /* of plain events */
    struct compact compact;
    struct event_run *next_ended;
    size_t block_length;
    struct merged_item block[]; /* and two more, which are only read */
};

/* Where an open run stands in its block. */
struct run_lane {
    const struct merged_item *next, *end;
    /* Of the event after the next, if the block has one. Loading it a turn early keeps that out of
     * the chain of loads from one winner to the next. */
    int64_t later;
    struct event_run *run; /* NULL if it has ended */
};

struct item_merge {
    struct ahead *ahead;
    /* The rest belongs to the thread that fills a batch. */
    const struct input *input;
    struct sorter sorter;
    struct sorted next; /* the item that the open runs are merged up to */
    uint64_t next_serial;
    bool has_next;
    uint32_t group;
    struct run_lane *open; /* in order of arrival, which settles ties */
    size_t count, capacity;
    struct tournament tournament;
    size_t ended_size; /* in this batch */
};

static size_t take_plain(struct event_run *run)
{
    struct merged_item *item = run->block, *end = item + run->block_length;
    struct cursor unread = run->unread, bytes;
    while (item < end && bundle_next_event(&unread, &bytes) &&
           plain_event_read(&item->plain, bytes))
        item++;
    run->unread = item < end ? (struct cursor){0} : unread;
    return (size_t)(item - run->block);
}

/* False if the run has ended. */
static NEVER_INLINE bool decode_block(struct run_lane *lane)
{
    struct event_run *run = lane->run;
    size_t count = run->kind == SORTED_FTRACE ? take_plain(run)
                                              : compact_take(&run->compact, &run->block->compact,
                                                             sizeof *run->block, run->block_length);
    *lane = (struct run_lane){run->block, run->block + count, run->block[1].ts, run};
    return count;
}

static void free_runs(struct event_run *run)
{
    for (struct event_run *next; run; run = next) {
        next = run->next_ended;
        buffer_free(&run->bytes);
        compact_free(&run->compact);
        free(run);
    }
}

static void insert(struct item_merge *merge, struct run_lane lane)
{
    size_t count = 0, before = merge->count;
    GROW(merge->open, merge->capacity, before + 1);
    for (size_t i = 0; i < before; i++)
        if (merge->open[i].run)
            merge->open[count++] = merge->open[i];
    size_t at = count++;
    for (; at && merge->open[at - 1].run->serial > lane.run->serial; at--)
        merge->open[at] = merge->open[at - 1];
    merge->open[at] = lane;
    merge->count = count;
    tournament_free(merge->tournament);
    merge->tournament = tournament_new(count);
    for (size_t i = 0; i < count; i++)
        tournament_enter(merge->tournament, i, merge->open[i].next->ts);
}

static bool read_run(const struct input *input, struct run_lane *lane, size_t size,
                     struct cursor item)
{
    struct event_run *run = lane->run;
    uint64_t offset = varint_take(&item);
    char *bytes = buffer_room(&run->bytes, size);
    if (!offset)
        memcpy(bytes, item.at, size);
    else if (!file_read_at(input->fd, input->name, bytes, size, offset - 1))
        return false;
    run->unread = (struct cursor){.at = bytes, .end = bytes + size};
    return ((run->kind == SORTED_FTRACE ||
             compact_open(&run->compact, run->unread, run->kind == SORTED_WAKING)) &&
            decode_block(lane)) ||
           error_set("%s changed while it was being read", input->name);
}

static bool open_run(struct item_merge *merge, struct cursor item)
{
    uint16_t cpu = (uint16_t)varint_take(&item);
    uint8_t kind = (uint8_t)varint_take(&item);
    /* With many CPUs runs are short, and their blocks must not outweigh them. */
    size_t size = (size_t)varint_take(&item), length = MIN(size / 32 + 1, BLOCK_LENGTH);
    struct event_run *run = mem_alloc(1, sizeof *run + (length + 2) * sizeof *run->block);
    run->serial = merge->next_serial;
    run->kind = (enum item_kind)kind;
    run->block_length = length;
    for (size_t i = 0; i < length; i++)
        run->block[i] = (struct merged_item){sizeof *run->block, cpu, kind, .is_decoded = true};
    struct run_lane lane = {.run = run};
    if (!read_run(merge->input, &lane, size, item)) {
        free_runs(run);
        return false;
    }
    insert(merge, lane);
    return true;
}

static NEVER_INLINE void end_run(struct item_merge *merge, size_t index, struct merged_batch *batch)
{
    struct event_run *run = merge->open[index].run;
    tournament_end(merge->tournament, index);
    merge->open[index].run = NULL;
    merge->ended_size +=
        run->bytes.capacity + run->compact.name_capacity * sizeof *run->compact.names;
    run->next_ended = batch->ended;
    batch->ended = run;
}

/* Adds the events that come before the next item. False if the batch is full first. */
static bool add_events(struct item_merge *merge, struct merged_batch *batch)
{
    const struct tournament tournament = merge->tournament;
    bool is_last = !merge->has_next || merge->next.group != merge->group;
    int64_t ts = is_last ? INT64_MAX : merge->next.ts;
    uint64_t serial = is_last ? UINT64_MAX : merge->next_serial;
    char *at = batch->items.data + batch->items.size, *limit = batch->items.data + BATCH_SIZE;
    struct run_lane *lanes = merge->open;
    if (tournament_is_over(tournament))
        return at < limit;
    for (size_t index = tournament_winner(tournament); at < limit;) {
        struct run_lane *lane = &lanes[index];
        const struct merged_item *item = lane->next;
        int64_t later = lane->later;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a run that has ended never wins */
        if (UNLIKELY(item->ts >= ts) && (item->ts > ts || lane->run->serial > serial))
            break;
        *(struct merged_item *)(void *)at = *item;
        at += sizeof *item;
        lane->later = item[2].ts;
        if (LIKELY((lane->next = item + 1) != lane->end)) {
            index = tournament_enter(tournament, index, later);
        } else if (decode_block(lane)) {
            index = tournament_enter(tournament, index, lane->next->ts);
        } else {
            end_run(merge, index, batch);
            limit = merge->ended_size < ENDED_SIZE ? limit : at;
            if (tournament_is_over(tournament))
                break;
            index = tournament_winner(tournament);
        }
    }
    batch->items.size = (size_t)(at - batch->items.data);
    return at < limit;
}

static bool add_next(struct item_merge *merge, struct merged_batch *batch)
{
    struct sorted next = merge->next;
    enum item_kind kind = (enum item_kind) * next.bytes.at++;
    size_t size = kind == SORTED_RUN ? 0 : cursor_left(&next.bytes);
    size_t whole = (sizeof(struct merged_item) + size + 7) & ~(size_t)7;
    struct merged_item *item = (struct merged_item *)(void *)buffer_extend(&batch->items, whole);
    merge->has_next = false;
    merge->group = next.group;
    item->size = (uint32_t)whole;
    item->kind = (uint8_t)kind;
    item->is_decoded = false;
    item->sorted.ts = next.ts;
    item->sorted.group = next.group;
    item->sorted.size = (uint32_t)size;
    memcpy(item + 1, next.bytes.at, size);
    return kind != SORTED_RUN || open_run(merge, next.bytes);
}

static void release_batch(void *item)
{
    struct merged_batch *batch = item;
    buffer_free(&batch->items);
    free_runs(batch->ended);
    free(batch->failure);
}

static int64_t fill_batch(void *context, size_t lane, void *item, size_t thread)
{
    struct item_merge *merge = context;
    struct merged_batch *batch = item;
    (void)lane;
    (void)thread;
    if (batch->items.capacity > 4 * BATCH_SIZE)
        buffer_free(&batch->items);
    free_runs(batch->ended);
    batch->ended = NULL;
    batch->items.size = merge->ended_size = 0;
    buffer_room(&batch->items, BATCH_SIZE + sizeof(struct merged_item));
    for (;;) {
        if (!merge->has_next && (merge->has_next = sorter_next(&merge->sorter, &merge->next)))
            merge->next_serial = varint_take(&merge->next.bytes);
        if (merge->sorter.has_failed)
            break;
        if (!add_events(merge, batch))
            return 0;
        if (!merge->has_next)
            return AHEAD_END;
        if (!add_next(merge, batch))
            break;
    }
    batch->failure = mem_string(error_text());
    return AHEAD_END;
}

struct item_merge *item_merge_new(struct sorter *sorter, const struct input *input,
                                  bool uses_thread)
{
    struct item_merge *merge = NEW(struct item_merge);
    *merge =
        (struct item_merge){.input = input, .sorter = *sorter, .tournament = tournament_new(0)};
    *sorter = (struct sorter){0};
    merge->ahead = ahead_new((struct ahead_work){1, BATCH_DEPTH, sizeof(struct merged_batch), merge,
                                                 fill_batch, release_batch});
    ahead_open(merge->ahead, 0, 0);
    ahead_start_threads(merge->ahead, uses_thread ? 2 : 1);
    return merge;
}

const struct merged_batch *item_merge_next(struct item_merge *merge)
{
    return ahead_next(merge->ahead, 0);
}

void item_merge_free(struct item_merge *merge)
{
    if (!merge)
        return;
    ahead_free(merge->ahead);
    for (size_t i = 0; i < merge->count; i++)
        free_runs(merge->open[i].run);
    free(merge->open);
    tournament_free(merge->tournament);
    sorter_free(&merge->sorter);
    free(merge);
}
