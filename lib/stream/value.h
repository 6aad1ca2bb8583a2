/* The value of one field. It borrows the bytes of a string or an array. */
#ifndef TK_STREAM_VALUE_H
#define TK_STREAM_VALUE_H

#include "base/buffer.h"

enum value_kind {
    VALUE_ABSENT,
    VALUE_INT,
    VALUE_UINT, /* only above INT64_MAX, so that each integer has one form */
    VALUE_FLOAT,
    VALUE_STRING,
    VALUE_INT_ARRAY,    /* elements added with buffer_add_u64 */
    VALUE_UINT_ARRAY,   /* the same */
    VALUE_FLOAT_ARRAY,  /* the same, of float_bits */
    VALUE_STRING_ARRAY, /* elements added with buffer_add_sized */
};

/* A zeroed value is absent. */
struct value {
    enum value_kind kind;
    uint32_t size; /* of `bytes` */
    union {
        int64_t i;
        uint64_t u;
        double f;
        const char *bytes;
    };
};

#define NO_VALUE ((struct value){0})

static inline struct value value_int(int64_t x)
{
    return (struct value){.kind = VALUE_INT, .i = x};
}

static inline struct value value_uint(uint64_t x)
{
    return (struct value){.kind = x > INT64_MAX ? VALUE_UINT : VALUE_INT, .u = x};
}

static inline struct value value_float(double x)
{
    return (struct value){.kind = VALUE_FLOAT, .f = x};
}

/* A size past 4 GB stays too large for a stream, rather than wrapping round. */
static inline struct value value_bytes(enum value_kind kind, const char *bytes, size_t size)
{
    return (struct value){.kind = kind, .size = (uint32_t)MIN(size, UINT32_MAX), .bytes = bytes};
}

static inline struct value value_string(const char *bytes, size_t size)
{
    return value_bytes(VALUE_STRING, bytes, size);
}

/* NULL gives an absent value. */
static inline struct value value_text(const char *text)
{
    return text ? value_string(text, strlen(text)) : NO_VALUE;
}

static inline uint64_t float_bits(double x)
{
    return value_float(x).u;
}

static inline bool value_is_number(struct value value)
{
    return value.kind >= VALUE_INT && value.kind <= VALUE_FLOAT;
}

static inline bool value_is_nan(struct value value)
{
    return value.kind == VALUE_FLOAT && __builtin_isnan(value.f);
}

static inline bool value_is_array(struct value value)
{
    return value.kind > VALUE_STRING;
}

/* Whether it is that string. */
static inline bool value_is(struct value value, const char *text)
{
    return value.kind == VALUE_STRING && value.size == strlen(text) &&
           memcmp(value.bytes, text, value.size) == 0;
}

/* Trace text gives 45 as an integer, but 45.5 as a string. This makes a float of such a string, and
 * leaves any other as it is. */
struct value value_read_fraction(struct value text);

/* Of a number; may round. */
static inline double value_to_float(struct value value)
{
    return value.kind == VALUE_FLOAT ? value.f
           : value.kind == VALUE_INT ? (double)value.i
                                     : (double)value.u;
}

/* Takes the first element off `array`; false if there is none. */
bool value_shift(struct value *array, struct value *element);
/* Absent past the end, or if it is no array. */
struct value value_element(struct value array, size_t index);
size_t value_length(struct value array);

/* A total order, below, at or above zero: absent, then numbers by exact value with NaN last, then
 * strings by their bytes, then arrays by their elements. */
int value_compare(struct value a, struct value b);

/* For keys, one form for each number: 2.0 is 2, and all NaNs are alike. */
struct value value_canonical(struct value value);

/* Appends a form that owns its bytes, for keys and for values that must outlive a record. Equal
 * values of one kind pack to equal bytes. */
void value_pack(struct buffer *out, struct value value);
/* Reads one back and moves `at` on. It borrows from those bytes. */
static inline struct value value_unpack(const char **at)
{
    struct value value = {.kind = (enum value_kind) * (*at)++};
    if (value.kind >= VALUE_STRING) {
        value = value_bytes(value.kind, *at + 4, load_u32(*at));
        *at += 4 + value.size;
    } else if (value.kind != VALUE_ABSENT) {
        value.u = load_u64(*at);
        *at += 8;
    }
    return value;
}

/* Appends the plain text of a value, unescaped: decimal numbers, arrays as {1 2 3}, nothing if it
 * is absent. */
void value_format(struct buffer *out, struct value value);

#endif
