/* trace-cmd's trace.dat, versions 6 and 7.
 *
 * file         the container: its sections, its options, and where each CPU's pages lie
 * pages        one CPU's pages to batches of timed events; `ahead` does that on threads
 * dat          merges the CPUs by time
 * description  an event's fields, from its text in the `catalogue`
 * values       what a field holds, with `symbols` and `evaluate` for what needs a lookup
 * events       an event to a record; `plans` is the quick way, for plain events */
#ifndef TK_READ_DAT_DAT_H
#define TK_READ_DAT_DAT_H

#include "read/source.h"

extern const struct format dat_format;

#endif
