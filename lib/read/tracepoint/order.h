/* Numbers in the byte order of the machine that was traced. */
#ifndef TK_READ_TRACEPOINT_ORDER_H
#define TK_READ_TRACEPOINT_ORDER_H

#include "base/buffer.h"

/* `size` is 1, 2, 4 or 8. */
static ALWAYS_INLINE uint64_t order_load(const char *at, size_t size, bool big_endian)
{
    switch (size) {
    case 1:
        return (uint8_t)*at;
    case 2:
        return big_endian ? __builtin_bswap16(load_u16(at)) : load_u16(at);
    case 4:
        return big_endian ? __builtin_bswap32(load_u32(at)) : load_u32(at);
    default:
        return big_endian ? __builtin_bswap64(load_u64(at)) : load_u64(at);
    }
}

/* 0 on overrun. */
static inline uint64_t order_take(struct cursor *cursor, size_t size, bool big_endian)
{
    const char *at = cursor_take(cursor, size);
    return at ? order_load(at, size, big_endian) : 0;
}

/* A string that ends with a NUL; "" on overrun. */
static inline const char *order_take_text(struct cursor *cursor)
{
    const char *text = cursor_take(cursor, strnlen(cursor->at, cursor_left(cursor)) + 1);
    return text ? text : "";
}

static inline int64_t sign_extend(uint64_t x, size_t size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((x ^ sign) - sign);
}

#endif
