/* sched_switch's prev_state, as LTTng and perf record it, to the kernel's letters. */
#ifndef TK_READ_CTF_PREV_STATE_H
#define TK_READ_CTF_PREV_STATE_H

#include "kernel/task_state.h"

/* What a trace's environment tells of the kernel and its tracer. A zeroed one knows nothing. */
struct ctf_kernel {
    bool is_lttng, is_perf;          /* is_lttng means lttng-modules, not user space */
    int lttng_version, perf_version; /* the kernel's version, as each tracer reports it */
    int64_t major, minor, patch;     /* the tracer's version */
};

/* Takes each entry of the environment, in any order. A NUL follows a string. */
void ctf_kernel_note(struct ctf_kernel *kernel, const char *name, struct value value);

/* As in kernel_version_parse. */
static inline int ctf_kernel_version(const struct ctf_kernel *kernel)
{
    return kernel->is_perf ? kernel->perf_version : kernel->lttng_version;
}

struct value ctf_prev_state(const struct ctf_kernel *kernel, int64_t state,
                            char room[TASK_STATE_ROOM]);

#endif
