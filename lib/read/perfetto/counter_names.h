/* The names that trace_processor gives to counters which a trace knows only by number. */
#ifndef TK_READ_PERFETTO_COUNTER_NAMES_H
#define TK_READ_PERFETTO_COUNTER_NAMES_H

#include "read/span.h"

/* Lists of words, by keys from 1. */
extern const char meminfo_names[], vmstat_names[], pressure_names[];

/* Empty past the list's end. */
struct span counter_name_at(const char *list, uint32_t key);

/* What a Pixel's power rail feeds; empty for any other. */
struct span counter_name_of_rail(struct span rail);

#endif
