#include "read/perfetto/perfetto.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/perfetto/emit.h"
#include "read/perfetto/framing.h"
#include "read/perfetto/merge.h"

/* With less, starting a thread costs more than it saves. */
enum { THREADED_SIZE = 256 * 1024 };

struct reader {
    struct source source;
    struct feed *feed;
    struct input *input;
    struct catalog catalog;
    struct framing framing;
    struct scan scan;
    struct emitter emitter;
    struct item_merge *merge; /* NULL until the scan has ended */
    uint32_t trace;
    bool has_begun, is_in_trace;
    char *damage; /* the error to give once all that came before it is out */
};

static enum step step_scan(struct reader *reader)
{
    enum step step = framing_step(&reader->framing, &reader->scan);
    if (step != STEP_DONE)
        return step;
    if (reader->scan.damage)
        reader->damage = mem_string(reader->scan.damage);
    /* Packets are not in time order, so even from a pipe a part of them is no whole trace. */
    if (reader->input->interrupted)
        feed_note_status(reader->feed, STATUS_INTERRUPTED);
    framing_free(&reader->framing);
    bool ok = scan_finish(&reader->scan);
    scan_free(&reader->scan);
    feed_set_progress(reader->feed, 0, reader->catalog.sorter.total);
    if (!ok)
        return STEP_FAILED;
    const struct read_options *options = reader->feed->options;
    bool is_large = reader->input->fetched >= THREADED_SIZE || options->piece_size;
    reader->merge =
        item_merge_new(&reader->catalog.sorter, reader->input, options->jobs > 1 && is_large);
    return STEP_MORE;
}

static void begin_trace(struct reader *reader)
{
    feed_next_trace(reader->feed, (struct segment){reader->feed->trace, false});
    if (reader->damage && !reader->has_begun)
        feed_tell_failure(reader->feed, reader->damage);
    reader->has_begun = reader->is_in_trace = true;
}

static void take_loss(struct emitter *emitter, int64_t ts, const char *at)
{
    struct loss loss = {.ts = ts == INT64_MIN ? NO_VALUE : value_int(ts)};
    loss.cpu = value_unpack(&at);
    loss.count = value_unpack(&at);
    loss.since = value_unpack(&at);
    loss.until = value_unpack(&at);
    emit_forget_cpu(emitter, loss.cpu);
    feed_loss(emitter->feed, loss);
}

static void take_lack(struct feed *feed, struct cursor item)
{
    int64_t bits = (int64_t)varint_take(&item) & (2 * LACK_BY_OTHER - 1);
    if (bits)
        writer_tell(feed->writer, (struct fact){FACT_LACK, bits, item.at});
}

static void take_ftrace(struct emitter *emitter, enum item_kind kind, int64_t ts,
                        struct cursor item)
{
    size_t cpu = (size_t)varint_take(&item);
    if (kind == SORTED_FTRACE) {
        struct plain_event event = {.ts = ts, .pid = varint_take(&item)};
        event.number = (uint32_t)varint_take(&item);
        event.body = item;
        emit_ftrace(emitter, cpu, &event);
        return;
    }
    struct compact_event event = {.ts = ts};
    for (size_t i = 0; i < COMPACT_NUMBER_COUNT; i++)
        event.numbers[i] = varint_take(&item);
    event.name = &(struct cached_text){.text = value_string(item.at, cursor_left(&item))};
    (kind == SORTED_SWITCH ? emit_switch : emit_waking)(emitter, cpu, &event);
}

static void take_item(struct reader *reader, const struct merged_item *merged)
{
    struct emitter *emitter = &reader->emitter;
    enum item_kind kind = merged->kind;
    const char *bytes = (const char *)(merged + 1);
    struct sorted item = {
        merged->sorted.ts, merged->sorted.group, {.at = bytes, .end = bytes + merged->sorted.size}};
    feed_add_progress(reader->feed, 1);
    if (UNLIKELY(item.group != reader->trace)) {
        emit_enter_trace(emitter, reader->catalog.traces[reader->trace = item.group]);
        reader->is_in_trace = false;
    }
    if (UNLIKELY(!reader->is_in_trace) && kind != SORTED_TASK)
        begin_trace(reader);
    if (kind == SORTED_TRACK)
        emit_track_event(emitter, item.ts, (struct span){item.bytes.at, item.bytes.end});
    else if (kind == SORTED_TASK)
        emit_take_task(emitter, item.bytes);
    else if (kind == SORTED_LOSS)
        take_loss(emitter, item.ts, item.bytes.at);
    else if (kind == SORTED_LACK)
        take_lack(reader->feed, item.bytes);
    else if (kind >= SORTED_RECORD)
        emit_record(emitter, kind, item.ts, item.bytes);
    else if (kind != SORTED_RUN)
        take_ftrace(emitter, kind, item.ts, item.bytes);
}

static bool finish(struct reader *reader)
{
    static const struct counter_kind forgotten = {
        "perfetto_names_forgotten", "idle tasks whose name and process were forgotten", false};
    uint64_t malformed = reader->emitter.malformed;
    if (!reader->has_begun)
        begin_trace(reader);
    emit_unfinished_frames(&reader->emitter);
    counters_add(reader->feed->counters, &forgotten, reader->catalog.tasks.forgotten);
    if (malformed && !feed_skip(reader->feed, &perfetto_malformed, "%s", reader->input->name))
        return false;
    counters_add(reader->feed->counters, &perfetto_malformed, malformed ? malformed - 1 : 0);
    if (reader->damage)
        return error_set("%s", reader->damage);
    char time[NUMBER_ROOM];
    *put_seconds(time, reader->emitter.damaged_at.i) = '\0';
    return !reader->emitter.damaged_at.kind ||
           error_set("%s: the kernel event at %ss is damaged; copy the file again",
                     reader->input->name, time);
}

static enum step step_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;
    if (!reader->merge)
        return step_scan(reader);
    bool is_last = reader->trace + 1 >= reader->catalog.trace_count;
    bool is_over = is_last && reader->is_in_trace && feed_is_past_window(reader->feed);
    const struct merged_batch *batch = is_over ? NULL : item_merge_next(reader->merge);
    if (!batch)
        return finish(reader) ? STEP_DONE : STEP_FAILED;
    for (const char *at = batch->items.data, *end = at + batch->items.size; at < end;) {
        const struct merged_item *item = (const struct merged_item *)(const void *)at;
        if (item->is_decoded &&
            (const char *)(item = emit_usual(&reader->emitter, item, end)) == end)
            break;
        at = (const char *)item + item->size;
        __builtin_prefetch(at + 512);
        if (!item->is_decoded)
            take_item(reader, item);
        else if (item->kind == SORTED_FTRACE)
            emit_ftrace(&reader->emitter, item->cpu, &item->plain);
        else if (item->kind == SORTED_SWITCH)
            emit_switch(&reader->emitter, item->cpu, &item->compact);
        else
            emit_waking(&reader->emitter, item->cpu, &item->compact);
        if (UNLIKELY(catalog_has_failed(&reader->catalog)))
            return STEP_FAILED;
    }
    if (batch->failure)
        error_store("%s", batch->failure);
    return batch->failure ? STEP_FAILED : STEP_MORE;
}

static void close_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;
    item_merge_free(reader->merge);
    emit_free(&reader->emitter);
    scan_free(&reader->scan);
    framing_free(&reader->framing);
    catalog_free(&reader->catalog);
    free(reader->damage);
    free(reader);
}

static struct source *open_reader(struct input *input, struct feed *feed)
{
    struct reader *reader = NEW(struct reader);
    reader->source = (struct source){step_reader, close_reader, .begins_traces = true};
    reader->feed = feed;
    reader->input = input;
    catalog_init(&reader->catalog);
    reader->catalog.sorter.uses_thread = feed->options->jobs > 1;
    framing_init(&reader->framing, input);
    scan_init(&reader->scan, &reader->catalog, feed, input->name);
    emit_init(&reader->emitter, &reader->catalog, feed);
    return &reader->source;
}

const struct format perfetto_format = {
    .name = "perfetto", .probe = framing_probe, .open = open_reader};
