/* A layer that takes the ftrace text out of a systrace HTML page. */
#ifndef TK_READ_SYSTRACE_SYSTRACE_H
#define TK_READ_SYSTRACE_SYSTRACE_H

#include "read/source.h"

extern const struct format systrace_format;

#endif
