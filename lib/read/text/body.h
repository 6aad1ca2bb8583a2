/* The part of a line after its time: which event it is, and its fields. */
#ifndef TK_READ_TEXT_BODY_H
#define TK_READ_TEXT_BODY_H

#include "read/text/reader.h"

enum line_outcome body_read(struct text_reader *reader, struct line *line);

#endif
