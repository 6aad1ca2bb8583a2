/* The common_flags and common_preempt_count of a kernel trace event, as the envelope has them. */
#ifndef TK_KERNEL_TRACE_FLAGS_H
#define TK_KERNEL_TRACE_FLAGS_H

#include <stdbool.h>
#include <stdint.h>

/* For `_context`. The version is as in kernel_version_parse. */
static inline const char *trace_flags_context(uint64_t flags, int version)
{
    enum { HARDIRQ = 0x08, SOFTIRQ = 0x10, NMI = 0x40, FIRST_WITH_NMI = 406 };
    if (flags & NMI && (!version || version >= FIRST_WITH_NMI))
        return "nmi";
    return flags & HARDIRQ ? "hardirq" : flags & SOFTIRQ ? "softirq" : "task";
}

static inline bool trace_flags_irqs_off(uint64_t flags)
{
    return flags & 1;
}

/* The higher bits count how often migration is disabled. */
static inline int64_t trace_preempt_count(uint64_t common_preempt_count)
{
    return (int64_t)(common_preempt_count & 0xf);
}

#endif
