#include "read/zstd/zstd.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/magic.h"

/* The most that zstd uses unless it is told to with --long=28 or more. */
enum { WINDOW_LOG_LIMIT = 27 };

struct decompressor {
    ZSTD_DStream *stream;
    bool in_frame;
};

static ssize_t fail(const struct input *inner, size_t result)
{
    ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    if (code == ZSTD_error_memory_allocation)
        mem_exhausted();
    if (code == ZSTD_error_frameParameter_windowTooLarge)
        error_store("%s: its zstd window is past the limit of %d MiB; pipe it in through "
                    "'zstd -dc --long=31'",
                    inner->name, 1 << (WINDOW_LOG_LIMIT - 20));
    else
        error_store("%s: the zstd data is damaged after offset %llu (%s); copy the file again",
                    inner->name, (unsigned long long)input_offset(inner),
                    ZSTD_getErrorName(result));
    return -1;
}

static ssize_t pull(struct input *input, char *into, size_t room)
{
    struct decompressor *state = input->state;
    struct input *inner = input->inner;
    ZSTD_outBuffer out = {into, room, 0};
    for (;;) {
        ZSTD_inBuffer in = {inner->at, input_available(inner), 0};
        size_t result =
            in.size || state->in_frame ? ZSTD_decompressStream(state->stream, &out, &in) : 0;
        if (ZSTD_isError(result))
            return fail(inner, result);
        inner->at += in.pos;
        state->in_frame = result != 0;
        if (out.pos)
            return (ssize_t)out.pos;
        if (input_available(inner))
            continue;
        if (inner->ended && state->in_frame)
            error_store("%s: the zstd data is cut short at offset %llu; copy the file again",
                        input->name, (unsigned long long)input_offset(inner));
        if (inner->ended)
            return state->in_frame ? -1 : 0;
        if (!input_more(inner))
            return -1;
    }
}

static void close_decompressor(struct input *input)
{
    struct decompressor *state = input->state;
    ZSTD_freeDStream(state->stream);
    free(state);
}

static struct input *unwrap(struct input *input, struct counters *counters)
{
    static const struct input_layer layer = {pull, close_decompressor};
    struct decompressor *state = NEW(struct decompressor);
    (void)counters;
    if (!(state->stream = ZSTD_createDStream()))
        mem_exhausted();
    ZSTD_DCtx_setParameter(state->stream, ZSTD_d_windowLogMax, WINDOW_LOG_LIMIT);
    return input_over(input, &layer, state);
}

const struct format zstd_format = {.name = "zstd", .probe = probe_zstd, .unwrap = unwrap};
