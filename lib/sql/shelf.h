/* Many runs of bytes in one scratch file, so that any number of traces takes one descriptor.
 * Threads may append to different parcels, and read finished ones, at the same time. */
#ifndef TK_SQL_SHELF_H
#define TK_SQL_SHELF_H

#include <stdatomic.h>

#include "base/input.h"

struct shelf {
    int fd;
    char *name; /* for messages; NULL until it is open */
    _Atomic uint64_t size;
};

/* One run of bytes, in pieces. A zeroed one is empty. */
struct parcel {
    struct region {
        uint64_t offset, size;
    } * extents;
    size_t count, capacity;
};

bool shelf_open(struct shelf *shelf);
/* Accepts a zeroed shelf. */
void shelf_close(struct shelf *shelf);

bool shelf_append(struct shelf *shelf, struct parcel *parcel, const void *bytes, size_t size);

/* The parcel's bytes, for input_close. Reading fails once Ctrl-C has been seen. */
struct input *shelf_input(const struct shelf *shelf, const struct parcel *parcel) RETURNS_NONNULL;

/* Gives the parcel's room back to the file system, and leaves it empty. */
void shelf_discard(const struct shelf *shelf, struct parcel *parcel);

#endif
