#include "write/print.h"

#include <strings.h>

#include "base/error.h"
#include "base/number.h"

static const char *const printed_envelope[] = {
    "_ts",   "_event",   "_cpu",      "_pid",           "_tgid",
    "_comm", "_context", "_irqs_off", "_preempt_count", "_trace",
};

int print_rank(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(printed_envelope); i++)
        if (strcmp(name, printed_envelope[i]) == 0)
            return (int)i;
    return -1;
}

size_t print_order(const struct type *type, const struct field *fields[PRINTED_LIMIT])
{
    bool table = type->flags & TYPE_TABLE;
    size_t count = 0;
    for (size_t i = 0; !table && i < COUNT_OF(printed_envelope); i++) {
        const struct field *field = type_find(type, printed_envelope[i]);
        if (field && (field->storage != STORAGE_TRACE || *type->trace))
            fields[count++] = field;
    }
    for (size_t i = 0; i < type->field_count; i++)
        if (table || !is_envelope_name(type->fields[i].name))
            fields[count++] = &type->fields[i];
    return count;
}

bool path_ends_with(const char *path, const char *suffix)
{
    const char *point = path ? strrchr(path, '.') : NULL;
    return point && strcasecmp(point, suffix) == 0;
}

bool type_counts_ticks(const struct type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (hint_counts_ticks(type->fields[i].hint))
            return true;
    return false;
}

bool print_check_clock(const struct print_options *options, const struct type *type)
{
    for (size_t i = 0; options->seconds && i < type->field_count; i++)
        if (hint_counts_ticks(type->fields[i].hint) &&
            (!options->fields.count || list_has(&options->fields, type->fields[i].name)))
            return error_set("--seconds needs nanoseconds, but " TICKS_CURE);
    return true;
}

static void end_number(struct buffer *out, const char *end)
{
    out->size = (size_t)(end - out->data);
}

/* A float of nanoseconds or ticks, such as a mean, as the nearest integer if there is one. */
static struct value whole_ns(struct value value)
{
    if (value.kind == VALUE_FLOAT && value.f > -9e18 && value.f < 9e18)
        return value_int((int64_t)(value.f + (value.f < 0 ? -0.5 : 0.5)));
    return value;
}

void print_readably(struct buffer *out, struct value value, unsigned hint)
{
    char *at = buffer_room(out, NUMBER_ROOM);
    if (hint_is_point(hint) || hint_is_length(hint))
        value = whole_ns(value);
    if (value_is_array(value)) {
        struct value element;
        buffer_add_byte(out, '{');
        for (size_t i = 0; value_shift(&value, &element); i++) {
            buffer_repeat(out, " ", i > 0);
            print_readably(out, element, hint);
        }
        buffer_add_byte(out, '}');
    } else if (value.kind == VALUE_STRING) {
        text_escape(out, value.bytes, value.size);
    } else if (value.kind == VALUE_FLOAT && value.f > -1e6 && value.f < 1e6) {
        buffer_format(out, "%.6g", value.f);
    } else if (value.kind == VALUE_INT && hint == HINT_TIME) {
        end_number(out, put_seconds(at, value.i));
        buffer_add_byte(out, 's');
    } else if (value.kind == VALUE_INT && hint == HINT_DURATION) {
        end_number(out, put_duration(at, value.i));
    } else if (hint == HINT_HEX && (value.kind == VALUE_INT || value.kind == VALUE_UINT)) {
        end_number(out, put_hex(at, value.u));
    } else {
        value_format(out, value);
        buffer_repeat(out, "ticks", hint == HINT_TICKS && value.kind);
    }
}

void print_in_seconds(struct buffer *out, struct value value, unsigned hint)
{
    value = hint_is_temporal(hint) ? whole_ns(value) : value;
    char *at = buffer_room(out, NUMBER_ROOM);
    if (hint_is_temporal(hint) && value.kind == VALUE_INT)
        end_number(out, put_seconds(at, value.i));
    else if (hint_is_temporal(hint) && value_is_number(value))
        buffer_format(out, "%.9f", value_to_float(value) / 1e9);
    else
        value_format(out, value);
}
