#include "draw/lanes.h"
#include "draw/svg.h"
#include "write/print.h"

enum { LANE_GAP = 6, LEGEND_COLUMNS = 3, LEGEND_ROW_HEIGHT = 19, LEGEND_NAME_LENGTH = 28 };

/* The least height of a column that has any interval, as a share of the row's. */
#define LEAST_BAR 0.2

static const char *colour_of(size_t kind)
{
    static const char *const light[NAMED_KIND_CAP - COLOUR_COUNT] = {
        "#9cc3ee", "#ffbf85", "#8fdcb5", "#f4a0a8", "#c9b2ee",
        "#d3ae94", "#f9cbe6", "#a2e6ef", "#ece27a", "#b5d95c"};
    return kind == KIND_IDLE     ? PALE_COLOUR
           : kind == KIND_OTHERS ? OTHERS_COLOUR
           : kind < COLOUR_COUNT ? svg_colour(kind)
                                 : light[kind - COLOUR_COUNT];
}

/* Intervals too short to draw stand as a stack in each pixel, as high as they fill it. One path
 * holds all the strokes of a kind. */
static void draw_shares(const struct lane_column *row, struct box box, struct buffer *out)
{
    struct buffer paths[KIND_IDLE] = {0}, idle = {0};
    for (size_t i = 0; i < (size_t)box.width; i++) {
        size_t largest;
        double busy = lane_column_busy(&row[i], &largest), y = box.top + box.height,
               x = box.left + (double)i + 0.5;
        double part = busy + row[i].shares[KIND_IDLE], room = MAX(1 - row[i].filled + part, busy);
        if (row[i].shares[KIND_IDLE] > 0)
            buffer_format(&idle, "M%.1f %.1fv%g", x, box.top, box.height);
        for (size_t kind = 0; busy > 0 && kind < KIND_IDLE; kind++) {
            double height = row[i].shares[kind] / busy * MAX(busy / room, LEAST_BAR) * box.height;
            if (height >= 0.1)
                buffer_format(&paths[kind], "M%.1f %.1fv%.1f", x, y - height, height);
            y -= height;
        }
    }
    for (size_t kind = LANE_KIND_COUNT; kind--;) {
        struct buffer *path = kind == KIND_IDLE ? &idle : &paths[kind];
        if (path->size)
            buffer_format(out, "<path stroke=\"%s\" d=\"%s\"/>\n", colour_of(kind),
                          buffer_text(path));
        buffer_free(path);
    }
}

static void draw_interval(const struct lane_chart *chart, const struct lane_interval *interval,
                          struct box box, struct buffer *out)
{
    double left = lane_chart_place(chart, interval->start);
    box.left += left;
    box.width = lane_chart_place(chart, interval->end) - left - 0.4;
    struct buffer tooltip = {0};
    buffer_format(&tooltip, "%s%s", interval->name, *interval->name ? ": " : "");
    label_amount(&tooltip, (uint64_t)interval->end - (uint64_t)interval->start,
                 hint_length(chart->clock));
    buffer_add_text(&tooltip, " from ");
    print_readably(&tooltip, value_int(interval->start), chart->clock);
    svg_named_box(out, box, colour_of(interval->kind), buffer_text(&tooltip),
                  interval->kind == KIND_IDLE ? "" : interval->name,
                  interval->kind < COLOUR_COUNT ? "#fff" : INK);
    buffer_free(&tooltip);
}

static void draw_legend(const struct lane_chart *chart, struct buffer *out, double top, size_t rows)
{
    const double width = (double)(SVG_WIDTH - 2 * SVG_MARGIN) / LEGEND_COLUMNS;
    struct buffer time = {0};
    svg_cut_text(out, SVG_MARGIN, top, SVG_FAINT, chart->keys, 100, false);
    for (size_t kind = 0, i = 0; kind < LANE_KIND_COUNT; kind++) {
        if (!chart->kinds[kind].name)
            continue;
        size_t column = i / rows;
        double x = SVG_MARGIN + (double)column * width,
               y = top + (double)(i++ % rows + 1) * LEGEND_ROW_HEIGHT;
        svg_rectangle(out, (struct box){x, y - 10, 11, 11}, colour_of(kind), NULL);
        svg_cut_text(out, x + 76, y, "", chart->kinds[kind].name, LEGEND_NAME_LENGTH, false);
        time.size = 0;
        label_amount(&time, chart->kinds[kind].time, hint_length(chart->clock));
        svg_text(out, x + 68, y, SVG_END " " SVG_FAINT, buffer_text(&time));
    }
    buffer_free(&time);
}

static void draw_lanes(const struct lane_chart *chart, struct buffer *out, struct box frame,
                       double pitch)
{
    struct box boxes[LANE_CAP], box = {frame.left, frame.top, frame.width, pitch - 1};
    for (size_t i = 0; i < chart->lane_count; i++) {
        boxes[i] = box;
        svg_cut_text(out, box.left - 8, box.top + pitch / 2 + 4, SVG_END, chart->lanes[i].name,
                     MAX(chart->name_width, 1), true);
        box.top += (double)chart->lanes[i].row_count * pitch + LANE_GAP;
        svg_line(out, box.left, box.top - LANE_GAP / 2.0 - 0.5, box.left + box.width,
                 box.top - LANE_GAP / 2.0 - 0.5, GRID_COLOUR);
    }
    for (size_t at = 0; at < chart->wide.size; at += sizeof(struct lane_interval)) {
        const struct lane_interval *interval = (const void *)(chart->wide.data + at);
        box = boxes[interval->lane];
        box.top += (double)interval->row * pitch;
        draw_interval(chart, interval, box, out);
    }
    for (size_t i = 0; i < chart->lane_count; i++)
        for (size_t row = 0; row < chart->lanes[i].row_count; row++, boxes[i].top += pitch)
            draw_shares(chart->lanes[i].rows[row], boxes[i], out);
}

void lane_chart_draw_svg(const struct lane_chart *chart, struct buffer *out)
{
    size_t kinds = 0, pitch = chart->row_count <= 12 ? 30 : 17;
    for (size_t i = 0; *chart->keys && i < LANE_KIND_COUNT; i++)
        kinds += !!chart->kinds[i].name;
    size_t rows = (kinds + LEGEND_COLUMNS - 1) / LEGEND_COLUMNS;
    struct box frame = {(double)(SVG_WIDTH - 2 * SVG_MARGIN - chart->columns), SVG_TOP,
                        (double)chart->columns,
                        (double)(chart->row_count * pitch + chart->lane_count * LANE_GAP)};
    double legend_top = SVG_TOP + frame.height + 56;
    svg_begin_headed(out,
                     chart->lane_count
                         ? legend_top + (double)(rows * LEGEND_ROW_HEIGHT + (rows ? 16 : 0))
                         : SVG_TOP,
                     chart->title, chart->summary);
    if (chart->lane_count) {
        struct axis axis;
        axis_of_time(&axis, chart->from, chart->to, chart->clock,
                     chart->columns / SVG_CHARACTER_WIDTH);
        for (const struct tick *tick = axis.ticks; tick < axis.ticks + axis.count; tick++)
            svg_line(out, box_x(frame, tick->place), frame.top, box_x(frame, tick->place),
                     box_y(frame, 0), GRID_COLOUR);
        draw_lanes(chart, out, frame, (double)pitch);
        svg_x_axis(out, frame, &axis, "time");
    }
    if (rows)
        draw_legend(chart, out, legend_top, rows);
    svg_end(out);
}
