/* One cell of CSV or TSV. */
#ifndef TK_WRITE_CELL_H
#define TK_WRITE_CELL_H

#include "base/buffer.h"

struct cell_style {
    char separator;
    bool verbatim;     /* no ' before what a spreadsheet would run as a formula */
    bool for_terminal; /* control characters are escaped */
};

/* Whether cell_add would append the text as it is. */
bool cell_is_plain(struct cell_style style, const char *text, size_t size);

/* Appends text, in quotes only where RFC 4180 needs them. */
void cell_add(struct buffer *out, struct cell_style style, const char *text, size_t size);

#endif
