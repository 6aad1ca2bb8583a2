/* A zip archive that holds one trace, through minizip. */
#ifndef TK_READ_ZIP_ZIP_H
#define TK_READ_ZIP_ZIP_H

#include "read/source.h"

extern const struct format zip_format;

#endif
