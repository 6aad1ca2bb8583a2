/* perf.data, as a file, as a folder, and in the form that perf writes to a pipe.
 *
 * perf copies each ring buffer out in turn, and tells of a loss only at its end. So the records are
 * read twice: `scan` finds the stretches that are in time order and the gaps, and `order` merges
 * those. Live input is treated so in batches.
 *
 * records  the layout of a record, which depends on the event that it belongs to
 * header   the events, their names and their formats, from the header or from records
 * samples  a record to the feed, tracepoints by way of read/tracepoint
 * maps     which file an address lies in
 * chains   call chains */
#ifndef TK_READ_PERF_PERF_H
#define TK_READ_PERF_PERF_H

#include "read/source.h"

extern const struct format perf_format;

#endif
