/* Traces of any format to one stream: all of tk-read but its options. */
#ifndef TK_READ_READ_H
#define TK_READ_READ_H

#include "read/feed.h"

struct reading {
    const struct read_options *options;
    struct writer *writer;
    struct idle_hook flush; /* passes on what has been written */

    struct counters counters;
    enum status status;
};

/* Reads the traces in turn, or merged. One that fails does not stop those after it: each error but
 * the last is reported here, and the last is returned. */
bool read_traces(struct reading *reading, const struct list *paths);

#endif
