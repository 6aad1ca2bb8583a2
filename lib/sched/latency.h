/* How long tasks wait for a CPU: one `latency` record a wait, by the rules in tk-latency(1). */
#ifndef TK_SCHED_LATENCY_H
#define TK_SCHED_LATENCY_H

#include "stream/stage.h"

struct latency_options {
    bool ignores_waking; /* --wake-event wakeup */
    bool preempt, blame, pass;
    bool open; /* all the waits that are open at the end, and not only those of starved tasks */
};

/* The options are copied; the writer outlives the stage. Finishing fails if the input had events,
 * but not those that a wait needs. */
struct stage *latency_new(struct writer *writer, const struct latency_options *options);

#endif
