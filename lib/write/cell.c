#include "write/cell.h"

#include <csv.h>

#include "base/text.h"
#include "stream/value.h"

/* The name of standard input, and a fraction from trace text, are no formulas. */
static bool is_harmless(const char *text, size_t size)
{
    return *text == '-' &&
           (size == 1 || value_is_number(value_read_fraction(value_string(text, size))));
}

static bool is_guarded(struct cell_style style, const char *text, size_t size)
{
    return !style.verbatim && size && *text && strchr("=+-@\t\r", *text) &&
           !is_harmless(text, size);
}

static bool needs_quotes(struct cell_style style, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == style.separator || text[i] == '"' || text[i] == '\n' || text[i] == '\r')
            return true;
    return false;
}

bool cell_is_plain(struct cell_style style, const char *text, size_t size)
{
    return !style.for_terminal && !is_guarded(style, text, size) &&
           !needs_quotes(style, text, size);
}

void cell_add(struct buffer *out, struct cell_style style, const char *text, size_t size)
{
    struct buffer changed = {0};
    if (style.for_terminal || is_guarded(style, text, size)) {
        buffer_repeat(&changed, "'", is_guarded(style, text, size));
        if (style.for_terminal)
            text_escape(&changed, text, size);
        else
            buffer_add(&changed, text, size);
        text = buffer_text(&changed);
        size = changed.size;
    }
    if (needs_quotes(style, text, size)) {
        size_t room = 2 * size + 2;
        char *at = buffer_room(out, room);
        out->size += csv_write(at, room, text, size);
    } else {
        buffer_add(out, text, size);
    }
    buffer_free(&changed);
}
