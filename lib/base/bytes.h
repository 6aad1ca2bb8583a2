/* Unaligned little-endian loads and stores, on a host of either byte order. */
#ifndef TK_BASE_BYTES_H
#define TK_BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Buffers and inputs keep this many readable bytes past their end, so that wide loads need no
 * bounds check. The contents of those bytes mean nothing. */
enum { PADDING = 64 };

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define LITTLE_ENDIAN_ORDER(bits, x) __builtin_bswap##bits(x)
#else
#define LITTLE_ENDIAN_ORDER(bits, x) (x)
#endif

#define DEFINE_ACCESS(bits)                                                                        \
    static inline uint##bits##_t load_u##bits(const void *from)                                    \
    {                                                                                              \
        uint##bits##_t x;                                                                          \
        memcpy(&x, from, sizeof x);                                                                \
        return LITTLE_ENDIAN_ORDER(bits, x);                                                       \
    }                                                                                              \
    static inline void store_u##bits(void *to, uint##bits##_t x)                                   \
    {                                                                                              \
        x = LITTLE_ENDIAN_ORDER(bits, x);                                                          \
        memcpy(to, &x, sizeof x);                                                                  \
    }

DEFINE_ACCESS(16)
DEFINE_ACCESS(32)
DEFINE_ACCESS(64)

#undef DEFINE_ACCESS

#endif
