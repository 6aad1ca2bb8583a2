/* A stored tk stream as a trace, so that -e, the window and --merge work on it. */
#ifndef TK_READ_STORED_STORED_H
#define TK_READ_STORED_STORED_H

#include "read/source.h"

extern const struct format stored_format;

#endif
