/* A stream for people: a line an event, or aligned columns for tables and for chosen fields. */
#ifndef TK_WRITE_READABLE_H
#define TK_WRITE_READABLE_H

#include "write/print.h"

/* `options` may be NULL; it and the output outlive the stage. */
struct stage *readable_new(struct output *output, const struct print_options *options);

#endif
