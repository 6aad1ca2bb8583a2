#include "base/escape.h"

#include <locale.h>
#include <wchar.h>

/* Not mbrtowc: that follows the locale, and cron's is C. */
size_t text_decode(const char *text, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *at = (const uint8_t *)text;
    *code = at[0];
    if (at[0] < 0x80)
        return 1;
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] > 0xf4 || length > size)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_shown(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !control && !reorders && code != 0xfffe && code != 0xffff;
}

void text_escape(struct buffer *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size;) {
        uint32_t code;
        size_t length = text_decode(text + i, size - i, &code);
        if (length && is_shown(code)) {
            while (length--)
                buffer_add_byte(out, text[i++]);
            continue;
        }
        uint8_t byte = (uint8_t)text[i++];
        if (byte == '\n' || byte == '\t' || byte == '\r')
            buffer_add_text(out, byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : "\\r");
        else
            buffer_format(out, "\\x%02x", byte);
    }
}

void text_repair(struct buffer *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size;) {
        uint32_t code;
        size_t length = text_decode(text + i, size - i, &code);
        if (length)
            buffer_add(out, text + i, length);
        else
            buffer_add_text(out, "\ufffd");
        i += MAX(length, 1);
    }
}

static size_t character_width(uint32_t code)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    int width = wcwidth((wchar_t)code);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text, size_t size)
{
    size_t width = 0;
    for (size_t i = 0; i < size;) {
        uint32_t code;
        size_t length = text_decode(text + i, size - i, &code);
        width += length > 1 ? character_width(code) : 1;
        i += MAX(length, 1);
    }
    return width;
}
