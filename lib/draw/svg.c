#include "draw/svg.h"

#include <stdio.h>

#include "base/error.h"
#include "write/print.h"

bool svg_choose_by_name(const char *path, bool *svg)
{
    static const char *const others[] = {".png", ".jpg", ".jpeg", ".gif", ".pdf"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (path_ends_with(path, others[i]))
            return error_set("pictures are written as SVG; end the name with .svg");
    *svg |= path_ends_with(path, ".svg");
    return true;
}

const char *svg_colour(size_t number)
{
    static const char *const colours[COLOUR_COUNT] = {"#2a6fbb", "#e8710a", "#1e9e6a", "#d1344b",
                                                      "#8657c9", "#8c5a3c", "#e06fb4", "#17b0c7",
                                                      "#b5a300", "#25324d"};
    return colours[number % COLOUR_COUNT];
}

static void escape(struct buffer *out, const char *text, const char *end)
{
    for (; text < end; text++) {
        if (strchr("&<>\"'", *text))
            buffer_format(out, "&#%d;", *text);
        else
            buffer_add_byte(out, *text);
    }
}

void svg_escape(struct buffer *out, const char *text)
{
    escape(out, text, text + strlen(text));
}

static void add_tooltip(struct buffer *out, const char *text)
{
    buffer_add_text(out, "<title>");
    svg_escape(out, text);
    buffer_add_text(out, "</title>");
}

void svg_begin(struct buffer *out, double height, const char *title)
{
    buffer_format(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
                  "viewBox=\"0 0 %d %.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
                  "font-size=\"12\" fill=\"" INK "\" role=\"img\">\n",
                  SVG_WIDTH, height, SVG_WIDTH, height);
    add_tooltip(out, title);
    buffer_add_text(out, "\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
}

void svg_begin_headed(struct buffer *out, double height, const char *title, const char *summary)
{
    svg_begin(out, height, title);
    svg_cut_text(out, SVG_MARGIN, 30, SVG_TITLE, title, 105, false);
    svg_text(out, SVG_MARGIN, 48, SVG_FAINT, summary);
}

void svg_end(struct buffer *out)
{
    buffer_add_text(out, "</svg>\n");
}

void svg_text(struct buffer *out, double x, double y, const char *attributes, const char *text)
{
    svg_cut_text(out, x, y, attributes, text, SIZE_MAX, false);
}

/* Where the character of that index starts; the end if there are fewer. Counts them all. */
static const char *find_character(const char *text, size_t index, size_t *count)
{
    const char *found = text + strlen(text);
    for (*count = 0; *text; text++)
        if ((*text & 0xc0) != 0x80 && (*count)++ == index)
            found = text;
    return found;
}

void svg_cut_text(struct buffer *out, double x, double y, const char *attributes, const char *text,
                  size_t characters, bool keeps_end)
{
    size_t count;
    const char *edge = find_character(text, characters - 1, &count);
    buffer_format(out, "<text x=\"%.1f\" y=\"%.1f\"%s%s>", x, y, *attributes ? " " : "",
                  attributes);
    if (count <= characters) {
        svg_escape(out, text);
    } else if (keeps_end) {
        buffer_add_text(out, "…");
        svg_escape(out, find_character(text, count - characters + 1, &count));
        add_tooltip(out, text);
    } else {
        escape(out, text, edge);
        buffer_add_text(out, "…");
        add_tooltip(out, text);
    }
    buffer_add_text(out, "</text>\n");
}

void svg_rectangle(struct buffer *out, struct box box, const char *colour, const char *tooltip)
{
    buffer_format(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.2f\" height=\"%.2f\" fill=\"%s\"%s",
                  box.left, box.top, box.width, box.height, colour, tooltip ? ">" : "/>\n");
    if (tooltip) {
        add_tooltip(out, tooltip);
        buffer_add_text(out, "</rect>\n");
    }
}

void svg_named_box(struct buffer *out, struct box box, const char *colour, const char *tooltip,
                   const char *name, const char *ink)
{
    char attributes[80];
    size_t characters = (size_t)(MAX(box.width - 5, 0) / 6.1);
    snprintf(attributes, sizeof attributes, "font-size=\"11\" fill=\"%s\" pointer-events=\"none\"",
             ink);
    svg_rectangle(out, box, colour, tooltip);
    if (*name && characters >= MIN(strlen(name), 3))
        svg_cut_text(out, box.left + 3, box.top + box.height / 2 + 4, attributes, name, characters,
                     false);
}

void svg_line(struct buffer *out, double x1, double y1, double x2, double y2, const char *colour)
{
    buffer_format(out, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\" stroke=\"%s\"/>\n",
                  x1, y1, x2, y2, colour);
}

double svg_left_margin(const struct axis *axis)
{
    size_t widest = 5;
    for (size_t i = 0; i < axis->count; i++)
        widest = MAX(widest, strlen(axis->ticks[i].label));
    return (double)(SVG_MARGIN + 24 + widest * SVG_CHARACTER_WIDTH);
}

void svg_y_axis(struct buffer *out, struct box frame, const struct axis *axis, const char *name)
{
    for (const struct tick *tick = axis->ticks; tick < axis->ticks + axis->count; tick++) {
        double y = box_y(frame, tick->place);
        svg_line(out, frame.left - 4, y, frame.left + frame.width, y, GRID_COLOUR);
        svg_text(out, frame.left - 8, y + 4, SVG_END, tick->label);
    }
    buffer_format(out, "<g transform=\"translate(%d %.1f) rotate(-90)\">", SVG_MARGIN + 8,
                  box_y(frame, 0.5));
    svg_cut_text(out, 0, 0, SVG_MIDDLE " " SVG_FAINT, name,
                 (size_t)frame.height / SVG_CHARACTER_WIDTH, false);
    buffer_add_text(out, "</g>\n");
}

void svg_x_axis(struct buffer *out, struct box frame, const struct axis *axis, const char *name)
{
    double y = box_y(frame, 0);
    svg_line(out, frame.left, y, frame.left + frame.width, y, FAINT_INK);
    for (const struct tick *tick = axis->ticks; tick < axis->ticks + axis->count; tick++) {
        double x = box_x(frame, tick->place);
        double half = (double)strlen(tick->label) * SVG_CHARACTER_WIDTH / 2;
        svg_line(out, x, y, x, y + 4, FAINT_INK);
        svg_text(out, MIN(x, SVG_WIDTH - half), y + 18, SVG_MIDDLE, tick->label);
    }
    svg_text(out, box_x(frame, 0.5), y + 36, SVG_MIDDLE " " SVG_FAINT, name);
}
