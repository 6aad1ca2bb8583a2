/* trace-cmd's trace.dat, versions 6 and 7.
 *
 * open   finds the sections, the options and each CPU's pages, and so makes a `file`
 * pager  reads one CPU's pages, which it does on threads
 * dat    hands them, and what the file says of its kernel, to the decoder in read/tracepoint */
#ifndef TK_READ_DAT_DAT_H
#define TK_READ_DAT_DAT_H

#include "read/source.h"

extern const struct format dat_format;

#endif
