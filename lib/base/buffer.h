/* A growing run of bytes, and a cursor for reading bytes back. A zeroed buffer is empty. Once it
 * holds memory, PADDING bytes past `capacity` can be read and written. */
#ifndef TK_BASE_BUFFER_H
#define TK_BASE_BUFFER_H

#include <stdbool.h>

#include "base/bytes.h"
#include "base/compiler.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_free(struct buffer *buffer);

/* Room for `more` bytes at the end; the caller adds what it used to `size`. Moves `data`. */
static inline char *buffer_room(struct buffer *buffer, size_t more)
{
    if (UNLIKELY(!buffer->data || buffer->capacity - buffer->size <= more))
        buffer_grow(buffer, more);
    return buffer->data + buffer->size;
}

/* Like buffer_room, but the bytes count as added. */
static inline char *buffer_extend(struct buffer *buffer, size_t more)
{
    char *at = buffer_room(buffer, more);
    buffer->size += more;
    return at;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), bytes, size);
}

static inline void buffer_add_byte(struct buffer *buffer, int byte)
{
    *buffer_extend(buffer, 1) = (char)byte;
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_u32(struct buffer *buffer, uint32_t x)
{
    store_u32(buffer_extend(buffer, 4), x);
}

static inline void buffer_add_u64(struct buffer *buffer, uint64_t x)
{
    store_u64(buffer_extend(buffer, 8), x);
}

/* A u32 size, then the bytes. */
void buffer_add_sized(struct buffer *buffer, const void *bytes, size_t size);
void buffer_repeat(struct buffer *buffer, const char *text, size_t count);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* The contents with a NUL after them, which does not count in `size`. */
char *buffer_text(struct buffer *buffer) RETURNS_NONNULL;

/* Reading past the end gives zeros and sets `overrun`, so one check at the end is enough. */
struct cursor {
    const char *at, *end;
    bool overrun;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* NULL on overrun. */
const char *cursor_take(struct cursor *cursor, size_t size);
/* A little-endian integer of 1 to 8 bytes. */
uint64_t cursor_number(struct cursor *cursor, size_t size);
/* What buffer_add_sized wrote; "" on overrun. */
const char *cursor_sized(struct cursor *cursor, size_t *size) RETURNS_NONNULL;
/* The same as a new string; a NUL inside it counts as an overrun. */
char *cursor_string(struct cursor *cursor) RETURNS_NONNULL;

#endif
