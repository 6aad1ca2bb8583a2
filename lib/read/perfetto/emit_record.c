/* Records whose fields the scan has spelled out, such as counters, logs and frames. */
#include "read/perfetto/emit.h"

/* For the intervals that have begun and not ended. */
enum { OPEN_BYTES_LIMIT = 8 << 20, OPEN_ENTRY_SIZE = 128, TOTAL_LIMIT = 65536 };

struct opening {
    int64_t start;
    struct buffer item;
};

void emit_add_fields(struct fields *fields, struct cursor item)
{
    while (cursor_left(&item)) {
        enum hint hint = (enum hint) * item.at++;
        struct value name = value_unpack(&item.at), value = value_unpack(&item.at);
        fields_add(fields, (struct span){name.bytes, name.bytes + name.size}, value)->hint = hint;
    }
}

static int64_t take_key(struct cursor *item)
{
    return (int64_t)varint_take(item);
}

/* `emitter->fields` may hold some already. */
static void put(struct emitter *emitter, struct value ts, struct cursor item, int64_t *total)
{
    struct value envelope[ENVELOPE_COUNT] = {[ENVELOPE_TS] = ts};
    struct value event = value_unpack(&item.at);
    envelope[ENVELOPE_CPU] = value_unpack(&item.at);
    struct value pid = value_unpack(&item.at), tgid = value_unpack(&item.at);
    if (pid.kind)
        emit_fill_task(emitter, (int32_t)pid.i, envelope);
    emit_add_fields(&emitter->fields, item);
    if (total) {
        int64_t *count = &emitter->fields.items[0].value.i, before = *total;
        *total = *count;
        *count = *count >= before ? time_subtract(*count, before) : *count;
    }
    if (tgid.kind)
        envelope[ENVELOPE_TGID] = tgid;
    if (tgid.kind && !envelope[ENVELOPE_CPU].kind)
        fields_add(&emitter->fields, span_of("process"),
                   emit_process_name(emitter, (int32_t)tgid.i));
    if (event.kind)
        payloads_put(emitter->payloads, envelope,
                     (struct span){event.bytes, event.bytes + event.size}, &emitter->fields);
}

static void forget_opening(struct emitter *emitter, int64_t key, struct opening *opening)
{
    emitter->open_bytes -= opening->item.size + OPEN_ENTRY_SIZE;
    buffer_free(&opening->item);
    int_map_remove(&emitter->openings, key);
}

static void open_interval(struct emitter *emitter, int64_t ts, int64_t key, struct cursor item)
{
    static const struct counter_kind crowded = {
        "perfetto_frames_left_out", "frames left out because too many were unfinished", true};
    struct opening *opening = int_map_find(&emitter->openings, key);
    feed_observe(emitter->feed, ts);
    if (opening) {
        emitter->unfinished++;
        forget_opening(emitter, key, opening);
    }
    if (emitter->open_bytes > OPEN_BYTES_LIMIT) {
        counters_add(emitter->feed->counters, &crowded, 1);
        return;
    }
    emitter->openings.value_size = sizeof *opening;
    opening = int_map_add(&emitter->openings, key);
    opening->start = ts;
    buffer_add(&opening->item, item.at, cursor_left(&item));
    emitter->open_bytes += opening->item.size + OPEN_ENTRY_SIZE;
}

static void close_interval(struct emitter *emitter, int64_t ts, int64_t key)
{
    struct opening *opening = int_map_find(&emitter->openings, key);
    if (!opening)
        return;
    struct fields *fields = &emitter->fields;
    struct buffer *item = &opening->item;
    fields_add(fields, span_of("start"), value_int(opening->start))->hint = HINT_TIME;
    fields_add(fields, span_of("dur"), value_int(time_subtract(ts, opening->start)))->hint =
        HINT_DURATION;
    put(emitter, value_int(ts), (struct cursor){.at = item->data, .end = item->data + item->size},
        NULL);
    forget_opening(emitter, key, opening);
}

void emit_record(struct emitter *emitter, enum item_kind kind, int64_t ts, struct cursor item)
{
    const struct machine *machine = &emitter->catalog->machines[emitter->machine];
    int64_t key = take_key(&item);
    fields_clear(&emitter->fields, 0);
    if (kind == SORTED_OPENING) {
        open_interval(emitter, ts, key, item);
    } else if (kind == SORTED_CLOSING) {
        close_interval(emitter, ts, key);
    } else if (kind == SORTED_TOTAL) {
        if (emitter->totals.count > TOTAL_LIMIT)
            int_map_free(&emitter->totals);
        emitter->totals.value_size = sizeof(int64_t);
        put(emitter, value_int(ts), item, int_map_put(&emitter->totals, key));
    } else if (ts != INT64_MIN) {
        put(emitter, value_int(ts), item, NULL);
    } else {
        put(emitter, machine->has_events ? value_int(machine->first) : NO_VALUE, item, NULL);
    }
}

void emit_end_records(struct emitter *emitter)
{
    static const struct counter_kind unfinished = {"perfetto_frames_unfinished",
                                                   "frames that have no end", false};
    counters_add(emitter->feed->counters, &unfinished,
                 emitter->unfinished + emitter->openings.count);
    for (size_t i = 0; i < emitter->openings.count; i++)
        buffer_free(&((struct opening *)int_map_at(&emitter->openings, i))->item);
    int_map_free(&emitter->openings);
    int_map_free(&emitter->totals);
    emitter->open_bytes = emitter->unfinished = 0;
}
