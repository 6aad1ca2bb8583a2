#include "draw/bars.h"
#include "draw/svg.h"

enum { ROW_HEIGHT = 17, MARK_ROOM = 30, NAME_LENGTH = 24 };

static void draw_bars(const struct bars *bars, struct buffer *out, struct box frame,
                      const struct axis *axis, const char *colour)
{
    struct buffer tooltip = {0};
    double pitch = frame.width / (double)bars->count;
    double gap = MIN(pitch / (bars->are_ranges ? 10 : 4), bars->are_ranges ? 2 : 30);
    for (size_t i = 0; i < bars->count; i++) {
        if (!bars->counts[i])
            continue;
        double height = MAX(axis_place(axis, (double)bars->counts[i]) * frame.height, 1.5);
        tooltip.size = 0;
        buffer_format(&tooltip, "%s%s%s: ", bars->labels[i], bars->are_ranges ? " to " : "",
                      bars->are_ranges ? bars->labels[i + 1] : "");
        label_amount(&tooltip, bars->counts[i], bars->unit);
        struct box box = {frame.left + (double)i * pitch + gap / 2, box_y(frame, 0) - height,
                          MAX(pitch - gap, 0.5), height};
        svg_rectangle(out, box, colour, buffer_text(&tooltip));
        if (pitch >= 6.0 * (double)strlen(strrchr(tooltip.data, ' ')))
            svg_text(out, box.left + box.width / 2, box.top - 4,
                     SVG_MIDDLE " font-size=\"10\" " SVG_FAINT, strrchr(tooltip.data, ' ') + 1);
    }
    buffer_free(&tooltip);
}

/* Names that do not fit side by side are slanted. Returns the height that the labels take. */
static double draw_labels(const struct bars *bars, struct buffer *out, struct box frame)
{
    size_t count = bars->count + bars->are_ranges, widest = 0;
    for (size_t i = 0; i < count; i++)
        widest = MAX(widest, text_width(bars->labels[i], strlen(bars->labels[i])));
    double pitch = frame.width / (double)bars->count, y = box_y(frame, 0);
    double need = (double)(widest + 1) * SVG_CHARACTER_WIDTH;
    bool slants = !bars->are_numbers && need > pitch;
    size_t stride = (size_t)((slants ? 13 : need - 1) / pitch) + 1;
    for (size_t i = 0; i < count; i += stride) {
        double x = frame.left + ((double)i + (bars->are_ranges ? 0 : 0.5)) * pitch;
        svg_line(out, x, y, x, y + 4, FAINT_INK);
        if (slants) {
            buffer_format(out, "<g transform=\"translate(%.1f %.1f) rotate(-60)\">", x + 4, y + 10);
            svg_cut_text(out, 0, 0, SVG_END, bars->labels[i], NAME_LENGTH, false);
            buffer_add_text(out, "</g>\n");
        } else {
            svg_text(out, MIN(x, SVG_WIDTH - need / 2), y + 18, SVG_MIDDLE, bars->labels[i]);
        }
    }
    svg_line(out, frame.left, y, frame.left + frame.width, y, FAINT_INK);
    return slants ? 16 + 6.0 * (double)MIN(widest, NAME_LENGTH) : 20;
}

/* Names go above the frame, each pushed clear of the one after it. */
static void draw_mark_lines(const struct bars *bars, struct buffer *out, struct box frame)
{
    double places[MARK_LIMIT], limit = SVG_WIDTH - 4;
    for (size_t i = bars->mark_count; i--;) {
        double x = box_x(frame, bars->marks[i].place / (double)bars->count);
        double half = (double)strlen(bars->marks[i].cells[MARK_NAME]) * 3 + 3;
        places[i] = MIN(x, limit - half);
        limit = places[i] - half;
    }
    limit = SVG_MARGIN;
    for (size_t i = 0; i < bars->mark_count; i++) {
        const char *name = bars->marks[i].cells[MARK_NAME];
        double x = box_x(frame, bars->marks[i].place / (double)bars->count);
        double half = (double)strlen(name) * 3 + 3, at = MAX(places[i], limit + half);
        limit = at + half;
        buffer_format(out,
                      "<path d=\"M%.1f %.1fL%.1f %.1fV%.1f\" fill=\"none\" stroke=\"" INK
                      "\" stroke-opacity=\".45\" stroke-dasharray=\"3 3\"/>\n",
                      at, frame.top - 20, x, frame.top - 12, box_y(frame, 0));
        svg_text(out, at, frame.top - 24, SVG_MIDDLE " font-size=\"11\"", name);
    }
}

static double draw_mark_table(const struct bars *bars, struct buffer *out, double left, double y)
{
    const char *heading[MARK_CELL_COUNT] = {"", bars->field, "time", "task", "trace"};
    for (int i = 0; i < MARK_CELL_COUNT && left < SVG_WIDTH - 4 * SVG_MARGIN; i++) {
        size_t widest = 0, room = (size_t)(SVG_WIDTH - SVG_MARGIN - left) / SVG_CHARACTER_WIDTH;
        for (const struct percentile_mark *mark = bars->marks;
             mark < bars->marks + bars->mark_count; mark++)
            widest = MAX(widest, text_width(mark->cells[i], strlen(mark->cells[i])));
        if (!widest)
            continue;
        widest = MIN(MAX(widest, strlen(heading[i])), room);
        bool right = i == MARK_VALUE || i == MARK_TIME;
        double width = (double)widest * SVG_CHARACTER_WIDTH, x = right ? left + width : left;
        svg_cut_text(out, x, y, right ? SVG_END " " SVG_FAINT : SVG_FAINT, heading[i], widest,
                     false);
        for (size_t j = 0; j < bars->mark_count; j++)
            svg_cut_text(out, x, y + (double)(j + 1) * ROW_HEIGHT,
                         i == MARK_VALUE ? SVG_END " font-weight=\"bold\""
                         : right         ? SVG_END
                                         : "",
                         bars->marks[j].cells[i], widest, true);
        left += width + 22;
    }
    return y + (double)(bars->mark_count + 1) * ROW_HEIGHT;
}

static void draw_title(const struct bars *bars, struct buffer *out, double y, const char *colour)
{
    double x = SVG_MARGIN;
    if (*bars->group) {
        svg_rectangle(out, (struct box){x, y - 12, 13, 13}, colour, NULL);
        x += 20;
    }
    svg_cut_text(out, x, y, SVG_TITLE, *bars->group ? bars->group : bars->field, 90, false);
    svg_text(out, x, y + 18, SVG_FAINT, bars->summary);
}

double bars_draw_svg(const struct bars *bars, struct buffer *out, double top, size_t number)
{
    uint64_t tallest = 0;
    for (size_t i = 0; i < bars->count; i++)
        tallest = MAX(tallest, bars->counts[i]);
    draw_title(bars, out, top + 30, svg_colour(number));
    if (!tallest)
        return top + 66;
    struct axis axis;
    size_t most_ticks = *bars->group ? 3 : 6;
    axis_around(&axis, 0, (double)tallest, false,
                hint_is_length(bars->unit) ? bars->unit : HINT_NONE,
                tallest < most_ticks ? (size_t)tallest : most_ticks);
    /* All panels of a picture have one frame, so that their bins line up. */
    struct box frame = {100, top + 70 + (bars->mark_count ? MARK_ROOM : 0), SVG_WIDTH - 140,
                        *bars->group ? 110 : 260};
    svg_y_axis(out, frame, &axis, bars->measure);
    draw_bars(bars, out, frame, &axis, svg_colour(number));
    draw_mark_lines(bars, out, frame);
    double y = box_y(frame, 0) + draw_labels(bars, out, frame) + 16;
    svg_text(out, box_x(frame, 0.5), y, SVG_MIDDLE " " SVG_FAINT, bars->field);
    y = bars->mark_count ? draw_mark_table(bars, out, frame.left, y + 18) : y + 14;
    if (bars->note) {
        svg_text(out, frame.left, y + 6, SVG_FAINT, bars->note);
        y += 20;
    }
    return y + 4;
}
