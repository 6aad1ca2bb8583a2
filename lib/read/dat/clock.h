/* The options of a trace.dat that turn the ring buffer's stamps into times, as trace-cmd applies
 * them: a guest's shift to its host's clock, then cycles to nanoseconds, then an offset. */
#ifndef TK_READ_DAT_CLOCK_H
#define TK_READ_DAT_CLOCK_H

#include "base/buffer.h"

/* A zeroed one changes nothing. */
struct dat_clock {
    uint64_t offset; /* wraps round, so it may be negative */
    uint32_t multiplier, shift;
    bool interpolates;
    struct clock_samples *cpus;
    size_t cpu_count;
};

/* These take an option's bytes, and are false if those are malformed. */
bool dat_clock_read_shift(struct dat_clock *clock, struct cursor *option, bool big_endian);
bool dat_clock_read_cycles(struct dat_clock *clock, struct cursor *option, bool big_endian);

static inline bool dat_clock_is_plain(const struct dat_clock *clock)
{
    return !clock->offset && !clock->multiplier && !clock->cpu_count;
}

int64_t dat_clock_time(const struct dat_clock *clock, uint32_t cpu, uint64_t stamp);

void dat_clock_free(struct dat_clock *clock);

#endif
