#include "read/perf/gaps.h"

#include "stream/loss.h"

/* In a PERF_RECORD_LOST_SAMPLES: a filter dropped them, as it was asked to. */
enum { MISC_FILTERED = 1 << 15 };

struct perf_ring {
    struct value last;       /* the time of its last sample */
    struct value kept_since; /* that of its earliest, if it is overwritten */
    uint64_t told, total;    /* lost records: reported in place, and in perf's final totals */
    uint64_t breaks;         /* as at its last sample */
};

static bool add_loss(struct perf_gaps *gaps, const struct perf_layout *layout,
                     struct perf_order *order, int64_t ring, struct loss loss)
{
    loss.cpu = ring >= 0 ? value_int(ring) : NO_VALUE;
    if (loss.since.kind && loss.until.kind)
        loss.since.i = MIN(loss.since.i, loss.until.i);
    /* Where the ring is not known, neither is the gap's start. */
    if (ring == PERF_NO_RING && loss.until.kind)
        loss.since = NO_VALUE;
    loss.ts = ring == PERF_NO_RING && loss.until.kind ? loss.until : loss.since;
    struct perf_record note = perf_make_note(layout, &gaps->note, PERF_NOTE_LOSS,
                                             loss.ts.kind ? loss.ts.i : 0, &loss, sizeof loss);
    return perf_order_add(order, &note, PERF_NO_OFFSET);
}

static struct value time_value(int64_t time)
{
    return time > 0 ? value_int(time) : NO_VALUE;
}

static bool see_loss(struct perf_gaps *gaps, const struct perf_layout *layout,
                     struct perf_order *order, const struct perf_record *record)
{
    struct cursor body = perf_body(record);
    int64_t key = record->ring;
    bool is_of_ring = record->type == PERF_RECORD_LOST;
    if (is_of_ring) {
        const struct perf_id *id =
            int_map_find(&layout->ids, (int64_t)order_take(&body, 8, layout->big_endian));
        key = id && id->ring != PERF_NO_RING ? id->ring : key;
    }
    uint64_t count = order_take(&body, 8, layout->big_endian);
    struct perf_ring *ring = int_map_put(&gaps->rings, key);
    struct loss loss = {.count = value_uint(count), .until = time_value(record->time)};
    if (!is_of_ring && record->misc & MISC_FILTERED)
        return true;
    /* Without a time it is a total that perf adds at the end. With one, the hardware lost them. */
    if (!is_of_ring && !loss.until.kind) {
        ring->total += count;
        return true;
    }
    ring->told += is_of_ring ? count : 0;
    loss.since = is_of_ring ? ring->last : loss.until;
    return add_loss(gaps, layout, order, key, loss);
}

bool perf_gaps_see(struct perf_gaps *gaps, const struct perf_layout *layout,
                   struct perf_order *order, const struct perf_record *record)
{
    gaps->rings.value_size = sizeof(struct perf_ring);
    if (UNLIKELY(record->type != PERF_RECORD_SAMPLE))
        return (record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_LOST_SAMPLES) ||
               see_loss(gaps, layout, order, record);
    if (record->time == PERF_NO_TIME)
        return true;
    struct perf_ring *ring = int_map_put(&gaps->rings, record->ring);
    struct value time = value_int(record->time), since = ring->last;
    bool is_broken = ring->breaks != gaps->breaks;
    ring->last = time;
    if (UNLIKELY(record->attr->is_overwritten) &&
        (!ring->kept_since.kind || time.i < ring->kept_since.i))
        ring->kept_since = time;
    ring->breaks = gaps->breaks;
    return LIKELY(!is_broken) || add_loss(gaps, layout, order, record->ring,
                                          (struct loss){.since = since, .until = time});
}

bool perf_gaps_end(struct perf_gaps *gaps, const struct perf_layout *layout,
                   struct perf_order *order)
{
    /* Totals whose ring is not known may have been told of in any. */
    uint64_t told = 0;
    for (size_t i = 0; i < gaps->rings.count; i++)
        told += ((const struct perf_ring *)int_map_at(&gaps->rings, i))->told;
    for (size_t i = 0; i < gaps->rings.count; i++) {
        const struct perf_ring *ring = int_map_at(&gaps->rings, i);
        int64_t key = gaps->rings.keys[i];
        uint64_t untold = ring->total - MIN(ring->total, key == PERF_NO_RING ? told : ring->told);
        struct loss last = {.count = untold ? value_uint(untold) : NO_VALUE, .since = ring->last};
        if (ring->kept_since.kind &&
            !add_loss(gaps, layout, order, key, (struct loss){.until = ring->kept_since}))
            return false;
        if ((untold || ring->breaks != gaps->breaks) && !add_loss(gaps, layout, order, key, last))
            return false;
    }
    return true;
}

void perf_gaps_free(struct perf_gaps *gaps)
{
    int_map_free(&gaps->rings);
    buffer_free(&gaps->note);
}
