#include "draw/screen.h"

#include <stdlib.h>

#include "base/mem.h"

enum { NARROWEST = 20, WIDEST = 1000 };

static const char *setting(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

/* Goes by the locale's name alone: the terminal may be on another machine, and loading a locale
 * takes time. */
static bool locale_is_utf8(void)
{
    const char *name = setting("LC_ALL");
    name = name ? name : setting("LC_CTYPE");
    name = name ? name : setting("LANG");
    return name && (strcasestr(name, "utf-8") || strcasestr(name, "utf8"));
}

struct screen screen_of(struct output *output)
{
    const char *terminal = setting("TERM");
    size_t columns = output_columns(output);
    return (struct screen){.out = &output->buffer,
                           .columns = MIN(MAX(columns, NARROWEST), WIDEST),
                           .must_fit = output->is_terminal || setting("COLUMNS"),
                           .unicode = locale_is_utf8(),
                           .colour = output->is_terminal && !setting("NO_COLOR") && terminal &&
                                     strcmp(terminal, "dumb") != 0};
}

void screen_style(const struct screen *screen, const char *style)
{
    if (screen->colour)
        buffer_format(screen->out, "\033[%sm", style ? style : "0");
}

static size_t width_of(const struct screen *screen, const char *text, size_t size)
{
    if (screen->unicode)
        return text_width(text, size);
    size_t width = 0;
    for (size_t i = 0; i < size; i++)
        width += text[i] & 0x80 ? 4 : 1;
    return width;
}

static void add(const struct screen *screen, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] & 0x80 && !screen->unicode)
            buffer_format(screen->out, "\\x%02x", (uint8_t)text[i]);
        else
            buffer_add_byte(screen->out, text[i]);
    }
}

size_t screen_width(const struct screen *screen, const char *text)
{
    return width_of(screen, text, strlen(text));
}

void screen_text(const struct screen *screen, const char *text)
{
    add(screen, text, strlen(text));
}

size_t screen_cut(const struct screen *screen, const char *text, size_t width, bool keeps_end)
{
    size_t used = screen_width(screen, text), dots = MIN(screen->unicode ? 1 : 2, width);
    if (used <= width) {
        screen_text(screen, text);
        return used;
    }
    const char *end = text + strlen(text);
    while (used + dots > width && text < end) {
        const char *edge = keeps_end ? text + 1 : end - 1;
        while (edge > text && (*edge & 0xc0) == 0x80)
            edge += keeps_end ? 1 : -1;
        used -= keeps_end ? width_of(screen, text, (size_t)(edge - text))
                          : width_of(screen, edge, (size_t)(end - edge));
        *(keeps_end ? &text : &end) = edge;
    }
    buffer_repeat(screen->out, screen->unicode ? "…" : ".", keeps_end ? dots : 0);
    add(screen, text, (size_t)(end - text));
    buffer_repeat(screen->out, screen->unicode ? "…" : ".", keeps_end ? 0 : dots);
    return used + dots;
}

void screen_right(const struct screen *screen, const char *text, size_t width)
{
    screen_pad(screen, width - MIN(screen_width(screen, text), width));
    screen_text(screen, text);
}

void screen_paragraph(const struct screen *screen, const char *text, const char *style)
{
    size_t used = 0;
    screen_style(screen, style);
    while (*text) {
        size_t spaces = strspn(text, " "), size = spaces + strcspn(text + spaces, " ");
        if (screen->must_fit && used && used + width_of(screen, text, size) > screen->columns) {
            buffer_add_text(screen->out, "\n  ");
            used = 2;
            text += spaces;
            size -= spaces;
        }
        add(screen, text, size);
        used += width_of(screen, text, size);
        text += size;
    }
    screen_style(screen, NULL);
    screen_newline(screen);
}

static size_t tick_column(const struct axis *axis, size_t tick, size_t columns)
{
    return (size_t)(axis->ticks[tick].place * (double)(2 * columns - 1) + 0.5) / 2;
}

void screen_x_axis(const struct screen *screen, const struct axis *axis, size_t margin,
                   size_t columns)
{
    screen_pad(screen, margin - 1);
    screen_glyph(screen, "└", "+");
    for (size_t column = 0, tick = 0; column < columns; column++) {
        bool is_tick = tick < axis->count && tick_column(axis, tick, columns) <= column;
        screen_glyph(screen, is_tick ? "┬" : "─", is_tick ? "+" : "-");
        tick += is_tick;
    }
    screen_newline(screen);
    for (size_t i = 0, used = 0; i < axis->count; i++) {
        size_t width = strlen(axis->ticks[i].label),
               middle = margin + tick_column(axis, i, columns);
        size_t end = MAX(MIN(middle + (width + 1) / 2, margin + columns), width);
        if (used && end - width <= used)
            continue;
        screen_right(screen, axis->ticks[i].label, end - used);
        used = end;
    }
    screen_newline(screen);
}

void screen_heading(const struct screen *screen, const char *title, const char *summary)
{
    char *text = mem_format("%s: %s", title, summary);
    screen_paragraph(screen, text, BOLD);
    free(text);
}

void screen_newline(const struct screen *screen)
{
    struct buffer *out = screen->out;
    while (out->size && out->data[out->size - 1] == ' ')
        out->size--;
    buffer_add_byte(out, '\n');
}
