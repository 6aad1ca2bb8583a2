#include <ctype.h>
#include <stdio.h>

#include "draw/lanes.h"

enum { SHORTEST_NAMED_RUN = 5 };

/* From the palette of 256, all light enough for black text and dark enough to show on white. */
static const int colours[KIND_IDLE] = {75,  214, 77,  203, 141, 44,  212, 184, 137, 107, 110,
                                       209, 36,  170, 178, 69,  174, 113, 167, 73,  246};

struct lane_printer {
    const struct lane_chart *chart;
    const struct screen *screen;
    char letters[KIND_IDLE]; /* capitals */
};

/* Each kind gets the first letter of its name that is still free. */
static void choose_letters(struct lane_printer *printer)
{
    for (size_t kind = 0; kind < KIND_OTHERS && printer->chart->kinds[kind].name; kind++) {
        const char *sources[] = {printer->chart->kinds[kind].name, "abcdefghijklmnopqrstuvwxyz"};
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            for (const char *at = sources[i]; *at && !printer->letters[kind]; at++)
                if (isalpha((uint8_t)*at) && !memchr(printer->letters, toupper((uint8_t)*at), kind))
                    printer->letters[kind] = (char)toupper((uint8_t)*at);
    }
    printer->letters[KIND_OTHERS] = '#';
}

static void set_colour(const struct screen *screen, size_t kind, bool is_filled)
{
    char style[24];
    snprintf(style, sizeof style, is_filled ? "30;48;5;%d" : "38;5;%d", colours[kind]);
    screen_style(screen, style);
}

/* A capital stands for a column that is busy for half its time or more. Without kinds, a block is
 * as high as the column is busy. */
static void draw_cell(const struct lane_printer *printer, size_t kind, double busy, bool is_idle)
{
    static const char *const eighths[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const struct screen *screen = printer->screen;
    char letter = printer->letters[kind];
    if (busy <= 0) {
        screen_style(screen, FAINT);
        screen_glyph(screen, is_idle ? "·" : " ", is_idle ? "." : " ");
    } else if (!*printer->chart->keys) {
        set_colour(screen, 0, false);
        screen_glyph(screen, eighths[MIN((size_t)(busy * 7 + 0.5), 7)], busy >= 0.5 ? "#" : "+");
    } else {
        set_colour(screen, kind, busy >= 0.5);
        buffer_add_byte(screen->out, busy >= 0.5           ? letter
                                     : kind == KIND_OTHERS ? '+'
                                                           : tolower(letter));
    }
    screen_style(screen, NULL);
}

static void draw_row(const struct lane_printer *printer, const struct lane_column *row)
{
    const struct lane_chart *chart = printer->chart;
    const struct screen *screen = printer->screen;
    for (size_t i = 0; i < chart->columns; i++) {
        size_t kind, next, run = 0;
        double busy = lane_column_busy(&row[i], &kind);
        while (i + run < chart->columns && lane_column_busy(&row[i + run], &next) >= 0.5 &&
               next == kind)
            run++;
        /* Colour shows where a long run ends, so its name can stand in it. */
        if (screen->colour && *chart->keys && kind != KIND_OTHERS && run >= SHORTEST_NAMED_RUN) {
            set_colour(screen, kind, true);
            screen_pad(screen, run - screen_cut(screen, chart->kinds[kind].name, run, false));
            screen_style(screen, NULL);
            i += run - 1;
        } else {
            draw_cell(printer, kind, busy, row[i].shares[KIND_IDLE] > 0);
        }
    }
    screen_newline(screen);
}

static void draw_legend(const struct lane_printer *printer)
{
    const struct lane_chart *chart = printer->chart;
    const struct screen *screen = printer->screen;
    struct list times = {0};
    struct buffer text = {0};
    size_t kinds[LANE_KIND_COUNT], width = 0, time_width = 0;
    for (size_t kind = 0; kind < LANE_KIND_COUNT; kind++) {
        if (!chart->kinds[kind].name)
            continue;
        kinds[times.count] = kind;
        label_amount(&text, chart->kinds[kind].time, hint_length(chart->clock));
        time_width = MAX(time_width, text.size);
        label_keep(&times, &text);
        width = MAX(width, screen_width(screen, chart->kinds[kind].name));
    }
    if (screen->must_fit)
        width = MIN(width, MAX(screen->columns, time_width + 10) - time_width - 6);
    size_t across = MAX(screen->columns / (width + time_width + 7), 1),
           rows = (times.count + across - 1) / across;
    screen_newline(screen);
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = row; i < times.count; i += rows) {
            bool is_idle = kinds[i] == KIND_IDLE;
            screen_pad(screen, i == row ? 2 : 3);
            draw_cell(printer, is_idle ? 0 : kinds[i], !is_idle, is_idle);
            screen_pad(screen, 1);
            screen_pad(screen,
                       width - screen_cut(screen, chart->kinds[kinds[i]].name, width, false));
            screen_right(screen, times.items[i], time_width + 2);
        }
        screen_newline(screen);
    }
    list_free(&times);
    buffer_free(&text);
}

void lane_chart_draw_text(const struct lane_chart *chart, const struct screen *screen)
{
    struct lane_printer printer = {.chart = chart, .screen = screen};
    screen_heading(screen, chart->title, chart->summary);
    if (!chart->lane_count)
        return;
    choose_letters(&printer);
    screen_newline(screen);
    for (const struct chart_lane *lane = chart->lanes; lane < chart->lanes + chart->lane_count;
         lane++) {
        for (size_t row = 0; row < lane->row_count; row++) {
            const char *name = row ? "" : lane->name;
            screen_pad(screen,
                       2 + chart->name_width - MIN(screen_width(screen, name), chart->name_width));
            screen_cut(screen, name, chart->name_width, true);
            screen_glyph(screen, " │", " |");
            draw_row(&printer, lane->rows[row]);
        }
    }
    struct axis axis;
    axis_of_time(&axis, chart->from, chart->to, chart->clock, chart->columns);
    screen_x_axis(screen, &axis, chart->name_width + 4, chart->columns);
    if (*chart->keys)
        draw_legend(&printer);
}
