/* What the decoder must know of the kernel that recorded the events. The container fills it in. */
#ifndef TK_READ_TRACEPOINT_KERNEL_H
#define TK_READ_TRACEPOINT_KERNEL_H

#include "base/buffer.h"
#include "base/error.h"
#include "stream/value.h"

enum kernel_table {
    KERNEL_SYMBOLS, /* as in /proc/kallsyms */
    KERNEL_STRINGS, /* as in tracefs's printk_formats */
};

struct traced_kernel {
    const char *name; /* of the file, for messages */
    bool big_endian;
    unsigned long_size;
    int version;       /* as in kernel_version_parse, or 0 */
    uint32_t last_cpu; /* the highest that an event can have, or CPU_UNKNOWN */
    bool has_tgids;    /* whether the container tells them, through tracepoints_learn_task */
    /* Then the symbols need not be loaded to tell who wrote a `print` event. */
    bool prints_only_markers;
    /* If the events are from an earlier boot than the tables: tracefs's last_boot_info. */
    const char *earlier_boot;

    void *context; /* for the calls below */
    /* Puts a table's text, of less than 4 GiB, into an empty buffer; or nothing if there is none
     * or it is damaged. It is asked for once, when an event first needs it. */
    void (*load)(void *context, enum kernel_table table, struct buffer *text);
    /* Turns a stamp of the ring buffer into the trace's time, on any thread. NULL if it is one. */
    int64_t (*time_of)(const void *context, uint32_t cpu, uint64_t stamp);
};

#define CPU_UNKNOWN UINT32_MAX

static inline struct value cpu_value(uint32_t cpu)
{
    return cpu == CPU_UNKNOWN ? NO_VALUE : value_int(cpu);
}

#endif
