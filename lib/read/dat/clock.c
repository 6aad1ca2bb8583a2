#include "read/dat/clock.h"

#include <stdlib.h>

#include "base/mem.h"
#include "read/tracepoint/order.h"

enum { SHIFT_INTERPOLATES = 1, SAMPLE_BYTES = 24 };

struct clock_sample {
    uint64_t time, offset, scaling, fraction_bits;
};

struct clock_samples {
    struct clock_sample *items;
    size_t count;
};

static int compare_samples(const void *a, const void *b)
{
    const struct clock_sample *left = a, *right = b;
    return (left->time > right->time) - (left->time < right->time);
}

static void sort_samples(struct clock_samples *samples)
{
    size_t kept = 0;
    qsort(samples->items, samples->count, sizeof *samples->items, compare_samples);
    for (size_t i = 0; i < samples->count; i++)
        if (!kept || samples->items[i].time != samples->items[kept - 1].time)
            samples->items[kept++] = samples->items[i];
    samples->count = kept;
}

static bool read_samples(struct clock_samples *samples, struct cursor *option, bool big_endian)
{
    size_t count = (size_t)order_take(option, 4, big_endian);
    if (count > cursor_left(option) / SAMPLE_BYTES)
        return false;
    *samples = (struct clock_samples){mem_alloc(count, sizeof *samples->items), count};
    for (size_t i = 0; i < count; i++)
        samples->items[i].time = order_take(option, 8, big_endian);
    for (size_t i = 0; i < count; i++)
        samples->items[i].offset = order_take(option, 8, big_endian);
    for (size_t i = 0; i < count; i++)
        samples->items[i].scaling = order_take(option, 8, big_endian);
    return true;
}

bool dat_clock_read_shift(struct dat_clock *clock, struct cursor *option, bool big_endian)
{
    cursor_take(option, 8); /* the host's trace id */
    clock->interpolates = order_take(option, 4, big_endian) & SHIFT_INTERPOLATES;
    size_t count = (size_t)order_take(option, 4, big_endian);
    if (count > cursor_left(option) / 4)
        return false;
    dat_clock_free(clock);
    clock->cpus = mem_alloc(count, sizeof *clock->cpus);
    clock->cpu_count = count;
    for (size_t cpu = 0; cpu < count; cpu++)
        if (!read_samples(&clock->cpus[cpu], option, big_endian))
            return false;
    bool has_fractions = cursor_left(option);
    for (struct clock_samples *cpu = clock->cpus; cpu < clock->cpus + count; cpu++) {
        for (size_t i = 0; has_fractions && i < cpu->count; i++)
            if ((cpu->items[i].fraction_bits = order_take(option, 8, big_endian)) >= 64)
                return false;
        sort_samples(cpu);
    }
    return true;
}

bool dat_clock_read_cycles(struct dat_clock *clock, struct cursor *option, bool big_endian)
{
    clock->multiplier = (uint32_t)order_take(option, 4, big_endian);
    clock->shift = (uint32_t)order_take(option, 4, big_endian);
    return clock->shift < 64;
}

/* a * b >> shift, through 128 bits, which 32-bit compilers have no type for. */
static uint64_t multiply_and_shift(uint64_t a, uint64_t b, unsigned shift)
{
    uint64_t inner = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
    uint64_t outer = (uint32_t)a * (b >> 32) + (uint32_t)inner;
    uint64_t high = (a >> 32) * (b >> 32) + (inner >> 32) + (outer >> 32);
    return shift ? a * b >> shift | high << (64 - shift) : a * b;
}

static uint64_t shift_to_host(const struct clock_samples *samples, bool interpolates,
                              uint64_t stamp)
{
    if (samples->count < 2)
        return stamp + (samples->count ? samples->items->offset : 0);
    size_t low = 0, high = samples->count - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(samples->items[middle].time <= stamp ? &low : &high) = middle;
    }
    const struct clock_sample *before = &samples->items[low], *after = before + 1;
    uint64_t offset = before->offset, span = after->time - before->time;
    if (interpolates && span <= INT64_MAX) {
        uint64_t rise = (stamp - before->time) * (after->offset - before->offset) + span / 2;
        offset += (uint64_t)((int64_t)rise / (int64_t)span);
    }
    return multiply_and_shift(stamp, before->scaling, (unsigned)before->fraction_bits) + offset;
}

int64_t dat_clock_time(const struct dat_clock *clock, uint32_t cpu, uint64_t stamp)
{
    if (cpu < clock->cpu_count)
        stamp = shift_to_host(&clock->cpus[cpu], clock->interpolates, stamp);
    if (clock->multiplier)
        stamp = multiply_and_shift(stamp, clock->multiplier, clock->shift);
    return (int64_t)(stamp + clock->offset);
}

void dat_clock_free(struct dat_clock *clock)
{
    for (size_t i = 0; i < clock->cpu_count; i++)
        free(clock->cpus[i].items);
    free(clock->cpus);
    clock->cpus = NULL;
    clock->cpu_count = 0;
}
