/* Files that tk recognises but cannot read. Opening one fails with what it is and what to do. */
#ifndef TK_READ_UNREADABLE_UNREADABLE_H
#define TK_READ_UNREADABLE_UNREADABLE_H

#include "read/source.h"

extern const struct format unreadable_format;

#endif
