#include "read/dat/latency.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/mem.h"
#include "read/dat/unpack.h"
#include "read/text/text.h"

enum { PIECE_SIZE = 64 * 1024 };

struct latency_text {
    struct source source;
    struct trace text;

    const struct dat_file *file;
    uint64_t offset, left; /* in bytes or, if they are compressed, in blocks */
    struct dat_unpacker unpacker;
    struct buffer piece;
    size_t given;
};

static bool read_piece(struct latency_text *state)
{
    const struct dat_file *file = state->file;
    state->piece.size = state->given = 0;
    if (file->text.compressed) {
        state->left--;
        return unpack_block(&state->unpacker, file, &state->offset, DAT_SECTION_LIMIT,
                            &state->piece);
    }
    size_t size = (size_t)MIN(state->left, PIECE_SIZE);
    state->left -= size;
    state->offset += size;
    return file_read_at(file->fd, file->name, buffer_extend(&state->piece, size), size,
                        state->offset - size);
}

static ssize_t pull(struct input *input, char *into, size_t room)
{
    struct latency_text *state = input->state;
    while (state->given == state->piece.size && state->left)
        if (!read_piece(state))
            return -1;
    size_t size = MIN(room, state->piece.size - state->given);
    if (size)
        memcpy(into, state->piece.data + state->given, size);
    state->given += size;
    return (ssize_t)size;
}

static void close_layer(struct input *input)
{
    struct latency_text *state = input->state;
    unpacker_free(&state->unpacker);
    buffer_free(&state->piece);
}

static enum step step(struct source *source)
{
    struct source *text = ((struct latency_text *)source)->text.source;
    return text->step(text);
}

static void close_source(struct source *source)
{
    trace_close(&((struct latency_text *)source)->text);
    free(source);
}

struct source *latency_text_open(const struct dat_file *file, struct feed *feed)
{
    static const struct input_layer layer = {pull, close_layer};
    struct latency_text *state = NEW(struct latency_text);
    state->source = (struct source){.step = step, .close = close_source};
    state->file = file;
    state->offset = file->text.offset;
    state->left = file->text.size;
    state->text.input = input_over(input_from_memory("", 0, file->name), &layer, state);
    if ((!file->text.compressed || unpack_count(file, &state->offset, &state->left)) &&
        (state->text.source = ftrace_format.open(state->text.input, feed)))
        return &state->source;
    close_source(&state->source);
    return NULL;
}
