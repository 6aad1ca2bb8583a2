#include "draw/lanes.h"

#include <stdlib.h>

#include "base/mem.h"
#include "draw/svg.h"

enum { LONGEST_NAME = 32, MOST_COLUMNS = 240, WIDE_PIXELS = 2 };

/* Both in columns. SLACK allows for rounding; LEAST_SHARE makes an interval of no length show. */
#define SLACK 1e-9
#define LEAST_SHARE 1e-30F

void lane_chart_begin(struct lane_chart *chart, const struct screen *screen)
{
    for (const struct chart_lane *lane = chart->lanes; lane < chart->lanes + chart->lane_count;
         lane++)
        chart->name_width =
            MAX(chart->name_width, screen ? screen_width(screen, lane->name)
                                          : text_width(lane->name, strlen(lane->name)));
    chart->name_width = MIN(chart->name_width, screen ? screen->columns / 3 : LONGEST_NAME);
    chart->columns = screen
                         ? MIN(screen->columns - chart->name_width - 4, MOST_COLUMNS)
                         : SVG_WIDTH - 3 * SVG_MARGIN - 8 - chart->name_width * SVG_CHARACTER_WIDTH;
    chart->is_picture = !screen;
    for (struct chart_lane *lane = chart->lanes; lane < chart->lanes + chart->lane_count;
         lane++, chart->row_count++)
        lane->rows[lane->row_count++] = mem_alloc(chart->columns, sizeof **lane->rows);
}

static double share_of(size_t column, double left, double right)
{
    return MIN(right, (double)column + 1) - MAX(left, (double)column);
}

bool lane_chart_add(struct lane_chart *chart, struct lane_interval interval)
{
    struct chart_lane *lane = &chart->lanes[interval.lane];
    double left = lane_chart_place(chart, interval.start),
           right = lane_chart_place(chart, interval.end);
    size_t first = MIN((size_t)left, chart->columns - 1),
           last = MIN((size_t)right, chart->columns - 1);
    size_t row = 0;
    for (size_t i = first; row < lane->row_count && i <= last;) {
        bool fits = lane->rows[row][i].filled + share_of(i, left, right) <= 1 + SLACK;
        i = fits ? i + 1 : first;
        row += !fits;
    }
    if (row == lane->row_count) {
        if (row == LANE_ROW_CAP || chart->row_count == ALL_ROWS_CAP)
            return false;
        lane->rows[lane->row_count++] = mem_alloc(chart->columns, sizeof **lane->rows);
        chart->row_count++;
    }
    interval.row = row;
    bool is_wide = chart->is_picture && right - left >= WIDE_PIXELS;
    if (is_wide)
        buffer_add(&chart->wide, &interval, sizeof interval);
    for (size_t i = first; i <= last; i++) {
        struct lane_column *column = &lane->rows[row][i];
        double share = share_of(i, left, right);
        column->filled += share;
        if (!is_wide && (share > 0 || i == first))
            column->shares[interval.kind] += (float)share + LEAST_SHARE;
    }
    return true;
}

double lane_column_busy(const struct lane_column *column, size_t *largest)
{
    double busy = 0;
    *largest = 0;
    for (size_t kind = 0; kind < KIND_IDLE; kind++) {
        busy += column->shares[kind];
        *largest = column->shares[kind] > column->shares[*largest] ? kind : *largest;
    }
    return busy;
}

void lane_chart_free(struct lane_chart *chart)
{
    for (size_t i = 0; i < chart->lane_count; i++)
        for (size_t row = 0; row < chart->lanes[i].row_count; row++)
            free(chart->lanes[i].rows[row]);
    buffer_free(&chart->wide);
}
