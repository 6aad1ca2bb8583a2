/* A CTF clock's cycles to nanoseconds, exactly. Every such clock has a frequency. */
#ifndef TK_READ_CTF_CLOCK_H
#define TK_READ_CTF_CLOCK_H

#include "base/error.h"
#include "base/number.h"
#include "stream/value.h"

struct ctf_clock {
    uint64_t frequency; /* not 0 */
    int64_t origin;     /* in ns */
};

/* Absent if it does not fit in 64 bits. */
static inline struct value ctf_clock_time(struct ctf_clock clock, uint64_t cycles)
{
    uint64_t whole = cycles;
    if (UNLIKELY(clock.frequency != NS_PER_SECOND)) {
        /* Long division, three digits at a time, so that it holds up to 18 PHz. */
        uint64_t rest = cycles % clock.frequency;
        whole /= clock.frequency;
        for (int i = 0; i < 3; i++, rest %= clock.frequency)
            if (__builtin_mul_overflow(rest, 1000, &rest) ||
                __builtin_mul_overflow(whole, 1000, &whole) ||
                __builtin_add_overflow(whole, rest / clock.frequency, &whole))
                return NO_VALUE;
    }
    int64_t ns;
    return __builtin_add_overflow(clock.origin, whole, &ns) ? NO_VALUE : value_int(ns);
}

static inline bool ctf_time_fits(struct value time)
{
    return time.kind || error_set("a time does not fit in 64 bits of nanoseconds");
}

/* The clock read 0 that many seconds and cycles after its origin. */
static inline bool ctf_clock_init(struct ctf_clock *clock, uint64_t frequency, int64_t seconds,
                                  uint64_t cycles)
{
    *clock = (struct ctf_clock){.frequency = frequency};
    if (__builtin_mul_overflow(seconds, NS_PER_SECOND, &clock->origin))
        return ctf_time_fits(NO_VALUE);
    struct value origin = ctf_clock_time(*clock, cycles);
    clock->origin = origin.i;
    return ctf_time_fits(origin);
}

#endif
