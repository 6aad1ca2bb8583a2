/* The names and processes of the tasks that are alive, from /proc. */
#ifndef TK_RECORD_PROCESSES_H
#define TK_RECORD_PROCESSES_H

#include "read/tracepoint/events.h"

/* Teaches nothing where /proc is missing, or has the pids of a container. */
void processes_teach(struct tracepoints *events);

#endif
