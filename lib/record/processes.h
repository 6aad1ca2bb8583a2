/* The names and processes of the tasks that are alive, from /proc. */
#ifndef TK_RECORD_PROCESSES_H
#define TK_RECORD_PROCESSES_H

#include "read/tracepoint/events.h"

/* Adds those tasks to `events`. Adds none if /proc is missing, or shows a container's pids. */
void processes_teach(struct tracepoints *events);

#endif
