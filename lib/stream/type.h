/* A record type: an event of one trace, with fields at fixed offsets in its rows.
 *
 * One event usually has several types in a stream, as values widen or fields are absent, and they
 * are declared again after each reset. So bind names once for each type, with a type_cache. */
#ifndef TK_STREAM_TYPE_H
#define TK_STREAM_TYPE_H

#include "base/buffer.h"
#include "stream/format.h"
#include "stream/value.h"

struct field_spec {
    const char *name;
    enum storage storage;
    enum hint hint;
};

struct field {
    /* For an integer: the bits that it takes, and its sign bit if it has one. */
    uint64_t mask, sign;
    const char *name;
    uint16_t offset;
    uint8_t storage, hint;
};

struct type {
    unsigned serial; /* unique in the process, unlike `id`; never 0 */
    uint16_t id;
    uint16_t row_size; /* with the id at its start */
    unsigned flags;
    const char *event, *trace; /* the trace is "" if there is none */
    size_t field_count;
    struct field fields[];
};

/* A type of this event has no records. It declares columns that a table left empty in every row. */
#define SPARE_COLUMNS_EVENT "_columns"

/* Nor has this one. Each window declares it, as a TYPE_LEAD_IN. */
#define LEAD_IN_EVENT "_lead_in"

/* Envelope fields, in the order in which they are printed; `_event` goes after the first and
 * `_trace` after the last. */
enum envelope {
    ENVELOPE_TS,
    ENVELOPE_CPU,
    ENVELOPE_PID,
    ENVELOPE_TGID,
    ENVELOPE_COMM,
    ENVELOPE_CONTEXT,
    ENVELOPE_IRQS_OFF,
    ENVELOPE_PREEMPT_COUNT,
    ENVELOPE_COUNT
};

extern const char *const envelope_names[ENVELOPE_COUNT];

/* True of those, and of `_event` and `_trace`. */
bool is_envelope_name(const char *name);

/* Appends the payload of a type frame, after its id. */
void type_encode(struct buffer *out, const char *event, const char *trace, unsigned flags,
                 const struct field_spec *fields, size_t count);
/* One allocation, for free(). NULL, with an error, if it is malformed or past a limit. */
struct type *type_decode(uint16_t id, const char *bytes, size_t size);

/* The type's fields as they were declared, for free(). They borrow its names. */
struct field_spec *type_specs(const struct type *type);
/* A type for free() that outlives `type`, with `fields` in place of its own unless that is NULL.
 * `encoded_size`, which may be NULL, gets the size of its frame's payload. */
struct type *type_copy(const struct type *type, uint16_t id, const struct field_spec *fields,
                       size_t *encoded_size);

/* Otherwise it is only a declaration, of records that may never come. */
bool type_has_values(const struct type *type);

/* NULL if the type has no such field. `_event` and `_trace` are always found. */
const struct field *type_find(const struct type *type, const char *name);

/* The same, but NULL unless the field holds integers. */
const struct field *type_find_int(const struct type *type, const char *name);

/* A field, or one element of it, as a user names them: `load`, or `load0` for an array's first. */
struct column {
    const struct field *field; /* NULL if the type has none */
    bool is_element;
    size_t index;
};

struct column type_column(const struct type *type, const char *name);

static inline bool hint_is_point(unsigned hint)
{
    return hint == HINT_TIME || hint == HINT_TICK;
}

static inline bool hint_is_length(unsigned hint)
{
    return hint == HINT_DURATION || hint == HINT_TICKS;
}

/* Whether it stands for nanoseconds. */
static inline bool hint_is_temporal(unsigned hint)
{
    return hint == HINT_TIME || hint == HINT_DURATION;
}

static inline bool hint_counts_ticks(unsigned hint)
{
    return hint == HINT_TICK || hint == HINT_TICKS;
}

/* The hints of a point in time, and of a length of it, on the same clock as `hint`. */
static inline enum hint hint_point(unsigned hint)
{
    return hint_counts_ticks(hint) ? HINT_TICK : HINT_TIME;
}

static inline enum hint hint_length(unsigned hint)
{
    return hint_counts_ticks(hint) ? HINT_TICKS : HINT_DURATION;
}

/* How errors end when nanoseconds meet ticks. */
#define TICKS_CURE                                                                                 \
    "the trace's clock counts ticks of unknown length; give their rate with tk-read --clock-rate " \
    "HZ"

static inline bool storage_is_int(unsigned storage)
{
    return storage >= STORAGE_U8 && storage <= STORAGE_I64;
}

static inline bool storage_is_interned(unsigned storage)
{
    return storage >= STORAGE_STRING && storage <= STORAGE_STRING_ARRAY;
}

static inline bool storage_is_array(unsigned storage)
{
    return storage_is_interned(storage) && storage != STORAGE_STRING;
}

/* The kind of value that comes out of it; for STORAGE_U64, VALUE_UINT may as well. */
enum value_kind storage_kind(unsigned storage);

/* The narrowest storage for all integers from `least` to `most`. */
enum storage storage_for_range(int64_t least, int64_t most);

#endif
