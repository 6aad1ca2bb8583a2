#include <stdlib.h>

#include "base/mem.h"
#include "draw/chart.h"

enum { ROWS_WANTED = 18, MOST_COLUMNS = 240 };

static const char *const colours[TEXT_CURVE_LIMIT] = {"36", "33", "32", "31", "35", "34"};
static const char symbols[TEXT_CURVE_LIMIT] = {'*', 'o', 'x', '+', '#', '@'};

/* Cells of 2 by 4 dots, as Braille has them. Only one curve shows in a cell. */
struct canvas {
    const struct chart *chart;
    const struct axis *x_axis, *y_axis;
    int columns, rows;
    struct spot {
        uint8_t dots, curve;
    } * spots;
    uint8_t curve;
};

struct dot {
    int x, y;
};

/* The ends of the axes lie in the middle of their cells, as do the labels. */
static struct dot dot_of(const struct canvas *canvas, struct point point)
{
    double x = axis_place(canvas->x_axis, time_distance(canvas->chart->from, point.ts));
    double y = 1 - axis_place(canvas->y_axis, point.y);
    return (struct dot){(int)(x * (2 * canvas->columns - 1) + 0.5),
                        (int)(y * 4 * (canvas->rows - 1) + 2)};
}

static void put_dot(struct canvas *canvas, int x, int y)
{
    static const uint8_t bits[4][2] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    struct spot *spot = &canvas->spots[y / 4 * canvas->columns + x / 2];
    spot->dots |= bits[y % 4][x % 2];
    spot->curve = canvas->curve;
}

static void put_line(struct canvas *canvas, struct dot from, struct dot to)
{
    int steps = MAX(MAX(abs(to.x - from.x), abs(to.y - from.y)), 1);
    for (int i = 0; i <= steps; i++)
        put_dot(canvas, (from.x * (steps - i) + to.x * i + steps / 2) / steps,
                (from.y * (steps - i) + to.y * i + steps / 2) / steps);
}

static void put_curve(struct canvas *canvas, const struct curve *curve)
{
    enum plot_style style = curve->is_others ? STYLE_DOTS : canvas->chart->style;
    struct dot last = {0};
    struct point before = {0};
    for (size_t i = 0; i < curve->count; i++) {
        struct point points[4];
        for (size_t j = 0, count = slice_points(&curve->slices[i], points); j < count; j++) {
            struct dot next = dot_of(canvas, points[j]);
            if (style == STYLE_DOTS || !(i || j) || is_gap(before, points[j]))
                last = next;
            struct dot corner = {style == STYLE_STEPS ? next.x : last.x, last.y};
            put_line(canvas, last, corner);
            put_line(canvas, corner, next);
            last = next;
            before = points[j];
        }
    }
}

/* Braille needs colour to tell curves apart. */
static void draw_spot(const struct chart *chart, const struct screen *screen, struct spot spot)
{
    bool is_others = chart->curves[spot.curve].is_others;
    screen_style(screen, is_others ? FAINT : colours[spot.curve]);
    if (screen->unicode && (screen->colour || chart->curve_count == 1))
        buffer_format(screen->out, "\xe2%c%c", 0xa0 | spot.dots >> 6, 0x80 | (spot.dots & 0x3f));
    else
        buffer_add_byte(screen->out, is_others ? '.' : symbols[spot.curve]);
    screen_style(screen, NULL);
}

static void draw_rows(const struct canvas *canvas, const struct screen *screen, size_t margin)
{
    const struct axis *axis = canvas->y_axis;
    for (int row = 0; row < canvas->rows; row++) {
        const char *label = "";
        for (size_t i = 0; i < axis->count; i++)
            if ((int)((1 - axis->ticks[i].place) * (canvas->rows - 1) + 0.5) == row)
                label = axis->ticks[i].label;
        screen_right(screen, label, margin - 2);
        screen_glyph(screen, *label ? " ┤" : " │", *label ? " +" : " |");
        for (int column = 0; column < canvas->columns; column++) {
            struct spot spot = canvas->spots[row * canvas->columns + column];
            if (spot.dots)
                draw_spot(canvas->chart, screen, spot);
            else
                screen_pad(screen, 1);
        }
        screen_newline(screen);
    }
}

static void draw_legend(const struct chart *chart, const struct screen *screen)
{
    size_t width = screen_width(screen, chart->keys), peak_width = 3;
    for (size_t i = 0; i < chart->curve_count; i++) {
        width = MAX(width, screen_width(screen, chart->curves[i].name));
        peak_width = MAX(peak_width, strlen(chart->curves[i].peak));
    }
    if (screen->must_fit)
        width = MIN(width, MAX(screen->columns, peak_width + 10) - peak_width - 6);
    screen_newline(screen);
    screen_pad(screen, 4);
    screen_style(screen, FAINT);
    screen_pad(screen, width - screen_cut(screen, chart->keys, width, false));
    screen_right(screen, "max", peak_width + 2);
    screen_style(screen, NULL);
    screen_newline(screen);
    for (size_t i = 0; i < chart->curve_count; i++) {
        screen_pad(screen, 2);
        draw_spot(chart, screen, (struct spot){0x36, (uint8_t)i});
        screen_pad(screen, 1);
        screen_pad(screen, width - screen_cut(screen, chart->curves[i].name, width, true));
        screen_right(screen, chart->curves[i].peak, peak_width + 2);
        screen_newline(screen);
    }
}

void chart_draw_text(const struct chart *chart, const struct screen *screen)
{
    screen_heading(screen, chart->title, chart->summary);
    if (!chart->curve_count)
        return;
    struct axis x_axis, y_axis;
    chart_y_axis(chart, &y_axis, 6);
    size_t margin = 0;
    for (size_t i = 0; i < y_axis.count; i++)
        margin = MAX(margin, strlen(y_axis.ticks[i].label));
    margin += 4;
    size_t columns = MIN(MAX(screen->columns, margin + 8) - margin, MOST_COLUMNS);
    axis_of_time(&x_axis, chart->from, chart->to, chart->clock, columns);
    /* A height that puts the same number of rows between each two labels. */
    int gaps = (int)MAX(y_axis.count, 2) - 1, rows = MAX(ROWS_WANTED / gaps, 1) * gaps + 1;
    struct canvas canvas = {.chart = chart,
                            .x_axis = &x_axis,
                            .y_axis = &y_axis,
                            .columns = (int)columns,
                            .rows = rows,
                            .spots = mem_alloc(columns * (size_t)rows, sizeof(struct spot))};
    for (size_t i = chart->curve_count; i--;) {
        canvas.curve = (uint8_t)i;
        put_curve(&canvas, &chart->curves[i]);
    }
    screen_newline(screen);
    draw_rows(&canvas, screen, margin);
    screen_x_axis(screen, &x_axis, margin, columns);
    if (*chart->keys)
        draw_legend(chart, screen);
    free(canvas.spots);
}
