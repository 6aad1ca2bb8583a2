#include "read/stored/stored.h"

#include <stdlib.h>

#include "base/mem.h"
#include "read/refeed.h"

struct stored {
    struct source source;
    struct input *input;
    struct feed *feed;
    struct decoder decoder;
    struct refeed refeed;
};

static enum probe probe(const char *head, size_t size, bool whole)
{
    (void)whole;
    if (memcmp(head, STREAM_MAGIC, MIN(size, STREAM_MAGIC_SIZE)) != 0)
        return PROBE_NO;
    return size < STREAM_MAGIC_SIZE ? PROBE_UNSURE : PROBE_YES;
}

static enum step step(struct source *source)
{
    struct stored *stored = (struct stored *)source;
    struct decoder *decoder = &stored->decoder;
    switch (decoder_read(decoder, stored->input)) {
    case ITEM_ERROR:
        return STEP_FAILED;
    case ITEM_MORE:
        feed_note_status(stored->feed, decoder->status);
        return STEP_DONE;
    case ITEM_TRACE_BEGIN:
        feed_next_trace(stored->feed, decoder->segment);
        break;
    case ITEM_TYPE:
        refeed_declare(&stored->refeed, decoder->type);
        break;
    case ITEM_ROWS:
        for (struct record record; rows_next(&decoder->rows, &record);)
            refeed_put(&stored->refeed, &record);
        break;
    case ITEM_FACT:
        refeed_learn(&stored->refeed, decoder->fact);
        break;
    case ITEM_TICK:
        if (stored->feed->started)
            feed_observe(stored->feed, decoder->tick);
        break;
    case ITEM_TRACE_END:
        feed_end_trace(stored->feed);
        break;
    default:
        break;
    }
    return STEP_MORE;
}

static void close_stored(struct source *source)
{
    struct stored *stored = (struct stored *)source;
    refeed_add_counters(&stored->refeed, &stored->decoder.counters);
    refeed_free(&stored->refeed);
    decoder_free(&stored->decoder);
    free(stored);
}

static struct source *open_stored(struct input *input, struct feed *feed)
{
    struct stored *stored = NEW(struct stored);
    *stored = (struct stored){.source = {step, close_stored, true}, .input = input, .feed = feed};
    decoder_init(&stored->decoder);
    refeed_init(&stored->refeed, feed);
    /* Whatever writes the stream ends it properly on Ctrl-C. */
    input_bottom(input)->stops_on_interrupt = !input->live;
    return &stored->source;
}

const struct format stored_format = {.name = "tk", .probe = probe, .open = open_stored};
