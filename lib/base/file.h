/* Whole reads and writes on descriptors, and scratch files. `name` is for messages. */
#ifndef TK_BASE_FILE_H
#define TK_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Leaves errno set on failure. */
bool file_write(int fd, const char *name, const void *bytes, size_t size);

/* Reads exactly `size` bytes; a file that ends first is an error that says it is cut short. */
bool file_read_at(int fd, const char *name, void *into, size_t size, uint64_t offset);

/* $TMPDIR, or /tmp. */
const char *file_scratch_folder(void);

/* What messages call a scratch file: where it is, and how to move it. It is this thread's. */
const char *file_scratch_name(void);

/* A read-write file in the scratch folder that has no name, so it cannot outlive the process.
 * Returns -1 on failure. */
int file_scratch(void);

#endif
