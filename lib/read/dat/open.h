/* Finds where everything in a trace.dat lies. */
#ifndef TK_READ_DAT_OPEN_H
#define TK_READ_DAT_OPEN_H

#include "base/input.h"
#include "read/dat/file.h"

/* The input must be seekable, and outlive the file. Close it even if this fails. */
bool dat_file_open(struct dat_file *file, const struct input *input);
void dat_file_close(struct dat_file *file);

#endif
