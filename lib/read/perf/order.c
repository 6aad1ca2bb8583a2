#include "read/perf/order.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/mem.h"
#include "base/sorter.h"

enum {
    OVERLAP_LIMIT = 16384,
    COPY_SIZE = 256 * 1024,
    /* The runs that are being merged share the budget. */
    MERGE_BUDGET = 2 << 20,
    BLOCK_LEAST = 1024,
    BLOCK_MOST = 64 * 1024,
};

struct perf_run {
    uint64_t offset, end;
    size_t number; /* by arrival */
    bool is_copy;
};

/* A run that is being merged. */
struct perf_lane {
    struct perf_run unread;
    char *block;
    struct span rest;          /* of the block, after the record */
    struct perf_record record; /* of a plain sample, only the bytes */
    bool is_plain;
    struct perf_plain plain;
};

struct perf_order {
    const struct perf_layout *layout;
    const char *name;
    int fd;

    int copy_fd; /* -1 while all that was copied is in `copy` */
    struct buffer copy;
    uint64_t copied;

    struct perf_run run; /* that is being added to */
    int64_t first, last; /* its times */
    struct sorter runs;  /* by their first times */

    bool has_waiting; /* the next run, which the merge has not reached */
    struct sorted waiting;
    struct heap heap;     /* of the lanes' times and numbers */
    struct int_map lanes; /* by number */
    struct perf_lane *given;

    /* The sample that was given last. It has bytes only while no other has had its time. */
    struct heap_entry latest;
    struct span latest_bytes;
    struct buffer latest_store;
};

struct perf_order *perf_order_new(const struct perf_layout *layout, int fd, const char *name)
{
    struct perf_order *order = NEW(struct perf_order);
    *order = (struct perf_order){layout, name, fd, -1, .lanes = INT_MAP_OF(struct perf_lane)};
    /* The list of runs is mostly short, and the sorter's default chunk would be most of our
     * memory. */
    order->runs.chunk_limit = 1 << 20;
    return order;
}

void perf_order_free(struct perf_order *order)
{
    if (!order)
        return;
    for (size_t i = 0; i < order->lanes.count; i++)
        free(((struct perf_lane *)int_map_at(&order->lanes, i))->block);
    int_map_free(&order->lanes);
    heap_free(&order->heap);
    sorter_free(&order->runs);
    buffer_free(&order->copy);
    buffer_free(&order->latest_store);
    if (order->copy_fd >= 0)
        close(order->copy_fd);
    free(order);
}

uint64_t perf_order_copied(const struct perf_order *order)
{
    return order->copied;
}

static bool write_copy(struct perf_order *order)
{
    size_t size = order->copy.size;
    order->copy.size = 0;
    return (order->copy_fd >= 0 || (order->copy_fd = file_scratch()) >= 0) &&
           file_write(order->copy_fd, file_scratch_name(), order->copy.data, size);
}

static bool end_run(struct perf_order *order)
{
    if (order->run.end > order->run.offset) {
        buffer_add(sorter_begin(&order->runs), &order->run, sizeof order->run);
        sorter_end(&order->runs, 0, order->first);
    }
    return !order->runs.has_failed;
}

bool perf_order_add(struct perf_order *order, const struct perf_record *record, uint64_t offset)
{
    struct perf_run *run = &order->run;
    size_t size = span_size(record->bytes);
    int64_t time = record->time == PERF_NO_TIME ? order->last : record->time;
    bool is_copy = offset == PERF_NO_OFFSET;
    if (is_copy) {
        offset = order->copied;
        order->copied += size;
        buffer_add(&order->copy, record->bytes.at, size);
        if (order->copy.size >= COPY_SIZE && !write_copy(order))
            return false;
    }
    if (UNLIKELY(time < order->last || offset != run->end || is_copy != run->is_copy)) {
        if (!end_run(order))
            return false;
        *run = (struct perf_run){offset, offset, run->number + 1, is_copy};
        order->first = time;
    }
    run->end += size;
    order->last = time;
    return true;
}

bool perf_order_seal(struct perf_order *order)
{
    if (!end_run(order) || (order->copy_fd >= 0 && !write_copy(order)) ||
        !sorter_seal(&order->runs))
        return false;
    order->has_waiting = sorter_next(&order->runs, &order->waiting);
    return !order->runs.has_failed;
}

/* The scan has checked every record, but the file is read again. */
static bool fail_as_changed(const struct perf_order *order)
{
    return error_set("%s: the file changed while it was read, or describes an event after its "
                     "first sample",
                     order->name);
}

/* Reads on until `rest` has `size` bytes. This invalidates the lane's current record. */
static NEVER_INLINE bool fill(struct perf_order *order, struct perf_lane *lane, size_t size)
{
    struct perf_run *run = &lane->unread;
    size_t kept = span_size(lane->rest);
    size_t usual = MIN(MAX(MERGE_BUDGET / order->lanes.count, BLOCK_LEAST), BLOCK_MOST);
    size_t more = (size_t)MIN(MAX(size, usual) - kept, run->end - run->offset);
    if (kept + more < size)
        return fail_as_changed(order);
    if (kept)
        memmove(lane->block, lane->rest.at, kept);
    lane->block = mem_resize(lane->block, kept + more + PADDING, 1);
    char *into = lane->block + kept;
    lane->rest = (struct span){lane->block, into + more};
    uint64_t offset = run->offset;
    run->offset += more;
    if (!run->is_copy)
        return file_read_at(order->fd, order->name, into, more, offset);
    if (order->copy_fd >= 0)
        return file_read_at(order->copy_fd, file_scratch_name(), into, more, offset);
    memcpy(into, order->copy.data + offset, more);
    return true;
}

static ALWAYS_INLINE bool advance_plainly(const struct perf_order *order, struct perf_lane *lane)
{
    if (!(lane->is_plain = perf_parse_plain(order->layout, lane->rest, &lane->plain)))
        return false;
    lane->record.bytes = (struct span){lane->rest.at, lane->rest.at + load_u16(lane->rest.at + 6)};
    lane->rest.at = lane->record.bytes.end;
    return true;
}

static bool parse(const struct perf_order *order, struct perf_lane *lane, struct span bytes)
{
    return (span_size(bytes) >= PERF_HEAD_SIZE &&
            !perf_parse(order->layout, bytes, &lane->record)) ||
           fail_as_changed(order);
}

static bool advance(struct perf_order *order, struct perf_lane *lane)
{
    if (span_size(lane->rest) < PERF_HEAD_SIZE && !fill(order, lane, PERF_HEAD_SIZE))
        return false;
    size_t size = perf_size_at(order->layout, lane->rest.at);
    if (span_size(lane->rest) < size && !fill(order, lane, size))
        return false;
    if (advance_plainly(order, lane))
        return true;
    lane->rest.at += size;
    return parse(order, lane, (struct span){lane->rest.at - size, lane->rest.at});
}

static NEVER_INLINE bool open_waiting(struct perf_order *order)
{
    struct perf_run run;
    memcpy(&run, order->waiting.bytes.at, sizeof run);
    if (order->lanes.count == OVERLAP_LIMIT)
        return error_set("%s: the stretches of its records that overlap in time are past the limit "
                         "of %d; use 'perf script --ns -i FILE | tk-read'",
                         order->name, OVERLAP_LIMIT);
    struct perf_lane *lane = int_map_put(&order->lanes, (int64_t)run.number);
    lane->unread = run;
    heap_push(&order->heap, (struct heap_entry){order->waiting.ts, run.number});
    order->has_waiting = sorter_next(&order->runs, &order->waiting);
    return !order->runs.has_failed && advance(order, lane);
}

/* Runs that begin at one time wait in the order of their numbers, so only the next matters. */
static ALWAYS_INLINE bool is_waiting_due(const struct perf_order *order)
{
    struct perf_run run;
    if (!order->has_waiting || !order->heap.count)
        return order->has_waiting;
    if (LIKELY(order->waiting.ts > order->heap.entries->time))
        return false;
    memcpy(&run, order->waiting.bytes.at, sizeof run);
    return heap_is_before((struct heap_entry){order->waiting.ts, run.number}, *order->heap.entries);
}

/* Moves on from the record that was given last. */
static bool move_on(struct perf_order *order)
{
    struct heap *heap = &order->heap;
    struct perf_lane *lane = order->given;
    order->given = NULL;
    if (lane && span_is_empty(lane->rest) && lane->unread.offset == lane->unread.end) {
        free(lane->block);
        int_map_remove(&order->lanes, (int64_t)heap->entries->index);
        heap_pop(heap);
    } else if (lane) {
        if (!advance(order, lane))
            return false;
        heap_retime_top(heap, MAX(heap->entries->time,
                                  lane->is_plain ? lane->plain.event.time : lane->record.time));
    }
    return !is_waiting_due(order) || open_waiting(order);
}

static ALWAYS_INLINE struct perf_lane *first_lane(const struct perf_order *order)
{
    struct perf_lane *lane = int_map_find(&order->lanes, (int64_t)order->heap.entries->index);
    if (!lane)
        __builtin_unreachable();
    return lane;
}

/* perf sometimes copies the end of a ring buffer's data again in its next round, so a sample comes
 * twice, in two runs. Under a coarse clock two real samples may be identical too, so a repeat
 * counts only if no other sample has that time. */
static ALWAYS_INLINE bool is_repeat(struct perf_order *order, struct span bytes)
{
    struct heap_entry first = *order->heap.entries;
    bool is_tie = first.time == order->latest.time;
    if (UNLIKELY(is_tie) && first.index != order->latest.index &&
        span_equal(bytes, order->latest_bytes))
        return true;
    order->latest = first;
    order->latest_bytes = (struct span){bytes.at, is_tie ? bytes.at : bytes.end};
    return false;
}

/* Copies the latest sample's bytes, before its lane overwrites them with another block. */
static void keep_latest(struct perf_order *order)
{
    size_t size = span_size(order->latest_bytes);
    order->latest_store.size = 0;
    char *kept = buffer_room(&order->latest_store, size + 1);
    if (size)
        memmove(kept, order->latest_bytes.at, size);
    order->latest_bytes = (struct span){kept, kept + size};
}

/* It stops where a lane needs its next block, since the samples that were taken lie in this one. */
static void take_plain(struct perf_order *order, int64_t until, struct perf_next *next)
{
    size_t count = 0, size = 0;
    until = order->has_waiting ? MIN(until, order->waiting.ts - 1) : until;
    /* No lane moves meanwhile, so most are found here by the low bits of their numbers. */
    struct perf_lane *lane = first_lane(order), *lanes[16] = {0};
    while (count < PERF_PLAIN_COUNT && lane->is_plain && lane->plain.event.time <= until) {
        next->events[count] = lane->plain.event;
        next->tgids[count] = lane->plain.pid;
        if (UNLIKELY(is_repeat(order, lane->record.bytes)))
            next->repeats++;
        else
            count++;
        size += span_size(lane->record.bytes);
        if (!advance_plainly(order, lane)) {
            order->given = lane;
            break;
        }
        heap_retime_top(&order->heap, lane->plain.event.time);
        size_t number = order->heap.entries->index;
        lane = lanes[number % COUNT_OF(lanes)];
        if (UNLIKELY(!lane || lane->unread.number != number))
            lane = lanes[number % COUNT_OF(lanes)] = first_lane(order);
    }
    next->count = count;
    next->size = size;
}

bool perf_order_next(struct perf_order *order, int64_t plain_until, struct perf_next *next)
{
    next->record = NULL;
    next->count = next->size = next->repeats = 0;
    keep_latest(order);
    if (!move_on(order))
        return false;
    if (order->heap.count)
        take_plain(order, plain_until, next);
    if (next->size || !order->heap.count)
        return true;
    struct perf_lane *lane = order->given = first_lane(order);
    next->size = span_size(lane->record.bytes);
    if (lane->is_plain && !parse(order, lane, lane->record.bytes))
        return false;
    next->repeats = lane->record.type == PERF_RECORD_SAMPLE && lane->record.time != PERF_NO_TIME &&
                    is_repeat(order, lane->record.bytes);
    next->record = next->repeats ? NULL : &lane->record;
    return true;
}
