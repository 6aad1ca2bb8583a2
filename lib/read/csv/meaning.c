#include "read/csv/meaning.h"

#include <fnmatch.h>
#include <stddef.h>

static bool matches(const char *name, const char *const *globs)
{
    while (*globs && fnmatch(*globs, name, 0) != 0)
        globs++;
    return *globs;
}

#define MATCHES(name, ...) matches(name, (const char *const[]){__VA_ARGS__, NULL})

static bool is_count(const char *column)
{
    return MATCHES(column, "distinct_*", "count_*");
}

bool column_holds_names(const char *column)
{
    return !is_count(column) &&
           MATCHES(column, "comm", "*_comm", "oldcomm", "newcomm", "name", "*_name", "procname",
                   "filename", "process", "buf", "text", "_event", "_trace");
}

enum hint column_time_hint(const char *column)
{
    if (is_count(column))
        return HINT_NONE;
    if (MATCHES(column, "*_ts", "start", "*_start", "since", "until"))
        return HINT_TIME;
    return MATCHES(column, "dur", "*_dur", "latency", "*_latency", "self", "*_self",
                   "*culprit_time", "*irq_time")
               ? HINT_DURATION
               : HINT_NONE;
}

bool event_is_result(const char *event)
{
    return MATCHES(event, "latency", "sched_slice", "thread_state", "slice", "irq_slice", "_lost");
}
