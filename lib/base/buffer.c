#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"

void buffer_grow(struct buffer *buffer, size_t more)
{
    if (more > SIZE_MAX / 4 || buffer->capacity > SIZE_MAX / 4)
        mem_exhausted();
    buffer->capacity = MAX(MAX(buffer->size + more + 1, 64), buffer->capacity * 2);
    buffer->data = mem_resize(buffer->data, buffer->capacity + PADDING, 1);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_add_sized(struct buffer *buffer, const void *bytes, size_t size)
{
    buffer_add_u32(buffer, (uint32_t)size);
    buffer_add(buffer, bytes, size);
}

void buffer_repeat(struct buffer *buffer, const char *text, size_t count)
{
    while (count--)
        buffer_add_text(buffer, text);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(buffer_room(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        if (size < 0)
            mem_exhausted();
        if ((size_t)size <= room) {
            buffer->size += (size_t)size;
            return;
        }
        room = (size_t)size;
    }
}

char *buffer_text(struct buffer *buffer)
{
    *buffer_room(buffer, 0) = '\0';
    return buffer->data;
}

const char *cursor_take(struct cursor *cursor, size_t size)
{
    if (size > cursor_left(cursor)) {
        cursor->overrun = true;
        cursor->at = cursor->end;
        return NULL;
    }
    cursor->at += size;
    return cursor->at - size;
}

uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    char bytes[8] = {0};
    const char *from = cursor_take(cursor, size);
    if (from)
        memcpy(bytes, from, size);
    return load_u64(bytes);
}

const char *cursor_sized(struct cursor *cursor, size_t *size)
{
    *size = (size_t)cursor_number(cursor, 4);
    const char *bytes = cursor_take(cursor, *size);
    if (!bytes)
        *size = 0;
    return bytes ? bytes : "";
}

char *cursor_string(struct cursor *cursor)
{
    size_t size;
    const char *bytes = cursor_sized(cursor, &size);
    if (memchr(bytes, '\0', size))
        cursor->overrun = true;
    return mem_copy(bytes, size);
}
