/* A heat map, ready to be drawn: how many values fell in each range, in each stretch of time. */
#ifndef TK_DRAW_HEAT_H
#define TK_DRAW_HEAT_H

#include "draw/axis.h"

struct heat {
    const char *title, *field, *summary; /* they have been through text_escape */
    enum hint hint, clock;               /* of the values, and of time */
    size_t columns, rows;                /* 0 columns if there are no values */
    int64_t from, width;                 /* of the first column */
    double low, height;                  /* of the first row; in decades, on a log scale */
    bool is_log;

    /* By row and then column, from the lowest. One more row follows, for the values that a log
     * scale has no place for. */
    const uint64_t *counts;
};

void heat_draw_svg(const struct heat *heat, struct buffer *out);

#endif
