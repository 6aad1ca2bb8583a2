/* Questions about 32 bytes at once, each answered with one bit for each byte, the first lowest.
 *
 * This is all the vector code of the text reader. Call it with a constant `scanner`, from a
 * function that is compiled once for each; the one for SCAN_AVX2 is marked FOR_AVX2. */
#ifndef TK_READ_TEXT_FAST_SCAN_H
#define TK_READ_TEXT_FAST_SCAN_H

#include <stdbool.h>

#include "base/bytes.h"
#include "base/compiler.h"

enum { SCAN_SIZE = 32 };

enum scanner {
    SCAN_PORTABLE,
    SCAN_BASELINE, /* what all processors of the build's kind have: SSE2, NEON, or nothing */
    SCAN_AVX2,
};

/* Words of eight bytes: the top bit of each byte says it, and a product gathers those bits. */
#define EACH_BYTE(x) (UINT64_C(0x0101010101010101) * (uint8_t)(x))

static inline uint32_t portable_gather(uint64_t tops)
{
    return (uint32_t)((tops & EACH_BYTE(0x80)) * UINT64_C(0x0002040810204081) >> 56);
}

static inline uint32_t portable_low(uint64_t word, int limit)
{
    return portable_gather(~(word | ((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f - limit))));
}

static inline uint32_t portable_near(const char *text, char base, char limit)
{
    uint32_t bits = 0;
    for (int i = 0; i < SCAN_SIZE; i += 8)
        bits |= portable_low(load_u64(text + i) ^ EACH_BYTE(base), limit) << i;
    return bits;
}

static inline uint32_t portable_same(const char *a, const char *b)
{
    uint32_t bits = 0;
    for (int i = 0; i < SCAN_SIZE; i += 8)
        bits |= portable_low(load_u64(a + i) ^ load_u64(b + i), 0) << i;
    return bits;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define FOR_AVX2 __attribute__((target("avx2,bmi,bmi2")))

static inline enum scanner scanner_best(void)
{
    bool has = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
               __builtin_cpu_supports("bmi2");
    return has ? SCAN_AVX2 : SCAN_BASELINE;
}

static inline __m128i sse2_load(const char *text)
{
    return _mm_loadu_si128((const __m128i *)text);
}

static inline uint32_t sse2_gather(__m128i first, __m128i second)
{
    return (uint32_t)_mm_movemask_epi8(first) | (uint32_t)_mm_movemask_epi8(second) << 16;
}

static inline __m128i sse2_near(const char *text, char base, char limit)
{
    __m128i bytes = _mm_xor_si128(sse2_load(text), _mm_set1_epi8(base));
    return _mm_cmpeq_epi8(limit ? _mm_subs_epu8(bytes, _mm_set1_epi8(limit)) : bytes,
                          _mm_setzero_si128());
}

static inline uint32_t baseline_near(const char *text, char base, char limit)
{
    return sse2_gather(sse2_near(text, base, limit), sse2_near(text + 16, base, limit));
}

static inline uint32_t baseline_same(const char *a, const char *b)
{
    return sse2_gather(_mm_cmpeq_epi8(sse2_load(a), sse2_load(b)),
                       _mm_cmpeq_epi8(sse2_load(a + 16), sse2_load(b + 16)));
}

FOR_AVX2 static inline uint32_t avx2_near(const char *text, char base, char limit)
{
    __m256i bytes = _mm256_loadu_si256((const __m256i *)text), bases = _mm256_set1_epi8(base);
    if (!limit)
        return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, bases));
    bytes = _mm256_subs_epu8(_mm256_xor_si256(bytes, bases), _mm256_set1_epi8(limit));
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
}

FOR_AVX2 static inline uint32_t avx2_same(const char *a, const char *b)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(
        _mm256_loadu_si256((const __m256i *)a), _mm256_loadu_si256((const __m256i *)b)));
}

#else

#define FOR_AVX2
#define avx2_near baseline_near
#define avx2_same baseline_same

static inline enum scanner scanner_best(void)
{
    return SCAN_BASELINE;
}

#if defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#include <arm_neon.h>

static inline uint8x16_t neon_load(const char *text)
{
    return vld1q_u8((const uint8_t *)text);
}

/* Each byte keeps the bit of its place, and three pairwise sums pack them. */
static inline uint32_t neon_gather(uint8x16_t first, uint8x16_t second)
{
    uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    uint8x16_t sums = vpaddq_u8(vandq_u8(first, places), vandq_u8(second, places));
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sums, sums)), 0);
}

static inline uint32_t baseline_near(const char *text, char base, char limit)
{
    uint8x16_t bases = vdupq_n_u8((uint8_t)base), limits = vdupq_n_u8((uint8_t)limit);
    return neon_gather(vcleq_u8(veorq_u8(neon_load(text), bases), limits),
                       vcleq_u8(veorq_u8(neon_load(text + 16), bases), limits));
}

static inline uint32_t baseline_same(const char *a, const char *b)
{
    return neon_gather(vceqq_u8(neon_load(a), neon_load(b)),
                       vceqq_u8(neon_load(a + 16), neon_load(b + 16)));
}

#else
#define baseline_near portable_near
#define baseline_same portable_same
#endif
#endif

/* Which bytes, XORed with `base`, are at most `limit`, which is below 128. */
static ALWAYS_INLINE uint32_t scan_near(enum scanner scanner, const char *text, char base,
                                        char limit)
{
    if (scanner == SCAN_AVX2)
        return avx2_near(text, base, limit);
    return (scanner == SCAN_BASELINE ? baseline_near : portable_near)(text, base, limit);
}

/* Which bytes are the same in both. */
static ALWAYS_INLINE uint32_t scan_same(enum scanner scanner, const char *a, const char *b)
{
    if (scanner == SCAN_AVX2)
        return avx2_same(a, b);
    return (scanner == SCAN_BASELINE ? baseline_same : portable_same)(a, b);
}

static ALWAYS_INLINE uint32_t scan_equal(enum scanner scanner, const char *text, char byte)
{
    return scan_near(scanner, text, byte, 0);
}

static ALWAYS_INLINE uint32_t scan_at_most(enum scanner scanner, const char *text, char limit)
{
    return scan_near(scanner, text, 0, limit);
}

static ALWAYS_INLINE uint32_t scan_digits(enum scanner scanner, const char *text)
{
    return scan_near(scanner, text, '0', 9);
}

/* Of twice as many bytes. */
static ALWAYS_INLINE uint64_t scan_same_twice(enum scanner scanner, const char *a, const char *b)
{
    return scan_same(scanner, a, b) | (uint64_t)scan_same(scanner, a + SCAN_SIZE, b + SCAN_SIZE)
                                          << 32;
}

/* The place of the first bit, or SCAN_SIZE if there is none. */
static inline size_t scan_first(uint32_t bits)
{
    return bits ? (size_t)__builtin_ctz(bits) : SCAN_SIZE;
}

#endif
