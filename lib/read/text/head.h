/* What stands before the event on a line: the task, the CPU, the flags and the time.
 *
 *     bash-119   (  119) [003] d..2.  66.962724:     the kernel, trace-cmd report
 *     bash-119   [003]-0x1   66.962724:              trace-cmd report -R
 *     bash-119     3d..2.  243581us+:                the latency format
 *     bash   119 [003]  66.962724123:                perf script */
#ifndef TK_READ_TEXT_HEAD_H
#define TK_READ_TEXT_HEAD_H

#include "read/text/log.h"
#include "read/text/short_text.h"
#include "stream/type.h"

enum { TEXT_CPU_LIMIT = 8192, FIRST_INSTANCE_RING = 1024 };

enum head_trait {
    HEAD_HAS_CPU = 1,
    HEAD_HAS_TGID = 2,
    HEAD_HAS_FLAGS = 4,
    HEAD_HAS_COMM = 8,
    HEAD_HAS_DEPTH = 16, /* of preemption */
    HEAD_HAS_PID = 32,
    HEAD_HAS_TS = 64,
    HEAD_IS_PERF = 128,
    HEAD_COMM_IS_CUT = 256, /* it fills a narrow column, so it may be longer */
};

enum head_context { IN_TASK, IN_SOFTIRQ, IN_HARDIRQ, IN_NMI, HEAD_CONTEXT_COUNT };

extern const struct short_text head_context_names[HEAD_CONTEXT_COUNT];

struct head {
    int64_t ts;
    int32_t pid, tgid;
    uint16_t cpu, traits;
    uint8_t context, irqs_off, preempt_count;
    /* Replaces preempt_count if the header shows a flag for a lazy reschedule, which the line alone
     * may not tell. */
    uint8_t lazy_preempt_count;
};

struct line {
    struct head head;
    struct span instance; /* with its colon; empty unless trace-cmd names one */
    struct span comm;
    struct span fraction; /* the digits of the time after its point, or all if it has none */
    int64_t unit;         /* the nanoseconds that the last of those digits stands for */
    struct span body;     /* all after the colon that ends the time */
};

/* Numbers a ring buffer, below TEXT_CPU_LIMIT. Each instance has one for each CPU. Now and then two
 * get the same number, and then a gap of one seems to begin at the other's last event. */
uint16_t head_ring(unsigned cpu, struct span instance);

/* Whether the time is a bare count, as clocks print it whose unit is not the nanosecond. */
static inline bool line_counts_ticks(const struct line *line)
{
    return line->unit == 1 && line->fraction.at[-1] != '.';
}

/* False if the text has no such beginning. The result depends on no byte past the one that follows
 * the time's colon, which is a blank or the end. */
bool head_parse(struct span text, struct line *line);

/* The parts that other layouts have too. Each is false if that is not what the text is. */
bool head_set_task(struct line *line, struct span comm, struct span pid);
bool head_set_cpu(struct head *head, struct span digits);
bool head_set_flags(struct head *head, struct span flags);

/* perf's `comm tid` or `comm pid/tid`, where either number may be -1. */
bool head_set_perf_task(struct span text, struct line *line);

/* Takes `[003]` off the back, if it is there. */
bool head_take_cpu(struct span *text, struct head *head);

/* A decimal number times `scale`, a power of ten; false unless that is a whole number that fits. */
bool scaled_decimal(struct span text, int64_t scale, int64_t *x);

/* The envelope borrows `comm`. */
void head_envelope(const struct head *head, struct span comm, struct value *envelope);

#endif
