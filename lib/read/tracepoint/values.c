#include "read/tracepoint/values.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "kernel/task_state.h"
#include "read/tracepoint/evaluate.h"

enum { LABEL_CACHE_LIMIT = 256 };

struct cached_label {
    bool is_known;
    char text[LABEL_ROOM];
};

bool field_bytes(const struct event_field *field, const struct occurrence *event, bool big_endian,
                 struct span *bytes)
{
    size_t offset = field->offset, size = field->size;
    if (field->place == PLACE_REST) {
        offset = MIN(offset, event->size);
        size = event->size - offset;
    } else if (field->place != PLACE_FIXED) {
        uint32_t place = (uint32_t)order_load(event->data + offset, 4, big_endian);
        size = place >> 16;
        offset = (place & 0xffff) + (field->place == PLACE_REL_LOC ? offset + 4 : 0);
        if (offset + size > event->size)
            return error_set("its field %s lies outside it", field->name);
    }
    *bytes = (struct span){event->data + offset, event->data + offset + size};
    return true;
}

static const struct cached_label *find_label(struct event_field *field, uint64_t number)
{
    struct cached_label *label = int_map_find(&field->labels, (int64_t)number);
    if (label)
        return label;
    if (field->labels.count % LABEL_CACHE_LIMIT == 0) {
        int_map_free(&field->labels);
        field->labels = INT_MAP_OF(struct cached_label);
    }
    label = int_map_add(&field->labels, (int64_t)number);
    label->is_known = field->expression.at &&
                      evaluate_label(field->expression, field->variable, number, label->text);
    return label;
}

/* A label that cannot be worked out is absent, since its number is there beside it. */
static struct value add_label(struct event_field *field, uint64_t number, int kernel_version,
                              struct buffer *scratch)
{
    char room[TASK_STATE_ROOM];
    const struct cached_label *label = find_label(field, number);
    struct value value = label->is_known ? value_text(label->text) : NO_VALUE;
    if (field->style == STYLE_TASK_STATE && !value.size)
        value = task_state_decode((int64_t)number, kernel_version, room);
    if (value.kind != VALUE_STRING)
        return value;
    buffer_add(scratch, value.bytes, value.size);
    return value_text("");
}

/* The value that counts if nothing is added to `scratch`. */
static void number_value(struct event_field *field, uint64_t number, struct symbols *symbols,
                         struct buffer *scratch, struct value *value)
{
    struct value text;
    *value = field->is_signed ? value_int((int64_t)number) : value_uint(number);
    switch (field->style) {
    case STYLE_NUMBER:
        if (field->unit)
            *value = number <= INT64_MAX / field->unit ? value_int((int64_t)(number * field->unit))
                                                       : NO_VALUE;
        return;
    case STYLE_SYMBOL:
    case STYLE_SYMBOL_OFFSET:
        symbols_add_name(symbols, number, field->style == STYLE_SYMBOL_OFFSET, scratch);
        return;
    case STYLE_KERNEL_STRING:
        text = symbols_find_string(symbols, number);
        *value = text.kind ? text : *value;
        return;
    default:
        *value = add_label(field, number, symbols->kernel->version, scratch);
        return;
    }
}

/* A stack ends at its last caller, which a word of zeros or of ones may follow. */
static size_t count_elements(const struct event_field *field, struct span bytes, bool big_endian)
{
    size_t count = span_size(bytes) / field->element;
    for (size_t i = 0; field->style != STYLE_ARRAY && i < count; i++) {
        uint64_t address = order_load(bytes.at + i * field->element, field->element, big_endian);
        if (!address || sign_extend(address, field->element) == -1)
            return i;
    }
    return count;
}

static void add_array(const struct event_field *field, struct span bytes, bool big_endian,
                      struct buffer *scratch)
{
    size_t size = field->element;
    for (size_t i = 0, count = count_elements(field, bytes, big_endian); i < count; i++) {
        uint64_t number = order_load(bytes.at + i * size, size, big_endian);
        buffer_add_u64(scratch, field->is_signed ? (uint64_t)sign_extend(number, size) : number);
    }
}

/* A kernel stack says how many callers it has in the int that begins its fields. Older kernels fill
 * the declared 8 with whatever was there. */
static bool add_stack(const struct event_field *field, const struct occurrence *event,
                      struct span bytes, struct symbols *symbols, struct buffer *scratch)
{
    bool big_endian = symbols->kernel->big_endian;
    size_t count = count_elements(field, bytes, big_endian);
    if (count && field->offset >= COMMON_SIZE + 4) {
        size_t told = (size_t)order_load(event->data + COMMON_SIZE, 4, big_endian);
        count = told ? MIN(count, told) : count;
    }
    for (size_t i = 0, first = scratch->size; i < count; i++) {
        uint64_t address = order_load(bytes.at + i * field->element, field->element, big_endian);
        buffer_extend(scratch, 4);
        size_t start = scratch->size;
        symbols_add_name(symbols, address, false, scratch);
        if (scratch->size == start)
            buffer_format(scratch, "0x%" PRIx64, address);
        store_u32(scratch->data + start - 4, (uint32_t)(scratch->size - start));
        if (scratch->size - first > STRING_LIMIT)
            return error_set("its callers' names are past the limit of %d MiB", STRING_LIMIT >> 20);
    }
    return true;
}

/* As the kernel prints one: words of 32 bits, the highest first. It is stored as longs. */
static void add_bitmask(struct span bytes, const struct traced_kernel *kernel,
                        struct buffer *scratch)
{
    size_t count = span_size(bytes) / 4;
    size_t swap = kernel->big_endian && kernel->long_size == 8 && count % 2 == 0;
    for (size_t i = count; i--;)
        buffer_format(scratch, "%08" PRIx64 "%s",
                      order_load(bytes.at + 4 * (i ^ swap), 4, kernel->big_endian), i ? "," : "");
}

static void add_address(const struct event_field *field, struct span bytes, struct buffer *scratch)
{
    char text[INET6_ADDRSTRLEN];
    if (field->style == STYLE_MAC_ADDRESS)
        for (const char *at = bytes.at; at < bytes.end; at++)
            buffer_format(scratch, "%s%02x", at > bytes.at ? ":" : "", (uint8_t)*at);
    else if (inet_ntop(field->size == 4 ? AF_INET : AF_INET6, bytes.at, text, sizeof text))
        buffer_add_text(scratch, text);
}

/* Sets the kind of what is added to `scratch`, or the whole of a value that is not. */
static bool bytes_value(const struct event_field *field, const struct occurrence *event,
                        struct symbols *symbols, struct buffer *scratch, struct value *value)
{
    const struct traced_kernel *kernel = symbols->kernel;
    struct span bytes;
    if (!field_bytes(field, event, kernel->big_endian, &bytes))
        return false;
    *value = value_text("");
    switch (field->style) {
    case STYLE_TEXT:
        *value = value_string(bytes.at, strnlen(bytes.at, span_size(bytes)));
        return true;
    case STYLE_WHOLE_TEXT:
        *value = span_value(bytes);
        return true;
    case STYLE_BITMASK:
        add_bitmask(bytes, kernel, scratch);
        return true;
    case STYLE_IP_ADDRESS:
    case STYLE_MAC_ADDRESS:
        add_address(field, bytes, scratch);
        return true;
    case STYLE_KERNEL_STACK:
        value->kind = VALUE_STRING_ARRAY;
        return add_stack(field, event, bytes, symbols, scratch);
    default:
        value->kind = field->is_signed || field->element < 8 ? VALUE_INT_ARRAY : VALUE_UINT_ARRAY;
        add_array(field, bytes, kernel->big_endian, scratch);
        return true;
    }
}

bool field_value(struct event_field *field, const struct occurrence *event, struct symbols *symbols,
                 struct buffer *scratch, struct value *value)
{
    size_t start = scratch->size;
    if (style_is_number(field->style))
        number_value(field, field_number(field, event->data, symbols->kernel->big_endian), symbols,
                     scratch, value);
    else if (!bytes_value(field, event, symbols, scratch, value))
        return false;
    if (scratch->size > start)
        *value = value_bytes(MAX(value->kind, VALUE_STRING), scratch->data + start,
                             scratch->size - start);
    return true;
}
