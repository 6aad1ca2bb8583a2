/* Traces as lines of text: the kernel's trace and trace_pipe with any tracer and options, trace-cmd
 * report, and perf script. Each line tells its own layout. */
#ifndef TK_READ_TEXT_TEXT_H
#define TK_READ_TEXT_TEXT_H

#include "read/source.h"

extern const struct format ftrace_format;

#endif
