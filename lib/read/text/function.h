/* The function tracer, whose calls may have arguments and repeats. */
#ifndef TK_READ_TEXT_FUNCTION_H
#define TK_READ_TEXT_FUNCTION_H

#include "read/text/reader.h"

/* Writes `function` or `func_repeats` for `callee(arguments) <-caller (repeats: ...)`, of which
 * only the callee is always there. */
void function_read(struct text_reader *reader, const struct line *line, struct span text);

/* Adds the array `args`, if `text` has any: `fd=0x3, buf=0x7ffc`, with or without the names. The
 * fields must have been cleared for a text of this size. */
void function_add_arguments(struct fields *fields, struct span text);

#endif
