#include "sched/sleep.h"

#include "base/number.h"

struct sleep_reason sleep_read_reason(struct label_store *labels, const struct dialect *dialect,
                                      const struct record *record)
{
    struct value caller = record_value(record, dialect->name);
    char text[NUMBER_ROOM];
    /* Text gives msleep+0x18/0x24, where the binary formats give msleep. */
    if (caller.kind == VALUE_STRING)
        caller.size = (uint32_t)strcspn(caller.bytes, "+");
    else if (value_is_number(caller) && caller.u >= LOWEST_KERNEL_ADDRESS)
        caller = value_string(text, (size_t)(put_hex(text, caller.u) - text));
    else
        caller = NO_VALUE;
    return (struct sleep_reason){record_value(record, dialect->number),
                                 label_from_value(labels, caller)};
}

static bool begins_with(struct value frame, const char *prefix)
{
    return frame.kind == VALUE_STRING && frame.size >= strlen(prefix) &&
           memcmp(frame.bytes, prefix, strlen(prefix)) == 0;
}

/* sched_switch fires in __schedule, so the frames before that one are the tracer's. If __schedule
 * was inlined, cut after the tracepoint's own function instead. */
struct value sleep_read_stack(const struct dialect *dialect, const struct record *record)
{
    struct value stack = record_value(record, dialect->name), rest = stack, from = stack;
    for (struct value frame; value_is_array(rest) && value_shift(&rest, &frame); from = rest) {
        if (begins_with(frame, "__schedule"))
            return from;
        if (begins_with(frame, "trace_event_raw_event_") || begins_with(frame, "__traceiter_") ||
            begins_with(frame, "perf_trace_"))
            stack = rest;
    }
    return value_is_array(stack) ? stack : NO_VALUE;
}
