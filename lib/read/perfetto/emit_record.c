/* Records whose fields the scan has spelled out, such as counters, logs and frames. */
#include "read/perfetto/emit.h"

/* For the intervals that have begun and not ended. */
enum { OPEN_BYTES_LIMIT = 8 << 20, OPEN_ENTRY_SIZE = 128, TOTAL_LIMIT = 65536 };

#define UNFINISHED_EVENT "unfinished_frame"

struct opening {
    int64_t start;
    struct buffer item;
};

static void add_fields(struct fields *fields, struct cursor item)
{
    while (cursor_left(&item)) {
        enum hint hint = (enum hint) * item.at++;
        struct value name = value_unpack(&item.at), value = value_unpack(&item.at);
        fields_add(fields, (struct span){name.bytes, name.bytes + name.size}, value)->hint = hint;
    }
}

/* `emitter->fields` may hold some already. */
static void put(struct emitter *emitter, struct value ts, struct value event, struct cursor item,
                int64_t *total)
{
    struct value envelope[ENVELOPE_COUNT] = {[ENVELOPE_TS] = ts};
    envelope[ENVELOPE_CPU] = value_unpack(&item.at);
    struct value pid = value_unpack(&item.at), tgid = value_unpack(&item.at);
    if (pid.kind)
        emit_fill_task(emitter, (int32_t)pid.i, envelope);
    add_fields(&emitter->fields, item);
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

/* With an `event`, it goes by that name and has no `dur`. */
static void put_opened(struct emitter *emitter, const struct opening *opening, int64_t ts,
                       struct value event)
{
    struct cursor item = {.at = opening->item.data, .end = opening->item.data + opening->item.size};
    struct value own = value_unpack(&item.at);
    struct fields *fields = &emitter->fields;
    fields_clear(fields, 0);
    fields_add(fields, span_of("start"), value_int(opening->start))->hint = HINT_TIME;
    if (!event.kind)
        fields_add(fields, span_of("dur"), value_int(time_subtract(ts, opening->start)))->hint =
            HINT_DURATION;
    put(emitter, value_int(ts), event.kind ? event : own, item, NULL);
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
        put_opened(emitter, opening, ts, value_text(UNFINISHED_EVENT));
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
    put_opened(emitter, opening, ts, NO_VALUE);
    forget_opening(emitter, key, opening);
}

void emit_record(struct emitter *emitter, enum item_kind kind, int64_t ts, struct cursor item)
{
    const struct machine *machine = &emitter->catalog->machines[emitter->machine];
    int64_t key = (int64_t)varint_take(&item);
    if (kind == SORTED_OPENING) {
        open_interval(emitter, ts, key, item);
        return;
    }
    if (kind == SORTED_CLOSING) {
        close_interval(emitter, ts, key);
        return;
    }
    if (emitter->totals.count > TOTAL_LIMIT)
        int_map_free(&emitter->totals);
    emitter->totals.value_size = sizeof(int64_t);
    /* What has no time of its own stands at the first event. */
    struct value time = ts != INT64_MIN       ? value_int(ts)
                        : machine->has_events ? value_int(machine->first)
                                              : NO_VALUE;
    struct value event = value_unpack(&item.at);
    if (machine->has_events && value_is(event, TASK_INFO_EVENT))
        time.i = MIN(MAX(ts, machine->first), machine->latest);
    fields_clear(&emitter->fields, 0);
    put(emitter, time, event, item,
        kind == SORTED_TOTAL ? int_map_put(&emitter->totals, key) : NULL);
}

void emit_unfinished_frames(struct emitter *emitter)
{
    for (size_t i = 0; i < emitter->openings.count; i++) {
        const struct opening *opening = int_map_at(&emitter->openings, i);
        put_opened(emitter, opening, emitter->feed->latest, value_text(UNFINISHED_EVENT));
    }
}

void emit_forget_records(struct emitter *emitter)
{
    for (size_t i = 0; i < emitter->openings.count; i++)
        buffer_free(&((struct opening *)int_map_at(&emitter->openings, i))->item);
    int_map_free(&emitter->openings);
    int_map_free(&emitter->totals);
    emitter->open_bytes = 0;
}
