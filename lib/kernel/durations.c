#include "kernel/durations.h"

#include <stdbool.h>
#include <string.h>

#include "base/compiler.h"

/* Names are separated by spaces. */
static const struct {
    const char *events, *fields;
    unsigned unit;
} durations[] = {
    {"timerlat timerlat_sample", "timer_latency", 1},
    {"irq_noise nmi_noise softirq_noise thread_noise sample_threshold", "duration", 1},
    {"osnoise osnoise_sample", "runtime noise max_sample", 1000},
    {"hwlat", "duration outer_duration nmi_total_ts", 1000},
};

static bool is_listed(const char *list, const char *name, size_t size)
{
    for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] != '\0'))
        if (length == size && memcmp(list, name, size) == 0)
            return true;
    return false;
}

unsigned kernel_duration_unit(const char *event, size_t event_size, const char *field,
                              size_t field_size)
{
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        if (is_listed(durations[i].events, event, event_size) &&
            is_listed(durations[i].fields, field, field_size))
            return durations[i].unit;
    return 0;
}
