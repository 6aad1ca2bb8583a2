/* xz-compressed input, through liblzma. */
#ifndef TK_READ_XZ_XZ_H
#define TK_READ_XZ_XZ_H

#include "read/source.h"

extern const struct format xz_format;

#endif
