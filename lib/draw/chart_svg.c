#include "draw/chart.h"
#include "draw/svg.h"

enum { HEIGHT = 340, LEGEND_COLUMNS = 2, LEGEND_ROW_HEIGHT = 19, NAME_LENGTH = 38 };

struct picture {
    const struct chart *chart;
    struct buffer *out;
    struct box frame;
    struct axis x_axis, y_axis;
};

static double x_of(const struct picture *picture, struct point point)
{
    return box_x(picture->frame,
                 axis_place(&picture->x_axis, time_distance(picture->chart->from, point.ts)));
}

static double y_of(const struct picture *picture, struct point point)
{
    return box_y(picture->frame, axis_place(&picture->y_axis, point.y));
}

static const char *colour_of(const struct chart *chart, size_t curve)
{
    return chart->curves[curve].is_others ? OTHERS_COLOUR : svg_colour(curve);
}

static void begin_path(struct buffer *out, const char *colour, double width, double opacity)
{
    buffer_format(out,
                  "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-opacity=\"%g\" "
                  "stroke-linecap=\"round\" stroke-linejoin=\"round\" d=\"",
                  colour, width, opacity);
}

/* A faint stroke stands for the dots that were thinned out between two that were kept. */
static void draw_thinned(const struct picture *picture, const struct curve *curve,
                         const char *colour)
{
    bool begun = false;
    for (const struct slice *slice = curve->slices; slice < curve->slices + curve->count; slice++) {
        if (slice->count <= 4)
            continue;
        if (!begun)
            begin_path(picture->out, colour, 1, 0.2);
        begun = true;
        buffer_format(picture->out, "M%.1f %.1fV%.1f", x_of(picture, slice->most),
                      y_of(picture, slice->most), y_of(picture, slice->least));
    }
    buffer_repeat(picture->out, "\"/>\n", begun);
}

/* A dot is a stroke of no length with round ends, which is far shorter to write than a circle. */
static void draw_curve(const struct picture *picture, const struct curve *curve, const char *colour)
{
    struct buffer *out = picture->out;
    bool is_lone = curve->count == 1 && curve->slices->count == 1;
    enum plot_style style = curve->is_others || is_lone ? STYLE_DOTS : picture->chart->style;
    if (style == STYLE_DOTS)
        draw_thinned(picture, curve, colour);
    begin_path(out, colour, style == STYLE_DOTS ? 4 : 1.5, style == STYLE_DOTS ? 0.8 : 0.9);
    struct point before = {0};
    for (size_t i = 0; i < curve->count; i++) {
        struct point points[4];
        for (size_t j = 0, count = slice_points(&curve->slices[i], points); j < count; j++) {
            double x = x_of(picture, points[j]), y = y_of(picture, points[j]);
            if (style == STYLE_DOTS || !(i || j) || is_gap(before, points[j]))
                buffer_format(out, "M%.1f %.1fh.01", x, y);
            else
                buffer_format(out, style == STYLE_STEPS ? "H%.1fV%.1f" : "L%.1f %.1f", x, y);
            before = points[j];
        }
    }
    buffer_add_text(out, "\"><title>");
    svg_escape(out, *curve->name ? curve->name : picture->chart->field);
    buffer_add_text(out, "</title></path>\n");
}

static void draw_legend(const struct picture *picture, double top, size_t rows)
{
    const struct chart *chart = picture->chart;
    double width = picture->frame.width / LEGEND_COLUMNS;
    size_t length = 12;
    for (size_t i = 0; i < chart->curve_count; i++)
        length = MAX(length, MIN(strlen(chart->curves[i].name), NAME_LENGTH));
    svg_cut_text(picture->out, picture->frame.left, top, SVG_FAINT, chart->keys, 100, false);
    for (size_t i = 0; i < chart->curve_count; i++) {
        size_t column = i / rows;
        double x = picture->frame.left + (double)column * width;
        double y = top + (double)(i % rows + 1) * LEGEND_ROW_HEIGHT;
        svg_rectangle(picture->out, (struct box){x, y - 10, 11, 11}, colour_of(chart, i), NULL);
        svg_cut_text(picture->out, x + 18, y, "", chart->curves[i].name, length, true);
        x += 24 + (double)length * 7.6;
        svg_text(picture->out, x, y, SVG_FAINT, "max");
        svg_text(picture->out, x + 30, y, SVG_FAINT, chart->curves[i].peak);
    }
}

void chart_draw_svg(const struct chart *chart, struct buffer *out)
{
    size_t rows = *chart->keys ? (chart->curve_count + LEGEND_COLUMNS - 1) / LEGEND_COLUMNS : 0;
    size_t height = SVG_TOP + HEIGHT + 50 + (rows ? (rows + 1) * LEGEND_ROW_HEIGHT : 0);
    svg_begin_headed(out, chart->curve_count ? (double)height : SVG_TOP, chart->title,
                     chart->summary);
    if (chart->curve_count) {
        struct picture picture = {.chart = chart, .out = out};
        chart_y_axis(chart, &picture.y_axis, 8);
        double left = svg_left_margin(&picture.y_axis), width = SVG_WIDTH - left - 2 * SVG_MARGIN;
        picture.frame = (struct box){left, SVG_TOP, width, HEIGHT};
        axis_of_time(&picture.x_axis, chart->from, chart->to, chart->clock,
                     (size_t)width / SVG_CHARACTER_WIDTH);
        svg_y_axis(out, picture.frame, &picture.y_axis, chart->field);
        svg_x_axis(out, picture.frame, &picture.x_axis, "time");
        for (size_t i = chart->curve_count; i--;)
            draw_curve(&picture, &chart->curves[i], colour_of(chart, i));
        if (rows)
            draw_legend(&picture, SVG_TOP + HEIGHT + 56, rows);
    }
    svg_end(out);
}
