/* A layer that takes atrace's preamble off, and the returns that adb puts before each newline. What
 * is left is ftrace text, or a zlib stream of it. */
#ifndef TK_READ_ATRACE_ATRACE_H
#define TK_READ_ATRACE_ATRACE_H

#include "read/source.h"

extern const struct format atrace_format;

#endif
