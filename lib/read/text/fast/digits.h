/* Decimal numbers whose length is known, eight digits at a time. Eight bytes must be readable. */
#ifndef TK_READ_TEXT_FAST_DIGITS_H
#define TK_READ_TEXT_FAST_DIGITS_H

#include "read/text/fast/scan.h"

/* A number of up to this many digits cannot overflow, and is too short to be an address. */
enum { DIGIT_LIMIT = 15 };

/* From 1 to 8 digits: pairs, then fours, then all. */
static inline uint64_t eight_digits(const char *text, size_t count)
{
    uint64_t x = (load_u64(text) & EACH_BYTE(0x0f)) << (64 - 8 * count);
    x = (x * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    x = (x * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return x * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* From 1 to DIGIT_LIMIT. */
static ALWAYS_INLINE uint64_t decimal_digits(const char *text, size_t count)
{
    if (count <= 8)
        return eight_digits(text, count);
    if (count == 9) /* nanoseconds */
        return (uint64_t)(*text & 0x0f) * 100000000 + eight_digits(text + 1, 8);
    return eight_digits(text, count - 8) * 100000000 + eight_digits(text + count - 8, 8);
}

#endif
