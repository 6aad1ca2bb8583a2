/* Traces as lines of text: the kernel's trace and trace_pipe with any tracer and options, trace-cmd
 * report, and perf script. Each line tells its own layout. */
#ifndef TK_READ_TEXT_TEXT_H
#define TK_READ_TEXT_TEXT_H

#include "read/source.h"

/* The line that begins the list of processes in a systrace page. */
#define PROCESS_DUMP_TITLE "PROCESS DUMP"

extern const struct format ftrace_format;

#endif
