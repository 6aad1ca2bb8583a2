/* A stream as JSON Lines: one object a record, valid whatever bytes its strings hold. */
#ifndef TK_WRITE_JSON_H
#define TK_WRITE_JSON_H

#include "write/print.h"

/* The options and the output outlive the stage. */
struct stage *json_new(struct output *output, const struct print_options *options);

/* Appends a string in quotes, as valid JSON whatever bytes it holds. */
void json_add_string(struct buffer *out, const char *text, size_t size);

#endif
