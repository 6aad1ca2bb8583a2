#include "read/ctf/prev_state.h"

/* From Linux 4.14 the tracepoint records one reported state, where it used to record task->state.
 * lttng-modules followed only in 2.9.15, 2.10.12 and 2.11.0. These are the bits of task->state in
 * those kernels' include/linux/sched.h; the seven lowest are reported as they are. */
enum {
    FIRST_REPORTING_KERNEL = 414,
    RAW_UNINTERRUPTIBLE = 0x2,
    RAW_REPORTED = 0x7f,
    RAW_DEAD = 0x80,
    RAW_NOLOAD = 0x400,
    RAW_PREEMPTED = 0x1000,

    REPORTED_DEAD = 0x10,
    REPORTED_IDLE = 0x80,
    REPORTED_PREEMPTED = 0x100,
};

void ctf_kernel_note(struct ctf_kernel *kernel, const char *name, struct value value)
{
    const char *text = value.kind == VALUE_STRING ? value.bytes : "";
    int64_t number = value.kind == VALUE_INT ? value.i : 0;
    if (strcmp(name, "tracer_name") == 0) {
        kernel->is_lttng = strcmp(text, "lttng-modules") == 0;
        kernel->is_perf = strcmp(text, "perf") == 0;
    } else if (strcmp(name, "kernel_release") == 0) {
        kernel->lttng_version = kernel_version_parse(text);
    } else if (strcmp(name, "release") == 0) {
        kernel->perf_version = kernel_version_parse(text);
    } else if (strcmp(name, "tracer_major") == 0) {
        kernel->major = number;
    } else if (strcmp(name, "tracer_minor") == 0) {
        kernel->minor = number;
    } else if (strcmp(name, "tracer_patchlevel") == 0) {
        kernel->patch = number;
    }
}

static bool records_raw_state(const struct ctf_kernel *kernel)
{
    return kernel->major == 2 && (kernel->minor < 9 || (kernel->minor == 9 && kernel->patch < 15) ||
                                  (kernel->minor == 10 && kernel->patch < 12));
}

/* A dead task is reported by its exit state, X or Z, which the raw bits do not hold. */
static int64_t reported(int64_t raw)
{
    if (raw & RAW_PREEMPTED)
        return REPORTED_PREEMPTED;
    if (raw & RAW_DEAD)
        return REPORTED_DEAD;
    if (raw & RAW_NOLOAD && raw & RAW_UNINTERRUPTIBLE)
        return REPORTED_IDLE;
    int64_t bits = raw & RAW_REPORTED;
    while (bits & (bits - 1))
        bits &= bits - 1;
    return bits;
}

struct value ctf_prev_state(const struct ctf_kernel *kernel, int64_t state,
                            char room[TASK_STATE_ROOM])
{
    int version = ctf_kernel_version(kernel);
    /* Release candidates and backports make the version unreliable, so trust the value itself if
     * only one of the two encodings can give it. */
    bool is_raw = state > REPORTED_PREEMPTED
                      ? state < 2 * RAW_PREEMPTED
                      : records_raw_state(kernel) && state >= 0 && state != REPORTED_PREEMPTED;
    if (kernel->is_lttng && version >= FIRST_REPORTING_KERNEL && is_raw)
        state = reported(state);
    /* Of an unknown kernel it may be a raw state, whose higher bits mean other things. */
    if (!version && state > 2 && state < REPORTED_PREEMPTED)
        return value_int(state);
    return task_state_decode(state, version, room);
}
