#include "read/xz/xz.h"

#include <inttypes.h>
#include <lzma.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/magic.h"

/* Twice what xz -9 needs. */
enum { XZ_MEMORY_LIMIT = 130 << 20 };

static ssize_t fail(const struct input *inner, lzma_ret result)
{
    if (result == LZMA_MEM_ERROR)
        mem_exhausted();
    if (result == LZMA_MEMLIMIT_ERROR)
        error_store(
            "%s: its xz dictionary is past the limit of 128 MiB; pipe it in through 'xz -dc'",
            inner->name);
    else if (result == LZMA_BUF_ERROR)
        error_store("%s: the xz data is cut short at offset %" PRIu64 "; copy the file again",
                    inner->name, input_offset(inner));
    else
        error_store("%s: the xz data is damaged before offset %" PRIu64 "; copy the file again",
                    inner->name, input_offset(inner));
    return -1;
}

struct xz_decoder {
    lzma_stream stream;
    lzma_ret result; /* an error waits until what was made before it has been taken */
};

static ssize_t pull(struct input *input, char *into, size_t room)
{
    struct xz_decoder *decoder = input->state;
    lzma_stream *stream = &decoder->stream;
    struct input *inner = input->inner;
    stream->next_out = (uint8_t *)into;
    stream->avail_out = room;
    while (decoder->result == LZMA_OK) {
        stream->next_in = (const uint8_t *)inner->at;
        stream->avail_in = input_available(inner);
        decoder->result = lzma_code(stream, inner->ended ? LZMA_FINISH : LZMA_RUN);
        inner->at = inner->end - stream->avail_in;
        if (stream->avail_out < room)
            return (ssize_t)(room - stream->avail_out);
        if (decoder->result == LZMA_OK && !input_need(inner, 1))
            return -1;
    }
    return decoder->result == LZMA_STREAM_END ? 0 : fail(inner, decoder->result);
}

static void close_decoder(struct input *input)
{
    struct xz_decoder *decoder = input->state;
    lzma_end(&decoder->stream);
    free(decoder);
}

static struct input *unwrap(struct input *input, struct counters *counters)
{
    static const struct input_layer layer = {pull, close_decoder};
    struct xz_decoder *decoder = NEW(struct xz_decoder);
    (void)counters;
    if (lzma_stream_decoder(&decoder->stream, XZ_MEMORY_LIMIT, LZMA_CONCATENATED) != LZMA_OK)
        mem_exhausted();
    return input_over(input, &layer, decoder);
}

const struct format xz_format = {.name = "xz", .probe = probe_xz, .unwrap = unwrap};
