#include "base/crc32c.h"

#include <pthread.h>

#include "base/bytes.h"

#if defined(__x86_64__)
#include <nmmintrin.h>
#define HARDWARE __attribute__((target("sse4.2")))
#define HAS_HARDWARE() __builtin_cpu_supports("sse4.2")
#define STEP_8(crc, x) _mm_crc32_u8((uint32_t)(crc), x)
#define STEP_64(crc, x) _mm_crc32_u64(crc, x)
#elif defined(__aarch64__) && !defined(__clang__)
#include <arm_acle.h>
#include <sys/auxv.h>
#define HARDWARE __attribute__((target("+crc")))
#define HAS_HARDWARE() (getauxval(AT_HWCAP) & HWCAP_CRC32)
#define STEP_8(crc, x) __crc32cb((uint32_t)(crc), x)
#define STEP_64(crc, x) __crc32cd((uint32_t)(crc), x)
#endif

/* Polynomials are held with x^0 in the top bit. */
static uint32_t times_x(uint32_t a)
{
    return a >> 1 ^ (UINT32_C(0x82f63b78) & -(a & 1));
}

static uint32_t tables[8][256];

static void make_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 64; bit++) {
            crc = times_x(crc);
            tables[bit / 8][byte] = crc;
        }
    }
}

uint32_t crc32c_portable(const void *bytes, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_tables);
    const uint8_t *at = bytes;
    uint32_t crc = UINT32_MAX;
    for (; size >= 8; size -= 8, at += 8) {
        uint64_t word = load_u64(at) ^ crc;
        crc = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            crc ^= tables[7 - i][word >> 8 * i & 0xff];
    }
    while (size--)
        crc = crc >> 8 ^ tables[0][(crc ^ *at++) & 0xff];
    return ~crc;
}

#ifdef HARDWARE

/* The instruction takes three cycles but can start on every one, so three lanes run side by side.
 */
enum { LANE = 4096 };

/* What a remainder becomes when a lane of zeros follows it, by its four-bit pieces. */
static uint32_t lane_shift[8][16];

static void make_lane_shift(void)
{
    uint32_t power = UINT32_C(1) << 31;
    for (int i = 0; i < 8 * LANE; i++)
        power = times_x(power);
    for (int bit = 31; bit >= 0; bit--, power = times_x(power))
        for (int piece = 0; piece < 16; piece++)
            if (piece >> bit % 4 & 1)
                lane_shift[bit / 4][piece] ^= power;
}

static uint64_t past_lane(uint64_t crc)
{
    uint32_t shifted = 0;
    for (int i = 0; i < 8; i++)
        shifted ^= lane_shift[i][crc >> 4 * i & 15];
    return shifted;
}

HARDWARE static uint32_t crc32c_hardware(const uint8_t *at, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint64_t crc = UINT32_MAX;
    for (; size >= 3 * LANE; size -= 3 * LANE, at += 3 * LANE) {
        pthread_once(&once, make_lane_shift);
        uint64_t second = 0, third = 0;
        for (size_t i = 0; i < LANE; i += 8) {
            crc = STEP_64(crc, load_u64(at + i));
            second = STEP_64(second, load_u64(at + LANE + i));
            third = STEP_64(third, load_u64(at + 2 * LANE + i));
        }
        crc = past_lane(past_lane(crc) ^ second) ^ third;
    }
    for (; size >= 8; size -= 8, at += 8)
        crc = STEP_64(crc, load_u64(at));
    while (size--)
        crc = STEP_8(crc, *at++);
    return ~(uint32_t)crc;
}

#endif

uint32_t crc32c(const void *bytes, size_t size)
{
#ifdef HARDWARE
    if (HAS_HARDWARE())
        return crc32c_hardware(bytes, size);
#endif
    return crc32c_portable(bytes, size);
}
