#include "read/ctf/worker/prev_state.h"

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

static const char *text_of(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);
    return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

static int64_t number_of(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);
    return value && bt_value_is_signed_integer(value) ? bt_value_integer_signed_get(value) : 0;
}

struct ctf_kernel ctf_kernel_of(const bt_trace *trace)
{
    const char *tracer = text_of(trace, "tracer_name");
    const char *release = strcmp(tracer, "perf") == 0 ? "release" : "kernel_release";
    struct ctf_kernel kernel = {.version = kernel_version_parse(text_of(trace, release)),
                                .is_lttng = strcmp(tracer, "lttng-modules") == 0};
    int64_t minor = number_of(trace, "tracer_minor"), patch = number_of(trace, "tracer_patchlevel");
    kernel.has_raw_state = kernel.is_lttng && number_of(trace, "tracer_major") == 2 &&
                           (minor < 9 || (minor == 9 && patch < 15) || (minor == 10 && patch < 12));
    return kernel;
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
    /* Release candidates and backports belie the version, so a value that only one of the two
     * ways can give speaks for itself. */
    bool is_raw = state > REPORTED_PREEMPTED
                      ? state < 2 * RAW_PREEMPTED
                      : kernel->has_raw_state && state >= 0 && state != REPORTED_PREEMPTED;
    if (kernel->is_lttng && kernel->version >= FIRST_REPORTING_KERNEL && is_raw)
        state = reported(state);
    return task_state_decode(state, kernel->version, room);
}
