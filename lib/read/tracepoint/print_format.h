/* An event's print format says what its declarations do not: which numbers are addresses of code or
 * best read in hexadecimal, which bytes are text or a mask, and how task states are spelled. */
#ifndef TK_READ_TRACEPOINT_PRINT_FORMAT_H
#define TK_READ_TRACEPOINT_PRINT_FORMAT_H

#include "read/tracepoint/description.h"

/* Refines the fields by the text after "print fmt:"; what it cannot follow changes nothing. A label
 * that is printed under a name of its own, as in `vec=9 [action=RCU]`, becomes a field, while there
 * are fewer than `room`. */
void print_format_apply(struct description *description, struct span text, size_t room);

#endif
