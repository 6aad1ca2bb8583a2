/* Many runs of bytes in one scratch file, so that any number of traces takes one descriptor.
 * Threads may append to different areas, and read finished ones, at the same time. */
#ifndef TK_SQL_SCRATCH_H
#define TK_SQL_SCRATCH_H

#include <stdatomic.h>

#include "base/input.h"

struct sql_scratch {
    int fd;
    char *name; /* for messages; NULL until it is open */
    _Atomic uint64_t size;
};

/* One run of bytes, in pieces. A zeroed one is empty. */
struct scratch_area {
    struct scratch_range {
        uint64_t offset, size;
    } * ranges;
    size_t count, capacity;
};

bool scratch_open(struct sql_scratch *scratch);
/* Accepts a zeroed scratch. */
void scratch_close(struct sql_scratch *scratch);

bool scratch_append(struct sql_scratch *scratch, struct scratch_area *area, const void *bytes,
                    size_t size);

/* The area's bytes, for input_close. Reading fails once Ctrl-C has been seen. */
struct input *scratch_input(const struct sql_scratch *scratch,
                            const struct scratch_area *area) RETURNS_NONNULL;

/* Gives the area's room back to the file system, and leaves it empty. */
void scratch_discard(const struct sql_scratch *scratch, struct scratch_area *area);

#endif
