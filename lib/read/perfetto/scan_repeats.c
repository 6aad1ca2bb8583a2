/* Most track events repeat an earlier one of their sequence to the byte, but for the thread's time,
 * which is the extra counter that they begin with. So the items of short ones are remembered. */
#include "base/mem.h"
#include "read/perfetto/scan.h"
#include "read/perfetto/short_key.h"

enum { REPEAT_BITS = 10, REPEAT_ITEM_LIMIT = 104, EXTRA_COUNTER_VALUES = 12 };

struct track_repeat {
    struct short_key key;
    uint64_t counter; /* its uuid */
    int32_t writer;
    uint32_t counter_version;
    uint8_t size, counter_at; /* in the item; the latter is 0 if it has no counter */
    char item[REPEAT_ITEM_LIMIT];
};

/* False unless the event's item depends on nothing but its key and that counter. */
static bool remember(struct scan *scan, struct track_repeat *repeat, const Pf__TrackEvent *event,
                     bool has_counter, struct cursor item)
{
    const struct buffer *counters = &scan->sequence->counter_tracks[0];
    if (cursor_left(&item) > REPEAT_ITEM_LIMIT || event->has_timestamp_delta_us ||
        event->timestamp_absolute_us || event->has_counter_value ||
        event->has_double_counter_value || event->n_extra_double_counter_values ||
        event->n_extra_counter_track_uuids || event->n_extra_counter_values != has_counter)
        return false;
    uint64_t uuid = has_counter ? load_u64(counters->data) : 0;
    const struct track_counter *counter = has_counter ? scan_counter(scan, uuid) : NULL;
    /* Whether `_cpu` or `_pid` is an argument depends on its value. A NUL becomes a `_`. */
    if (counter && (counter->total.kind == VALUE_FLOAT ||
                    (counter->name_size && (*counter->name == '_' || !*counter->name))))
        return false;
    struct track_head head;
    memcpy(&head, item.at, TRACK_HEAD_SIZE);
    repeat->counter = uuid;
    repeat->writer = scan->writer;
    repeat->counter_version = scan->catalog->counter_version;
    repeat->size = (uint8_t)cursor_left(&item);
    /* It is the last of the arguments. */
    size_t after = head.names_size + (head.has_rest ? (size_t)TRACK_REST_SIZE : 0);
    repeat->counter_at = counter ? (uint8_t)(repeat->size - after - sizeof(int64_t)) : 0;
    memcpy(repeat->item, item.at, repeat->size);
    return true;
}

static ALWAYS_INLINE bool put_repeat(struct scan *scan, const struct track_repeat *repeat,
                                     struct stamp time, int64_t count)
{
    if (UNLIKELY(repeat->writer != scan->writer ||
                 repeat->counter_version != scan->catalog->counter_version))
        return false;
    struct track_counter *counter = repeat->counter_at ? scan_counter(scan, repeat->counter) : NULL;
    if (counter && UNLIKELY(counter->total.kind == VALUE_FLOAT))
        return false;
    struct buffer *item = scan_begin_track(scan, time);
    char *to = memcpy(buffer_room(item, sizeof repeat->item), repeat->item, sizeof repeat->item);
    item->size += repeat->size;
    if (counter)
        store_u64(to + repeat->counter_at, scan_count(counter, value_int(count)).u);
    scan_end(scan, true);
    return true;
}

void scan_track_event(struct scan *scan, struct span bytes, const struct stamp *stamp)
{
    struct cursor rest = {bytes.at, bytes.end, false}, item;
    bool has_counter = wire_take_tag(&rest, EXTRA_COUNTER_VALUES, WIRE_VARINT);
    int64_t count = has_counter ? (int64_t)varint_take(&rest) : 0;
    struct track_repeat *repeat = NULL;
    struct short_key key;
    if (LIKELY(stamp && !rest.overrun && cursor_left(&rest) <= SHORT_KEY_LIMIT)) {
        if (UNLIKELY(!scan->repeats))
            scan->repeats = mem_alloc(1 << REPEAT_BITS, sizeof *scan->repeats);
        key = short_key_of(rest, scan->sequence->version << 1 | has_counter);
        repeat = &scan->repeats[short_key_slot(&key, REPEAT_BITS)];
        if (short_key_equals(&repeat->key, &key) && put_repeat(scan, repeat, *stamp, count))
            return;
    }
    Pf__TrackEvent event;
    uint64_t skipped = scan->skipped;
    if (scan_unpack_track(scan, &event, bytes) && scan_put_track(scan, &event, stamp, &item)) {
        if (repeat && scan->skipped == skipped && remember(scan, repeat, &event, has_counter, item))
            repeat->key = key;
        scan_end(scan, true);
    }
}
