/* A timeline: lanes of intervals, coloured by kind. All its text has been through text_escape.
 *
 * Time is cut into columns, a character or a pixel wide. Each keeps the share of it that each kind
 * covers. An interval that overlaps others of its lane goes in a row below them, so add those that
 * enclose others first. */
#ifndef TK_DRAW_LANES_H
#define TK_DRAW_LANES_H

#include "draw/axis.h"
#include "draw/screen.h"

enum { LANE_CAP = 64, LANE_ROW_CAP = 32, ALL_ROWS_CAP = 192, NAMED_KIND_CAP = 20 };
enum { KIND_OTHERS = NAMED_KIND_CAP, KIND_IDLE, LANE_KIND_COUNT };

struct lane_column {
    double filled; /* from 0 to 1 */
    float shares[LANE_KIND_COUNT];
};

struct chart_lane {
    const char *name;
    struct lane_column *rows[LANE_ROW_CAP];
    size_t row_count;
};

struct lane_kind {
    const char *name; /* NULL if there is no such kind */
    uint64_t time;
};

struct lane_interval {
    int64_t start, end;
    size_t lane, kind, row;
    const char *name;
};

struct lane_chart {
    const char *title, *summary;
    const char *keys; /* what the names of the kinds are values of; "" if there is only one */
    int64_t from, to;
    enum hint clock;
    struct chart_lane lanes[LANE_CAP];
    size_t lane_count;
    struct lane_kind kinds[LANE_KIND_COUNT];

    size_t name_width, columns, row_count;
    bool is_picture;
    struct buffer wide; /* intervals wide enough for a box of their own; not in `shares` */
};

/* Call it once the members above `name_width` are set. `screen` is NULL for a picture. */
void lane_chart_begin(struct lane_chart *chart, const struct screen *screen);
/* Chooses the interval's row. False if it needs a new row and there is no room for one. */
bool lane_chart_add(struct lane_chart *chart, struct lane_interval interval);

void lane_chart_draw_text(const struct lane_chart *chart, const struct screen *screen);
void lane_chart_draw_svg(const struct lane_chart *chart, struct buffer *out);
void lane_chart_free(struct lane_chart *chart);

/* In columns from the left edge. */
static inline double lane_chart_place(const struct lane_chart *chart, int64_t time)
{
    return time_distance(chart->from, time) / MAX(time_distance(chart->from, chart->to), 1) *
           (double)chart->columns;
}

/* How much of the column is not idle; `largest` gets the kind with the most of that. */
double lane_column_busy(const struct lane_column *column, size_t *largest);

#endif
