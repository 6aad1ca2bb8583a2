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

/* The top bit of each byte of a word that would end a varint. */
static inline uint64_t varint_ends(uint64_t word)
{
    return ~word & UINT64_C(0x8080808080808080);
}

/* These three are of the varint at the start of a word, which has some `ends`. */

static inline size_t varint_span(uint64_t ends)
{
    return (unsigned)__builtin_ctzll(ends) / 8 + 1;
}

static inline uint32_t varint_of_32(uint32_t word, uint32_t ends)
{
    word &= ends ^ (ends - 1);
    word = (word & 0x007f007f) | (word >> 1 & 0x3f803f80);
    return (word & 0x3fff) | (word >> 2 & 0x0fffc000);
}

static inline uint64_t varint_of_64(uint64_t word, uint64_t ends)
{
    word &= ends ^ (ends - 1);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word >> 1 & UINT64_C(0x3f803f803f803f80));
    word = (word & UINT64_C(0x00003fff00003fff)) | (word >> 2 & UINT64_C(0x0fffc0000fffc000));
    return (word & 0x0fffffff) | (word >> 4 & UINT64_C(0x00fffffff0000000));
}

/* 0, with `overrun` set, if the bytes end first or it is too long. */
static ALWAYS_INLINE uint64_t varint_take(struct cursor *cursor)
{
    if (LIKELY(cursor->at < cursor->end && (uint8_t)*cursor->at < 0x80))
        return (uint8_t)*cursor->at++;
    /* Up to eight bytes are taken at once, with no branch on their number. */
    uint64_t x = LIKELY(cursor_left(cursor) >= 8) ? load_u64(cursor->at) : UINT64_MAX;
    uint64_t ends = varint_ends(x);
    if ((uint32_t)ends) { /* as most are, and that takes half the work */
        cursor->at += varint_span(ends);
        return varint_of_32((uint32_t)x, (uint32_t)ends);
    }
    if (LIKELY(ends)) {
        cursor->at += varint_span(ends);
        return varint_of_64(x, ends);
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
