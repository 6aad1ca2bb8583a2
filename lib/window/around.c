#include "window/around.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "stream/copier.h"
#include "stream/loss.h"
#include "stream/queue.h"
#include "window/lead_in.h"

enum { BEFORE_SIZE_LIMIT = 128 << 20 };

struct around_binding {
    const struct field *ts; /* NULL in a lead-in, which has its place by its order */
    bool is_match;
};

/* All records pass through the queue, and from there to the lead-in and perhaps to the output. */
struct around {
    struct stage stage;
    struct around_options options;
    struct writer *writer;
    struct queue queue;
    struct copier into_queue, declarations, out_of_queue;
    struct type_cache input_bindings, queue_bindings;
    uint64_t added, taken;
    int64_t matches;

    /* Of one trace. */
    struct segment segment;
    struct lead_in lead_in;
    struct record head; /* the oldest record, if `has_head` */
    bool has_head, is_open;
    int64_t head_time, latest;
    int64_t to;       /* the first time after the open window */
    uint64_t through; /* records up to its latest match are in it, whatever their time */
    struct loss gap;  /* of the losses so far, the one that ends last */
};

static const struct around_binding *bind(struct type_cache *bindings, const struct type *type)
{
    struct around_binding *binding = type_cache_get(bindings, type);
    if (LIKELY(binding))
        return binding;
    binding = type_cache_add(bindings, type, sizeof *binding);
    binding->ts = type->flags & TYPE_LEAD_IN ? NULL : type_find_int(type, "_ts");
    binding->is_match = type->flags & TYPE_MARKER && strcmp(type->event, MATCH_EVENT) == 0;
    return binding;
}

static void close_window(struct around *around, int64_t last)
{
    if (!around->is_open)
        return;
    writer_tell(around->writer, (struct fact){FACT_LAST, MIN(last, around->to), NULL});
    writer_end_trace(around->writer);
    around->is_open = false;
    around->stage.done = around->matches == around->options.head;
}

static void open_window(struct around *around, int64_t from)
{
    struct facts facts = around->stage.facts;
    facts.extent.first = MAX(from, facts.extent.first == INT64_MAX ? from : facts.extent.first);
    writer_begin_trace(around->writer, around->segment);
    writer_tell_facts(around->writer, &facts);
    lead_in_write(&around->lead_in, around->writer, from);
    if (around->gap.until.kind && around->gap.until.i >= from) {
        around->gap.ts = value_int(facts.extent.first);
        loss_put(around->writer, around->segment.name, &around->gap, false);
    }
    around->is_open = true;
}

static bool load_head(struct around *around)
{
    if (!queue_take(&around->queue, &around->head))
        return false;
    const struct field *ts = bind(&around->queue_bindings, around->head.type)->ts;
    around->head_time = record_int_or(&around->head, ts, around->head_time);
    return around->has_head = true;
}

static void note_gap(struct around *around)
{
    struct loss loss = loss_read(&around->head);
    if (loss.until.kind && (!around->gap.until.kind || loss.until.i > around->gap.until.i))
        around->gap = loss;
}

/* Passes on what belongs to the open window, and lets go of what is before `from`. Unless
 * `is_exact`, it stops at the frame that the queue is still filling. */
static bool drain(struct around *around, int64_t from, bool is_exact)
{
    for (; around->taken < around->added; around->taken++, around->has_head = false) {
        const struct rows *rows = &around->queue.decoder.rows;
        if (!around->has_head && !is_exact && rows->at == rows->end && !around->queue.size)
            break;
        if (!around->has_head && !load_head(around))
            return false;
        unsigned flags = around->head.type->flags;
        bool is_inside =
            around->is_open && (around->head_time < around->to || around->taken < around->through);
        if (!is_inside && around->head_time >= from && !(flags & TYPE_LEAD_IN))
            break;
        if (!is_inside)
            close_window(around, around->to);
        else if (!(flags & TYPE_LEAD_IN))
            copier_put(&around->out_of_queue, &around->head);
        if (flags & TYPE_MARKER && type_is_loss(around->head.type))
            note_gap(around);
        if (!lead_in_see(&around->lead_in, &around->head))
            return false;
    }
    return lead_in_tidy(&around->lead_in);
}

static bool see_match(struct around *around, int64_t now)
{
    int64_t from = time_subtract(now, around->options.before);
    if (around->matches == around->options.head)
        return true;
    if (!around->is_open || from > around->to) {
        /* Hide the match from drain, so that it stays queued whatever its time. */
        around->added--;
        bool ok = drain(around, from, true);
        around->added++;
        if (!ok)
            return false;
        close_window(around, around->to);
        open_window(around, from);
        around->to = INT64_MIN;
    }
    around->matches++;
    around->to = MAX(around->to, time_add(now, around->options.after));
    around->through = around->added;
    return true;
}

/* A window ends once no later match can touch it. */
static bool catch_up(struct around *around)
{
    int64_t from = time_subtract(around->latest, around->options.before);
    bool is_last = around->matches == around->options.head;
    if (!drain(around, is_last ? INT64_MIN : from, around->is_open))
        return false;
    if (is_last ? around->latest >= around->to : from > around->to)
        close_window(around, around->to);
    else if (around->is_open && around->segment.live)
        writer_tick(around->writer, MIN(around->latest, around->to));
    return (around->queue.size <= BEFORE_SIZE_LIMIT ||
            error_set("--before holds more than the limit of %d MiB of records; give a shorter "
                      "time, or keep fewer events",
                      BEFORE_SIZE_LIMIT >> 20)) &&
           writer_ok(around->writer);
}

static bool take(struct stage *stage, struct rows *rows)
{
    struct around *around = (struct around *)stage;
    int64_t now = around->latest;
    for (struct record record; rows_next(rows, &record);) {
        const struct around_binding *binding = bind(&around->input_bindings, record.type);
        now = record_int_or(&record, binding->ts, now);
        around->latest = MAX(around->latest, now);
        if (LIKELY(!binding->is_match)) {
            copier_put(&around->into_queue, &record);
            around->added++;
        } else if (!binding->ts) {
            return error_set("a match has no _ts, so --before and --after find nothing around it");
        } else if (around->added > around->taken && !see_match(around, now)) {
            return false;
        }
    }
    return catch_up(around);
}

static bool tick(struct stage *stage, int64_t now)
{
    struct around *around = (struct around *)stage;
    around->latest = MAX(around->latest, now);
    return catch_up(around);
}

static bool declare(struct stage *stage, const struct type *type)
{
    struct around *around = (struct around *)stage;
    if (!bind(&around->input_bindings, type)->is_match)
        copier_declare(&around->declarations, type);
    return true;
}

static bool learn(struct stage *stage, struct fact *fact)
{
    struct around *around = (struct around *)stage;
    if (fact->kind == FACT_REORDERED)
        return error_set("--before and --after need records in order of time; sort after them");
    if (fact->kind == FACT_FAILURE || (around->is_open && fact->kind > FACT_LAST))
        writer_tell(around->writer, *fact);
    return true;
}

static void before_queue_reset(void *context)
{
    lead_in_before_reset(context);
}

static void start(struct around *around)
{
    queue_init(&around->queue, SIZE_MAX / 2);
    around->queue.decoder.before_reset = before_queue_reset;
    around->queue.decoder.reset_context = &around->lead_in;
    around->into_queue.writer = around->queue.writer;
    lead_in_init(&around->lead_in);
    around->added = around->taken = 0;
    around->has_head = false;
    around->head_time = around->latest = around->to = INT64_MIN;
    around->gap = (struct loss){0};
}

static void stop(struct around *around)
{
    lead_in_free(&around->lead_in);
    queue_free(&around->queue);
}

static bool begin_trace(struct stage *stage, struct segment segment)
{
    struct around *around = (struct around *)stage;
    free((char *)around->segment.name);
    around->segment = (struct segment){mem_string(segment.name), segment.live};
    stage->done = around->options.head == 0;
    return true;
}

static bool end_trace(struct stage *stage)
{
    struct around *around = (struct around *)stage;
    bool ok = !around->is_open || drain(around, INT64_MIN, true);
    close_window(around, MAX(around->latest, stage->facts.extent.last));
    stop(around);
    start(around);
    return ok;
}

static void close_around(struct stage *stage)
{
    struct around *around = (struct around *)stage;
    stop(around);
    copier_free(&around->into_queue);
    copier_free(&around->declarations);
    copier_free(&around->out_of_queue);
    type_cache_free(&around->input_bindings);
    type_cache_free(&around->queue_bindings);
    free((char *)around->segment.name);
    free(around);
}

struct stage *around_new(struct writer *writer, struct around_options options)
{
    struct around *around = NEW(struct around);
    around->stage = (struct stage){.begin_trace = begin_trace,
                                   .declare = declare,
                                   .learn = learn,
                                   .take = take,
                                   .tick = tick,
                                   .end_trace = end_trace,
                                   .close = close_around};
    around->options = options;
    around->writer = around->declarations.writer = around->out_of_queue.writer = writer;
    start(around);
    return &around->stage;
}
