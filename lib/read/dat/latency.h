/* A latency tracer's recording holds the kernel's text instead of pages. */
#ifndef TK_READ_DAT_LATENCY_H
#define TK_READ_DAT_LATENCY_H

#include "read/dat/file.h"
#include "read/source.h"

/* Reads that text, as the ftrace format does. The file outlives the source. NULL on failure. */
struct source *latency_text_open(const struct dat_file *file, struct feed *feed);

#endif
