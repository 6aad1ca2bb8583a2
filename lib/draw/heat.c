#include "draw/heat.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "draw/svg.h"
#include "write/print.h"

enum { HEIGHT = 340, ZERO_ROW_HEIGHT = 10, SCALE_ROOM = 100, SCALE_STEPS = 40 };

/* From a yellow that shows on white, so that a lone outlier is seen, to dark violet. */
static const char *shade(char colour[8], double level)
{
    static const uint8_t stops[][3] = {
        {250, 200, 90}, {243, 130, 50}, {208, 62, 70}, {130, 30, 105}, {35, 15, 75}};
    size_t last = COUNT_OF(stops) - 1, stop = MIN((size_t)(level * (double)last), last - 1);
    double part = level * (double)last - (double)stop;
    colour[0] = '#';
    for (int i = 0; i < 3; i++)
        snprintf(colour + 1 + 2 * i, 3, "%02x",
                 (uint8_t)(stops[stop][i] * (1 - part) + stops[stop + 1][i] * part));
    return colour;
}

static double row_edge(const struct heat *heat, size_t row)
{
    double edge = heat->low + (double)row * heat->height;
    return heat->is_log ? MIN(MAX(pow(10, edge), DBL_TRUE_MIN), DBL_MAX)
                        : MIN(MAX(edge, -DBL_MAX), DBL_MAX);
}

static int64_t column_edge(const struct heat *heat, size_t column)
{
    int64_t time = heat->from;
    while (column--)
        time = time_add(time, heat->width);
    return time;
}

static void describe_cell(const struct heat *heat, struct buffer *text, size_t row, size_t column)
{
    text->size = 0;
    label_count(text, heat->counts[row * heat->columns + column]);
    buffer_add_text(text, " at ");
    label_number(text, value_int(column_edge(heat, column)), heat->clock);
    buffer_add_text(text, row == heat->rows ? ", 0 or less" : ", ");
    for (size_t i = 0; row < heat->rows && i < 2; i++) {
        buffer_repeat(text, " to ", i);
        print_readably(text, value_float(row_edge(heat, row + i)), heat->hint);
    }
}

static void draw_cells(const struct heat *heat, struct buffer *out, struct box frame,
                       const struct axis *scale)
{
    struct buffer tooltip = {0};
    double width = frame.width / (double)heat->columns, height = frame.height / (double)heat->rows;
    buffer_add_text(out, "<g shape-rendering=\"crispEdges\">\n");
    for (size_t row = 0; row <= heat->rows; row++) {
        for (size_t column = 0; column < heat->columns; column++) {
            uint64_t count = heat->counts[row * heat->columns + column];
            if (!count)
                continue;
            struct box box = {frame.left + (double)column * width,
                              box_y(frame, 0) - (double)(row + 1) * height, width + 0.1,
                              height + 0.1};
            if (row == heat->rows) {
                box.top = box_y(frame, 0) + ZERO_ROW_HEIGHT;
                box.height = ZERO_ROW_HEIGHT;
            }
            char colour[8];
            describe_cell(heat, &tooltip, row, column);
            svg_rectangle(out, box, shade(colour, axis_place(scale, (double)count)),
                          buffer_text(&tooltip));
        }
    }
    buffer_add_text(out, "</g>\n");
    buffer_free(&tooltip);
}

static void draw_scale(struct buffer *out, const struct axis *scale)
{
    struct box frame = {SVG_WIDTH - SCALE_ROOM + 24, SVG_TOP + 20, 14, 200};
    double height = frame.height / SCALE_STEPS;
    svg_text(out, frame.left, SVG_TOP + 8, SVG_FAINT, "count");
    for (int i = 0; i < SCALE_STEPS; i++) {
        char colour[8];
        struct box box = {frame.left, frame.top + i * height, frame.width, height + 0.5};
        svg_rectangle(out, box, shade(colour, 1 - (i + 0.5) / SCALE_STEPS), NULL);
    }
    for (const struct tick *tick = scale->ticks; tick < scale->ticks + scale->count; tick++)
        svg_text(out, frame.left + 20, box_y(frame, tick->place) + 4, "", tick->label);
}

static void draw_map(const struct heat *heat, struct buffer *out)
{
    uint64_t most = 5;
    bool has_zeros = false;
    for (size_t i = 0; i < (heat->rows + 1) * heat->columns; i++) {
        most = MAX(most, heat->counts[i]);
        has_zeros |= heat->counts[i] && i >= heat->rows * heat->columns;
    }
    struct axis x_axis, y_axis, scale;
    axis_over(&scale, 1, (double)most, true, HINT_NONE, 8);
    axis_over(&y_axis, row_edge(heat, 0), row_edge(heat, heat->rows), heat->is_log, heat->hint, 12);
    double left = svg_left_margin(&y_axis);
    struct box outer = {left, SVG_TOP, SVG_WIDTH - left - SCALE_ROOM, HEIGHT}, frame = outer;
    axis_of_time(&x_axis, heat->from, column_edge(heat, heat->columns), heat->clock,
                 (size_t)frame.width / SVG_CHARACTER_WIDTH);
    if (has_zeros) {
        frame.height -= 2 * ZERO_ROW_HEIGHT;
        svg_text(out, left - 8, box_y(outer, 0), SVG_END, "≤ 0");
    }
    svg_y_axis(out, frame, &y_axis, heat->field);
    draw_cells(heat, out, frame, &scale);
    struct buffer name = {0};
    buffer_add_text(&name, "time, in columns of ");
    label_number(&name, value_int(heat->width), hint_length(heat->clock));
    svg_x_axis(out, outer, &x_axis, buffer_text(&name));
    buffer_free(&name);
    draw_scale(out, &scale);
}

void heat_draw_svg(const struct heat *heat, struct buffer *out)
{
    svg_begin_headed(out, heat->columns ? SVG_TOP + HEIGHT + 50 : SVG_TOP, heat->title,
                     heat->summary);
    if (heat->columns)
        draw_map(heat, out);
    svg_end(out);
}
