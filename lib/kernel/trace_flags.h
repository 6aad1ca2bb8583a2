/* The common_flags and common_preempt_count of a kernel trace event, as the envelope has them. */
#ifndef TK_KERNEL_TRACE_FLAGS_H
#define TK_KERNEL_TRACE_FLAGS_H

#include <stdbool.h>
#include <stdint.h>

enum { FLAG_IRQS_OFF = 0x01, FLAG_HARDIRQ = 0x08, FLAG_SOFTIRQ = 0x10, FLAG_NMI = 0x40 };

/* For `_context`. The version is as in kernel_version_parse, or 0 if it is not known. */
static inline const char *trace_flags_context(uint64_t flags, int version)
{
    /* Before Linux 4.6 only real-time kernels used that bit, for something else. */
    enum { FIRST_WITH_NMI = 406 };
    if (flags & FLAG_NMI && (!version || version >= FIRST_WITH_NMI))
        return "nmi";
    return flags & FLAG_HARDIRQ ? "hardirq" : flags & FLAG_SOFTIRQ ? "softirq" : "task";
}

static inline bool trace_flags_irqs_off(uint64_t flags)
{
    return flags & FLAG_IRQS_OFF;
}

/* The higher bits count how often migration is disabled. */
static inline int64_t trace_preempt_count(uint64_t common_preempt_count)
{
    return (int64_t)(common_preempt_count & 0xf);
}

#endif
