/* Layers that inflate gzip files, and the bare zlib stream of atrace -z. Needs zlib. */
#ifndef TK_READ_GZIP_GZIP_H
#define TK_READ_GZIP_GZIP_H

#include "read/source.h"

extern const struct format gzip_format, zlib_format;

#endif
