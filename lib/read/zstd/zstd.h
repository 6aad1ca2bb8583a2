/* A layer that decompresses zstd files. Needs libzstd. */
#ifndef TK_READ_ZSTD_ZSTD_H
#define TK_READ_ZSTD_ZSTD_H

#include "read/source.h"

extern const struct format zstd_format;

#endif
