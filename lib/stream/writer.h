/* Writes a stream. Most code adds records through a shape or a copier. A hot producer can lay rows
 * out itself:
 *
 *     writer_prepare(writer);                    may reset the tables
 *     if (mine->epoch != writer_epoch(writer))   then declare the type again, and forget string ids
 *     char *row = writer_row(writer, type);      then fill it, with ids from writer_string
 *
 * The first failure sticks and later output is discarded, so loops need only test writer_ok now and
 * then. A writer belongs to one thread at a time. */
#ifndef TK_STREAM_WRITER_H
#define TK_STREAM_WRITER_H

#include "base/counters.h"
#include "base/output.h"
#include "stream/decoder.h"

/* Takes whole frames, with PADDING after them. Fails with an error set. */
struct sink {
    bool (*take)(void *context, const char *bytes, size_t size);
    void *context;
};

struct sink sink_to_output(struct output *output);
struct sink sink_to_buffer(struct buffer *buffer);

struct writer {
    char *row_at, *row_limit; /* the limit is pulled back when a reset is due */
    struct string_table strings;
    uint16_t *string_index; /* open addressing over ids */
    size_t index_mask;

    struct sink sink;
    struct buffer rows, frames, scratch;
    struct map types; /* encoded declaration to struct type * */
    size_t strings_sent, table_size, table_cap;
    size_t largest_table_size; /* which a reader will have to hold */
    struct facts told;         /* of this trace */
    bool in_segment, reset_due, told_match, told_failure, counts_ticks;
    char *failure;
};

/* For tests, $TK_TABLE_CAP lowers how many strings or types bring on the first reset. */
struct writer *writer_new(struct sink sink) RETURNS_NONNULL;
/* Writes nothing more. Accepts NULL. */
void writer_free(struct writer *writer);

/* False, with the error set, once anything has failed. */
bool writer_ok(const struct writer *writer);
/* Makes the current error the writer's failure. */
void writer_fail(struct writer *writer);

/* Segments. Beginning one ends the one before; rows outside any get one with no name. */
void writer_begin_trace(struct writer *writer, struct segment segment);
void writer_end_trace(struct writer *writer);

/* Says that trace time has reached `now`, for stages that emit as time passes. */
void writer_tick(struct writer *writer, int64_t now);

/* Says ahead of the end frame that a --fail check has matched, for a stage that stops early. */
void writer_tell_match(struct writer *writer);

/* Tells a fact of this trace, unless it has been told. Only FACT_LAST waits for the rows so far, so
 * any other may be told while a row is being laid out. */
void writer_tell(struct writer *writer, struct fact fact);
/* Tells all of them but FACT_LAST. */
void writer_tell_facts(struct writer *writer, const struct facts *facts);

/* For a reader: until the trace ends, fields that are declared with HINT_TIME get HINT_TICK. */
static inline void writer_count_ticks(struct writer *writer)
{
    writer->counts_ticks = true;
}

/* Hands everything so far to the sink. Returns writer_ok. */
bool writer_flush(struct writer *writer);

/* Writes the end frame, unless the writer has failed: then its lack tells the next stage. `message`
 * says why the status is FAILED; it and `counters` may be NULL. Returns writer_ok. */
bool writer_end(struct writer *writer, enum status status, const char *message,
                const struct counters *counters);

void writer_make_room(struct writer *writer);

/* Call before each record: it leaves room for one type, one row and its strings. */
static inline void writer_prepare(struct writer *writer)
{
    if (UNLIKELY(writer->row_at >= writer->row_limit))
        writer_make_room(writer);
}

/* Types and string ids hold while this stays the same. Never 0. */
static inline unsigned writer_epoch(const struct writer *writer)
{
    return writer->strings.epoch;
}

/* Finds or declares a type, which the writer owns. Past a limit the writer fails and this is NULL.
 * `trace` may be NULL. */
const struct type *writer_declare(struct writer *writer, const char *event, const char *trace,
                                  unsigned flags, const struct field_spec *fields, size_t count);

/* Adds a row with its id filled in. PADDING bytes past it may be scribbled on. */
static inline char *writer_row(struct writer *writer, const struct type *type)
{
    char *row = writer->row_at;
    writer->row_at += type->row_size;
    store_u16(row, type->id);
    return row;
}

/* For a producer that lays out rows, ids and all, in a loop of its own: one may begin anywhere from
 * `at` to just before `limit`. No other call may come before writer_add_rows takes their end. */
struct row_room {
    char *at, *limit;
};

static inline struct row_room writer_room(const struct writer *writer)
{
    return (struct row_room){writer->row_at, writer->row_limit};
}

static inline void writer_add_rows(struct writer *writer, char *end)
{
    writer->row_at = end;
}

/* Interns a string or the bytes of an array. Past a limit the writer fails. */
uint16_t writer_string(struct writer *writer, const char *bytes, size_t size);

#endif
