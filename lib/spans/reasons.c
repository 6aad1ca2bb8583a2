#include "spans/holdback.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"
#include "stream/shape.h"

/* The reason comes within microseconds, unless the waker is preempted. */
#define TIME_LIMIT (50 * NS_PER_MS)
enum { RECORD_LIMIT = 20000, SIZE_LIMIT = 8 << 20 };

struct awaited {
    uint64_t place; /* among the records that were held */
    int64_t since;
    bool settled;
    struct reason reason;
};

static void release_shape(void *entry)
{
    shape_free(*(struct shape **)entry);
}

void reasons_init(struct holdback *holdback, struct writer *out)
{
    *holdback = (struct holdback){
        .out = out, .copier.writer = out, .shapes.release = release_shape, .base = 1};
    holdback->held = writer_new(sink_to_buffer(&holdback->filling));
    decoder_init(&holdback->decoder);
}

uint64_t reasons_await(struct holdback *holdback, int64_t now)
{
    if (holdback->first && holdback->first >= holdback->count / 2) {
        holdback->count -= holdback->first;
        holdback->base += holdback->first;
        memmove(holdback->awaited, holdback->awaited + holdback->first,
                holdback->count * sizeof *holdback->awaited);
        holdback->first = 0;
    }
    GROW(holdback->awaited, holdback->capacity, holdback->count + 1);
    holdback->awaited[holdback->count] = (struct awaited){.place = holdback->written, .since = now};
    return holdback->base + holdback->count++;
}

bool reasons_settle(struct holdback *holdback, uint64_t ticket, const struct reason *reason)
{
    if (ticket < holdback->base + holdback->first)
        return false;
    struct awaited *awaited = &holdback->awaited[ticket - holdback->base];
    awaited->settled = true;
    if (reason)
        awaited->reason = *reason;
    return true;
}

static bool next_held(struct holdback *holdback, struct record *record)
{
    while (!rows_next(&holdback->decoder.rows, record)) {
        enum item item = decoder_next(&holdback->decoder, &holdback->unread);
        if (item == ITEM_ERROR || (item == ITEM_MORE && !writer_flush(holdback->held))) {
            writer_fail(holdback->out);
            return false;
        }
        if (item != ITEM_MORE)
            continue;
        struct buffer full = holdback->filling;
        holdback->filling = holdback->draining;
        holdback->filling.size = 0;
        holdback->draining = full;
        holdback->unread = (struct cursor){.at = full.data, .end = full.data + full.size};
    }
    return true;
}

static void put_with_reason(struct holdback *holdback, const struct record *record,
                            const struct reason *reason)
{
    struct shape **shape = type_cache_get(&holdback->shapes, record->type);
    if (!shape) {
        shape = type_cache_add(&holdback->shapes, record->type, sizeof *shape);
        *shape = shape_from_type(record->type);
    }
    struct value values[FIELD_LIMIT];
    record_values(record, values);
    values[shape_find(*shape, "io_wait")] = reason->io_wait;
    values[shape_find(*shape, "blocked_function")] = label_value(&reason->function);
    shape_put(*shape, holdback->out, values);
}

/* The first awaited record, and those behind it up to the next. */
static void release_first(struct holdback *holdback)
{
    const struct awaited *awaited = &holdback->awaited[holdback->first++];
    uint64_t end = holdback_is_holding(holdback) ? awaited[1].place : holdback->written;
    for (struct record record; holdback->released < end && next_held(holdback, &record);
         holdback->released++) {
        bool told = awaited->reason.io_wait.kind || awaited->reason.function.known;
        if (told && holdback->released == awaited->place)
            put_with_reason(holdback, &record, &awaited->reason);
        else
            copier_put(&holdback->copier, &record);
    }
}

void reasons_release(struct holdback *holdback, int64_t now)
{
    while (holdback_is_holding(holdback)) {
        const struct awaited *awaited = &holdback->awaited[holdback->first];
        if (!awaited->settled && time_subtract(now, awaited->since) < TIME_LIMIT &&
            holdback->written - awaited->place < RECORD_LIMIT &&
            holdback->filling.size < SIZE_LIMIT)
            return;
        release_first(holdback);
    }
}

void reasons_release_all(struct holdback *holdback)
{
    while (holdback_is_holding(holdback))
        release_first(holdback);
}

void reasons_free(struct holdback *holdback)
{
    writer_free(holdback->held);
    buffer_free(&holdback->filling);
    buffer_free(&holdback->draining);
    decoder_free(&holdback->decoder);
    copier_free(&holdback->copier);
    type_cache_free(&holdback->shapes);
    free(holdback->awaited);
}
