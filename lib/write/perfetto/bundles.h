/* Gathers the ftrace events of one trace into a bundle for each CPU.
 *
 * Switches and wakings take the compact form wherever a reader would infer exactly what was left
 * out, and would put them back in the same order. Where switches are missing, the gap is closed
 * with two of our own, since trace_processor takes a broken chain for an error. */
#ifndef TK_WRITE_PERFETTO_BUNDLES_H
#define TK_WRITE_PERFETTO_BUNDLES_H

#include "write/perfetto/packets.h"

/* trace_processor refuses a file with more. */
enum { BUNDLE_CPU_LIMIT = 1024 };

/* Where and when an event fired. */
struct event_place {
    int64_t ts;  /* not negative */
    size_t cpu;  /* below BUNDLE_CPU_LIMIT */
    int32_t pid; /* negative if unknown: then it is taken from the switches */
};

struct sched_task {
    int32_t pid, prio;
    struct value comm; /* valid UTF-8 */
    uint64_t comm_key; /* equal keys mean equal names; 0 for none */
};

struct bundles {
    struct packets *packets;
    struct bundle **cpus; /* NULL for a CPU that has had no event */
    size_t capacity, count;
    struct bundle *latest;
    int64_t latest_ts;
    struct buffer scratch;
    bool is_out_of_order; /* some CPU's switches have been */
};

static inline void bundles_init(struct bundles *bundles, struct packets *packets)
{
    *bundles = (struct bundles){.packets = packets};
}

/* An event in plain form: its number in FtraceEvent, and the bytes of its message. */
void bundles_put(struct bundles *bundles, struct event_place place, uint32_t id,
                 const struct buffer *body);

void bundles_put_switch(struct bundles *bundles, struct event_place place,
                        const struct sched_task *prev, int64_t state,
                        const struct sched_task *next);

/* The half of a switch in which a task leaves, where the CPU's other switches are missing. */
void bundles_put_departure(struct bundles *bundles, struct event_place place,
                           const struct sched_task *task, int64_t state);

/* False, with nothing written, if it needs the plain form. `flags` are the kernel's. */
bool bundles_put_compact_waking(struct bundles *bundles, struct event_place place,
                                const struct sched_task *task, uint32_t target_cpu, uint32_t flags);

/* The task that the switches have left on the CPU, or -1. */
int32_t bundles_current_pid(const struct bundles *bundles, size_t cpu);

/* Who leaves the CPU at a switch that does not say. If nothing tells, pid 0 at UNKNOWN_PRIO. Its
 * name lasts until the CPU's next switch is put. */
struct sched_task bundles_assume_task(struct bundles *bundles, struct event_place place);

/* After a task_rename, from which readers would infer other names. */
void bundles_forget_names(struct bundles *bundles);

/* Events were lost from now on, on that CPU or on all if it is absent. */
void bundles_note_loss(struct bundles *bundles, struct value cpu, int64_t until);

/* Every task leaves its CPU and every handler returns, since nothing is known after that time. */
void bundles_end_window(struct bundles *bundles, int64_t ts);

void bundles_flush(struct bundles *bundles);
/* Drops what was not flushed, and leaves it ready for another trace. */
void bundles_free(struct bundles *bundles);

#endif
