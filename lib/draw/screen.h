/* What text drawings may use: how wide, which characters, and whether colour. */
#ifndef TK_DRAW_SCREEN_H
#define TK_DRAW_SCREEN_H

#include "base/output.h"
#include "draw/axis.h"

#define BOLD "1"
#define FAINT "2"

struct screen {
    struct buffer *out;
    size_t columns;
    bool must_fit; /* the width is a real one, so long names are cut to it */
    bool unicode;  /* the locale is UTF-8 */
    bool colour;   /* a terminal, and $NO_COLOR is not set */
};

struct screen screen_of(struct output *output);

/* Starts a style, given as the parameters of an ANSI sequence; NULL goes back to plain. */
void screen_style(const struct screen *screen, const char *style);

/* These take text that has been through text_escape. Without Unicode, other bytes become \xNN. */
size_t screen_width(const struct screen *screen, const char *text);
void screen_text(const struct screen *screen, const char *text);
/* In at most `width` columns, with dots for its end or, if `keeps_end`, for its start. Returns the
 * columns used. */
size_t screen_cut(const struct screen *screen, const char *text, size_t width, bool keeps_end);
/* Right-aligned in that width. */
void screen_right(const struct screen *screen, const char *text, size_t width);
/* A line, broken at spaces to fit. */
void screen_paragraph(const struct screen *screen, const char *text, const char *style);
void screen_heading(const struct screen *screen, const char *title, const char *summary);
/* A ruled line under `columns` cells that start after `margin`, and a line of labels. */
void screen_x_axis(const struct screen *screen, const struct axis *axis, size_t margin,
                   size_t columns);

/* Ends the line, with no spaces at its end. */
void screen_newline(const struct screen *screen);

static inline void screen_pad(const struct screen *screen, size_t count)
{
    buffer_repeat(screen->out, " ", count);
}

static inline void screen_glyph(const struct screen *screen, const char *unicode, const char *ascii)
{
    buffer_add_text(screen->out, screen->unicode ? unicode : ascii);
}

#endif
