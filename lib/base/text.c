#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/error.h"
#include "base/mem.h"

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

void list_add(struct list *list, const char *text, size_t size)
{
    GROW(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = mem_copy(text, size);
}

bool list_split(struct list *list, const char *text)
{
    for (const char *at = text;; at++) {
        at += strspn(at, " ");
        size_t length = strcspn(at, ","), trimmed = length;
        while (trimmed && at[trimmed - 1] == ' ')
            trimmed--;
        if (!trimmed)
            return error_set("the list '%s' has an empty item", text);
        list_add(list, at, trimmed);
        at += length;
        if (!*at)
            return true;
    }
}

bool list_has(const struct list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

void list_free(struct list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct list){0};
}

enum { COMPARED = 64 };

/* Insertions, deletions, changes and swaps of neighbours, over the start of both names. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED), columns = strnlen(b, COMPARED);
    uint8_t cost[COMPARED + 1][COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i + j);
            if (i && j) {
                bool differs = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
                best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t distance = edit_distance(nearest->name, candidate);
    /* `comm` for `next_comm` is a likelier slip than its edit distance says. */
    if (strstr(candidate, nearest->name))
        distance = MIN(distance, 2);
    if (distance > MAX(strlen(nearest->name) / 2, 2))
        return;
    for (size_t i = 0; i < COUNT_OF(nearest->best) && candidate; i++) {
        if (nearest->best[i] && nearest->distance[i] <= distance)
            continue;
        const char *displaced = nearest->best[i];
        size_t displaced_distance = nearest->distance[i];
        nearest->best[i] = candidate;
        nearest->distance[i] = distance;
        candidate = displaced;
        distance = displaced_distance;
    }
}

bool nearest_describe(const struct nearest *nearest, struct buffer *out)
{
    size_t count = 0;
    while (count < COUNT_OF(nearest->best) && nearest->best[count] &&
           nearest->distance[count] <= nearest->distance[0] + 1)
        count++;
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", nearest->best[i]);
    return count > 0;
}
