/* Output that must see all its input first, and so spools it: CSV under the union of all columns,
 * and one file an event. */
#ifndef TK_WRITE_SHEETS_H
#define TK_WRITE_SHEETS_H

#include "write/print.h"

/* The options and the output outlive the stage; with `split`, the output is not used. */
struct stage *sheets_new(struct output *output, const struct print_options *options);

#endif
