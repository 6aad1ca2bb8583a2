/* The file behind --file-list. It stands apart so that tk-sql need not link the readers. */
#ifndef TK_READ_PATH_LIST_H
#define TK_READ_PATH_LIST_H

#include "base/text.h"

/* Adds the paths in a file, one a line, without blank lines. "-" is standard input. */
bool read_path_list(const char *file, struct list *paths);

#endif
