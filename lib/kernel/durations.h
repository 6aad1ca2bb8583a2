/* The fields of kernel events that are durations. Every reader gives them in nanoseconds. */
#ifndef TK_KERNEL_DURATIONS_H
#define TK_KERNEL_DURATIONS_H

#include <stddef.h>

/* The nanoseconds in the unit that the kernel records the field in; 0 if it is no duration. */
unsigned kernel_duration_unit(const char *event, size_t event_size, const char *field,
                              size_t field_size);

#endif
