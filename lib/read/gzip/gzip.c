#include "read/gzip/gzip.h"

#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/error.h"
#include "base/mem.h"
#include "read/magic.h"

/* Added to the window bits, it asks zlib for a gzip header. */
enum { WANTS_GZIP = 16 };

struct inflater {
    z_stream stream;
    const char *kind;
    bool in_member;
    /* Only for zlib, which is one member: what follows it is counted here. */
    struct counters *counters;
    bool is_over;
};

static const struct counter_kind trailing = {
    "bytes_after_zlib", "bytes left out because they follow the end of the compressed trace", true};

/* Tapes pad with zeros, and a shell adds a newline. */
static void skip_padding(struct input *inner)
{
    while (input_available(inner) && (!*inner->at || *inner->at == '\n' || *inner->at == '\r'))
        inner->at++;
}

static bool inflate_some(struct inflater *inflater, struct input *inner)
{
    z_stream *stream = &inflater->stream;
    stream->next_in = (Bytef *)inner->at;
    stream->avail_in = (uInt)MIN(input_available(inner), UINT_MAX);
    int result = inflate(stream, Z_NO_FLUSH);
    inner->at = (char *)stream->next_in;
    if (result == Z_MEM_ERROR)
        mem_exhausted();
    if (result == Z_STREAM_END) {
        inflater->in_member = false;
        inflater->is_over = inflater->counters;
        inflateReset(stream);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
        return error_set("%s: the %s data is damaged near offset %llu (%s); copy the file again",
                         inner->name, inflater->kind, (unsigned long long)input_offset(inner),
                         stream->msg ? stream->msg : "it needs a dictionary");
    }
    return true;
}

static ssize_t pull(struct input *input, char *into, size_t room)
{
    struct inflater *inflater = input->state;
    struct input *inner = input->inner;
    inflater->stream.next_out = (Bytef *)into;
    inflater->stream.avail_out = (uInt)MIN(room, INT_MAX);
    for (;;) {
        if (!inflater->in_member)
            skip_padding(inner);
        if (inflater->is_over) {
            counters_add_at(inflater->counters, &trailing, input_available(inner), "%s",
                            inner->name);
            inner->at = inner->end;
        }
        inflater->in_member |= input_available(inner) > 0;
        if (inflater->in_member && !inflate_some(inflater, inner))
            return -1;
        ssize_t made = (char *)inflater->stream.next_out - into;
        if (made)
            return made;
        if (input_available(inner))
            continue;
        if (inner->ended && inflater->in_member)
            error_store("%s: the %s data is cut short at offset %llu; copy the file again",
                        input->name, inflater->kind, (unsigned long long)input_offset(inner));
        if (inner->ended)
            return inflater->in_member ? -1 : 0;
        if (!input_more(inner))
            return -1;
    }
}

static void close_inflater(struct input *input)
{
    struct inflater *inflater = input->state;
    inflateEnd(&inflater->stream);
    free(inflater);
}

static struct input *open_inflater(struct input *input, const char *kind, int bits,
                                   struct counters *counters)
{
    static const struct input_layer layer = {pull, close_inflater};
    struct inflater *inflater = NEW(struct inflater);
    inflater->kind = kind;
    inflater->counters = counters;
    if (inflateInit2(&inflater->stream, bits) != Z_OK)
        mem_exhausted();
    return input_over(input, &layer, inflater);
}

static struct input *unwrap_gzip(struct input *input, struct counters *counters)
{
    (void)counters;
    return open_inflater(input, "gzip", MAX_WBITS + WANTS_GZIP, NULL);
}

static struct input *unwrap_zlib(struct input *input, struct counters *counters)
{
    return open_inflater(input, "zlib", MAX_WBITS, counters);
}

const struct format gzip_format = {.name = "gzip", .probe = probe_gzip, .unwrap = unwrap_gzip};
const struct format zlib_format = {.name = "zlib", .probe = probe_zlib, .unwrap = unwrap_zlib};
