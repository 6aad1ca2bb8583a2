/* These read all that follows the page size. The buffers that were found before a failure stay. */
#ifndef TK_READ_DAT_VERSIONS_H
#define TK_READ_DAT_VERSIONS_H

#include "read/dat/walk.h"

bool walk_v6(struct dat_walk *walk);
bool walk_v7(struct dat_walk *walk);

#endif
