/* The parts that the SVG pictures share. They use no style sheet, script or id, so that several can
 * stand in one HTML page. Text must have been through text_escape. */
#ifndef TK_DRAW_SVG_H
#define TK_DRAW_SVG_H

#include "draw/axis.h"

#define INK "#1f2933"
#define FAINT_INK "#66707a"
#define OTHERS_COLOUR "#aab2ba"
#define GRID_COLOUR "#e4e7eb"
#define PALE_COLOUR "#eceff2"

enum { SVG_WIDTH = 960, SVG_MARGIN = 20, SVG_TOP = 70, SVG_CHARACTER_WIDTH = 7, COLOUR_COUNT = 10 };

#define SVG_TITLE "font-size=\"16\" font-weight=\"bold\""
#define SVG_FAINT "fill=\"" FAINT_INK "\""
#define SVG_MIDDLE "text-anchor=\"middle\""
#define SVG_END "text-anchor=\"end\""

/* A rectangle, such as the frame: the area inside the axes. */
struct box {
    double left, top, width, height;
};

static inline double box_x(struct box frame, double place)
{
    return frame.left + place * frame.width;
}

static inline double box_y(struct box frame, double place)
{
    return frame.top + (1 - place) * frame.height;
}

/* Sets `svg` if the output's path, which may be NULL, is that of an SVG file. Fails for the name of
 * another kind of picture. */
bool svg_choose_by_name(const char *path, bool *svg);

const char *svg_colour(size_t number);

void svg_begin(struct buffer *out, double height, const char *title);
/* Also writes the title and a summary, above SVG_TOP. */
void svg_begin_headed(struct buffer *out, double height, const char *title, const char *summary);
void svg_end(struct buffer *out);

void svg_escape(struct buffer *out, const char *text);
void svg_text(struct buffer *out, double x, double y, const char *attributes, const char *text);
/* In at most that many characters, with the whole as a tooltip; `keeps_end` cuts off its start. */
void svg_cut_text(struct buffer *out, double x, double y, const char *attributes, const char *text,
                  size_t characters, bool keeps_end);
/* `tooltip` may be NULL. */
void svg_rectangle(struct buffer *out, struct box box, const char *colour, const char *tooltip);
/* A rectangle with as much of the name in it as fits. */
void svg_named_box(struct buffer *out, struct box box, const char *colour, const char *tooltip,
                   const char *name, const char *ink);
void svg_line(struct buffer *out, double x1, double y1, double x2, double y2, const char *colour);

/* How far from the picture's left edge a frame must start, to leave room for this axis. */
double svg_left_margin(const struct axis *axis);
void svg_y_axis(struct buffer *out, struct box frame, const struct axis *axis, const char *name);
void svg_x_axis(struct buffer *out, struct box frame, const struct axis *axis, const char *name);

#endif
