#include "base/mem.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*exhaustion_handler)(void);

void mem_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

void mem_exhausted(void)
{
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

static void *checked(void *memory)
{
    if (!memory)
        mem_exhausted();
    return memory;
}

void *mem_alloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *mem_alloc_aligned(size_t size)
{
    void *memory;
    if (posix_memalign(&memory, CACHE_LINE, MAX(size, 1)) != 0)
        mem_exhausted();
    return memset(memory, 0, size);
}

void *mem_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

void *mem_grow(void *array, size_t *capacity, size_t needed, size_t size)
{
    if (array && needed <= *capacity)
        return array;
    size_t grown = MAX(MAX(needed, 8), MIN(*capacity, SIZE_MAX / 2) * 2);
    char *bytes = mem_resize(array, grown, size);
    memset(bytes + *capacity * size, 0, (grown - *capacity) * size);
    *capacity = grown;
    return bytes;
}

char *mem_copy(const void *bytes, size_t size)
{
    char *copy = mem_resize(NULL, size + 1, 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *mem_string(const char *text)
{
    return mem_copy(text, strlen(text));
}

char *mem_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(size < 0 ? NULL : text);
}
