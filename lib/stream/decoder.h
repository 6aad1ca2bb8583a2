/* Checks the frames of a stream, or of several in a row, and keeps their tables. It does no I/O. */
#ifndef TK_STREAM_DECODER_H
#define TK_STREAM_DECODER_H

#include "base/counters.h"
#include "base/input.h"
#include "stream/facts.h"
#include "stream/record.h"

enum item {
    ITEM_ERROR, /* bad bytes, or an end frame that says an earlier stage failed */
    ITEM_MORE,  /* the bytes hold no whole frame; `needed` would be enough to go on */
    ITEM_TRACE_BEGIN,
    ITEM_TYPE,
    ITEM_ROWS,
    ITEM_TICK,
    ITEM_FACT,
    ITEM_TRACE_END,
    ITEM_END, /* of one stream; another may follow */
};

struct segment {
    const char *name; /* the trace's path, or "" */
    bool live;
};

struct decoder {
    /* What the latest item brought. */
    struct segment segment;
    const struct type *type;
    struct rows rows;
    int64_t tick;
    struct fact fact; /* its text is never NULL */
    size_t needed;

    /* From all end frames so far, and any early word of a match. */
    enum status status;
    struct counters counters;
    char *cause; /* why an earlier stage failed */
    char *doom;  /* the same, from FACT_FAILURE, for a reader that does not reach the end */

    /* If set, it is called while the types and strings that a reset frame ends are still there. */
    void (*before_reset)(void *context);
    void *reset_context;

    bool in_stream, in_segment;
    uint64_t stream_count, offset; /* the offset is that of the latest frame */

    uint64_t consumed;
    struct string_table strings;
    struct type **types;
    uint16_t *sizes;
    size_t type_count, type_capacity, table_size;
    char *segment_name, *fact_text;
};

void decoder_init(struct decoder *decoder);
void decoder_free(struct decoder *decoder);

/* Consumes frames from `bytes` up to the next item. `rows` point into those bytes, which need
 * PADDING. Calling it again with `rows` unfinished is an error, since that is how rows_next stops
 * at a malformed row. */
enum item decoder_next(struct decoder *decoder, struct cursor *bytes);

/* The same, reading as needed. ITEM_MORE means that the input has ended where it may, or that
 * Ctrl-C cut it, which sets `status`. Errors name the input. */
enum item decoder_read(struct decoder *decoder, struct input *input);

/* Whether bytes, at least STREAM_MAGIC_SIZE of them, begin a stream. */
bool is_stream_start(const char *bytes, size_t size);

#endif
