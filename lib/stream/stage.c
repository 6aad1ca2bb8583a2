#include "stream/stage.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "base/number.h"

/* The delays of busy stages add up, and a pipeline of them should stay within 100 ms. */
#define FLUSH_PERIOD (20 * NS_PER_MS)

struct inlet {
    struct stage_link link;
    struct writer *writer;
};

bool stage_pause(struct stage *stage)
{
    if ((stage->inlet && !writer_flush(stage->inlet->writer)) ||
        (stage->pause && !stage->pause(stage)) || (stage->next && !stage_pause(stage->next)))
        return false;
    stage->done |= stage->next && stage->next->done;
    return true;
}

static bool end_trace(struct stage *stage)
{
    if (stage->end_trace && !stage->end_trace(stage))
        return false;
    if (stage->mirror) {
        if (!stage->done)
            writer_tell(stage->mirror, (struct fact){FACT_LAST, stage->facts.extent.last, NULL});
        writer_end_trace(stage->mirror);
    }
    return true;
}

static bool learn(struct stage *stage, struct fact fact)
{
    if (stage->learn && !stage->learn(stage, &fact))
        return false;
    facts_add(&stage->facts, fact);
    if (stage->mirror && fact.kind != FACT_LAST)
        writer_tell(stage->mirror, fact);
    return true;
}

static bool check_clock(struct stage *stage, const struct type *type)
{
    const struct time_options *times = &stage->times;
    const struct field *ts = times->with_unit || times->bare ? type_find_int(type, "_ts") : NULL;
    if (ts && ts->hint == HINT_TICK && times->with_unit)
        return error_set("--%s has a unit, but " TICKS_CURE, times->with_unit);
    stage->misused = ts && ts->hint == HINT_TIME && times->bare;
    return !stage->misused ||
           error_set("--%s needs a unit: ns, us, ms, s, min or h, as in 1.5s", times->bare);
}

static bool dispatch(struct stage *stage, struct decoder *decoder, enum item item)
{
    switch (item) {
    case ITEM_TRACE_BEGIN:
        stage->saw_live |= decoder->segment.live;
        facts_free(&stage->facts);
        if (stage->spare_trace)
            stage->spare_trace(decoder->segment.name);
        if (stage->mirror)
            writer_begin_trace(stage->mirror, decoder->segment);
        return !stage->begin_trace || stage->begin_trace(stage, decoder->segment);
    case ITEM_TYPE:
        names_see_type(&stage->names, decoder->type);
        return check_clock(stage, decoder->type) &&
               (!stage->declare || stage->declare(stage, decoder->type));
    case ITEM_ROWS:
        if (decoder->status == STATUS_MATCHED && stage->mirror)
            writer_tell_match(stage->mirror);
        return stage->take(stage, &decoder->rows);
    case ITEM_TICK:
        if (stage->tick && !stage->tick(stage, decoder->tick))
            return false;
        if (stage->mirror && !stage->writes_ticks)
            writer_tick(stage->mirror, decoder->tick);
        return true;
    case ITEM_FACT:
        return learn(stage, decoder->fact);
    case ITEM_TRACE_END:
        return end_trace(stage);
    case ITEM_END:
        counters_merge(&stage->upstream, &decoder->counters);
        counters_free(&decoder->counters);
        stage->status = status_worse(stage->status, decoder->status);
        return true;
    default:
        return item != ITEM_ERROR;
    }
}

static void before_reset(void *context)
{
    struct stage *stage = context;
    if (stage->before_reset)
        stage->before_reset(stage);
}

static void open_decoder(struct decoder *decoder, struct stage *stage)
{
    decoder_init(decoder);
    decoder->before_reset = before_reset;
    decoder->reset_context = stage;
}

struct pass {
    struct stage *stage;
    struct decoder decoder;
    struct idle_hook flush;
    int64_t flushed_at, first_type_at;
    bool warned;
};

static bool pause_pass(void *context)
{
    struct pass *pass = context;
    pass->flushed_at = clock_now();
    if (pass->decoder.segment.live && pass->first_type_at && !pass->warned &&
        pass->flushed_at - pass->first_type_at >= NS_PER_SECOND) {
        pass->warned = true;
        for (const struct stage *stage = pass->stage; stage; stage = stage->next)
            names_warn(&stage->names);
    }
    return stage_pause(pass->stage) && (!pass->flush.call || pass->flush.call(pass->flush.context));
}

bool stage_read(struct stage *stage, struct input *input, struct idle_hook flush)
{
    struct pass pass = {.stage = stage, .flush = flush, .flushed_at = clock_now()};
    struct input *bottom = input_bottom(input);
    open_decoder(&pass.decoder, stage);
    bottom->idle = (struct idle_hook){pause_pass, &pass};
    bool ok = true;
    for (enum item item = ITEM_END; ok && item != ITEM_MORE && !stage->done;) {
        item = decoder_read(&pass.decoder, input);
        stage->is_live = pass.decoder.segment.live && input->live;
        ok = dispatch(stage, &pass.decoder, item) && (!stage->mirror || writer_ok(stage->mirror));
        stage->done |= stage->next && stage->next->done;
        int64_t now = clock_now();
        if (item == ITEM_TYPE && !pass.first_type_at)
            pass.first_type_at = now;
        if (ok && now - pass.flushed_at >= FLUSH_PERIOD)
            ok = pause_pass(&pass);
    }
    if (ok && pass.decoder.doom && stage->done) {
        pass.decoder.cause = mem_string(pass.decoder.doom);
        ok = error_set("%s: an earlier stage failed (%s)", input->name, pass.decoder.doom);
    }
    if (ok && pass.decoder.in_segment)
        ok = end_trace(stage);
    stage->status = status_worse(stage->status, pass.decoder.status);
    if (pass.decoder.cause && !stage->upstream_cause)
        stage->upstream_cause = mem_string(pass.decoder.cause);
    bottom->idle = (struct idle_hook){0};
    decoder_free(&pass.decoder);
    return ok;
}

static bool finish_alone(struct stage *stage, bool ok)
{
    if (ok) {
        /* Input that was not read to its end may have had the names further on. */
        if (stage->done || stage->status == STATUS_INTERRUPTED)
            names_warn(&stage->names);
        else if (!names_check(&stage->names))
            return false;
        return !stage->finish || stage->finish(stage);
    }
    if (stage->salvage) {
        char cause[ERROR_SIZE];
        memcpy(cause, error_text(), sizeof cause);
        stage->salvage(stage);
        error_store("%s", cause);
    }
    return false;
}

bool stage_finish(struct stage *stage, bool ok)
{
    ok = finish_alone(stage, ok);
    if (!stage->next)
        return ok;
    counters_merge(&stage->next->upstream, &stage->upstream);
    return stage_end_inlet(stage->next, ok, &stage->status, &stage->counters);
}

void stage_close(struct stage *stage)
{
    if (!stage)
        return;
    struct stage *next = stage->next;
    if (stage->inlet) {
        writer_free(stage->inlet->writer);
        stage_link_close(&stage->inlet->link);
        free(stage->inlet);
    }
    names_free(&stage->names);
    facts_free(&stage->facts);
    counters_free(&stage->counters);
    counters_free(&stage->upstream);
    free(stage->upstream_cause);
    if (stage->close)
        stage->close(stage);
    stage_close(next);
}

static bool take_into_stage(void *context, const char *bytes, size_t size)
{
    struct stage_link *link = context;
    struct cursor cursor = {.at = bytes, .end = bytes + size};
    for (enum item item; !link->stage->done;) {
        if ((item = decoder_next(&link->decoder, &cursor)) == ITEM_MORE)
            break;
        if (!dispatch(link->stage, &link->decoder, item))
            return false;
    }
    return true;
}

struct sink stage_link_open(struct stage_link *link, struct stage *stage)
{
    link->stage = stage;
    open_decoder(&link->decoder, stage);
    return (struct sink){take_into_stage, link};
}

void stage_link_close(struct stage_link *link)
{
    decoder_free(&link->decoder);
}

struct writer *stage_inlet(struct stage *stage)
{
    stage->inlet = NEW(struct inlet);
    return stage->inlet->writer = writer_new(stage_link_open(&stage->inlet->link, stage));
}

bool stage_end_inlet(struct stage *stage, bool ok, enum status *status, struct counters *counters)
{
    struct inlet *inlet = stage->inlet;
    char cause[ERROR_SIZE];
    memcpy(cause, error_text(), sizeof cause);
    counters_merge(&stage->upstream, counters);
    stage->status = status_worse(stage->status, *status);
    if (ok) {
        writer_end_trace(inlet->writer);
        ok = writer_flush(inlet->writer) && (!inlet->link.decoder.in_segment || end_trace(stage));
    } else {
        writer_flush(inlet->writer);
        error_store("%s", cause);
    }
    ok = stage_finish(stage, ok);
    *status = stage->status;
    counters_merge(counters, &stage->counters);
    return ok;
}
