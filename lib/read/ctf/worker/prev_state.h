/* sched_switch's prev_state, as LTTng and perf record it, to the kernel's letters. */
#ifndef TK_READ_CTF_WORKER_PREV_STATE_H
#define TK_READ_CTF_WORKER_PREV_STATE_H

#include <babeltrace2/babeltrace.h>

#include "kernel/task_state.h"

struct ctf_kernel {
    int version;        /* as in kernel_version_parse */
    bool is_lttng;      /* the tracer is lttng-modules */
    bool has_raw_state; /* it records the task's own bits, where the kernel's tracepoint does not */
};

/* From the trace's environment. */
struct ctf_kernel ctf_kernel_of(const bt_trace *trace);

struct value ctf_prev_state(const struct ctf_kernel *kernel, int64_t state,
                            char room[TASK_STATE_ROOM]);

#endif
