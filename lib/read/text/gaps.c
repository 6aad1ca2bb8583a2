#include "read/text/gaps.h"

enum {
    PENDING_GAP_LIMIT = 16384,
    /* With no header, a CPU that has not been seen may come at any time. One whose first events
     * were overwritten begins within what the other CPUs' buffers held. */
    HEADERLESS_SIZE = 32 << 20,
};

void gaps_init(struct gaps *gaps, uint64_t lines_before)
{
    gaps->due = UINT64_MAX;
    gaps->known.value_size = sizeof(struct gap);
    gaps->lines = lines_before;
}

void gaps_free(struct gaps *gaps)
{
    heap_free(&gaps->order);
    int_map_free(&gaps->known);
}

void gaps_add(struct gaps *gaps, struct gap gap)
{
    *(struct gap *)int_map_add(&gaps->known, (int64_t)gaps->added) = gap;
    heap_push(&gaps->order, (struct heap_entry){(int64_t)gap.line, gaps->added++});
    gaps->due = MIN(gaps->due, gap.line);
}

struct gap *gaps_first(struct gaps *gaps)
{
    return int_map_find(&gaps->known, (int64_t)gaps->order.entries[0].index);
}

void gaps_remove_first(struct gaps *gaps)
{
    int_map_remove(&gaps->known, (int64_t)gaps->order.entries[0].index);
    heap_pop(&gaps->order);
    gaps->due = gaps->order.count ? (uint64_t)gaps->order.entries[0].time : UINT64_MAX;
}

bool gaps_are_full(const struct gaps *gaps)
{
    return gaps->order.count >= PENDING_GAP_LIMIT;
}

/* `next` is the event that follows the notices, or NULL. */
static void end_gaps(struct gaps *gaps, const struct line_sighting *next)
{
    for (struct gap *gap = gaps->unended; gap < gaps->unended + gaps->unended_count; gap++) {
        if (next && (!gap->loss.cpu.kind || (next->has_cpu && next->ring == gap->ring)))
            gap->loss.until = next->ts;
        gaps_add(gaps, *gap);
    }
    gaps->unended_count = 0;
}

void gaps_stop_waiting(struct gaps *gaps)
{
    end_gaps(gaps, NULL);
}

static void see_loss(struct gaps *gaps, const struct line_sighting *seen, uint64_t line)
{
    struct gap gap = {line - 1, seen->ring, {.count = seen->count}};
    if (seen->has_cpu) {
        gap.line = gaps->rings[seen->ring].line;
        gap.loss.cpu = value_int(seen->cpu);
        gap.loss.ts = gap.loss.since = gaps->rings[seen->ring].ts;
    }
    gaps->last_notice = line;
    if (gaps->unended_count == UNENDED_GAP_LIMIT)
        end_gaps(gaps, NULL);
    gaps->unended[gaps->unended_count++] = gap;
}

static void see_event(struct gaps *gaps, const struct line_sighting *seen, uint64_t line)
{
    if (line >= gaps->last_notice)
        end_gaps(gaps, seen);
    /* perf overwrites nothing. */
    gaps->knows_rings |= seen->is_perf;
    if (!seen->has_cpu || line <= gaps->rings[seen->ring].line)
        return;
    gaps->rings[seen->ring] = (struct last_event){line, seen->ts};
    gaps->ring_count = MAX(gaps->ring_count, (size_t)seen->ring + 1);
    if (!gaps->knows_rings && seen->ring < FIRST_INSTANCE_RING)
        gaps->awaited_count = MAX(gaps->awaited_count, seen->ring);
}

static void see(struct gaps *gaps, const struct line_sighting *seen, uint64_t line)
{
    if (seen->sight == SIGHT_HEADER) {
        gaps->is_recording = gaps->knows_rings = true;
        gaps->awaited_count = (size_t)MIN(seen->count.i, TEXT_CPU_LIMIT);
    }
    if (seen->sight == SIGHT_LOSS)
        see_loss(gaps, seen, line);
    /* perf tells of a loss in a line that has a time. */
    if (seen->sight == SIGHT_EVENT || seen->ts.kind)
        see_event(gaps, seen, line);
}

static void add_partial(struct gaps *gaps, const char *at, const char *end)
{
    size_t size = MIN((size_t)(end - at), sizeof gaps->partial - gaps->partial_size);
    memcpy(gaps->partial + gaps->partial_size, at, size);
    gaps->partial_size += size;
}

static void see_partial(struct gaps *gaps)
{
    struct line_sighting seen =
        sighting_of((struct span){gaps->partial, gaps->partial + gaps->partial_size});
    gaps->partial_size = 0;
    see(gaps, &seen, ++gaps->lines);
}

void gaps_survey(struct gaps *gaps, struct span text, struct span lines, size_t line_count,
                 const struct buffer *sightings)
{
    gaps->bytes += span_size(text);
    add_partial(gaps, text.at, lines.at ? lines.at : text.end);
    if (!lines.at)
        return;
    see_partial(gaps);
    for (size_t i = 0; i < sightings->size / sizeof(struct line_sighting); i++) {
        const struct line_sighting *seen = (const struct line_sighting *)sightings->data + i;
        see(gaps, seen, gaps->lines + seen->line);
    }
    gaps->lines += line_count;
    add_partial(gaps, lines.end, text.end);
}

void gaps_end(struct gaps *gaps)
{
    if (gaps->partial_size)
        see_partial(gaps);
    end_gaps(gaps, NULL);
    gaps->has_ended = true;
}

bool gaps_are_known(const struct gaps *gaps, uint64_t from, uint64_t to)
{
    if (gaps->has_ended)
        return true;
    /* A header does not tell of instances. */
    bool may_meet_more = !gaps->knows_rings || gaps->ring_count > FIRST_INSTANCE_RING;
    if (!from && may_meet_more && gaps->bytes < HEADERLESS_SIZE)
        return false;
    for (size_t i = 0; i < MAX(gaps->ring_count, gaps->awaited_count); i++) {
        uint64_t line = gaps->rings[i].line;
        if (line >= from && line < to && (line || i < gaps->awaited_count))
            return false;
    }
    return true;
}
