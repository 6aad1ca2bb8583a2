/* The names of perf's events, which are the same from perf.data and from `perf script`. */
#ifndef TK_READ_PERF_NAMES_H
#define TK_READ_PERF_NAMES_H

#include "read/span.h"

/* Takes off what only says how an event was recorded. sched:sched_switch/call-graph=no/ becomes
 * sched_switch, and both cycles:ppp and cycles/freq=99/u become cycles. An event of a PMU, such as
 * cpu/event=0x3c/u, stays as it is. */
struct span perf_event_name(struct span name);

#endif
