/* A stream as CSV or TSV under a header that is known beforehand, written as it arrives. */
#ifndef TK_WRITE_DELIMITED_H
#define TK_WRITE_DELIMITED_H

#include "write/print.h"

/* All three arguments outlive the stage. A column that names a whole array holds {1 2 3}. */
struct stage *delimited_new(struct output *output, const struct print_options *options,
                            const struct list *header);

#endif
