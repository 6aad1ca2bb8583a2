/* libbabeltrace2's field classes to our trees, and its fields to their values. */
#ifndef TK_READ_CTF_WORKER_FIELDS_H
#define TK_READ_CTF_WORKER_FIELDS_H

#include <babeltrace2/babeltrace.h>

#include "read/ctf/classes.h"

/* NULL for a class that tk does not know. */
struct ctf_field *ctf_field_from_library(struct ctf_trace *trace, const bt_field_class *class);

/* Sets the values of the leaves that are not hidden. They borrow from `data`, and from `elements`,
 * which has a buffer for each of their places. */
void ctf_field_read(const struct ctf_field *field, const bt_field *data, struct value *values,
                    struct buffer *elements);

#endif
