#include "expr/token.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/number.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_byte(char c)
{
    return isalnum((uint8_t)c) || c == '_' || (uint8_t)c >= 0x80;
}

static bool read_number(struct token *token)
{
    const char *start = token->start, *at = start;
    bool hex = at[0] == '0' && (at[1] | 0x20) == 'x';
    while (is_word_byte(*at) || *at == '.' ||
           (!hex && (*at == '-' || *at == '+') && (at[-1] | 0x20) == 'e'))
        at++;
    size_t size = (size_t)(at - start);
    int shown = (int)MIN(size, 60);
    token->end = at;
    if (hex || strspn(start, "0123456789") == size) {
        uint64_t x;
        if (!parse_uint(start, size, &x))
            return error_set("'%.*s' is not an integer of up to 64 bits", shown, start);
        token->value = value_uint(x);
        return true;
    }
    char *stop;
    token->value = value_float(strtod(start, &stop));
    if (stop == at)
        return isfinite(token->value.f) || error_set("'%.*s' is too large", shown, start);
    token->value = value_int(0);
    token->hint = HINT_DURATION;
    return parse_time(start, size, &token->value.i);
}

/* Any other escape keeps its backslash, so that patterns need no doubling. */
static const char *read_escape(struct buffer *out, const char *at, char quote)
{
    uint64_t byte;
    if (at[1] == 'x' && at[2] && parse_uint((char[]){'0', 'x', at[2], at[3]}, 4, &byte)) {
        buffer_add_byte(out, (int)byte);
        return at + 4;
    }
    bool known = at[1] == quote || at[1] == '\\' || at[1] == 'n' || at[1] == 't';
    buffer_add_byte(out, !known ? '\\' : at[1] == 'n' ? '\n' : at[1] == 't' ? '\t' : at[1]);
    return at + 1 + known;
}

static bool read_quoted(struct token *token)
{
    const char *at = token->start;
    char quote = *at++;
    while (*at != quote) {
        if (!*at)
            return error_set("this %c is never closed", quote);
        if (*at == '\\')
            at = read_escape(&token->text, at, quote);
        else
            buffer_add_byte(&token->text, *at++);
    }
    token->end = at + 1;
    token->value = value_string(buffer_text(&token->text), token->text.size);
    token->kind = quote == '`' ? TOKEN_QUOTED_NAME : TOKEN_LITERAL;
    return true;
}

static size_t symbol_size(const char *at)
{
    static const char pairs[][3] = {"==", "!=", "<=", ">=", "&&", "||",
                                    "=~", "!~", "//", "<<", ">>"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (at[0] == pairs[i][0] && at[1] == pairs[i][1])
            return 2;
    return 1;
}

bool token_next(struct token *token)
{
    const char *at = token->end + strspn(token->end, " \t\r\n");
    *token = (struct token){.start = at, .end = at, .text = token->text};
    token->text.size = 0;
    if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        token->kind = TOKEN_LITERAL;
        return read_number(token);
    }
    if (*at == '"' || *at == '\'' || *at == '`')
        return read_quoted(token);
    if (is_word_byte(*at)) {
        token->kind = TOKEN_WORD;
        while (is_word_byte(*token->end))
            buffer_add_byte(&token->text, *token->end++);
    } else if (*at) {
        token->kind = TOKEN_SYMBOL;
        token->end += symbol_size(at);
    }
    return true;
}

bool token_is(const struct token *token, const char *text)
{
    size_t size = (size_t)(token->end - token->start);
    return (token->kind == TOKEN_SYMBOL || token->kind == TOKEN_WORD) && strlen(text) == size &&
           memcmp(token->start, text, size) == 0;
}
