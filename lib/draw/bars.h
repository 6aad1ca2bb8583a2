/* A histogram, ready to be drawn. All its text has been through text_escape. */
#ifndef TK_DRAW_BARS_H
#define TK_DRAW_BARS_H

#include "base/text.h"
#include "draw/screen.h"

enum { MARK_LIMIT = 8 };

enum mark_cell { MARK_NAME, MARK_VALUE, MARK_TIME, MARK_TASK, MARK_TRACE, MARK_CELL_COUNT };

/* A percentile, and the record that stands there. */
struct percentile_mark {
    const char *cells[MARK_CELL_COUNT]; /* "" where there is nothing to say */
    double place;                       /* in bars: 2.5 is the middle of the third */
};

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

    struct percentile_mark marks[MARK_LIMIT];
    size_t mark_count;
};

void bars_draw_text(const struct bars *bars, const struct screen *screen, bool vertical);

/* Appends one panel of a picture, `top` pixels down; `number` picks its colour. Returns where the
 * next one goes. */
double bars_draw_svg(const struct bars *bars, struct buffer *out, double top, size_t number);

#endif
