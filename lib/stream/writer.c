#include "stream/writer.h"

#include <stdlib.h>

#include "base/crc32c.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/mem.h"
#include "base/number.h"

enum {
    FRAME_TARGET = 120 * 1024,
    ROW_LIMIT = 2 + 8 * FIELD_LIMIT,
    /* Reaching any of these brings on a reset before the next record. */
    STRING_CAP = ID_COUNT - FIELD_LIMIT - 1,
    TYPE_CAP = 4096,
    TABLE_SIZE_CAP = 1 << 20,
    FIRST_INDEX_SIZE = 1024,
};

static bool take_into_output(void *context, const char *bytes, size_t size)
{
    return output_write(context, bytes, size);
}

static bool take_into_buffer(void *context, const char *bytes, size_t size)
{
    buffer_add(context, bytes, size);
    return true;
}

struct sink sink_to_output(struct output *output)
{
    return (struct sink){take_into_output, output};
}

struct sink sink_to_buffer(struct buffer *buffer)
{
    return (struct sink){take_into_buffer, buffer};
}

static char *first_row(const struct writer *writer)
{
    return writer->rows.data + FRAME_HEADER_SIZE;
}

static void restart_rows(struct writer *writer)
{
    writer->row_at = first_row(writer);
    writer->row_limit = writer->row_at + (writer->reset_due ? 0 : FRAME_TARGET);
}

static void make_index(struct writer *writer, size_t size)
{
    free(writer->string_index);
    writer->string_index = mem_alloc(size, sizeof *writer->string_index);
    writer->index_mask = size - 1;
}

struct writer *writer_new(struct sink sink)
{
    struct writer *writer = NEW(struct writer);
    const char *text = getenv("TK_TABLE_CAP");
    uint64_t cap;
    writer->table_cap =
        text && parse_uint(text, strlen(text), &cap) ? (size_t)MIN(cap, STRING_CAP) : STRING_CAP;
    writer->sink = sink;
    writer->types = MAP_OF(struct type *);
    writer->told = NO_FACTS;
    writer->strings_sent = 1;
    string_table_init(&writer->strings);
    make_index(writer, FIRST_INDEX_SIZE);
    buffer_room(&writer->rows, FRAME_HEADER_SIZE + FRAME_TARGET + ROW_LIMIT);
    restart_rows(writer);
    buffer_add(&writer->frames, STREAM_MAGIC, STREAM_MAGIC_SIZE);
    buffer_add_u32(&writer->frames, STREAM_VERSION);
    buffer_add_u32(&writer->frames, crc32c(writer->frames.data, writer->frames.size));
    return writer;
}

static void free_types(struct writer *writer)
{
    for (struct type **type = map_first(&writer->types); type; type = map_next(type))
        free(*type);
    map_free(&writer->types);
}

void writer_free(struct writer *writer)
{
    if (!writer)
        return;
    free_types(writer);
    facts_free(&writer->told);
    string_table_free(&writer->strings);
    buffer_free(&writer->rows);
    buffer_free(&writer->frames);
    buffer_free(&writer->scratch);
    free(writer->string_index);
    free(writer->failure);
    free(writer);
}

bool writer_ok(const struct writer *writer)
{
    return !writer->failure || error_set("%s", writer->failure);
}

void writer_fail(struct writer *writer)
{
    if (!writer->failure)
        writer->failure = mem_string(error_text());
}

static void seal(char *frame, enum frame_kind kind, size_t size)
{
    store_u32(frame + 4, (uint32_t)(size - FRAME_HEADER_SIZE));
    store_u16(frame + 8, (uint16_t)kind);
    store_u16(frame + 10, (uint16_t)frame_check(size - FRAME_HEADER_SIZE, kind));
    store_u32(frame, crc32c(frame + 4, size - 4));
}

/* Frames other than rows gather in `frames`, and go out ahead of the rows that are waiting. */
static size_t open_frame(struct writer *writer)
{
    buffer_extend(&writer->frames, FRAME_HEADER_SIZE);
    return writer->frames.size - FRAME_HEADER_SIZE;
}

static void close_frame(struct writer *writer, size_t start, enum frame_kind kind)
{
    seal(writer->frames.data + start, kind, writer->frames.size - start);
}

static void frame_begin(struct writer *writer, struct segment segment)
{
    size_t start = open_frame(writer);
    buffer_add_u32(&writer->frames, segment.live ? TRACE_IS_LIVE : 0);
    buffer_add_sized(&writer->frames, segment.name, strnlen(segment.name, NAME_LIMIT));
    close_frame(writer, start, FRAME_TRACE_BEGIN);
    writer->in_segment = true;
}

static void frame_strings(struct writer *writer)
{
    while (writer->strings_sent < writer->strings.count) {
        size_t start = open_frame(writer);
        store_u16(buffer_extend(&writer->frames, 2), (uint16_t)writer->strings_sent);
        do {
            struct value text = string_table_get(&writer->strings, (uint16_t)writer->strings_sent);
            buffer_add_sized(&writer->frames, text.bytes, text.size);
        } while (++writer->strings_sent < writer->strings.count &&
                 writer->frames.size - start < FRAME_TARGET);
        close_frame(writer, start, FRAME_STRINGS);
    }
}

static void send(struct writer *writer, const char *bytes, size_t size)
{
    if (size && !writer->failure && !writer->sink.take(writer->sink.context, bytes, size))
        writer_fail(writer);
}

static void send_frames(struct writer *writer)
{
    send(writer, writer->frames.data, writer->frames.size);
    writer->frames.size = 0;
}

/* Whatever is framed after this follows all rows so far. */
static void send_rows(struct writer *writer)
{
    if (writer->row_at != first_row(writer)) {
        size_t size = (size_t)(writer->row_at - writer->rows.data);
        if (!writer->in_segment)
            frame_begin(writer, (struct segment){.name = ""});
        frame_strings(writer);
        send_frames(writer);
        seal(writer->rows.data, FRAME_ROWS, size);
        send(writer, writer->rows.data, size);
    } else if (writer->frames.size > FRAME_TARGET) {
        send_frames(writer);
    }
    restart_rows(writer);
}

bool writer_flush(struct writer *writer)
{
    send_rows(writer);
    send_frames(writer);
    return writer_ok(writer);
}

void writer_make_room(struct writer *writer)
{
    bool reset = writer->reset_due;
    writer->reset_due = false;
    send_rows(writer);
    if (!reset)
        return;
    close_frame(writer, open_frame(writer), FRAME_RESET);
    free_types(writer);
    string_table_reset(&writer->strings);
    memset(writer->string_index, 0, (writer->index_mask + 1) * sizeof *writer->string_index);
    writer->strings_sent = 1;
    writer->table_size = 0;
    /* $TK_TABLE_CAP grows with each reset, so that tests on long inputs stay quick. */
    writer->table_cap = MIN(writer->table_cap + 1, STRING_CAP);
}

void writer_end_trace(struct writer *writer)
{
    send_rows(writer);
    if (writer->in_segment)
        close_frame(writer, open_frame(writer), FRAME_TRACE_END);
    writer->in_segment = writer->counts_ticks = false;
    facts_free(&writer->told);
}

void writer_begin_trace(struct writer *writer, struct segment segment)
{
    writer_end_trace(writer);
    frame_begin(writer, segment);
}

void writer_tick(struct writer *writer, int64_t now)
{
    send_rows(writer);
    if (!writer->in_segment)
        return;
    size_t start = open_frame(writer);
    buffer_add_u64(&writer->frames, (uint64_t)now);
    close_frame(writer, start, FRAME_TICK);
}

void writer_tell_match(struct writer *writer)
{
    if (writer->told_match)
        return;
    writer->told_match = true;
    send_rows(writer);
    close_frame(writer, open_frame(writer), FRAME_MATCHED);
}

static void add_text(struct buffer *out, const char *text)
{
    buffer_add_sized(out, text, text ? strlen(text) : 0);
}

void writer_tell(struct writer *writer, struct fact fact)
{
    bool is_failure = fact.kind == FACT_FAILURE;
    if (is_failure ? writer->told_failure : !facts_add(&writer->told, fact))
        return;
    writer->told_failure |= is_failure;
    if (fact.kind == FACT_LAST)
        send_rows(writer);
    if (!writer->in_segment && !is_failure)
        frame_begin(writer, (struct segment){.name = ""});
    size_t start = open_frame(writer);
    buffer_add_u32(&writer->frames, fact.kind);
    buffer_add_u64(&writer->frames, (uint64_t)fact.number);
    add_text(&writer->frames, fact.text);
    close_frame(writer, start, FRAME_FACT);
}

void writer_tell_facts(struct writer *writer, const struct facts *facts)
{
    writer_tell(writer, (struct fact){FACT_FIRST, facts->extent.first, NULL});
    if (facts->reordered)
        writer_tell(writer, (struct fact){.kind = FACT_REORDERED});
    for (const unsigned *lack = map_first(&facts->lacks); lack; lack = map_next(lack))
        writer_tell(writer, (struct fact){FACT_LACK, *lack, map_key(&facts->lacks, lack, NULL)});
}

bool writer_end(struct writer *writer, enum status status, const char *message,
                const struct counters *counters)
{
    struct buffer *out = &writer->frames;
    /* A failed trace is left open, so that no later stage takes it for a whole one. */
    if (status == STATUS_FAILED)
        send_rows(writer);
    else
        writer_end_trace(writer);
    size_t start = open_frame(writer);
    buffer_add_u32(out, status);
    add_text(out, status == STATUS_FAILED ? message : NULL);
    buffer_add_u32(out, counters ? (uint32_t)counters->map.count : 0);
    for (const struct counter *each = counters ? map_first(&counters->map) : NULL; each;
         each = map_next(each)) {
        buffer_add_u64(out, each->value);
        buffer_add_byte(out, each->warns);
        add_text(out, map_key(&counters->map, each, NULL));
        add_text(out, each->text);
        add_text(out, each->place);
    }
    close_frame(writer, start, FRAME_END);
    return writer_flush(writer);
}

/* `size` is what the new entry takes in a frame, at most. */
static bool account(struct writer *writer, size_t size)
{
    if (writer->table_size + size > TABLE_LIMIT) {
        error_store("one record holds more than the limit of %d MiB of text", TABLE_LIMIT >> 20);
        writer_fail(writer);
        return false;
    }
    writer->table_size += size;
    writer->largest_table_size = MAX(writer->largest_table_size, writer->table_size);
    if (writer->table_size > TABLE_SIZE_CAP || writer->strings.count >= writer->table_cap ||
        writer->types.count >= MIN(writer->table_cap, TYPE_CAP)) {
        writer->reset_due = true;
        writer->row_limit = first_row(writer);
    }
    return true;
}

const struct type *writer_declare(struct writer *writer, const char *event, const char *trace,
                                  unsigned flags, const struct field_spec *fields, size_t count)
{
    struct buffer *encoded = &writer->scratch;
    encoded->size = 0;
    struct field_spec *in_ticks = writer->counts_ticks ? mem_alloc(count, sizeof *fields) : NULL;
    for (size_t i = 0; in_ticks && i < count; i++) {
        in_ticks[i] = fields[i];
        in_ticks[i].hint = fields[i].hint == HINT_TIME ? HINT_TICK : fields[i].hint;
    }
    type_encode(encoded, event, trace, flags, in_ticks ? in_ticks : fields, count);
    free(in_ticks);
    struct type **known = map_find(&writer->types, encoded->data, encoded->size);
    if (known)
        return *known;
    struct type *type = NULL;
    if (encoded->size + 2 > FRAME_LIMIT)
        error_store("event %.80s: its field names are past the limit of 4 MiB", event);
    else if (account(writer, encoded->size + 2))
        type = type_decode((uint16_t)writer->types.count, encoded->data, encoded->size);
    if (!type) {
        writer_fail(writer);
        return NULL;
    }
    *(struct type **)map_put(&writer->types, encoded->data, encoded->size, NULL) = type;
    size_t start = open_frame(writer);
    store_u16(buffer_extend(&writer->frames, 2), type->id);
    buffer_add(&writer->frames, encoded->data, encoded->size);
    close_frame(writer, start, FRAME_TYPE);
    return type;
}

/* Most strings are task names, which two overlapping loads cover without a call. */
static inline bool same_bytes(const char *a, const char *b, size_t size)
{
    if (size >= 8 && size <= 16)
        return !((load_u64(a) ^ load_u64(b)) | (load_u64(a + size - 8) ^ load_u64(b + size - 8)));
    if (size >= 4 && size < 8)
        return !((load_u32(a) ^ load_u32(b)) | (load_u32(a + size - 4) ^ load_u32(b + size - 4)));
    if (size < 4)
        return a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1];
    return memcmp(a, b, size) == 0;
}

/* The slot that holds this string's id, or the empty one where it belongs. */
static inline uint16_t *index_slot(const struct writer *writer, const char *bytes, size_t size)
{
    for (size_t i = hash_bytes(bytes, size);; i++) {
        uint16_t *slot = &writer->string_index[i & writer->index_mask];
        struct value known = string_table_get(&writer->strings, *slot);
        if (known.size == size ? same_bytes(known.bytes, bytes, size) : !*slot)
            return slot;
    }
}

static uint16_t add_string(struct writer *writer, uint16_t *slot, const char *bytes, size_t size)
{
    if (size > STRING_LIMIT) {
        error_store("a string or array of %zu bytes is past the limit of %d MiB", size,
                    STRING_LIMIT >> 20);
        writer_fail(writer);
        return 0;
    }
    if (!account(writer, size + 6))
        return 0;
    uint16_t id = *slot = string_table_add(&writer->strings, bytes, size);
    if ((size_t)id * 4 > writer->index_mask) {
        make_index(writer, (writer->index_mask + 1) * 4);
        for (size_t each = 1; each <= id; each++) {
            struct value text = string_table_get(&writer->strings, (uint16_t)each);
            *index_slot(writer, text.bytes, text.size) = (uint16_t)each;
        }
    }
    return id;
}

uint16_t writer_string(struct writer *writer, const char *bytes, size_t size)
{
    if (!size)
        return 0;
    uint16_t *slot = index_slot(writer, bytes, size);
    return LIKELY(*slot) ? *slot : add_string(writer, slot, bytes, size);
}
