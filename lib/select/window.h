/* Decides which records lie in a window of time, and clips intervals to it. */
#ifndef TK_SELECT_WINDOW_H
#define TK_SELECT_WINDOW_H

#include "base/options.h"
#include "stream/interval.h"

struct window {
    struct optional_time from, to; /* `to` is the first time outside */
};

enum placement { PLACED_OUTSIDE, PLACED_INSIDE, PLACED_ACROSS, PLACED_NOWHERE };

/* Only an interval is placed across an edge, and only a record with no time nowhere. */
enum placement window_place(const struct window *window, const struct timing *timing,
                            const struct record *record);

/* The times that the input has covered. It starts as NO_REACH. */
struct reach {
    int64_t first, last;
};

#define NO_REACH ((struct reach){INT64_MAX, INT64_MIN})

void reach_add(struct reach *reach, const struct timing *timing, const struct record *record);
/* Whether it has no times, or all lie on one side of the window. */
bool window_misses(const struct window *window, struct reach reach);
/* Warns if it has times, and the window misses them. */
void window_warn(const struct window *window, struct reach reach);

/* The nearest time that is inside the window or at its end. */
int64_t window_clamp(const struct window *window, int64_t time);

/* The same type with room for any time, for free(). */
struct type *window_widen(const struct type *type, const struct timing *timing) RETURNS_NONNULL;

/* Lays an interval out in `row` as a record of its widened type, clipped. */
struct record window_clip(const struct window *window, const struct timing *timing,
                          const struct record *record, const struct type *widened,
                          struct buffer *row);

#endif
