/* The value of one field of an event. */
#ifndef TK_READ_TRACEPOINT_VALUES_H
#define TK_READ_TRACEPOINT_VALUES_H

#include "read/tracepoint/description.h"
#include "read/tracepoint/order.h"
#include "read/tracepoint/symbols.h"

/* An event as the merge hands it on. PADDING bytes past it can be read. */
struct occurrence {
    int64_t time;
    const char *data;
    uint32_t size, cpu;
};

/* In all of these the event has at least its description's `least_size`. */

/* Of a field whose style is a number; a signed one is extended. */
static inline uint64_t field_number(const struct event_field *field, const char *data,
                                    bool big_endian)
{
    uint64_t number = order_load(data + field->offset, field->element, big_endian);
    return field->is_signed ? (uint64_t)sign_extend(number, field->element) : number;
}

/* Of any other field. Fails, without naming the file, if they lie outside the event. */
bool field_bytes(const struct event_field *field, const struct occurrence *event, bool big_endian,
                 struct span *bytes);

/* The value borrows from the event, from `symbols`, or from what this appends to `scratch`. */
bool field_value(struct event_field *field, const struct occurrence *event, struct symbols *symbols,
                 struct buffer *scratch, struct value *value);

#endif
