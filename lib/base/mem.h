/* Allocation that does not return on failure: it calls the handler that the command installed,
 * which cleans up and exits with status 1. Release everything with free(). */
#ifndef TK_BASE_MEM_H
#define TK_BASE_MEM_H

#include <stddef.h>

#include "base/compiler.h"

/* The handler must not return or allocate, and may be called on any thread. */
void mem_on_exhaustion(void (*handler)(void));

/* For when a library's own allocation fails. */
_Noreturn void mem_exhausted(void);

/* Zeroed. */
void *mem_alloc(size_t count, size_t size) RETURNS_NONNULL;
#define NEW(type) ((type *)mem_alloc(1, sizeof(type)))

enum { CACHE_LINE = 64 };

/* Zeroed, and at the start of a cache line. */
void *mem_alloc_aligned(size_t size) RETURNS_NONNULL;

/* Like realloc: new bytes are not zeroed. */
void *mem_resize(void *memory, size_t count, size_t size) RETURNS_NONNULL;

/* Makes room for `needed` elements, doubling; new elements are zeroed. */
void *mem_grow(void *array, size_t *capacity, size_t needed, size_t size) RETURNS_NONNULL;
#define GROW(array, capacity, needed)                                                              \
    ((array) = mem_grow(array, &(capacity), needed, sizeof *(array)))

/* Copies, with a NUL added. */
char *mem_copy(const void *bytes, size_t size) RETURNS_NONNULL;
char *mem_string(const char *text) RETURNS_NONNULL;
char *mem_format(const char *format, ...) PRINTF_LIKE(1) RETURNS_NONNULL;

#endif
