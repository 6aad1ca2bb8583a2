#include "read/perfetto/perfetto.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/perfetto/emit.h"
#include "read/perfetto/framing.h"

enum { ITEMS_A_STEP = 4096, BYTES_A_STEP = 512 * 1024, NUMBERS_LISTED = 24 };

struct reader {
    struct source source;
    struct feed *feed;
    const char *name;
    struct catalog catalog;
    struct framing framing;
    struct scan scan;
    struct emitter emitter;
    bool is_scanned, has_begun, is_in_trace;
    char *damage; /* the error to give once all that came before it is out */
};

static enum step step_scan(struct reader *reader)
{
    enum step step = framing_step(&reader->framing, &reader->scan);
    if (step == STEP_MORE || (step == STEP_FAILED && !reader->framing.is_damaged))
        return step;
    if (step == STEP_FAILED)
        reader->damage = mem_string(error_text());
    /* Packets are not in time order, so even from a pipe a part of them is no whole trace. */
    if (reader->framing.input->interrupted)
        reader->feed->status = STATUS_INTERRUPTED;
    framing_free(&reader->framing);
    reader->is_scanned = true;
    bool ok = scan_finish(&reader->scan);
    scan_free(&reader->scan);
    reader->feed->progress_total = reader->catalog.sorter.total;
    return ok ? STEP_MORE : STEP_FAILED;
}

static void begin_trace(struct reader *reader)
{
    feed_next_trace(reader->feed, (struct segment){reader->feed->trace, false});
    reader->has_begun = reader->is_in_trace = true;
}

static void enter_machine(struct reader *reader, uint32_t machine)
{
    struct emitter *emitter = &reader->emitter;
    emitter->machine = machine;
    emit_forget_cpu(emitter, NO_VALUE);
    memset(emitter->states, 0, sizeof emitter->states);
    reader->is_in_trace = false;
}

static void take_task(struct emitter *emitter, struct cursor item)
{
    bool is_process = varint_take(&item);
    int32_t pid = (int32_t)varint_take(&item), tgid = (int32_t)varint_take(&item);
    struct task *task =
        tasks_put(&emitter->catalog->tasks, task_key(emitter->machine, pid, is_process));
    if (tgid)
        task->tgid = tgid;
    if (cursor_left(&item))
        task_name_set(&task->name, value_string(item.at, cursor_left(&item)));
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

static void take_item(struct reader *reader, struct sorted *item)
{
    struct emitter *emitter = &reader->emitter;
    enum item_kind kind = (enum item_kind) * item->bytes.at++;
    if (UNLIKELY(item->group != emitter->machine))
        enter_machine(reader, item->group);
    if (UNLIKELY(!reader->is_in_trace) && kind != SORTED_TASK)
        begin_trace(reader);
    switch (kind) {
    case SORTED_FTRACE:
        emit_ftrace(emitter, item->ts, item->bytes);
        break;
    case SORTED_SWITCH:
        emit_switch(emitter, item->ts, item->bytes);
        break;
    case SORTED_WAKING:
        emit_waking(emitter, item->ts, item->bytes);
        break;
    case SORTED_TRACK:
        emit_track_event(emitter, item->ts, item->bytes);
        break;
    case SORTED_TASK:
        take_task(emitter, item->bytes);
        break;
    case SORTED_LOSS:
        take_loss(emitter, item->ts, item->bytes.at);
        break;
    }
}

static int compare_numbers(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* One warning, and for tk-info a counter for each number. */
static bool report_unknown(struct reader *reader)
{
    static const struct counter_kind kind = {
        "perfetto_unknown_events", "ftrace events skipped because tk does not know their kind",
        true};
    const struct int_map *unknown = &reader->catalog.unknown;
    int64_t numbers[UNKNOWN_KIND_LIMIT + 1];
    if (!unknown->count)
        return true;
    memcpy(numbers, unknown->keys, unknown->count * sizeof *numbers);
    qsort(numbers, unknown->count, sizeof *numbers, compare_numbers);
    struct buffer list = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < unknown->count; i++) {
        char name[64], text[96];
        uint64_t count = *(const uint64_t *)int_map_find(unknown, numbers[i]);
        snprintf(name, sizeof name, "perfetto_unknown_event_%" PRId64, numbers[i]);
        snprintf(text, sizeof text, "ftrace events skipped with field number %" PRId64, numbers[i]);
        counters_add(reader->feed->counters, &(struct counter_kind){name, text, false}, count);
        total += count;
        if (i < NUMBERS_LISTED)
            buffer_format(&list, "%s%" PRId64 " x%" PRIu64, i ? ", " : "", numbers[i], count);
    }
    buffer_repeat(&list, ", ...", unknown->count > NUMBERS_LISTED);
    bool ok =
        feed_skip(reader->feed, &kind, "%s, by field number: %s", reader->name, buffer_text(&list));
    counters_add(reader->feed->counters, &kind, total - 1);
    buffer_free(&list);
    return ok;
}

static bool finish(struct reader *reader)
{
    static const struct counter_kind forgotten = {
        "perfetto_names_forgotten", "idle tasks whose name and process were forgotten", false};
    uint64_t malformed = reader->emitter.malformed;
    if (catalog_has_failed(&reader->catalog))
        return false;
    if (!reader->has_begun)
        begin_trace(reader);
    counters_add(reader->feed->counters, &forgotten, reader->catalog.tasks.forgotten);
    if (malformed && !feed_skip(reader->feed, &perfetto_malformed, "%s", reader->name))
        return false;
    counters_add(reader->feed->counters, &perfetto_malformed, malformed ? malformed - 1 : 0);
    return report_unknown(reader) && (!reader->damage || error_set("%s", reader->damage));
}

static enum step step_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;
    if (!reader->is_scanned)
        return step_scan(reader);
    bool is_last = reader->emitter.machine + 1 >= reader->catalog.machine_count;
    bool is_over = is_last && reader->is_in_trace && feed_is_past_window(reader->feed);
    size_t count = 0, size = 0;
    for (struct sorted item; count < ITEMS_A_STEP && size < BYTES_A_STEP; count++) {
        if (is_over || catalog_has_failed(&reader->catalog) ||
            !sorter_next(&reader->catalog.sorter, &item))
            return finish(reader) ? STEP_DONE : STEP_FAILED;
        size += cursor_left(&item.bytes);
        take_item(reader, &item);
    }
    reader->feed->progress += count;
    return STEP_MORE;
}

static void close_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;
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
    reader->feed = reader->scan.feed = reader->emitter.feed = feed;
    reader->name = reader->scan.name = input->name;
    catalog_init(&reader->catalog);
    reader->scan.catalog = reader->emitter.catalog = &reader->catalog;
    reader->framing.input = input;
    reader->emitter.payloads = payloads_new(feed);
    return &reader->source;
}

const struct format perfetto_format = {
    .name = "perfetto", .probe = framing_probe, .open = open_reader};
