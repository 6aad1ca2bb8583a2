#include "stream/value.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

bool value_shift(struct value *array, struct value *element)
{
    size_t used = 8;
    if (array->kind == VALUE_STRING_ARRAY) {
        if (array->size < 4 || load_u32(array->bytes) > array->size - 4)
            return false;
        *element = value_string(array->bytes + 4, load_u32(array->bytes));
        used = 4 + element->size;
    } else {
        if (!value_is_array(*array) || array->size < 8)
            return false;
        *element = value_uint(load_u64(array->bytes));
        if (array->kind != VALUE_UINT_ARRAY)
            element->kind = array->kind == VALUE_INT_ARRAY ? VALUE_INT : VALUE_FLOAT;
    }
    *array = value_bytes(array->kind, array->bytes + used, array->size - used);
    return true;
}

struct value value_element(struct value array, size_t index)
{
    struct value element;
    if (value_is_array(array) && array.kind != VALUE_STRING_ARRAY && index < array.size / 8) {
        array = value_bytes(array.kind, array.bytes + 8 * index, 8);
        index = 0;
    }
    while (value_shift(&array, &element))
        if (index-- == 0)
            return element;
    return NO_VALUE;
}

size_t value_length(struct value array)
{
    if (value_is_array(array) && array.kind != VALUE_STRING_ARRAY)
        return array.size / 8;
    size_t length = 0;
    for (struct value element; value_shift(&array, &element);)
        length++;
    return length;
}

static int compare_integers(struct value a, struct value b)
{
    if (a.kind != b.kind)
        return ORDER(a.kind, b.kind);
    return a.kind == VALUE_INT ? ORDER(a.i, b.i) : ORDER(a.u, b.u);
}

/* By way of the float's whole part, because the integer may have no exact double. */
static int compare_with_float(struct value integer, double x)
{
    if (isnan(x) || x >= 0x1p64)
        return -1;
    if (x < -0x1p63)
        return 1;
    struct value whole = x < 0 ? value_int((int64_t)x) : value_uint((uint64_t)x);
    int order = compare_integers(integer, whole);
    return order ? order : ORDER(value_to_float(whole), x);
}

static int compare_numbers(struct value a, struct value b)
{
    if (a.kind != VALUE_FLOAT)
        return b.kind == VALUE_FLOAT ? compare_with_float(a, b.f) : compare_integers(a, b);
    if (b.kind != VALUE_FLOAT)
        return -compare_with_float(b, a.f);
    return isnan(a.f) || isnan(b.f) ? !isnan(b.f) - !isnan(a.f) : ORDER(a.f, b.f);
}

static int rank(struct value value)
{
    return value_is_number(value) ? VALUE_INT : (int)MIN(value.kind, VALUE_INT_ARRAY);
}

int value_compare(struct value a, struct value b)
{
    if (rank(a) != rank(b) || a.kind == VALUE_ABSENT)
        return ORDER(rank(a), rank(b));
    if (value_is_number(a))
        return compare_numbers(a, b);
    if (a.kind == VALUE_STRING) {
        int order = a.size && b.size ? memcmp(a.bytes, b.bytes, MIN(a.size, b.size)) : 0;
        return order ? order : ORDER(a.size, b.size);
    }
    for (;;) {
        struct value x, y;
        bool more_a = value_shift(&a, &x), more_b = value_shift(&b, &y);
        int order = more_a && more_b ? value_compare(x, y) : more_a - more_b;
        if (order || !more_a)
            return order;
    }
}

struct value value_canonical(struct value value)
{
    if (value.kind != VALUE_FLOAT)
        return value;
    if (isnan(value.f))
        return value_float(NAN);
    if (value.f < -0x1p63 || value.f >= 0x1p64)
        return value;
    struct value whole = value.f < 0 ? value_int((int64_t)value.f) : value_uint((uint64_t)value.f);
    return value_to_float(whole) == value.f ? whole : value;
}

void value_pack(struct buffer *out, struct value value)
{
    size_t size = value.kind >= VALUE_STRING ? 4 + (size_t)value.size : value.kind ? 8 : 0;
    char *to = buffer_extend(out, 1 + size);
    *to = (char)value.kind;
    store_u64(to + 1, value.kind >= VALUE_STRING ? value.size : value.u);
    if (value.kind >= VALUE_STRING && value.size)
        memcpy(to + 5, value.bytes, value.size);
}

void value_format(struct buffer *out, struct value value)
{
    if (value_is_number(value)) {
        char *at = buffer_room(out, NUMBER_ROOM);
        char *end = value.kind == VALUE_INT    ? put_int(at, value.i)
                    : value.kind == VALUE_UINT ? put_uint(at, value.u)
                                               : put_float(at, value.f);
        out->size += (size_t)(end - at);
    } else if (value.kind == VALUE_STRING) {
        buffer_add(out, value.bytes, value.size);
    } else if (value_is_array(value)) {
        struct value element;
        buffer_add_byte(out, '{');
        for (size_t i = 0; value_shift(&value, &element); i++) {
            buffer_repeat(out, " ", i > 0);
            value_format(out, element);
        }
        buffer_add_byte(out, '}');
    }
}

struct value value_read_fraction(struct value text)
{
    char copy[64], *end;
    if (!text.size || text.size >= sizeof copy || !memchr(text.bytes, '.', text.size))
        return text;
    memcpy(copy, text.bytes, text.size);
    copy[text.size] = '\0';
    if (strspn(copy, "0123456789.-+eE") != text.size)
        return text;
    double x = strtod(copy, &end);
    return *end ? text : value_float(x);
}
