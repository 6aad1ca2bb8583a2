/* Unsigned integers in seven bits a byte, lowest first; the top bit says that more follow. */
#ifndef TK_BASE_VARINT_H
#define TK_BASE_VARINT_H

#include "base/buffer.h"

enum { VARINT_ROOM = 10 };

static inline char *varint_put(char *to, uint64_t x)
{
    for (; x >= 0x80; x >>= 7)
        *to++ = (char)(x | 0x80);
    *to++ = (char)x;
    return to;
}

static inline size_t varint_size(uint64_t x)
{
    return (size_t)(70 - __builtin_clzll(x | 1)) / 7;
}

static inline void varint_add(struct buffer *out, uint64_t x)
{
    char *end = varint_put(buffer_room(out, VARINT_ROOM), x);
    out->size = (size_t)(end - out->data);
}

/* 0, with `overrun` set, if the bytes end first or it is too long. */
static ALWAYS_INLINE uint64_t varint_take(struct cursor *cursor)
{
    if (LIKELY(cursor->at < cursor->end && (uint8_t)*cursor->at < 0x80))
        return (uint8_t)*cursor->at++;
    /* Up to eight bytes are taken at once, with no branch on their number. */
    uint64_t x = LIKELY(cursor_left(cursor) >= 8) ? load_u64(cursor->at) : UINT64_MAX;
    uint32_t early = ~(uint32_t)x & 0x80808080;
    if (early) { /* as most are, and that takes half the work */
        cursor->at += (unsigned)__builtin_ctz(early) / 8 + 1;
        uint32_t y = (uint32_t)x & (early ^ (early - 1));
        y = (y & 0x007f007f) | (y >> 1 & 0x3f803f80);
        return (y & 0x3fff) | (y >> 2 & 0x0fffc000);
    }
    uint64_t ends = ~x & UINT64_C(0x8080808080808080);
    if (LIKELY(ends)) {
        cursor->at += (unsigned)__builtin_ctzll(ends) / 8 + 1;
        x &= ends ^ (ends - 1);
        x = (x & UINT64_C(0x007f007f007f007f)) | (x >> 1 & UINT64_C(0x3f803f803f803f80));
        x = (x & UINT64_C(0x00003fff00003fff)) | (x >> 2 & UINT64_C(0x0fffc0000fffc000));
        return (x & 0x0fffffff) | (x >> 4 & UINT64_C(0x00fffffff0000000));
    }
    x = 0;
    for (unsigned shift = 0; LIKELY(cursor->at < cursor->end && shift < 64); shift += 7) {
        uint8_t byte = (uint8_t)*cursor->at++;
        x |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return x;
    }
    cursor->overrun = true;
    return 0;
}

#endif
