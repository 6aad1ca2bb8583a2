/* Counts of what was skipped, dropped or odd. They travel in a stream's end frame. */
#ifndef TK_BASE_COUNTERS_H
#define TK_BASE_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/map.h"

/* Declared once, beside the code that counts it. */
struct counter_kind {
    const char *name; /* skipped_lines */
    const char *text; /* "lines skipped because they are not events"; ": N" follows it */
    bool warns;       /* whether the user is told without asking tk-info */
};

struct counter {
    uint64_t value;
    char *text;
    char *place; /* of the first one, or NULL */
    bool warns;
};

/* Maps names to struct counter. A zeroed one is empty. */
struct counters {
    struct map map;
};

/* Adding 0 does nothing. Each call is a hash lookup. */
void counters_add(struct counters *counters, const struct counter_kind *kind, uint64_t count);
/* Also keeps the place, such as "trace.txt:12", if this is the first of its kind. */
void counters_add_at(struct counters *counters, const struct counter_kind *kind, uint64_t count,
                     const char *format, ...) PRINTF_LIKE(4);
void counters_merge(struct counters *counters, const struct counters *more);
void counters_remove(struct counters *counters, const struct counter_kind *kind);
/* NULL if nothing of that kind was counted. */
const struct counter *counters_find(const struct counters *counters,
                                    const struct counter_kind *kind);

/* One warning for each counter that warns. */
void counters_warn(const struct counters *counters);
void counters_free(struct counters *counters);

#endif
