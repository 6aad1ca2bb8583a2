/* Quick hashes for tables. All 32 bits are mixed, so a table may use any of them. */
#ifndef TK_BASE_HASH_H
#define TK_BASE_HASH_H

#include "base/bytes.h"

/* 2^64 over the golden ratio. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t hash_mix(uint64_t x)
{
    x *= HASH_MULTIPLIER;
    return x ^ x >> 32;
}

static inline uint32_t hash_u64(uint64_t x)
{
    return (uint32_t)hash_mix(hash_mix(x));
}

/* Reads exactly `size` bytes. */
static inline uint32_t hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t hash = size;
    if (size >= 8) {
        for (size_t i = 0; i + 8 < size; i += 8)
            hash = hash_mix(hash ^ load_u64(at + i));
        hash ^= load_u64(at + size - 8);
    } else if (size >= 4) {
        hash ^= load_u32(at) | (uint64_t)load_u32(at + size - 4) << 32;
    } else if (size) {
        hash ^= (uint64_t)at[0] << 8 | (uint64_t)at[size / 2] << 16 | (uint64_t)at[size - 1] << 24;
    }
    return hash_u64(hash);
}

#endif
