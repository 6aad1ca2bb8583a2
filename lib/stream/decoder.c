#include "stream/decoder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/crc32c.h"
#include "base/error.h"
#include "base/mem.h"

void decoder_init(struct decoder *decoder)
{
    *decoder = (struct decoder){.sizes = mem_alloc(ID_COUNT, sizeof *decoder->sizes)};
    string_table_init(&decoder->strings);
}

static void reset_tables(struct decoder *decoder)
{
    while (decoder->type_count) {
        free(decoder->types[--decoder->type_count]);
        decoder->sizes[decoder->type_count] = 0;
    }
    string_table_reset(&decoder->strings);
    decoder->table_size = 0;
}

void decoder_free(struct decoder *decoder)
{
    reset_tables(decoder);
    string_table_free(&decoder->strings);
    counters_free(&decoder->counters);
    free(decoder->types);
    free(decoder->sizes);
    free(decoder->cause);
    free(decoder->doom);
    free(decoder->segment_name);
    free(decoder->fact_text);
}

bool is_stream_start(const char *bytes, size_t size)
{
    return size >= STREAM_MAGIC_SIZE && memcmp(bytes, STREAM_MAGIC, STREAM_MAGIC_SIZE) == 0;
}

static enum item damaged(const struct decoder *decoder, const char *what)
{
    error_store("the stream is damaged at offset %" PRIu64 ": %s; make it again with tk-read",
                decoder->offset, what);
    return ITEM_ERROR;
}

static enum item need(struct decoder *decoder, size_t size)
{
    decoder->needed = size;
    return ITEM_MORE;
}

/* These handlers return ITEM_MORE when they have nothing to report. */

static enum item refuse_start(const struct decoder *decoder, const char *at, size_t size)
{
    if (decoder->stream_count)
        error_store("what follows the end of the stream, at offset %" PRIu64
                    ", is not a tk stream: '%.*s'",
                    decoder->offset, (int)MIN(strnlen(at, size), 16), at);
    else
        error_store("not a tk stream; if it is a trace, pass it through tk-read first");
    return ITEM_ERROR;
}

static enum item read_header(struct decoder *decoder, const char *at)
{
    uint32_t version = load_u32(at + STREAM_MAGIC_SIZE);
    if (load_u32(at + 12) != crc32c(at, 12) || !version)
        return damaged(decoder, "its header has the wrong checksum");
    if (version > STREAM_VERSION) {
        error_store("this is a version %" PRIu32 " stream, and this tk reads up to version %d; "
                    "install a newer tk",
                    version, STREAM_VERSION);
        return ITEM_ERROR;
    }
    reset_tables(decoder);
    decoder->in_stream = true;
    decoder->stream_count++;
    return ITEM_MORE;
}

static enum item read_type(struct decoder *decoder, struct cursor *payload)
{
    uint16_t id = (uint16_t)cursor_number(payload, 2);
    if (payload->overrun || id != decoder->type_count)
        return damaged(decoder, "a type is declared out of turn");
    struct type *type = type_decode(id, payload->at, cursor_left(payload));
    if (!type)
        return damaged(decoder, error_text());
    GROW(decoder->types, decoder->type_capacity, decoder->type_count + 1);
    decoder->types[decoder->type_count++] = type;
    decoder->sizes[id] = type->row_size;
    decoder->type = type;
    return ITEM_TYPE;
}

static enum item read_strings(struct decoder *decoder, struct cursor *payload)
{
    if (cursor_number(payload, 2) != decoder->strings.count)
        return damaged(decoder, "strings are declared out of turn");
    while (cursor_left(payload)) {
        size_t size;
        const char *bytes = cursor_sized(payload, &size);
        if (decoder->strings.count == ID_COUNT || size > STRING_LIMIT)
            return damaged(decoder, "its strings are past the limit");
        string_table_add(&decoder->strings, bytes, size);
    }
    return ITEM_MORE;
}

static enum item read_end(struct decoder *decoder, struct cursor *payload)
{
    enum { COUNTER_LIMIT = 4096 };
    uint64_t status = cursor_number(payload, 4);
    size_t size;
    const char *message = cursor_sized(payload, &size);
    for (uint64_t left = cursor_number(payload, 4); left && !payload->overrun; left--) {
        uint64_t value = cursor_number(payload, 8);
        bool warns = cursor_number(payload, 1) & 1;
        char *name = cursor_string(payload), *text = cursor_string(payload);
        char *place = cursor_string(payload);
        struct counter_kind kind = {name, text, warns};
        if (decoder->counters.map.count >= COUNTER_LIMIT ||
            strlen(name) + strlen(text) > NAME_LIMIT)
            payload->overrun = true;
        else if (*place)
            counters_add_at(&decoder->counters, &kind, value, "%s", place);
        else
            counters_add(&decoder->counters, &kind, value);
        free(name);
        free(text);
        free(place);
    }
    if (payload->overrun || status > STATUS_MATCHED)
        return damaged(decoder, "its end frame is malformed");
    decoder->in_stream = false;
    decoder->status = status_worse(decoder->status, (enum status)status);
    if (status != STATUS_FAILED)
        return decoder->in_segment ? damaged(decoder, "it ends inside a trace") : ITEM_END;
    free(decoder->cause);
    decoder->cause = mem_copy(message, size);
    error_store("an earlier stage failed (%s)", decoder->cause);
    return ITEM_ERROR;
}

static enum item read_fact(struct decoder *decoder, struct cursor *payload)
{
    uint64_t kind = cursor_number(payload, 4);
    int64_t number = (int64_t)cursor_number(payload, 8);
    free(decoder->fact_text);
    decoder->fact_text = cursor_string(payload);
    if (kind < FACT_FIRST || kind > FACT_FAILURE)
        return ITEM_MORE;
    if (strlen(decoder->fact_text) > NAME_LIMIT || (kind != FACT_FAILURE && !decoder->in_segment))
        return damaged(decoder, "a fact is out of place, or too long");
    if (kind == FACT_FAILURE && !decoder->doom)
        decoder->doom = mem_string(decoder->fact_text);
    decoder->fact = (struct fact){(enum fact_kind)kind, number, decoder->fact_text};
    return ITEM_FACT;
}

static enum item read_frame(struct decoder *decoder, unsigned kind, struct cursor *payload)
{
    bool inside = kind == FRAME_ROWS || kind == FRAME_TICK || kind == FRAME_TRACE_END;
    if (decoder->in_segment ? kind == FRAME_TRACE_BEGIN : inside)
        return damaged(decoder, "a frame is out of place");
    if (kind == FRAME_TYPE || kind == FRAME_STRINGS)
        decoder->table_size += cursor_left(payload);
    if (decoder->table_size > TABLE_LIMIT)
        return damaged(decoder, "its tables are past the limit of 32 MiB");
    switch (kind) {
    case FRAME_TRACE_BEGIN:
        decoder->segment.live = cursor_number(payload, 4) & TRACE_IS_LIVE;
        free(decoder->segment_name);
        decoder->segment.name = decoder->segment_name = cursor_string(payload);
        decoder->in_segment = true;
        return ITEM_TRACE_BEGIN;
    case FRAME_TYPE:
        return read_type(decoder, payload);
    case FRAME_STRINGS:
        return read_strings(decoder, payload);
    case FRAME_ROWS:
        decoder->rows = (struct rows){payload->at, payload->end, decoder->sizes, decoder->types,
                                      &decoder->strings};
        return ITEM_ROWS;
    case FRAME_RESET:
        if (decoder->before_reset)
            decoder->before_reset(decoder->reset_context);
        reset_tables(decoder);
        return ITEM_MORE;
    case FRAME_TICK:
        decoder->tick = (int64_t)cursor_number(payload, 8);
        return ITEM_TICK;
    case FRAME_TRACE_END:
        decoder->in_segment = false;
        return ITEM_TRACE_END;
    case FRAME_MATCHED:
        decoder->status = status_worse(decoder->status, STATUS_MATCHED);
        return ITEM_MORE;
    case FRAME_FACT:
        return read_fact(decoder, payload);
    case FRAME_END:
        return read_end(decoder, payload);
    default:
        return kind >= FRAME_OPTIONAL ? ITEM_MORE
                                      : damaged(decoder, "a frame is of an unknown kind");
    }
}

enum item decoder_next(struct decoder *decoder, struct cursor *bytes)
{
    if (decoder->rows.at != decoder->rows.end)
        return damaged(decoder, "a row is of no declared type, or is cut short");
    enum item item = ITEM_MORE;
    while (item == ITEM_MORE) {
        const char *at = bytes->at;
        size_t left = cursor_left(bytes), size = STREAM_HEADER_SIZE;
        decoder->offset = decoder->consumed;
        if (!decoder->in_stream) {
            if (left && memcmp(at, STREAM_MAGIC, MIN(left, STREAM_MAGIC_SIZE)) != 0)
                return refuse_start(decoder, at, left);
            if (left < size)
                return need(decoder, left + 1);
            item = read_header(decoder, at);
        } else {
            if (left < FRAME_HEADER_SIZE)
                return need(decoder, FRAME_HEADER_SIZE);
            uint32_t payload_size = load_u32(at + 4);
            unsigned kind = load_u16(at + 8);
            /* Checked first, so that a damaged size is not waited for. */
            if (load_u16(at + 10) != frame_check(payload_size, kind) || payload_size > FRAME_LIMIT)
                return damaged(decoder, "no frame begins there");
            size = FRAME_HEADER_SIZE + payload_size;
            if (left < size)
                return need(decoder, size);
            if (load_u32(at) != crc32c(at + 4, size - 4))
                return damaged(decoder, "a frame has the wrong checksum");
            struct cursor payload = {.at = at + FRAME_HEADER_SIZE, .end = at + size};
            item = read_frame(decoder, kind, &payload);
            if (payload.overrun && item != ITEM_ERROR)
                return damaged(decoder, "a frame is malformed");
        }
        bytes->at += size;
        decoder->consumed += size;
    }
    return item;
}

static enum item reach_end(struct decoder *decoder, const struct input *input)
{
    bool torn = decoder->in_stream || input_available(input);
    if (input->interrupted && (torn || !input->live || !decoder->stream_count)) {
        decoder->status = status_worse(decoder->status, STATUS_INTERRUPTED);
        return ITEM_MORE;
    }
    if (torn)
        error_store("the stream is cut short at offset %" PRIu64
                    ": whatever wrote it did not finish",
                    decoder->consumed + input_available(input));
    else if (!decoder->stream_count)
        error_store("empty input, where a stream from tk-read was expected");
    return torn || !decoder->stream_count ? ITEM_ERROR : ITEM_MORE;
}

enum item decoder_read(struct decoder *decoder, struct input *input)
{
    for (;;) {
        struct cursor bytes = {.at = input->at, .end = input->end};
        enum item item = decoder_next(decoder, &bytes);
        input->at += bytes.at - input->at;
        if (item == ITEM_MORE && !input->ended) {
            if (!input_need(input, decoder->needed))
                return ITEM_ERROR;
            continue;
        }
        if (item == ITEM_MORE)
            item = reach_end(decoder, input);
        if (item == ITEM_ERROR)
            error_store_context("%s", input->name);
        return item;
    }
}
