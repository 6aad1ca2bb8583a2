/* Names for what a trace knows only by number, as lists of words that each end in a space. */
#ifndef TK_READ_PERFETTO_WORD_LISTS_H
#define TK_READ_PERFETTO_WORD_LISTS_H

#include "read/span.h"

/* As trace_processor names these counters. */
extern const char meminfo_names[], vmstat_names[], pressure_names[];

/* Keys count from 1. Empty past the end. */
struct span word_list_at(const char *list, uint32_t key);

/* What a Pixel's power rail feeds; empty for any other. */
struct span word_for_rail(struct span rail);

#endif
