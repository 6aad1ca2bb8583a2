/* Tells a trace from other text. */
#ifndef TK_READ_TEXT_PROBE_H
#define TK_READ_TEXT_PROBE_H

#include "read/source.h"

/* YES at the first header or event, and NO as soon as the text looks like a table. */
enum probe text_probe(const char *head, size_t size, bool whole);

#endif
