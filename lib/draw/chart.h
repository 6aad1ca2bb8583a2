/* A field over time, ready to be drawn. All its text has been through text_escape. */
#ifndef TK_DRAW_CHART_H
#define TK_DRAW_CHART_H

#include "draw/axis.h"
#include "draw/screen.h"

enum plot_style { STYLE_DEFAULT, STYLE_DOTS, STYLE_LINES, STYLE_STEPS };

enum { CURVE_LIMIT = 10, TEXT_CURVE_LIMIT = 6 };

struct point {
    int64_t ts;
    double y;
    bool ends; /* it ends an interval, so its value does not hold until the next point */
};

static inline bool is_gap(struct point from, struct point to)
{
    return from.ends && to.ts > from.ts;
}

/* All that is kept of a curve's points in a stretch of time narrower than a pixel. */
struct slice {
    struct point first, last, least, most;
    uint64_t count;
};

/* The points that differ, in order of time. Returns how many. */
static inline size_t slice_points(const struct slice *slice, struct point points[4])
{
    bool rises = slice->least.ts <= slice->most.ts;
    struct point all[] = {slice->first, rises ? slice->least : slice->most,
                          rises ? slice->most : slice->least, slice->last};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (!i || all[i].ts != all[i - 1].ts || all[i].y != all[i - 1].y)
            points[count++] = all[i];
    /* Gaps inside a slice are too narrow to show. */
    for (size_t i = 0; i < count; i++)
        points[i].ends = i + 1 == count && slice->last.ends;
    return count;
}

struct curve {
    const char *name; /* "" if it is the only one and there are no groups */
    const char *peak;
    const struct slice *slices; /* in order of time */
    size_t count;
    bool is_others; /* the groups that have no curve of their own; it is the last, and is dots */
};

struct chart {
    const char *title, *field, *summary;
    const char *keys; /* what the names of the curves are values of */
    int64_t from, to;
    double least, most, least_positive;
    enum hint hint, clock; /* of the values, and of time */
    enum plot_style style; /* not the default */
    bool is_log;
    struct curve curves[CURVE_LIMIT + 1];
    size_t curve_count;
};

/* Lengths of time, and numbers that come near to zero anyway, are drawn from zero. */
static inline void chart_y_axis(const struct chart *chart, struct axis *axis, size_t most_ticks)
{
    bool is_log = chart->is_log && chart->most > 0;
    bool from_zero =
        chart->least > 0 && (hint_is_length(chart->hint) || chart->least < chart->most / 4);
    double low = is_log ? chart->least_positive : from_zero ? 0 : chart->least;
    axis_around(axis, low, chart->most, is_log, chart->hint, most_ticks);
}

/* It has at most TEXT_CURVE_LIMIT curves, and the others. */
void chart_draw_text(const struct chart *chart, const struct screen *screen);
void chart_draw_svg(const struct chart *chart, struct buffer *out);

#endif
