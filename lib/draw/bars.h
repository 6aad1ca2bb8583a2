/* A histogram, ready to be drawn. All its text has been through text_escape. */
#ifndef TK_DRAW_BARS_H
#define TK_DRAW_BARS_H

#include "draw/axis.h"
#include "draw/screen.h"

enum { MARK_LIMIT = 8 };

enum mark_cell { MARK_NAME, MARK_VALUE, MARK_TIME, MARK_TASK, MARK_TRACE, MARK_CELL_COUNT };

/* A percentile, and the record that stands there. */
struct percentile_mark {
    const char *cells[MARK_CELL_COUNT]; /* "" where there is nothing to say */
    double place;                       /* in bars: 2.5 is the middle of the third */
};

/* What the layout of bars in text depends on. Start from a zeroed one. */
struct bar_sizes {
    size_t first, end; /* the bars between the empty ones at either end */
    uint64_t total, tallest;
    size_t label_width, count_width;
};

void bar_sizes_add(struct bar_sizes *sizes, const struct screen *screen, const char *label,
                   uint64_t count, enum hint unit);

struct bars {
    const char *field;
    const char *group;   /* "" if there are no groups */
    const char *summary; /* 1,895 values, min 12us */
    const char *note;    /* or NULL */

    /* With `are_ranges` there is one more label than bars, and they are the edges. */
    char *const *labels;
    const uint64_t *counts;
    size_t count;
    bool are_ranges, are_numbers;
    const char *measure; /* what the counts are: "count", or the name of a weight */
    enum hint unit;      /* of the counts */

    /* A long list is drawn in parts, each with the sizes of the whole. NULL if this is all. */
    const struct bar_sizes *whole;
    bool is_continued;

    struct percentile_mark marks[MARK_LIMIT];
    size_t mark_count;
};

void bars_draw_text(const struct bars *bars, const struct screen *screen, bool vertical);

/* Appends one panel of a picture, `top` pixels down; `number` picks its colour. Returns where the
 * next one goes. */
double bars_draw_svg(const struct bars *bars, struct buffer *out, double top, size_t number);

#endif
